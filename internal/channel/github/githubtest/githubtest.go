// Package githubtest is a GitHub with one repository, behind real HTTP, for tests. What people do
// changes its state and, once a hook is set, is delivered as a signed webhook. It writes its JSON
// without the client's library, so that the two cannot share a mistake.
package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"superagent/internal/forge/gittest"
)

// The agent's account, its token and the webhook's secret.
const (
	Login  = "acme-agent"
	Token  = "github-test-token"
	Secret = "github-test-secret"
)

type object = map[string]any

// Server is the running GitHub.
type Server struct {
	URL  string // for api_url
	Repo string

	t       testing.TB
	logsURL string
	echoes  sync.WaitGroup

	mu          sync.Mutex
	hook        string
	intercept   func(w http.ResponseWriter, r *http.Request, next http.Handler)
	cloneURL    string
	hosted      *gittest.Repo // if any
	ago         time.Duration // by which changes are dated back
	public      bool
	noPulls     bool
	permissions map[string]string
	issues      []*Issue
	comments    []*Comment
	reviews     []review
	runs        []*Run
	changes     []object // newest first
	reactions   []string
	requests    []string
	lastID      int64
	clock       time.Time
}

// New starts a GitHub that holds one private repository, named as owner/name.
func New(t testing.TB, repo string) *Server {
	s := &Server{
		Repo:        repo,
		t:           t,
		cloneURL:    "https://github.example/" + repo + ".git",
		permissions: map[string]string{},
		lastID:      1000,
	}
	logs := httptest.NewServer(http.HandlerFunc(s.serveLog))
	api := httptest.NewServer(s.routes())
	s.URL, s.logsURL = api.URL, logs.URL
	t.Cleanup(func() {
		api.Close()
		s.echoes.Wait()
		logs.Close()
	})
	return s
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

// SetHook names the URL that gets webhooks. With "" none is sent, as if the agent were down.
func (s *Server) SetHook(url string) { s.locked(func() { s.hook = url }) }

// Hook is that URL.
func (s *Server) Hook() (url string) {
	s.locked(func() { url = s.hook })
	return url
}

// SetPublic sets the repository's visibility.
func (s *Server) SetPublic(public bool) { s.locked(func() { s.public = public }) }

// LongAgo dates what is done in it, before anything else is, to a year back.
func (s *Server) LongAgo(do func()) {
	s.locked(func() { s.ago = 365 * 24 * time.Hour })
	do()
	s.locked(func() { s.ago = 0 })
}

// SwitchPullsOff makes it a repository of issues alone.
func (s *Server) SwitchPullsOff() { s.locked(func() { s.noPulls = true }) }

// SetPermission gives an account admin, write or read.
func (s *Server) SetPermission(login, level string) {
	s.locked(func() { s.permissions[login] = level })
}

// Intercept puts f before the API, to fail or lose calls. Nil takes it away.
func (s *Server) Intercept(f func(w http.ResponseWriter, r *http.Request, next http.Handler)) {
	s.locked(func() { s.intercept = f })
}

// Issues returns the issues and pull requests, oldest first.
func (s *Server) Issues() (all []Issue) {
	s.locked(func() {
		for _, i := range s.issues {
			all = append(all, *i)
		}
	})
	return all
}

// Comments returns an issue's or pull request's comments of both kinds, oldest first.
func (s *Server) Comments(number int) (all []Comment) {
	s.locked(func() {
		for _, c := range s.comments {
			if c.Number == number {
				all = append(all, *c)
			}
		}
	})
	return all
}

// Reviews returns a pull request's reviews, oldest first, each as its author, state and body.
func (s *Server) Reviews(number int) (all [][3]string) {
	s.locked(func() {
		for _, r := range s.reviews {
			if r.number == number {
				all = append(all, [3]string{r.author, fmt.Sprint(r.json["state"]), fmt.Sprint(r.json["body"])})
			}
		}
	})
	return all
}

// Reactions returns what was reacted to, such as "issues/comments/1001".
func (s *Server) Reactions() (all []string) {
	s.locked(func() { all = append(all, s.reactions...) })
	return all
}

// Requests returns the calls that the API answered, such as "304 GET /repos/acme/app".
func (s *Server) Requests() (all []string) {
	s.locked(func() { all = append(all, s.requests...) })
	return all
}

// Sign returns the X-Hub-Signature-256 of a body.
func Sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(Secret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// Deliver sends a signed webhook, adding the repository, and fails the test unless it is acknowledged.
func (s *Server) Deliver(event string, payload map[string]any) {
	s.t.Helper()
	if err := s.deliver(event, payload); err != nil {
		s.t.Errorf("delivering %s: %v", event, err)
	}
}

func (s *Server) deliver(event string, payload object) error {
	var hook string
	s.locked(func() { hook, payload["repository"] = s.hook, s.repoJSON() })
	body, err := json.Marshal(payload)
	if hook == "" || err != nil {
		return err
	}
	req, err := http.NewRequest(http.MethodPost, hook, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Close = true // the agent may restart between deliveries
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-GitHub-Event", event)
	req.Header.Set("X-GitHub-Delivery", rand.Text())
	req.Header.Set("X-Hub-Signature-256", Sign(body))
	res, err := (&http.Client{Timeout: 10 * time.Second}).Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if said, _ := io.ReadAll(res.Body); res.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", res.Status, said)
	}
	return nil
}

// echo delivers the agent's own doing back to it. As on GitHub, a failure is not repeated.
func (s *Server) echo(event string, payload object) {
	s.echoes.Go(func() { _ = s.deliver(event, payload) })
}

// now gives each change a second of its own, so that tests need not wait for one. It needs mu.
func (s *Server) now() time.Time {
	s.clock = s.clock.Add(time.Second)
	if real := time.Now().Add(-s.ago).UTC().Truncate(time.Second); real.After(s.clock) {
		s.clock = real
	}
	return s.clock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}
