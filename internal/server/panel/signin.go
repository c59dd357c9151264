package panel

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

const cookieLife = 30 * 24 * time.Hour

var errSignedOut = &api.Error{
	Status:  http.StatusUnauthorized,
	Message: "you are signed out; sign in again in another tab, and then try once more",
}

// cookieName holds the port, since browsers share cookies among all the servers on one host.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return "superagent" + port
}

func cookieOf(r *http.Request) string {
	if c, err := r.Cookie(cookieName(r)); err == nil {
		return c.Value
	}
	return ""
}

// csrfToken can be worked out only from the cookie, which no script can read.
func csrfToken(r *http.Request) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte("csrf "+cookieOf(r))))
}

// member finds who a request is from.
func (p *Panel) member(r *http.Request) (*api.Request, error) {
	request := &api.Request{Request: r, Server: p.Server}
	return request, p.DB.Read(r.Context(), func(snap *store.Snapshot) error {
		request.Person = snap.TokenSubject(store.Cookie, cookieOf(r))
		if request.Person == "" {
			return errSignedOut
		}
		return nil
	})
}

type signInForm struct{ Code, Problem string }

// signInPage does not use the code up: a chat's link preview would get here before the person.
func (p *Panel) signInPage(w http.ResponseWriter, r *http.Request) {
	p.write(w, r, http.StatusOK, signInHTML(signInForm{Code: r.URL.Query().Get("code")}))
}

func (p *Panel) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 4096)
	code := strings.TrimSpace(r.PostFormValue("code"))
	code = strings.ToUpper(code[strings.LastIndexByte(code, '=')+1:]) // the whole link will do
	cookie, err := command.SignIn(r.Context(), p.DB, code, cookieLife)
	if err != nil {
		p.refuse(w, r, err)
		return
	}
	if cookie != "" {
		secure := r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://")
		http.SetCookie(w, &http.Cookie{Name: cookieName(r), Value: cookie, Path: "/", MaxAge: int(cookieLife.Seconds()),
			HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode})
	} else if _, err := p.member(r); err != nil {
		p.write(w, r, http.StatusUnauthorized,
			signInHTML(signInForm{Problem: "That code is wrong, used or more than an hour old."}))
		return
	}
	http.Redirect(w, r, takeDestination(w, r), http.StatusSeeOther)
}

// noteDestination remembers the page that a signed-out person asked for. It takes a cookie, since the link that
// signs them in is most often opened in another tab.
func noteDestination(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/live" {
		http.SetCookie(w, destinationCookie(r, url.QueryEscape(r.URL.RequestURI()), int(api.SignInLife.Seconds())))
	}
}

// takeDestination gives that page once, and never one on another site.
func takeDestination(w http.ResponseWriter, r *http.Request) string {
	noted, err := r.Cookie(destinationCookie(r, "", 0).Name)
	if err != nil {
		return "/"
	}
	http.SetCookie(w, destinationCookie(r, "", -1))
	address, _ := url.QueryUnescape(noted.Value) // what cannot be read leads to the start
	wanted, err := url.ParseRequestURI(address)
	if err != nil || strings.HasPrefix(wanted.RequestURI(), "//") || !strings.HasPrefix(wanted.RequestURI(), "/") {
		return "/"
	}
	return wanted.RequestURI()
}

func destinationCookie(r *http.Request, value string, seconds int) *http.Cookie {
	return &http.Cookie{Name: cookieName(r) + "-to", Value: value, Path: "/signin", MaxAge: seconds, HttpOnly: true,
		SameSite: http.SameSiteLaxMode}
}

func signOut(r *api.Request, h *command.Member) (outcome, error) {
	h.SignOut(cookieOf(r.Request))
	return outcome{To: "/signin"}, nil
}
