package panel_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/model/modeltest"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

const markup = `<script>document.title="ran"</script><img src=x onerror="document.title='ran'"> [a](javascript:alert(1)) ![b](/assets/logo.svg) **bold**`

func echo(i rig.Item) rig.Calls {
	if i.Kind != "EVENT" {
		return nil
	}
	return rig.Reply(i, "Heard. "+markup)
}

func TestFromNoKeyToAFirstAnswer(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Command: []string{"up"},
		Config: "models:\n  router: {api: openai, url: \"$MODEL\", name: router, key_env: ACME_KEY}\n",
		Script: rig.Script{Router: echo, Whole: func(r modeltest.Request) *modeltest.Reply {
			word := rig.Find(`with the word (\w+)`, r.Fresh)
			switch {
			case r.Key == "sk-chats-0123456789":
				return &modeltest.Reply{Text: "I call no tools."}
			case r.Key != "sk-right-0123456789":
				return &modeltest.Reply{Status: http.StatusUnauthorized}
			case word != "":
				return &modeltest.Reply{Calls: rig.Call("echo", rig.Args{"word": word})}
			}
			return nil
		}}})
	b := signIn(t, a, "")
	b.visit("/chat")
	file := filepath.Join(t.TempDir(), "plan <b>.txt")
	a.Must(os.WriteFile(file, []byte("ship on Tuesday"), 0o600))
	b.do(chromedp.SetUploadFiles("input[type=file]", []string{file}))
	b.write("#composer textarea", "Read this\r")
	b.sees("plan <b>.txt")
	testenv.Until(t, "the missing key to be a fault", func() bool { return len(a.Status().Incidents) > 0 })
	b.write("[name=key]", "sk-wrong-0123456789\r")
	b.sees("The key was not saved")
	b.write("[name=key]", "sk-chats-0123456789\r")
	b.sees("did not call the tool")
	b.write("[name=key]", " sk-right-0123456789 \r")
	b.sees(`Heard. <script>document.title="ran"</script>`)
	a.Heard("router", "ship on Tuesday")
	if got := b.run(`[document.querySelectorAll("main :is(script, img, [href^=javascript])").length, document.querySelector(".ours strong").innerText]`); got != "0,bold" {
		t.Errorf("elements that the text made, and its bold part: %s", got)
	}
	if env, _ := os.ReadFile(filepath.Join(a.Data, "env")); string(env) != "ACME_KEY=\"sk-right-0123456789\"\n" {
		t.Errorf("the env file holds %q", env)
	}
	if said := b.text(); strings.Contains(strings.ToLower(said), "restart") {
		t.Errorf("the chat advises a restart:\n%s", said)
	}
	b.visit("/")
	b.sees("Nothing needs you")
	b.sees("Connect a service")
}

func TestADraftOutlivesRefreshesAndGoesOutAsEdited(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{Router: echo},
		Config: rig.Team + "  - {name: help, kind: webhook, reply_url: \"$SINK\", public: true}\n"})
	b := signIn(t, a, "Tom")
	b.sees("Nothing needs you")
	a.Write(api.Posted{Channel: "help", Author: "dana", Mention: true}, markup)
	b.write("[name=draft]", "My own")
	a.Write(api.Posted{Channel: "help", Author: "eli", Mention: true}, "A second question")
	b.sees("A second question")
	b.keys(" words")
	b.press("Approve")
	testenv.Until(t, "the edited reply", func() bool { return len(a.Sent("My own words")) == 1 })
	testenv.Until(t, "the approval to leave the page", func() bool { return !strings.Contains(b.text(), "dana") })
	b.write("[name=reason]", "Not ours to answer\r")
	b.sees("Nothing needs you")
	if got := rig.Get[core.Approval](a, "/v1/objects/P2"); got.State != core.Refused {
		t.Errorf("Enter in the reason left it %s", got.State)
	}
}

