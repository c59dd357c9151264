package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/channel/forgekit"
	"superagent/internal/core"
)

const (
	maxPayload = 25 << 20
	// GitHub waits ten seconds. A delivery makes at most one lookup, one fetch of logs and one of history.
	lookupTime  = 2 * time.Second
	logTime     = 4 * time.Second
	historyTime = 3 * time.Second
)

// ServeHTTP takes a signed delivery, and answers 2xx only once its events are stored.
func (c *Channel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, err := c.receive(w, r)
	if err == nil {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()}) // the sender may be gone
}

func (c *Channel) receive(w http.ResponseWriter, r *http.Request) (int, error) {
	payload, status, err := c.verified(w, r)
	if err != nil {
		return status, err
	}
	kind := r.Header.Get("X-GitHub-Event")
	switch kind {
	case "":
		return http.StatusBadRequest, errors.New("the X-GitHub-Event header is missing")
	case "issues",
		"issue_comment",
		"pull_request",
		"pull_request_review",
		"pull_request_review_comment",
		"workflow_run",
		"check_run",
		"status":
	default:
		return http.StatusNoContent, nil
	}
	parsed, err := parse(kind, payload)
	if err != nil {
		return http.StatusBadRequest, fmt.Errorf("the body is not a JSON %s payload: %w", kind, err)
	}
	about, ok := parsed.(interface{ GetRepo() *gh.Repository })
	if !ok || about.GetRepo() == nil {
		return http.StatusBadRequest, errors.New("the payload names no repository")
	}
	name, err := c.listed(about.GetRepo().GetFullName())
	if err != nil {
		c.env.Log.Debug("a delivery was ignored", "reason", err)
		return http.StatusNoContent, nil
	}
	ctx := context.WithoutCancel(r.Context()) // GitHub does not send it again, even if it has hung up
	repo := repo{name, c.login, about.GetRepo()}
	if result, ok := repo.result(parsed); ok {
		err = c.tellResult(ctx, repo, result, logTime)
	} else {
		n := repo.delivered(parsed)
		if len(n.events) > 0 && n.events[0].Thread == "0" {
			return http.StatusBadRequest, errors.New("the payload names no issue or pull request")
		}
		err = c.tell(ctx, repo, n)
	}
	if err != nil {
		c.env.Log.Error("storing a GitHub delivery", "error", err)
		return http.StatusServiceUnavailable, errors.New("the event could not be stored; deliver it again later")
	}
	return http.StatusNoContent, nil
}

func parse(kind string, payload []byte) (any, error) {
	if kind == "check_run" {
		event := new(checkRunEvent)
		return event, json.Unmarshal(payload, event)
	}
	return gh.ParseWebHook(kind, payload)
}

// verified returns the JSON of a delivery whose signature holds.
func (c *Channel) verified(w http.ResponseWriter, r *http.Request) ([]byte, int, error) {
	tooLarge := errors.New("the body is over the limit of 25 MB")
	signature := r.Header.Get("X-Hub-Signature-256")
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed, errors.New("deliveries are sent with POST")
	case c.secret == "":
		return nil, http.StatusForbidden, errors.New("this channel takes no webhooks; set webhook_secret_env")
	case r.ContentLength > maxPayload:
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	case !strings.HasPrefix(signature, "sha256="):
		return nil, http.StatusUnauthorized, errors.New(
			"the X-Hub-Signature-256 header is missing; give the webhook a secret",
		)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPayload))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, http.StatusRequestEntityTooLarge, tooLarge
	} else if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	if gh.ValidateSignature(signature, body, []byte(c.secret)) != nil {
		return nil, http.StatusUnauthorized, errors.New("the signature does not match; check the webhook's secret")
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return body, 0, nil
	}
	form, err := url.ParseQuery(string(body))
	if err != nil || !form.Has("payload") {
		return nil, http.StatusBadRequest, errors.New("the form has no payload field; send JSON as application/json")
	}
	return []byte(form.Get("payload")), 0, nil
}

// delivered turns a payload about an issue or pull request into news. Labels and the like give none.
func (r repo) delivered(payload any) (n news) {
	switch p := payload.(type) {
	case *gh.IssuesEvent:
		t := r.issue(p.GetIssue())
		at := p.GetIssue().GetUpdatedAt().Time
		n.written(r, p.GetAction(), r.issueOpened(p.GetIssue()), p.GetSender(), p.GetChanges())
		n.changed(t, p.GetAction(), p.GetSender(), p.GetAssignee(), at)
		if p.GetAction() == "closed" {
			n.closed(t, p.GetSender(), p.GetIssue().GetClosedAt().Time, false)
		}
	case *gh.PullRequestEvent:
		pr := p.GetPullRequest()
		t, at := r.pull(pr), pr.GetUpdatedAt().Time
		n.written(r, p.GetAction(), r.pullOpened(pr), p.GetSender(), p.GetChanges())
		switch p.GetAction() {
		case "opened":
			n.head(r, pr)
		case "synchronize":
			n.pushed(r, pr, p.GetSender(), p.GetBefore())
			n.head(r, pr)
		case "closed":
			n.closed(t, p.GetSender(), pr.GetClosedAt().Time, pr.GetMerged())
		case "review_requested":
			n.changed(t, p.GetAction(), p.GetSender(), p.GetRequestedReviewer(), at)
		default:
			n.changed(t, p.GetAction(), p.GetSender(), p.GetAssignee(), at)
		}
	case *gh.IssueCommentEvent:
		n.written(r, p.GetAction(), r.issue(p.GetIssue()).comment(p.GetComment()), p.GetSender(), p.GetChanges())
	case *gh.PullRequestReviewCommentEvent:
		n.written(r, p.GetAction(), r.pull(p.GetPullRequest()).lineComment(p.GetComment()), p.GetSender(), p.GetChanges())
	case *gh.PullRequestReviewEvent:
		if review, ok := r.pull(p.GetPullRequest()).review(p.GetReview()); ok && p.GetAction() == "submitted" {
			n.created(review)
		}
	}
	return n
}

func (n *news) written(r repo, action string, p post, sender *gh.User, changes *gh.EditChange) {
	switch action {
	case "opened", "created":
		n.created(p)
	case "edited":
		if body := changes.GetBody(); body != nil {
			n.edited(p, r.account(sender), forgekit.Mentions(body.GetFrom(), r.login))
		}
	case "deleted":
		n.deleted(p)
	}
}

// changed tells a change of state. Giving the agent an issue or a review is as good as a mention.
func (n *news) changed(t thread, action string, by, whom *gh.User, at time.Time) {
	toUs := t.account(whom).Self
	var said string
	switch {
	case action == "reopened":
		n.reopened(t, by, at)
		return
	case action == "ready_for_review":
		said = forgekit.Ready
	case action == "converted_to_draft":
		said = "Converted to a draft."
	case action == "assigned" && toUs:
		said = forgekit.Assigned
	case action == "review_requested" && toUs:
		said = forgekit.AskedReview
	default:
		return
	}
	e := t.event(core.Updated, fmt.Sprint(action, "/", at.Unix()), by, at, said)
	e.Mention = toUs
	n.add(e)
	n.note(t.changeKey(action), fmt.Sprint(at.Unix()))
	if n.changes == nil {
		n.changes = map[string]change{}
	}
	n.changes[e.Key] = change{t.changeKey(action), at}
}
