package panel_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

const helpDesk = rig.Team + "  - {name: help, kind: webhook, reply_url: \"$SINK\", public: true}\n"

func ask(question string) rig.Calls {
	return rig.Call("report", rig.Args{"text": question, "question": true})
}

func tell(a *rig.Agent, task, words string) {
	rig.Post[api.None](a, "/v1/tasks/"+task+"/tell", api.Text{Text: words})
}

// doubleClick clicks a form's button with the mouse. The second click comes 200 ms after the form has left the
// page, on whatever is there by then: once as a double click's second half, and once as a tap of its own.
func (b *browser) doubleClick(form, button string) {
	b.t.Helper()
	b.settled()
	var x, y float64
	_, err := fmt.Sscan(b.run(`(() => {
		const form = document.querySelector(`+quoted(form)+`);
		const box = form.querySelector(`+quoted(button)+`).getBoundingClientRect();
		const x = box.x + box.width / 2, y = box.y + box.height / 2;
		window.hit = "";
		new MutationObserver((_, observer) => {
			if (form.isConnected) return;
			observer.disconnect();
			setTimeout(() => {
				const under = document.elementFromPoint(x, y);
				under.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true, detail: 1}));
				window.hit = under.nodeName;
			}, 200);
		}).observe(document.body, {childList: true, subtree: true});
		return x + " " + y;
	})()`), &x, &y)
	if err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.MouseClickXY(x, y))
	b.until("window.hit", "BUTTON")
	b.settled()
	b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	b.settled()
}

func TestADoubleClickActsOnOneCard(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Config: helpDesk, Script: rig.Script{Router: func(i rig.Item) rig.Calls {
		if i.Says("EVENT", "refund") {
			return rig.Reply(i, "A draft for a stranger.")
		}
		return rig.Dispatch(i)
	}}})
	for _, guest := range []string{"dana", "dave"} {
		a.Write(api.Posted{Channel: "help", Author: guest, Mention: true}, "A refund?")
	}
	b := signIn(t, a, "Tom")
	b.until(`document.querySelectorAll("[id^=decide]").length`, "2")
	b.doubleClick("[id^=decide]", "button")
	if left := rig.Get[api.Approvals](a, "/v1/approvals").Approvals; len(left) != 1 {
		t.Fatalf("%d approvals are left, want 1", len(left))
	}
	b.press("Refuse")

	a.Ask("tom", "give up")
	a.Ask("tom", "give up too")
	b.until(`document.querySelectorAll("[id^=failure-]").length`, "2")
	a.Ask("tom", "and again")
	b.until(`document.querySelectorAll("[id^=failure-]").length`, "3")
	b.doubleClick("[id^=failure-]", "[formaction]")
	b.visit("/")
	b.until(`document.querySelectorAll("[id^=failure-]").length`, "2")
}

func TestWordsReachOnlyTheQuestionThatTheyWereWrittenFor(t *testing.T) {
	t.Parallel()
	const danger = "Shall I drop the production tables?"
	a := rig.Start(t, rig.Options{Script: rig.Script{Router: rig.Dispatch, Worker: func(i rig.Item) rig.Calls {
		switch {
		case i.Kind == "TASK":
			return ask("Shall I run the tests?")
		case i.Says("NOTE", "run them"):
			return ask(danger)
		case i.Says("NOTE", "never"):
			return rig.Shell("sleep 600")
		case i.Says("NOTE", "ask me"):
			return ask("May I force the push?")
		}
		return nil
	}}})
	a.Ask("tom", "migrate")
	tom, priya := signIn(t, a, "Tom").phone(), signIn(t, a, "Priya")
	tom.write("#question-W1 textarea", "yes indeed")
	priya.write("#question-W1 textarea", "run them\r")
	tom.sees(danger)
	tom.sees("This has changed since you began to write")
	tom.press("Answer")
	tom.sees("Too late, so nothing was done: W1 now asks “" + danger)
	tom.holds("#question-W1 textarea", "yes indeed")
	tom.write("#question-W1 textarea", "never\r")
	a.Heard("worker", "never")

	// A note does not become the answer to a question that comes while it is written, nor does handing back.
	tom.visit("/o/W1")
	tom.write("#note textarea", "yes indeed, and mind the tests")
	tell(a, "W1", "ask me")
	tom.sees("May I force the push?")
	tom.press("Send")
	tom.sees("Too late")
	priya.visit("/o/W1")
	priya.press("Pause or take over")
	priya.sees("Priya paused it")
	priya.sees("May I force the push?")
	priya.write("#takeover textarea", "I moved a file\r")
	priya.loses("It is in your hands")
	a.Settle()
	if task := rig.Get[core.Task](a, "/v1/objects/W1"); task.Question == "" || len(a.Requests("worker", "I moved a file")) > 0 {
		t.Errorf("handing back answered the question: %+v", task)
	}
	tell(a, "W1", "do not")
	if heard := a.Heard("worker", "do not").Fresh; !strings.Contains(heard, "I moved a file") {
		t.Errorf("with the answer it read %s", heard)
	}
	if late := a.Requests("worker", "yes indeed"); len(late) > 0 {
		t.Errorf("the Worker read %s", late[0].Fresh)
	}
}

