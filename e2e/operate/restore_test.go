package operate_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/store"
	"superagent/internal/store/storetest"
	"superagent/internal/testenv"
)

// databases makes empty ones of a kind. SQLite's URL is "".
func databases(t *testing.T) map[string]func() string {
	if os.Getenv(PostgresVariable) != "" {
		t.Skip("this test chooses its own databases")
	}
	t.Parallel()
	server := storetest.Shared(t)
	return map[string]func() string{
		"SQLite":     func() string { return "" },
		"PostgreSQL": func() string { return storetest.Database(t, server) },
	}
}

func backUp(t *testing.T, a *Agent) string {
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	a.Run("backup", file)
	return file
}

func restore(a *Agent, file string) (said string) {
	a.Stop()
	said = a.Run("restore", file)
	a.Restart()
	return said
}

func number(ref core.Ref) int64 { _, n := ref.Split(); return n }

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, words := range unwanted {
		if strings.Contains(text, words) {
			t.Errorf("%q is in\n%s", words, text)
		}
	}
}

func repeats(a *Agent) (ids []core.Ref) {
	for _, r := range a.Status().Restored.Repeats {
		ids = append(ids, r.ID)
	}
	return ids
}

// diary is a Worker that keeps a file, and shows it whenever it is told something.
func diary(i Item) Calls {
	switch i.Kind {
	case "TASK":
		return Shell("echo page >diary")
	case "NOTE":
		return Shell("echo alive")
	}
	return Call("report", Args{"text": "Ran: " + strings.TrimSpace(i.Text) + " What next?", "question": true})
}

func TestABackupOfEitherDatabaseRestoresIntoAnEmptyMachineWithEither(t *testing.T) {
	kinds := databases(t)
	for from, source := range kinds {
		a := Start(t, Options{Database: source(), Script: Script{Router: Dispatch, Worker: diary}})
		a.Write(api.Posted{Author: "priya", Mention: true, Attachments: []core.File{{Name: "a.bin", Data: []byte("\x00\xff")}}}, "a zebra")
		a.Await("What next?")
		Post[api.None](a, "/v1/secrets", machine.Secret{Name: "DEPLOY", Value: "the-real-value", Hosts: []string{"example.com"}})
		tom := a.As("Tom")
		a.Settle()
		// The name of a job's host goes with its node.
		export := func(of *Agent) string {
			return regexp.MustCompile(`host@[^"]+`).ReplaceAllString(of.Run("export"), "host")
		}
		file, before := backUp(t, a), export(a)
		key, _ := os.ReadFile(filepath.Join(a.Data, "secrets.key"))
		env := []string{"SUPERAGENT_VAULT_KEY=" + strings.TrimSpace(string(key))}
		for _, variable := range a.Command().Env {
			if strings.HasPrefix(variable, "SUPERAGENT_VAULT_KEY=") {
				env = []string{variable}
			}
		}
		for to, target := range kinds {
			t.Run(from+" to "+to, func(t *testing.T) {
				b := Start(t, Options{Stopped: true, Env: env})
				// The backup's own configuration brings the model and the chat.
				a.Must(os.Remove(filepath.Join(b.Data, "config.yaml")))
				url := target()
				if url != "" {
					a.Must(os.WriteFile(filepath.Join(b.Data, "config.yaml"), []byte("database: "+url), 0o600))
				}
				has(t, b.Run("restore", file), "no newer database", "starts paused", "W1: a task would go on")
				b.Restart()
				status := b.Status()
				if (status.Nodes != nil) != (url != "") || status.PausedBy == "" {
					t.Errorf("its status is %+v", status)
				}
				has(t, export(b), strings.Split(before, "\n")...)
				has(t, b.Run("search", "zebra")+b.Run("secrets"), "T1", "DEPLOY")
				tom.URL = b.URL
				_, err := client.Get[api.Tasks](t.Context(), tom, "/v1/tasks")
				b.Must(err)
				b.Run("resume")
				sent := len(a.Sent("Ran: alive"))
				b.Run("tell", "W1", "go on")
				testenv.Until(t, "the task to run a job on its new host", func() bool { return len(a.Sent("Ran: alive")) > sent })
				a.Heard("worker", "the server was restored from a backup")
				later := b.Write(api.Posted{Author: "build-bot"}, "another zebra")
				b.Restart()
				if next := b.Write(api.Posted{Author: "build-bot"}, "more"); number(later) < 100_000 || number(next) <= number(later) {
					t.Errorf("the next messages are %s and %s", later, next)
				}
				has(t, b.Run("search", "zebra"), "T1", string(later))
			})
		}
	}
}

