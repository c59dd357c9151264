package trust_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	. "superagent/e2e/rig"
	"superagent/internal/server/api"
)

// visitor is a browser on the panel.
type visitor struct {
	http.Client
	agent *Agent
}

// signIn uses a sign-in code in a new browser.
func signIn(a *Agent, code string) *visitor {
	jar, _ := cookiejar.New(nil)
	v := &visitor{http.Client{Jar: jar}, a}
	resp, err := v.PostForm(a.URL+"/signin", url.Values{"code": {code}})
	a.Must(err)
	a.Must(resp.Body.Close())
	return v
}

func (v *visitor) page(path string) string {
	resp, err := v.Get(v.agent.URL + path)
	v.agent.Must(err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	v.agent.Must(err)
	return string(page)
}

func link(a *Agent, person string) string {
	return Post[api.SignIn](a, "/v1/signin", api.Whom{Name: person}).Code
}

func TestATasksGrantsAndReadingAreShownToPeopleAndToItsWorker(t *testing.T) {
	a := Start(t, Options{Config: forum + "proactive: auto\n", Script: Script{Router: Dispatch, Worker: func(Item) Calls { return Done("Looked.") }}})
	a.Ask("tom", "Look at https://files.example.invalid/list")
	holds(t, a.Heard("worker", "TASK [W1]").Fresh, "GRANTS\n  the host files.example.invalid")
	askInPublic(a, "Look at mine too")
	holds(t, a.Heard("worker", "TASK [W2]").Fresh, "You have read a guest's words")

	holds(t, a.Run("why", "W1"), "it may use the host files.example.invalid, granted by name (T1)")
	holds(t, a.Run("why", "W2"), "it has read", "a guest's words")
	tom := signIn(a, link(a, "Tom"))
	holds(t, tom.page("/o/W1"), "May use", "The host files.example.invalid, granted by name (T1)")
	holds(t, Find(`(?s)Has read</dt>(.*?)</dd>`, tom.page("/o/W2")), "guest")
}

func TestTheCommandLineListsAndRevokesAStandingGrant(t *testing.T) {
	a := Start(t, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls {
		if i.Kind != "TASK" {
			return nil
		}
		return Call("start", Args{"command": "true", "hosts": []string{"files.example.invalid"}})
	}}})
	a.Ask("tom", "Fetch the list")
	holds(t, a.Await("needs approval").Text, "The task W1", "Fetch the list")
	a.Run("approve", "P1", "always")
	a.Run("grants", "revoke", Find(`(G\d+) .* the host files.example.invalid`, a.Run("grants")))
	holds(t, a.Run("grants"), "No standing grants.")
}

func TestANewTokenEndsSignInsAndUnusedLinks(t *testing.T) {
	a := Start(t, Options{})
	a.Ask("tom", "Remember the marigolds")
	signedIn := func(v *visitor) bool { return strings.Contains(v.page("/o/T1"), "marigolds") }
	tom, priya, unused := signIn(a, link(a, "Tom")), signIn(a, link(a, "Priya")), link(a, "Tom")
	want(t, "Tom being signed in", signedIn(tom), true)
	a.Run("token", "Tom")
	want(t, "his sign-in outlasting a new token", signedIn(tom), false)
	want(t, "his unused link outlasting it", signedIn(signIn(a, unused)), false)
	want(t, "another's sign-in outlasting it", signedIn(priya), true)
}

func TestAPersonIsToldOfALinkOrCodeInTheirName(t *testing.T) {
	a := Start(t, Options{})
	link(a, "Tom")
	a.Await("Priya has made a sign-in link in your name")
	Post[api.Code](a, "/v1/pair", api.Whom{Name: "Tom"})
	a.Await("Priya has made a pairing code in your name")
}
