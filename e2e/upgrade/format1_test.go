// Package upgrade_test opens what released versions stored.
package upgrade_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pressly/goose/v3"

	. "superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/store"
	"superagent/internal/store/storetest"
	"superagent/internal/testenv"
)

func onEachDatabase(t *testing.T, test func(t *testing.T, url string)) {
	t.Setenv(PostgresVariable, "")
	t.Run("SQLite", func(t *testing.T) { test(t, "") })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, storetest.Database(t, storetest.Shared(t))) })
}

// loadFormat1 builds a format 1 database from some files of rows, at a URL or else in the agent's folder.
func loadFormat1(a *Agent, url string, files ...string) {
	driver, dialect, folder := "pgx", goose.DialectPostgres, "postgres"
	if url == "" {
		driver, dialect, folder, url = "sqlite", goose.DialectSQLite3, "sqlite", filepath.Join(a.Data, store.FileName)
	}
	db, err := sql.Open(driver, url)
	a.Must(err)
	defer db.Close()
	exec := func(query string) {
		_, err := db.Exec(query)
		a.Must(err)
	}
	provider, err := goose.NewProvider(dialect, db, os.DirFS(filepath.Join(testenv.Root(), "internal/store/migrations", folder)))
	a.Must(err)
	_, err = provider.UpTo(context.Background(), 1)
	a.Must(err)
	for _, name := range files {
		rows, err := os.ReadFile(filepath.Join("testdata", name))
		a.Must(err)
		exec(string(rows))
	}
	exec(fmt.Sprintf(`UPDATE approvals SET expires = %d; UPDATE schedules SET next = 1; UPDATE outgoing SET retry_at = 0`,
		time.Now().Add(time.Hour).UnixMilli()))
	if folder == "postgres" {
		exec(`DO $$ DECLARE t text; BEGIN
			FOR t IN SELECT table_name FROM information_schema.columns WHERE column_name = 'id' AND is_identity = 'YES' LOOP
				EXECUTE format('SELECT setval(pg_get_serial_sequence(%L, ''id''), max(id)) FROM %I', t, t);
			END LOOP; END $$`)
	}
}

func TestWorkInMidAirGoesOn(t *testing.T) {
	worker := func(i Item) Calls {
		switch {
		case i.Says("EVENT", "Blue"):
			return Done("Painted it blue.")
		case i.Says("TASK", "orders"):
			return Done("There are 7 orders.")
		}
		return nil
	}
	onEachDatabase(t, func(t *testing.T, url string) {
		a := Start(t, Options{Stopped: true, Database: url, Script: Script{Router: Dispatch, Worker: worker}})
		loadFormat1(a, url, "format1.sql")
		a.Restart()
		if got := a.Task("W2", core.Waiting); got.Awaits != core.ForAnswer || got.Question != "Red or blue?" {
			t.Errorf("the task that had asked is now %+v", got)
		}
		a.Run("resume")
		a.Await("stuck in the outbox")
		a.Await("Water the plants")
		a.Await("There are 7 orders")
		a.Approve(1)
		a.Await("ten percent")
		a.Write(api.Posted{Author: "priya", Direct: true, Thread: "paint"}, "Blue")
		a.Await("Painted it blue")
		a.Heard("worker", "Red or blue?")
		a.Settle()
		if sent := a.Sent("There are 42"); len(sent) > 0 {
			t.Errorf("a result that had been told went out again: %v", sent)
		}
	})
}

func TestRecordsMoveToTheirTables(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, url string) {
		a := Start(t, Options{Stopped: true, Database: url})
		loadFormat1(a, url, "format1.sql", "records1.sql")
		db := storetest.OpenIn(t, a.Data, url, nil)
		a.Must(db.Read(t.Context(), func(snap *store.Snapshot) error {
			pooled, _ := snap.Machine("gpu-w2")
			call, _ := snap.RemoteCall(1)
			first, _ := snap.Task(1)
			second, _ := snap.Task(2)
			question, _ := snap.Question("Priya")
			commit, _ := snap.Commit(1, "abc1234")
			_, former := snap.FormerPerson("Ann")
			guests, _ := snap.Trigger(4)
			approval, _ := snap.Approval(1)
			for _, c := range [][2]any{
				{fmt.Sprint(pooled.Phase, " ", pooled.JoinBy.UTC().Format(time.TimeOnly)), "joining 06:30:00"},
				{fmt.Sprint(snap.Absence("laptop").Since.UTC().Hour(), " ", snap.Absence("laptop").Removed), "6 it was revoked"},
				{fmt.Sprint(snap.Folders()), "[{W1 host false} {W2 laptop true}]"},
				{len(snap.DoomedOutputs()), 1},
				{fmt.Sprint(call), "{J1 legal t-1 c-1 true}"},
				{snap.RequestEnd(1), "completed"},
				{first.PutAside, true},
				{second.Exposure().Private, true},
				{question.Text, "Why so slow?"},
				{snap.Vault(), "c2VhbGVk"},
				{fmt.Sprint(snap.Checkouts(1)),
					fmt.Sprint([]store.Checkout{{Task: 1, Machine: "host", Repo: "acme/app", Channel: "gh", Dir: "app"}})},
				{fmt.Sprint(commit.DefaultBranch, commit.Patch, " ", commit.PatchSize), "mainA1 9"},
				{fmt.Sprint(snap.Pushes(1)), fmt.Sprint([]store.Push{{Task: 1, Repo: "acme/app", Branch: "fix", SHA: "abc1234"}})},
				{snap.State(store.ChannelCursor("mail", "uid")), "17"},
				{former, true},
				{guests.Origins, core.FromGuest},
				{approval.Grounds, core.Untrusted},
			} {
				if c[0] != c[1] {
					t.Errorf("got %v, want %v", c[0], c[1])
				}
			}
			return nil
		}))
	})
}

func TestOpenTasksAndSchedulesThatActKeepWhatTheyCouldUse(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, url string) {
		a := Start(t, Options{Stopped: true, Database: url})
		loadFormat1(a, url, "format1.sql", "request1.sql")
		usesSecrets := func(grants []core.Grant) bool {
			return len(grants) == 1 && grants[0].Includes(core.Power{Kind: core.SecretPower, Name: "ANY"})
		}
		a.Must(storetest.OpenIn(t, a.Data, url, nil).Read(t.Context(), func(snap *store.Snapshot) error {
			for what, holds := range map[string]bool{
				"an open task keeps them":     usesSecrets(snap.TaskGrants(2)),
				"a finished task gets none":   len(snap.TaskGrants(1)) == 0,
				"a request keeps them":        usesSecrets(snap.ScheduleGrants(2)),
				"a mere reminder gets none":   len(snap.ScheduleGrants(1)) == 0,
				"no later task is given them": len(snap.StandingGrants()) == 0,
			} {
				if !holds {
					t.Errorf("of secrets, it is not true that %s", what)
				}
			}
			return nil
		}))
	})
}