func TestARestoreOverANewerDatabaseUndoesNoRemovalAndNoForgetting(t *testing.T) {
	for kind, database := range databases(t) {
		t.Run(kind, func(t *testing.T) {
			a := Start(t, Options{Database: database(), Script: Script{Router: pong}})
			a.Run("people", "add", "Uma")
			a.Run("people", "add", "Vic", "--role", "owner")
			a.Run("people", "add", "Wes")
			tokens := map[string]client.Client{"Tom": a.As("Tom"), "Uma": a.As("Uma"), "Vic": a.As("Vic"), "Wes": a.As("Wes")}
			a.Write(api.Posted{Author: "wes-phone", Direct: true}, "pair "+Post[api.Code](a, "/v1/pair", api.Whom{Name: "Wes"}).Code)
			Post[api.Code](a, "/v1/machines", api.Invitation{Name: "laptop"})
			a.Run("exception", "set", "team", "--mode", "on")
			secret := a.Ask("priya", "my password is zq81walrus")
			a.Await("pong to " + string(secret))
			a.Edit(func(tx *store.Tx) {
				tx.AddGrant(&core.Grant{Space: core.DefaultSpace, Power: core.Power{Kind: "host", Name: "example.com"}})
			})
			file := backUp(t, a)

			a.Run("people", "remove", "Uma")
			a.Run("people", "add", "Uma") // someone else
			a.Run("people", "add", "Vic", "--role", "member")
			a.As("Vic")
			a.Run("unpair", "team:wes-phone")
			a.Run("machines", "revoke", "laptop")
			a.Run("exception", "set", "team", "--mode", "off")
			a.Edit(func(tx *store.Tx) {
				g := tx.StandingGrants()[0]
				g.Revoked = tx.Now
				tx.SaveGrant(g)
			})
			a.Configure(strings.Replace(Team, `  - {name: Tom, role: member, accounts: ["team:tom"]}`+"\n", "", 1))
			a.Run("reload")
			handled := a.Write(api.Posted{Author: "priya", ID: "handled", Mention: true}, "ping")
			a.Await("pong to " + string(handled))
			last := a.Write(api.Posted{Author: "build-bot", ID: "later"}, "another is zq82narwhal")
			a.Run("forget", string(secret), "--yes")
			a.Run("forget", string(last), "--yes")
			if kind == "PostgreSQL" {
				other := a.Node()
				other.Refused("stop them all", "restore", file)
			}

			// The second time, the newer database is itself a restored one.
			for range 2 {
				has(t, restore(a, file), "the removal of Tom, Uma", "taken from Tom")
				for name, c := range tokens {
					if _, err := client.Get[api.Tasks](t.Context(), c, "/v1/tasks"); (err == nil) != (name == "Wes") {
						t.Errorf("the old token of %s gives %v", name, err)
					}
				}
				lacks(t, a.Run("people")+a.Run("machines")+a.Run("grants"), "Tom", "Uma", "wes-phone", "laptop", "example.com")
				lacks(t, strings.Join(strings.Fields(a.Run("people")+a.Run("exception")), " "), "Vic owner", "team on")
			}
			a.Run("resume")
			again := a.Write(api.Posted{Author: "priya", ID: "handled", Mention: true}, "ping")
			a.Write(api.Posted{Author: "build-bot", ID: "later"}, "another is zq82narwhal")
			if number(again) != number(last)+1 || a.Trigger(again).Verdict.Outcome != core.Ignored {
				t.Errorf("after %s, a message that came again is %+v", last, a.Trigger(again))
			}
			lacks(t, a.Run("export"), "zq81walrus", "zq82narwhal")
			a.Stop()
			if stored, _ := os.ReadFile(filepath.Join(a.Data, store.FileName)); bytes.Contains(stored, []byte("zq81walrus")) {
				t.Error("the words are in the database's file")
			}
		})
	}
}