func TestSteppingIntoATask(t *testing.T) {
	t.Parallel()
	config := strings.Replace(rig.Team, `"team:tom"`, `"team:tom", "mute:tom"`, 1) + "  - {name: mute, kind: webhook}\nworkers: {wait: 100ms}\n"
	router := func(i rig.Item) rig.Calls {
		if i.Says("EVENT", "say hello") {
			return rig.Reply(i, "Hello, everyone.")
		}
		return rig.Dispatch(i)
	}
	a := rig.Start(t, rig.Options{Config: config, Script: rig.Script{Router: router, Worker: func(i rig.Item) rig.Calls {
		if i.Says("TASK", "build") {
			return rig.Shell(`echo "first $((1+1))"; until [ -e go ]; do sleep 0.1; done; echo "second $((2+2))"; sleep 600`)
		}
		return nil
	}}})
	a.Ask("tom", "build it")
	a.Task("W1", core.Running)
	b := signIn(t, a, "Tom")
	b.visit("/o/W1")
	b.sees("first 2")
	b.write("#note textarea", "Mind the tests\r")
	a.Heard("worker", "Mind the tests")
	b.press("Pause or take over")
	b.sees("It is in your hands")
	a.Must(os.WriteFile(filepath.Join(b.run(`document.getElementById("folder").innerText`), "go"), nil, 0o600))
	b.sees("second 4")
	b.tour("paused", "/o/W1")
	b.write("#takeover textarea", "I added a file\r")
	a.Heard("worker", "I added a file")
	b.loses("It is in your hands")
	b.run("window.confirm = () => true")
	b.press("Cancel")
	a.Task("W1", core.Cancelled)
	b.press("Retry from the start")
	b.sees("Work / W2")

	a.Ask("tom", "give up")
	b.visit("/")
	b.sees("stopped without a result")
	a.Write(api.Posted{Channel: "mute", Author: "tom", Mention: true}, "say hello")
	b.sees("has no reply_url")
	b.tour("failures", "/")
	b.press("Dismiss")
	testenv.Until(t, "the failure to leave the page", func() bool { return !strings.Contains(b.text(), "Retry") })
	b.press("Dismiss")
	b.sees("Nothing needs you")
}

func TestEventsPoliciesAndNotes(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{Triage: func(i rig.Item) rig.Args {
		return rig.Args{"admit": strings.Contains(i.Request.Whole, "Mind the printer"), "reason": "judged by the script"}
	}}})
	a.Trigger(a.Write(api.Posted{Author: "tom"}, "The printer is jammed"))
	b := signIn(t, a, "Priya")
	b.visit("/behaviour/policy/draft-answer")
	b.write("#edit textarea", "Mind the printer")
	b.press("Replay on past events")
	b.sees("1 of 1 past events would go differently")
	b.press("Save")
	b.sees("Version 1")
	b.run(`document.getElementById("version-0").open = true`)
	b.press("Go back to this version")
	b.sees("Version 2")

	b.visit("/memory")
	b.write("#remember textarea", "The office is on floor 2")
	b.press("Remember")
	b.press("Correct or forget")
	b.write("[id^=note-] textarea", "The office is on floor 3")
	b.press("Save the correction")
	b.sees("floor 3")
	b.press("Correct or forget")
	b.press("Forget…")
	b.press("Erase for good")
	testenv.Until(t, "the note to leave the page", func() bool { return !strings.Contains(b.text(), "floor 3") })
	if note := rig.Get[core.Note](a, "/v1/objects/N2"); strings.Contains(note.Text, "floor") {
		t.Errorf("the note still says %q", note.Text)
	}

	// Last, since the task leaves a note of its own.
	b.visit("/events")
	b.sees("judged by the script")
	b.press("This should have been handled")
	b.sees("Work / W1")
}

func TestPausingTheAgentAndManagingPeople(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{})
	priya, tom := signIn(t, a, "Priya"), signIn(t, a, "Tom").phone()
	priya.visit("/behaviour")
	priya.press("Pause everything")
	tom.sees("Priya paused the agent")
	tom.press("Resume")
	priya.loses("paused the agent")

	priya.visit("/people")
	priya.write("#add input", "Vic\r")
	priya.sees("No account is paired")
	priya.settled()
	priya.run(`document.querySelector("#person-Vic [formaction$=pair]").click()`)
	priya.sees("in a direct message")
	a.Write(api.Posted{Author: "vic-phone", Direct: true}, priya.run(`document.querySelector("#person-Vic pre").innerText`))
	priya.sees("team:vic-phone")
	priya.run("window.confirm = () => true")
	priya.press("Remove")
	priya.loses("team:vic-phone")

	tom.press("Sign out")
	tom.sees("Sign in to")
	tom.visit("/work")
	tom.sees("Sign in to")
}
