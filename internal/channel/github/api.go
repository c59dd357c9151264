package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"
	"golang.org/x/time/rate"

	"superagent/internal/text"
)

// api makes every call, so that one rate limit holds them all.
type api struct {
	client   *gh.Client
	log      *slog.Logger
	variable string // where the credential came from, for remedies
	token    string
	app      *app // nil with a token

	writing sync.Mutex
	pace    *rate.Limiter // under GitHub's 80 writes a minute

	mu      sync.Mutex
	held    time.Time
	strikes int
}

func newAPI(base, variable string, log *slog.Logger) (*api, error) {
	web := &http.Client{Timeout: 30 * time.Second, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 5 {
			return errors.New("too many redirects")
		}
		if next.URL.Host != via[0].URL.Host || next.URL.Scheme != via[0].URL.Scheme {
			next.Header.Del("Authorization") // net/http would keep it for a subdomain or another port
		}
		return nil
	}}
	client, err := gh.NewClient(gh.WithHTTPClient(web), gh.WithURLs(&base, nil), gh.WithUserAgent("superagent"),
		gh.WithDisableRateLimitCheck())
	return &api{client: client, log: log, variable: variable, pace: rate.NewLimiter(1, 10)}, err
}

// refusal is a call that certainly had no effect.
type refusal struct {
	status int           // 0 when the call was not made
	wait   time.Duration // set by a rate limit
	reason string
}

func (r *refusal) Error() string { return r.reason }

// refused reports whether err is one of these statuses, and no rate limit in disguise.
func refused(err error, statuses ...int) bool {
	r, ok := errors.AsType[*refusal](err)
	for _, status := range statuses {
		if ok && r.wait == 0 && r.status == status {
			return true
		}
	}
	return false
}

// call is one request about a repository.
type call struct {
	method, repo string
	path         string // below the repository, or from the API's root if it starts with "//"
	body, into   any    // into may be an io.Writer
	etag         string
	bearer       string // in place of the repository's token
}

func (a *api) get(ctx context.Context, repo, path string, into any) error {
	_, err := a.do(ctx, call{method: http.MethodGet, repo: repo, path: path, into: into})
	return err
}

func (a *api) write(ctx context.Context, method, repo, path string, body, into any) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	if err := a.pace.Wait(ctx); err != nil {
		return &refusal{reason: "waiting for a turn to write to GitHub: " + err.Error()}
	}
	_, err := a.do(ctx, call{method: method, repo: repo, path: path, body: body, into: into})
	return err
}

// do returns no error for 304 Not Modified.
func (a *api) do(ctx context.Context, c call) (*gh.Response, error) {
	if wait := a.hold(); wait > 0 {
		return nil, limited(0, wait)
	}
	path, rooted := strings.CutPrefix(c.path, "//")
	if !rooted {
		path = "repos/" + c.repo + c.path
	}
	req, err := a.client.NewRequest(ctx, c.method, path, c.body)
	if err != nil {
		return nil, err
	}
	if c.bearer == "" {
		if c.bearer, err = a.credential(ctx, c.repo); err != nil {
			return nil, err
		}
	}
	req.Header.Set("Authorization", "Bearer "+c.bearer)
	if c.etag != "" {
		req.Header.Set("If-None-Match", c.etag)
	}
	res, err := a.client.Do(req, c.into)
	if res == nil || res.Response == nil {
		return nil, fmt.Errorf("reaching GitHub (check the network and api_url): %w", err)
	}
	if wait := a.observe(res.Response, err); wait > 0 {
		return res, limited(res.StatusCode, wait)
	}
	if err == nil || res.StatusCode == http.StatusNotModified {
		return res, nil
	}
	return res, a.explain(c, path, res.StatusCode, err)
}