func TestARestoreBringsBackNoSecretAndNoHostThatWasRemovedSince(t *testing.T) {
	for kind, database := range databases(t) {
		t.Run(kind, func(t *testing.T) {
			a := Start(t, Options{Database: database(), Script: Script{Router: pong}})
			set := func(name string, hosts ...string) {
				Post[api.None](a, "/v1/secrets", machine.Secret{Name: name, Value: "the-real-value", Hosts: hosts})
			}
			set("LEAKED", "example.com")
			set("DEPLOY", "kept.example.com", "dropped.example.com")
			a.Await("pong to " + string(a.Ask("priya", "ping")))
			file := backUp(t, a)

			a.Run("secrets", "remove", "LEAKED")
			set("DEPLOY", "kept.example.com", "added.example.com")
			set("LATER", "example.com")
			has(t, restore(a, file), "stay removed: LEAKED.")
			listed := a.Run("secrets")
			has(t, listed, "DEPLOY", "kept.example.com")
			lacks(t, listed, "LEAKED", "LATER", "dropped.example.com", "added.example.com")
		})
	}
}

// inMidAir gives an agent with a payment and a reminder that are due, a message to answer, and a backup of that.
func inMidAir(t *testing.T) (a *Agent, file string) {
	a = Start(t, Options{Script: Script{Router: func(i Item) Calls {
		if i.Says("EVENT", "later") {
			return append(Call("schedule", Args{"trigger": i.ID, "text": "pay up", "at": "1h", "act": true}),
				append(Call("schedule", Args{"trigger": i.ID, "text": "take the pills", "at": "1h"}), Reply(i, "set")...)...)
		}
		return Reply(i, "did: "+strings.TrimSpace(i.Text))
	}}})
	a.Ask("priya", "later")
	a.Await("set")
	a.Run("pause")
	a.Ask("priya", "book the room")
	a.Edit(func(tx *store.Tx) {
		for _, s := range tx.Schedules(2) {
			s.Next = tx.Now.Add(-time.Minute)
			tx.SaveSchedule(s)
		}
		// The outbox is not woken for this notice, so that it is still unsent in the backup.
		tx.AddOutgoing(&core.Outgoing{Label: storetest.Team, Key: strings.Repeat("K", 20), Thread: 1, State: core.Unsent,
			Text: "a notice", RetryAt: tx.Now.Add(2 * time.Second)})
	})
	return a, backUp(t, a)
}

func TestARestoredServerListsWhatItWouldRepeatAndWaits(t *testing.T) {
	t.Parallel()
	a, file := inMidAir(t)
	a.Kill()
	b := Start(t, Options{Stopped: true})
	has(t, b.Run("restore", file), "R1: a scheduled request", "R2: a reminder", "O2: a message", "T2: a message")
	b.Restart()
	has(t, a.Await("restored from a backup").Text, "R1, R2, O2, T2")
	has(t, b.Run("status"), "Paused by a restore", "R1: a scheduled request")
	b.Write(api.Posted{Author: "priya", Mention: true, Time: time.Now().Add(-time.Hour).Format(time.RFC3339)}, "resume")
	a.Await("written before the restore")
	b.Refused("not among", "skip", "T1")
	b.Run("skip", "R1", "t2")
	if got := fmt.Sprint(repeats(b)); got != "[R2 O2]" || len(a.Sent("a notice"))+len(a.Sent("pills")) > 0 {
		t.Errorf("it would repeat %s, and has sent %v", got, a.Sent(""))
	}
	b.Run("resume")
	a.Await("take the pills")
	a.Await("a notice")
	b.Settle()
	if repeated := a.Sent("did:"); len(repeated) > 0 || b.Status().Restored != nil {
		t.Errorf("after resuming it has sent %v, and its status is %+v", repeated, b.Status())
	}
	b.Refused("only between", "skip", "--all")
}

func TestWhatTheNewerDatabaseHasDoneIsNotRepeatedEvenAfterResume(t *testing.T) {
	t.Parallel()
	a, file := inMidAir(t)
	a.Run("resume")
	once := []string{"did: pay up", "take the pills", "did: book the room", "a notice"}
	for _, words := range once {
		a.Await(words)
	}
	a.Settle()
	has(t, restore(a, file), "not repeated: [R1 R2 O2 T2]", "nothing that it would repeat")
	a.Run("resume")
	a.Ask("priya", "anything else?")
	a.Await("did: anything else?")
	a.Settle()
	for _, words := range once {
		if n := len(a.Sent(words)); n != 1 {
			t.Errorf("%q was sent %d times", words, n)
		}
	}
}

