package panel_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"superagent/e2e/rig"
	"superagent/internal/channel/webhook"
	"superagent/internal/core"
	"superagent/internal/model/modeltest"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/testenv"
)

func (b *browser) lists(selector, want string) {
	b.t.Helper()
	b.until(`[...document.querySelectorAll(`+quoted(selector)+`)].map(e => e.id.replace(/.*-/, "")).join(" ")`, want)
}

func TestABusyDayCanBeRead(t *testing.T) {
	t.Parallel()
	const private = "zanzibar"
	a := rig.Start(t, rig.Options{Config: "budgets: {day: {tokens: 50000000}}\n" + rig.Team, Script: rig.Script{Router: rig.Dispatch,
		Worker: func(i rig.Item) rig.Calls {
			switch {
			case i.Says("TASK", "slow"), i.Says("TASK", private):
				return ask("When?")
			case i.Says("TASK", "routine"):
				return rig.Done("As ever.")
			case i.Says("NOTE", "finish"):
				return rig.Done("It is 100% mended.")
			}
			return nil
		}}})
	a.Ask("priya", "the slow one")
	a.Task("W1", core.Waiting)
	a.Write(api.Posted{Author: "tom", Direct: true}, "My trip to "+private)
	testenv.Until(t, "both questions", func() bool { return len(a.Sent("When?")) == 2 })
	for n := 3; n <= 20; n++ {
		if n <= 18 {
			a.Ask("tom", "routine")
			a.Task(core.Ref(fmt.Sprint("W", n)), core.Done)
		} else {
			a.Ask("tom", "give up")
			a.Task(core.Ref(fmt.Sprint("W", n)), core.Failed)
		}
	}
	tell(a, "W1", "finish")
	a.Task("W1", core.Done)
	a.Trigger(a.Write(api.Posted{Author: "tom"}, "chatter"))
	rig.Post[api.Replayed](a, "/v1/replay", api.Trial{})

	b := signIn(t, a, "Priya").phone()
	b.lists("#done a", "W1 W18 W17 W16 W15")
	b.until(`document.getElementById("failure-W19").innerText.includes("for Tom")`, "true")
	b.tour("busy", "/", "/work", "/cost", "/cost?days=1", "/o/W2")
	b.visit("/")
	b.press("Dismiss all 2")
	b.sees("Nothing needs you")

	b.visit("/work")
	b.sees("The latest 16 of 20 tasks")
	b.sees("Done 17")
	b.lists("#state-done .row", "W1 W18 W17 W16 W15 W14 W13 W12 W11 W10")
	b.press("Older ones")
	b.lists("#state-done .row", "W9 W8 W7 W6 W5 W4 W3")
	b.visit("/work")
	b.write("#filters [name=q]", "MENDED 0%\r")
	b.lists(".rows .row", "W1")
	today := time.Now().Format(time.DateOnly)
	for query, want := range map[string]string{
		"person=Priya": "All 1", "q=" + private: "All 0", "q=When": "All 0", "q=_": "All 0", "day=2001-01-01": "All 0", "day=" + today + "&q=w20": "All 1",
		"day=soon": "must be written like",
	} {
		b.visit("/work?" + query)
		b.sees(want)
	}

	b.visit("/cost")
	b.press("Today")
	b.loses("By day")
	for _, words := range []string{"10 more tasks", "replays of changed policies", "0% of 50.0M tokens"} {
		b.sees(words)
	}
	b.press("10 more tasks")
	b.press("A private task for Tom")
	b.sees("tokens")
	b.loses(private)
	b.run("window.confirm = () => true")
	b.press("Cancel")
	a.Await("Priya, an owner, has stopped your task W2")
}