func (a *api) explain(c call, path string, status int, err error) error {
	said := err.Error()
	if e, ok := errors.AsType[*gh.ErrorResponse](err); ok {
		said = e.Message
		for _, detail := range e.Errors {
			said += "; " + detail.Field + " " + detail.Code + " " + detail.Message
		}
	}
	path, _, _ = strings.Cut(path, "?")
	reason := fmt.Sprintf("GitHub answered %d to %s %s: %s", status, c.method, path, text.Line(said, 300))
	switch status {
	case http.StatusUnauthorized:
		a.app.forget(c.repo)
		reason += " (renew the credential in " + a.variable + ")"
	case http.StatusForbidden, http.StatusNotFound:
		reason += " (check that it exists, and that the token or App has access to " + c.repo + " with the permissions in docs/channels/github.md)"
	}
	if status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		return &refusal{status: status, reason: reason}
	}
	return errors.New(reason)
}

func limited(status int, wait time.Duration) error {
	return &refusal{status: status, wait: wait, reason: fmt.Sprintf(
		"GitHub's rate limit is used up; calls resume in %s (if this recurs, raise poll_seconds or use an App)",
		wait.Round(time.Second),
	)}
}

func (a *api) hold() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Until(a.held)
}

// observe notes what a response says about rate limits. It returns the wait if the call itself hit one.
func (a *api) observe(res *http.Response, err error) time.Duration {
	hit := res.StatusCode == http.StatusTooManyRequests || res.StatusCode == http.StatusForbidden &&
		(res.Header.Get("Retry-After") != "" || res.Header.Get("X-Ratelimit-Remaining") == "0" ||
			err != nil && strings.Contains(err.Error(), "rate limit"))
	a.mu.Lock()
	defer a.mu.Unlock()
	var wait time.Duration
	seconds, _ := strconv.Atoi(res.Header.Get("Retry-After"))
	switch {
	case hit && seconds > 0:
		wait = time.Duration(seconds) * time.Second
	case res.Header.Get("X-Ratelimit-Remaining") == "0":
		reset, _ := strconv.ParseInt(res.Header.Get("X-Ratelimit-Reset"), 10, 64)
		wait = max(time.Until(time.Unix(reset, 0)), time.Second)
	case hit:
		wait = time.Minute << min(a.strikes, 4)
	}
	wait = min(wait, time.Hour)
	searching := res.Header.Get("X-Ratelimit-Resource") == "search" // which has a small limit of its own
	if until := time.Now().Add(wait); until.After(a.held) && !searching {
		a.held = until
	}
	if !hit {
		a.strikes = 0
		return 0
	}
	a.strikes++
	return wait
}

// list reads every page of a listing whose path ends in "?" or "&". With tags, a first page that has
// not changed gives nothing. A malformed item is left out, or it would hold up the rest for good.
func list[T any](ctx context.Context, a *api, repo, path string, tags *etags) ([]T, error) {
	var all []T
	path += "per_page=100"
	for next := path; ; tags = nil {
		var page []json.RawMessage
		res, err := tags.get(ctx, a, repo, next, &page)
		if err != nil {
			return nil, err
		}
		for _, raw := range page {
			var item T
			if err := json.Unmarshal(raw, &item); err != nil {
				a.log.Warn("an item of a listing is malformed, and left out", "repo", repo, "path", path, "error", err)
			} else {
				all = append(all, item)
			}
		}
		if res.NextPage == 0 || len(page) == 0 {
			return all, nil
		}
		next = path + "&page=" + strconv.Itoa(res.NextPage)
	}
}

// etags makes one repository's polls conditional. It keeps only the last round's paths.
type etags struct{ last, this map[string]string }

func (t *etags) newRound() { t.last, t.this = t.this, map[string]string{} }

// get leaves into untouched if nothing changed. A nil receiver always reads.
func (t *etags) get(ctx context.Context, a *api, repo, path string, into any) (*gh.Response, error) {
	c := call{method: http.MethodGet, repo: repo, path: path, into: into}
	if t == nil {
		return a.do(ctx, c)
	}
	c.etag = t.last[path]
	res, err := a.do(ctx, c)
	if err == nil {
		if res.StatusCode != http.StatusNotModified {
			c.etag = res.Header.Get("ETag")
		}
		t.this[path] = c.etag
	}
	return res, err
}
