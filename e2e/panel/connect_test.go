package panel_test

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"superagent/e2e/rig"
	"superagent/internal/channel/channeltest"
	"superagent/internal/channel/telegram/telegramtest"
	"superagent/internal/model/modeltest"
	"superagent/internal/testenv"
)

// passesTrial has the model call the tool that a trial asks for.
func passesTrial(r modeltest.Request) *modeltest.Reply {
	if word := rig.Find(`with the word (\w+)`, r.Fresh); word != "" {
		return &modeltest.Reply{Calls: rig.Call("echo", rig.Args{"word": word})}
	}
	return nil
}

func TestTheFirstHourIsAllInThePanel(t *testing.T) {
	t.Parallel()
	tg := telegramtest.New(t)
	a := rig.Start(t, rig.Options{Stopped: true, Command: []string{"up"}, Script: rig.Script{Router: echo, Whole: passesTrial}})
	config := filepath.Join(a.Data, "config.yaml")
	a.Must(os.Remove(config))
	a.Restart()
	var link string
	testenv.Until(t, "the link", func() bool { link = rig.Find(`(http\S+/signin\S+)\n`, a.Log()); return link != "" })
	b := open(t, link)
	noAdviceToRestart := func() {
		t.Helper()
		if said := b.text(); strings.Contains(strings.ToLower(said), "restart") {
			t.Errorf("the page advises a restart:\n%s", said)
		}
	}

	b.visit("/chat")
	b.write("#composer textarea", "Are you there?\r")
	testenv.Until(t, "the missing model to be a fault", func() bool { return len(a.Status().Incidents) > 0 })
	b.press("Use a model of your own")
	b.write("[name=url]", a.Model.URL)
	b.write("[name=router]", "router\r")
	b.sees("Heard.")
	noAdviceToRestart()

	b.press("Connect a service")
	b.press("Telegram")
	b.write("[name=api_url]", tg.URL)
	b.write("[name=token_env]", "1:wrong\r")
	b.sees("Nothing was saved")
	noAdviceToRestart()
	b.write("[name=token_env]", channeltest.Token+"\r")
	b.press("Get a code")
	b.sees("Within 15 minutes")
	tg.Say(channeltest.Post{Text: b.run(`document.querySelector("#pair pre").innerText`)})
	b.sees("is yours.")
	tg.Say(channeltest.Post{Text: "hello from my phone"})
	b.sees("hello from my phone")
	if answer := tg.WaitSent(t, 2)[1].Text; !strings.Contains(answer, "Heard.") {
		t.Errorf("the answer in the chat is %q", answer)
	}

	b.visit("/connect/mailbox")
	b.write("[name=address]", "priya@gmail.com\r")
	b.sees("Your mail password")
	if server := b.run(`document.querySelector("[name=imap]").value`); server != "imaps://imap.gmail.com" {
		t.Errorf("the server that is suggested is %q", server)
	}
	b.tour("connect", "/connect", "/connect/model", "/connect/github", "/connected/telegram", "/connections", "/")
	b.sees("Nothing needs you")
	if left := a.Status().Incidents; len(left) > 0 {
		t.Errorf("these faults are left: %+v", left)
	}
	if written, _ := os.ReadFile(config); strings.Contains(string(written), channeltest.Token) || strings.Count(string(written), "kind: telegram") != 1 {
		t.Errorf("the configuration is\n%s", written)
	}
	if starts := strings.Count(a.Log(), "started the server"); starts != 1 {
		t.Errorf("the server was started %d times", starts)
	}
}