func TestATasksPageTellsItsWholeStory(t *testing.T) {
	t.Parallel()
	const secret = "s3cret-value-0123456789"
	config := strings.Replace(helpDesk, "public: true", "public: true, mode: candidate", 1)
	a := rig.Start(t, rig.Options{Config: config, Script: rig.Script{Router: rig.Dispatch, Worker: func(i rig.Item) rig.Calls {
		switch {
		case i.Says("TASK", "mend"):
			return rig.Shell(`printf '@@ -1 +1 @@\n-old\n+new\n' >fix.patch; seq 200000; printf 's3cret-value-%s\n' 0123456789; seq 200000; echo printed`)
		case i.Says("TASK", "stranger"):
			return rig.Done("Dear stranger.")
		case i.Says("NOTE", "attach"):
			return rig.Call("attach", rig.Args{"path": "fix.patch"})
		case i.Says("NOTE", "show"):
			return rig.Call("report", rig.Args{"text": "Like this?", "question": true, "files": []string{"A1"}})
		case i.Says("NOTE", "Like_that_"):
			return rig.Done("The first result.")
		case i.Says("NOTE", "more"):
			return ask("How much more?")
		case i.Kind == "JOB":
			return ask("What now?")
		}
		return nil
	}, Whole: func(r modeltest.Request) *modeltest.Reply {
		if r.Model == "worker" && len(r.Items) == 0 { // a call's result
			return &modeltest.Reply{Calls: ask("What now?")}
		}
		return nil
	}}})
	rig.Post[api.None](a, "/v1/secrets", rig.Args{"name": "TOKEN", "value": secret, "hosts": []string{"example.com"}})
	a.Ask("tom", "mend it")
	a.Task("W1", core.Waiting)
	tom, _ := member(a, "Tom")
	if all := tom.page("/output/J1"); strings.Count(all, "\n") != 400002 || strings.Contains(all, secret) || !strings.HasSuffix(all, "printed\n") {
		t.Errorf("the whole output has %d lines, and ends %q", strings.Count(all, "\n"), all[max(len(all)-200, 0):])
	}
	tell(a, "W1", "attach it")
	testenv.Until(t, "the patch", func() bool { return strings.Contains(tom.page("/o/A1"), "d-add") })
	a.Task("W1", core.Waiting)
	tell(a, "W1", "show me")
	a.Await("Like this?")

	b := signIn(t, a, "Priya").phone()
	b.until(`document.querySelector("#question-W1 .chip").pathname`, "/o/A1")
	b.visit("/o/W1")
	b.until(`document.querySelector("#note .chip").pathname`, "/o/A1")
	b.until(`document.querySelector("#job-J1 [href^='/output']").textContent`, "Whole output")
	b.write("#note textarea", "Like_that_\r")
	b.sees("The first result.")
	b.until(`document.querySelector(".d-add").innerText`, "+new")
	b.tour("story", "/o/W1")
	b.visit("/o/W1")
	b.write("#note textarea", "Some more\r")
	b.sees("How much more?")
	for _, words := range []string{"Priya wrote", "Like_that_", "An earlier result", "The first result."} {
		b.until(`document.getElementById("history").innerText.includes(`+quoted(words)+`)`, "true")
	}
	b.run("window.confirm = () => true")
	b.press("Cancel")
	if said, first := a.Await("Priya has cancelled W1"), a.Await("The first result."); said.Thread != first.Thread {
		t.Errorf("the cancel was said in %q, and the result in %q", said.Thread, first.Thread)
	}

	// The result for a guest's event is ready, and what waits is the Router's reply with it.
	event := a.Trigger(a.Write(api.Posted{Channel: "help", Author: "dana"}, "I am a stranger"))
	b.visit("/o/" + event.ID.String())
	b.press("This should have been handled")
	b.sees("Work / W2")
	b.holds("[name=draft]", "Dear stranger.")
}