func TestAFormThatIsSentAgainIsDoneOnce(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{Router: rig.Dispatch}})
	b, link := signInThrough(t, a, "Tom")
	for _, c := range []struct{ page, field, button string }{{"/chat", "#composer textarea", "Send"}, {"/memory", "#remember textarea", "Remember"}} {
		b.visit(c.page)
		link.lossy.Store(true)
		b.write(c.field, "Deploy it")
		b.press(c.button)
		b.sees("No answer came")
		link.lossy.Store(false)
		b.visit(c.page)
		b.holds(c.field, "Deploy it")
		b.press(c.button)
		b.holds(c.field, "")
		b.settled()
		b.until(`[...document.querySelectorAll("article .plain")].filter(e => e.innerText === "Deploy it").length`, "1")
	}

	// Tom's page still shows a failure that Priya has retried, even once that copy has ended.
	a.Ask("tom", "give up")
	a.Task("W2", core.Failed)
	b.visit("/o/W2")
	link.frozen.Store(true)
	priya := signIn(t, a, "Priya")
	priya.visit("/o/W2")
	priya.press("Retry from the start")
	a.Task("W3", core.Failed)
	b.press("Retry from the start")
	b.sees("W2 has been started again, as W3")
	if n := len(a.Tasks()); n != 3 {
		t.Errorf("there are %d tasks, want 3", n)
	}
}

func TestTwoTapsOnASlowLinkLiftABudgetOnce(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Config: "budgets: {day: {tokens: 1}}\n" + rig.Team, Script: rig.Script{Router: echo}})
	a.Ask("tom", "hello")
	a.Await("is spent")
	b, link := signInThrough(t, a, "Tom")
	b.phone().sees("is spent")
	link.frozen.Store(true)
	link.lossy.Store(true)
	b.press("Allow as much again")
	b.sees("No answer came")
	link.lossy.Store(false)
	// As if the page had given up on its refresh. The second tap has the first one's key, and the third has a new one.
	for _, answer := range []string{"was done once", "Too late"} {
		b.run(`document.querySelector("[aria-busy]").removeAttribute("aria-busy")`)
		b.press("Allow as much again")
		b.sees(answer)
	}
	lifts := 0
	for _, line := range rig.Get[api.Audit](a, "/v1/audit").Lines {
		if line.Action == "lift today" {
			lifts++
		}
	}
	if lifts != 1 {
		t.Errorf("it was lifted %d times", lifts)
	}
}

func TestAMessageThatFailedGoesOutOnceWhenTwoPeopleSendItAgain(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Config: strings.Replace(rig.Team, `reply_url: "$SINK", `, "", 1),
		Script: rig.Script{Router: func(i rig.Item) rig.Calls { return rig.Reply(i, "It is on Friday.") }}})
	a.Ask("tom", "when is it?")
	tom := signIn(t, a, "Tom").phone()
	tom.sees("Not sent")
	priya, csrf := member(a, "Priya")
	resend := rig.Find(`action="/do/(resend/O\d+)"`, priya.page("/"))
	late := url.Values{"seen": {priya.seen("/", resend)}}
	a.Configure(rig.Team)
	a.Run("reload")
	tom.press("Send again")
	a.Await("It is on Friday.")
	if _, page := priya.ask(http.MethodPost, "/do/"+resend, late, "X-CSRF-Token", csrf); !strings.Contains(page, "Too late") {
		t.Errorf("the second was answered with %s", page)
	}
	a.Settle()
	if sent := a.Sent("It is on Friday."); len(sent) != 1 {
		t.Errorf("it was sent as %+v", sent)
	}
}

func TestTrustingATaskGrantsWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Config: "agents: [{name: legal, url: 'http://127.0.0.1:1'}]\n" + helpDesk,
		Script: rig.Script{Router: rig.Dispatch, Worker: func(i rig.Item) rig.Calls {
			if i.Kind == "TASK" {
				return append(rig.Call("read", rig.Args{"id": "T1"}), rig.Call("ask_agent", rig.Args{"agent": "legal", "text": "May we?"})...)
			}
			return nil
		}}})
	a.Write(api.Posted{Channel: "help", Author: "dana"}, "I want a refund")
	a.Ask("tom", "look into it")
	waiting := a.Approval()
	b := signIn(t, a, "Tom").phone()
	b.visit("/o/W1")
	b.run("window.confirm = () => true")
	b.press("Trust what it has read")
	testenv.Until(t, "the request to be granted", func() bool {
		return rig.Get[core.Approval](a, "/v1/objects/"+waiting.ID.String()).State == core.Granted
	})
}