func TestAJobThatWasRunningDoesNotStartAgainOnANewHost(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls {
		return map[string]Calls{"TASK": Shell("touch paid; sleep 60")}[i.Kind]
	}}})
	paid := func(on *Agent) bool {
		found, _ := filepath.Glob(filepath.Join(on.Data, "work", "tasks", "*", "paid"))
		return len(found) > 0
	}
	a.Ask("priya", "pay")
	testenv.Until(t, "the payment", func() bool { return paid(a) })
	b := Start(t, Options{Stopped: true})
	has(t, b.Run("restore", backUp(t, a)), "J1: a call of start", "touch paid; sleep 60")
	b.Restart()
	has(t, b.Run("status"), "touch paid; sleep 60")
	testenv.Until(t, "the job to be looked at", func() bool { return b.Metric(`superagent_work_seconds_count{kind="job"}`) > 0 })
	b.Run("skip", "--all")
	b.Run("resume")
	testenv.Until(t, "the job to end", func() bool { return b.Status().Backlog.Jobs == 0 })
	if paid(b) {
		t.Error("it ran a second time")
	}
}

func TestARestoreDoesNotShowSomeoneElsesPrivateCommand(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls {
		return map[string]Calls{"TASK": Shell("echo zanzibar; sleep 60")}[i.Kind]
	}}})
	a.Write(api.Posted{Author: "tom", Direct: true}, "book it")
	testenv.Until(t, "the job", func() bool { return a.Status().Backlog.Jobs > 0 })
	b := Start(t, Options{Stopped: true})
	said := b.Run("restore", backUp(t, a))
	b.Restart()
	for _, list := range []string{said, b.Run("status")} {
		if !strings.Contains(list, "J1: a call of start") || strings.Contains(list, "zanzibar") {
			t.Errorf("the list is\n%s", list)
		}
	}
	b.Run("skip", "--all")
	b.Run("resume")
}

func TestARestoreOverADamagedOrForeignDatabaseTakesNothingFromIt(t *testing.T) {
	t.Parallel()
	a := Start(t, Options{})
	a.NeedsSQLite()
	a.Write(api.Posted{Author: "build-bot"}, "a zebra")
	tom, file := a.As("Tom"), backUp(t, a)
	foreign := Start(t, Options{})
	foreign.Run("forget", string(foreign.Write(api.Posted{Author: "build-bot"}, "a secret")), "--yes")
	a.Stop()
	a.Must(os.WriteFile(filepath.Join(a.Data, store.FileName), bytes.Repeat([]byte("damage"), 1000), 0o600))
	for _, b := range []*Agent{a, foreign} {
		has(t, restore(b, file), "no newer database")
		has(t, b.Run("show", "T1"), "a zebra")
		tom.URL = b.URL
		_, err := client.Get[api.Tasks](t.Context(), tom, "/v1/tasks")
		b.Must(err)
	}
}

func TestForgettingReachesTheFileThatMigrateLeft(t *testing.T) {
	url := databases(t)["PostgreSQL"]()
	a := Start(t, Options{Script: Script{Router: pong}})
	first, second := a.Ask("priya", "zq81walrus"), a.Ask("priya", "zq82narwhal")
	a.Await("pong to " + string(second))
	a.Write(api.Posted{Author: "build-bot"}, "a zebra")
	a.Stop()
	a.Configure(Team + "database: " + url + "\n")
	a.Run("migrate")
	a.Restart()
	left := func(words string) bool {
		file, _ := os.ReadFile(filepath.Join(a.Data, store.FileName))
		log, _ := os.ReadFile(filepath.Join(a.Data, store.FileName+"-wal"))
		return bytes.Contains(append(file, log...), []byte(words))
	}
	has(t, a.Run("forget", string(first), "--yes"), "Beyond its reach", "PostgreSQL's own files", "backups")
	if left("zq81walrus") || !left("zq82narwhal") {
		t.Error("the file has not followed")
	}
	other := a.Node()
	other.Restart()
	other.Run("forget", string(second), "--yes")
	testenv.Until(t, "the file to follow another node", func() bool { return !left("zq82narwhal") && left("a zebra") })
}