func TestAPlanAndAStandingGrantFitAPhone(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{Router: rig.Dispatch, Worker: func(i rig.Item) rig.Calls {
		if i.Kind != "TASK" {
			return nil
		}
		return append(rig.Call("plan", rig.Args{"steps": []string{"Fetch it", "Check it"}}),
			rig.Call("start", rig.Args{"command": "sleep 600", "hosts": []string{"files.example.invalid"}})...)
	}}})
	a.Ask("tom", "fetch it")
	a.Approval()
	b := signIn(t, a, "Tom")
	b.tour("plan", "/o/W1")
	b.sees("→ Fetch it")
	b.press("Approve for later tasks too")
	b.loses("Why it asks")
	b.tour("grant", "/people")
	b.sees("files.example.invalid")
	b.press("Revoke")
	b.loses("Standing grants")
}

func TestATasksPageLeadsItsPersonToItsPreview(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "node")
	const server = `node -e 'http.createServer((_, a) => a.end("Oak costs 912")).listen(8123, "localhost")'`
	a := rig.Start(t, rig.Options{Script: rig.Script{Router: rig.Dispatch, Worker: func(i rig.Item) rig.Calls {
		if i.Kind != "TASK" {
			return nil
		}
		return slices.Concat(rig.Call("start", rig.Args{"command": server, "service": true}),
			rig.Call("preview", rig.Args{"port": 8123}), ask("Does it look right?"))
	}}})
	a.Ask("tom", "show me the shop")
	a.Task("W1", core.Waiting)
	tom := signIn(t, a, "Tom")
	tom.tour("preview", "/o/W1")
	tom.sees("Port 8123")
	if priya, _ := member(a, "Priya"); strings.Contains(priya.page("/o/W1"), "/preview/") {
		t.Error("someone else is offered the preview")
	}
	tom.run(`document.querySelector("[href^='/preview/']").target = ""`) // the test sees only this tab
	tom.press("Port 8123")
	tom.until(`location.hostname.endsWith("-8123.localhost")`, "true")
	testenv.Until(t, "the task's server to answer", func() bool {
		tom.do(chromedp.Reload())
		return strings.Contains(tom.text(), "Oak costs 912")
	})

	tom.visit("/o/W1")
	tom.sees("Port 8123")
	a.Run("cancel", "W1")
	tom.loses("Port 8123")
}

func TestABudgetThatStopsASubWorkerIsLiftedOnItsCard(t *testing.T) {
	t.Parallel()
	var lifted atomic.Bool
	a := rig.Start(t, rig.Options{Config: "budgets: {task: {tokens: 20000}}\n" + rig.Team, Script: rig.Script{
		Router: rig.Dispatch,
		Worker: func(i rig.Item) rig.Calls {
			switch {
			case i.Kind == "TASK" && i.ID == "W1":
				return rig.Call("delegate", rig.Args{"title": "A part", "brief": "go round"})
			case lifted.Load():
				return rig.Done("It is done.")
			}
			return rig.Shell("seq 2000")
		}}})
	a.Ask("tom", "do it in parts")
	b := signIn(t, a, "Tom").phone()
	b.sees("It waits for its budget to be lifted")
	b.lists("[id^=stopped-]", "W1")
	lifted.Store(true)
	b.press("Let it go on")
	b.sees("The budget is lifted.")
	a.Task("W2", core.Done)
}

func TestACodingAgentsTaskNamesItAndOpensOnItsTranscript(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{Router: rig.Dispatch},
		Config: "coders: [{name: tinker, command: [sleep, \"600\"]}]\nworkers: {coder: tinker}\n" + rig.Team})
	a.Ask("tom", "mend it")
	a.Task("W1", core.Running)
	tom, _ := member(a, "Tom")
	if page := tom.page("/o/W1"); !strings.Contains(page, `id="coder">tinker<`) || !strings.Contains(page, `aria-current="page">Transcript`) {
		t.Errorf("the page is %s", page)
	}
}

func TestConnectionsAndChatSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	a := rig.Start(t, rig.Options{
		Config: "models:\n  router: {api: openai, url: \"$MODEL\", name: router, key_env: ACME_KEY, fallback: {api: openai, url: \"$MODEL\", name: spare}}\n" + rig.Team,
		Script: rig.Script{Router: echo, Whole: func(r modeltest.Request) *modeltest.Reply {
			if down.Load() {
				return &modeltest.Reply{Status: http.StatusUnauthorized}
			} else if word := rig.Find(`with the word (\w+)`, r.Fresh); word != "" {
				return &modeltest.Reply{Calls: rig.Call("echo", rig.Args{"word": word})}
			}
			return nil
		}}})
	rig.Post[api.Code](a, "/v1/machines", api.Invitation{Name: "builder", Labels: []string{"gpu"}, Shared: true})
	b := signIn(t, a, "Priya").phone()
	b.write("[name=key]", "sk-first-0123456789\r")
	b.sees("What should it do?")
	b.tour("connections", "/connections")
	b.visit("/connections")
	b.sees("falling back to spare")
	b.press("Replace a model's key")
	b.write("#new-key [name=key]", "sk-second-0123456789\r")
	b.sees("The new key works")

	b.press("New code")
	b.sees("agentd join")
	b.sees("shared · gpu")
	b.run("window.confirm = () => true")
	b.press("Revoke")
	b.loses("builder")

	b.sees("Healthy")
	a.Refuse(func(webhook.Message) int { return http.StatusServiceUnavailable })
	a.Ask("tom", "hello")
	b.sees("its last message did not get through")
	a.Refuse(nil)
	b.sees("Healthy")

	down.Store(true)
	b.visit("/chat")
	b.write("#composer textarea", "Anyone there?\r")
	b.sees("The model does not answer just now")

	// A link that is opened while signed out leads there after the sign-in, even with a code from elsewhere.
	b.press("Sign out")
	b.sees("Sign in to")
	b.visit("/work?state=done")
	b.sees("Sign in to")
	b.visit("/signin?code=" + rig.Post[api.SignIn](a, "/v1/signin", api.Whom{Name: "Tom"}).Code)
	b.sees("No done tasks")
}

func TestASignInNeverLeadsToAnotherSite(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{})
	server, _ := url.Parse(a.URL)
	for _, address := range []string{"//example.invalid/x", "https://example.invalid/", `/\example.invalid`, "%zz"} {
		v := newVisitor(a)
		var led string
		v.http.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
			led = r.Response.Header.Get("Location")
			return http.ErrUseLastResponse
		}
		v.ask(http.MethodPost, "/signin", url.Values{"code": {rig.Post[api.SignIn](a, "/v1/signin", api.Whom{}).Code}},
			"Cookie", "superagent"+server.Port()+"-to="+url.QueryEscape(address))
		if !strings.HasPrefix(led, "/") || strings.HasPrefix(led, "//") || strings.Contains(led, `\`) {
			t.Errorf("%q led to %q", address, led)
		}
	}
}

func TestAnOfflineLaptopHasOneCardWhileWorkWaitsForIt(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Command: []string{"up"}, Config: "watchdog: {every: 500ms, grace: 200ms, disk_mb: 1}\n" + rig.Team,
		Script: rig.Script{Router: rig.Dispatch, Worker: func(i rig.Item) rig.Calls {
			if i.Kind == "TASK" {
				return rig.Call("start", rig.Args{"command": "sleep 1", "machine": "laptop"})
			}
			return nil
		}}})
	code := rig.Post[api.Code](a, "/v1/machines", api.Invitation{Name: "laptop"}).Code
	a.Must(exec.Command(rig.Binary(t, "agentd"), "join", a.URL, code, "--data", t.TempDir()).Run())
	a.Ask("priya", "build")
	a.Ask("priya", "build again")
	testenv.Until(t, "both tasks and the Watchdog to miss it", func() bool {
		v, _ := client.Get[api.Vitals](context.Background(), a.Client, "/v1/watchdog/vitals")
		return len(v.Incidents) == 3
	})
	b := signIn(t, a, "Priya")
	b.until(`document.querySelectorAll("article .tag.failed").length`, "1")
	a.Run("cancel", "W1")
	a.Run("cancel", "W2")
	b.sees("Nothing needs you")
}