// serveMailbox starts an IMAP server that holds one mail, and gives its address.
func serveMailbox(t *testing.T, user, password, mail string) string {
	box, users := imapmemserver.NewUser(user, password), imapmemserver.New()
	users.AddUser(box)
	err := errors.Join(box.Create("INBOX", nil), box.Create("Sent", nil))
	if err == nil {
		_, err = box.Append("INBOX", strings.NewReader(strings.ReplaceAll(mail, "\n", "\r\n")), &imap.AppendOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server := imapserver.New(&imapserver.Options{InsecureAuth: true, Logger: log.New(io.Discard, "", 0),
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return users.NewSession(), nil, nil
		}})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return "imap+plain://" + listener.Addr().String()
}

func TestAMailboxIsConnectedAndTriedInThePanel(t *testing.T) {
	t.Parallel()
	const address, password = "priya@example.test", "correct-horse-battery"
	server := serveMailbox(t, address, password, "From: Ann <ann@example.test>\nTo: "+address+"\nMessage-ID: <1@example.test>\n"+
		"Date: "+time.Now().Format(time.RFC1123Z)+"\nSubject: The lease\n\nPlease sign it by Friday.\n")
	a := rig.Start(t, rig.Options{Config: "proactive: off\n", Script: rig.Script{Router: echo}})
	b, link := signInThrough(t, a, "")
	b.phone().press("Connect a service")
	b.press("Your own mailbox")
	b.write("[name=address]", address+"\r")
	b.write("[name=your_name]", "Priya")
	b.write("[name=imap]", server)
	b.run(`document.querySelector("[name=smtp]").value = ""`)
	b.write("[name=password_env]", "not-the-password\r")
	b.sees("Nothing was saved")

	// The answer is lost, though the form has by then given the owner another name.
	link.lossy.Store(true)
	b.write("[name=password_env]", password+"\r")
	b.sees("No answer came")
	link.lossy.Store(false)
	b.press("Test and connect")
	b.sees("Try mailbox")
	b.sees("Please sign it by Friday.")
	b.loses("Fault")
	b.press("Ask the agent")
	b.sees("Heard.")
	a.Heard("router", "Which mail have I not answered?")

	written, err := os.ReadFile(filepath.Join(a.Data, "config.yaml"))
	a.Must(err)
	if text := string(written); strings.Contains(text, password) || strings.Count(text, "kind: email") != 1 {
		t.Errorf("the configuration is\n%s", text)
	}
	if owner := a.Status().Person; owner != "Priya" {
		t.Errorf("the owner is %s", owner)
	}
}

func TestOnlyAnOwnerConnectsAndTheFileKeepsWhatItHad(t *testing.T) {
	t.Parallel()
	tg := telegramtest.New(t)
	a := rig.Start(t, rig.Options{Config: "# Ask Priya before you change this.\n" + rig.Team})
	link, file := filepath.Join(a.Data, "config.yaml"), filepath.Join(t.TempDir(), "kept-in-git.yaml")
	a.Must(os.Rename(link, file))
	a.Must(os.Symlink(file, link))
	before, err := os.ReadFile(file)
	a.Must(err)
	connect := func(person, service string, want int) {
		t.Helper()
		v, csrf := member(a, person)
		form := url.Values{"token_env": {channeltest.Token}, "api_url": {tg.URL}, "api": {"openai"}, "url": {a.Model.URL}, "router": {"router"}}
		if got, body := v.ask(http.MethodPost, "/do/connect/"+service, form, "X-CSRF-Token", csrf); got != want {
			t.Errorf("%s, connecting %s, got %d %s", person, service, got, body)
		}
	}
	connect("Tom", "telegram", http.StatusForbidden)
	connect("Priya", "carrier-pigeon", http.StatusNotFound)
	connect("Priya", "model", http.StatusBadRequest) // there is one
	connect("Priya", "telegram", http.StatusOK)
	connect("Priya", "telegram", http.StatusBadRequest)

	after, err := os.ReadFile(file)
	a.Must(err)
	head, tail, _ := strings.Cut(string(before), "channels:\n")
	if text := string(after); !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || strings.Count(text, "kind: telegram") != 1 {
		t.Errorf("the file became\n%s", after)
	}
}

func TestAPersonalServiceGivesTheStandInOwnerAName(t *testing.T) {
	t.Parallel()
	refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer refusing.Close()
	a := rig.Start(t, rig.Options{Config: "people: [{name: Tom}]\n", Script: rig.Script{Router: echo}})
	a.Run("chat", "said as Owner")
	v, csrf := member(a, "")
	for _, c := range []struct{ name, keep, want string }{
		{"Tom", "on", "nobody else"}, {"Priya", "", "Nothing was saved"}, {"Priya", "on", "/connected/caldav"},
	} {
		form := url.Values{"your_name": {c.name}, "keep": {c.keep}, "caldav_url": {refusing.URL}, "user": {"p"}, "password_env": {"not-yet-right"}}
		if _, body := v.ask(http.MethodPost, "/do/connect/caldav", form, "X-CSRF-Token", csrf); !strings.Contains(body, c.want) {
			t.Errorf("%+v gave %s", c, body)
		}
	}
	if page := v.page("/chat"); a.Status().Person != "Priya" || !strings.Contains(page, "said as Owner") {
		t.Errorf("the owner is %s, and their chat is %s", a.Status().Person, page)
	}
	testenv.Until(t, "the fault to show", func() bool { return strings.Contains(v.page("/connected/caldav"), `id="problem"`) })
	if tom, _ := member(a, "Tom"); strings.Contains(tom.page("/connected/caldav"), "Try caldav") {
		t.Error("a member sees the page of the owner's calendar")
	}
}

func TestOnlyAnOwnerNamesAnAccountAndOnlyOneThatIsNobodys(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{})
	for _, c := range []struct{ person, channel, account, want string }{
		{"Tom", "team", "wei", "only an owner"}, {"Priya", "team", "tom", "already belongs to Tom"}, {"Priya", "local", "Tom", "No channel"},
		{"Priya", "team", "https://example.test/priya", "login alone"}, {"Priya", "team", "priya-2", "Saved"},
	} {
		v, csrf := member(a, c.person)
		form := url.Values{"channel": {c.channel}, "account": {c.account}}
		if _, body := v.ask(http.MethodPost, "/do/claim", form, "X-CSRF-Token", csrf); !strings.Contains(body, c.want) {
			t.Errorf("%+v gave %s", c, body)
		}
	}
}