func TestWhatIsForgottenStaysGone(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{})
	rig.Post[core.Note](a, "/v1/notes", api.Noted{Text: "The locker opens with walrus"})
	b, link := signInThrough(t, a, "Priya")
	b.visit("/o/N1")
	b.press("Correct or forget")
	b.write("#correct-N1 textarea", "The locker opens with narwhal")
	b.press("Save the correction")
	b.sees("Note N2")
	b.press("Correct or forget")
	b.press("Forget…")
	b.press("Erase for good")
	b.sees("It has been forgotten")
	if hits := rig.Get[api.Hits](a, "/v1/search?q=locker").Hits; len(hits) > 0 {
		t.Errorf("search still has %+v", hits)
	}

	a.Trigger(a.Write(api.Posted{Author: "tom"}, "The printer is jammed"))
	b.visit("/events")
	link.frozen.Store(true)
	rig.Post[api.Forgotten](a, "/v1/forget", api.Forget{ID: "T1", Confirm: true})
	b.press("This should have been handled")
	b.sees("T1 has been forgotten")
	link.frozen.Store(false)
	b.loses("This should have been handled")
	a.Ask("priya", "start T1")
	a.Await("nothing to work on")
}

func TestAddNeverOverwrites(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{})
	a.Run("people", "add", "Vic", "--role", "owner")
	rig.Post[api.Code](a, "/v1/machines", api.Invitation{Name: "builder", Labels: []string{"gpu"}, Shared: true})
	b := signIn(t, a, "Priya")
	b.visit("/people")
	b.write("#add input", "Vic \r")
	b.sees(`The person "Vic" already exists`)
	b.visit("/connections")
	b.write("#invite input", "builder\r")
	b.sees(`The machine "builder" already exists`)
	b.visit("/behaviour")
	b.press("Add a policy")
	b.write("#add-policy textarea", "Do nothing")
	b.write("#add-policy input", "Draft-Answer\r")
	b.sees(`The policy "draft-answer" already exists`)
	b.write("#add-policy input", "..\r")
	b.sees("choose another name")
	b.write("#add-policy input", "a/../b\r")
	b.sees("Version 1")
	people, machines := rig.Get[api.People](a, "/v1/people").People, rig.Get[api.Machines](a, "/v1/machines").Machines
	stillOwner := slices.ContainsFunc(people, func(p api.Member) bool { return p.Name == "Vic" && p.Role == core.Owner })
	if !stillOwner || !machines[1].Shared || len(machines[1].Labels) != 1 {
		t.Errorf("the people are %+v, and the machine is %+v", people, machines[1])
	}
}

func TestAReplayThatIsSentAgainIsPaidForOnce(t *testing.T) {
	t.Parallel()
	const edit = "Mind the printer"
	var replays atomic.Int64
	thinking, answer := context.WithCancel(t.Context())
	defer answer()
	a := rig.Start(t, rig.Options{Script: rig.Script{Triage: func(i rig.Item) rig.Args {
		if strings.Contains(i.Request.Whole, edit) {
			replays.Add(1)
			<-thinking.Done()
		}
		return rig.Args{"admit": false, "reason": "small talk"}
	}}})
	a.Trigger(a.Write(api.Posted{Author: "tom"}, "The printer is jammed"))
	b, link := signInThrough(t, a, "Priya")
	b.phone().visit("/behaviour/policy/draft-answer")
	b.write("#edit textarea", edit)
	b.press("Replay on past events")
	testenv.Until(t, "the model to be asked", func() bool { return replays.Load() == 1 })

	// Leaving the page drops the connection. The draft comes back with its key.
	b.visit("/behaviour/policy/draft-answer")
	b.press("Replay on past events")
	b.sees("still being carried out")
	answer()
	testenv.Until(t, "the first replay's end", func() bool {
		carried := link.carried.Load()
		b.press("Replay on past events")
		link.hasCarried(t, carried+1)
		b.settled()
		return strings.Contains(b.text(), "was done once")
	})
	b.holds("#edit textarea", edit)
	if n := replays.Load(); n != 1 {
		t.Errorf("the model was asked %d times", n)
	}
	b.press("Replay on past events")
	b.sees("0 of 1 past events")
}

func TestATrialWhoseAnswerIsLostRunsOnce(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{Whole: passesTrial},
		Config: "models:\n  router: {api: openai, url: \"$MODEL\", name: router, key_env: ACME_KEY}\n"})
	b, link := signInThrough(t, a, "")
	link.lossy.Store(true)
	b.write("[name=key]", "sk-right-0123456789\r")
	b.sees("No answer came")
	link.lossy.Store(false)
	trials := len(a.Model.Requests())
	b.press("Test and save")
	b.sees("was done once")
	b.sees("What should it do?")
	if n := len(a.Model.Requests()); trials == 0 || n != trials {
		t.Errorf("the model was called %d times by the first trial, and %d in all", trials, n)
	}
}
