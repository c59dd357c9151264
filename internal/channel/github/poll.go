package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/channel/forgekit"
	"superagent/internal/core"
	"superagent/internal/retry"
)

const (
	recentPulls = "/pulls?state=open&sort=updated&direction=desc&per_page=100"
	// overlap is read twice, because a listing may show a change a little after its time.
	overlap = 2 * time.Minute
)

// Run polls each repository until ctx ends. One that fails shows in the health and holds up no other.
func (c *Channel) Run(ctx context.Context) error {
	var pollers []*poller
	for _, name := range c.repos {
		p, err := c.newPoller(ctx, name)
		if err != nil {
			return fmt.Errorf("reading where polling of %s stopped: %w", name, err)
		}
		pollers = append(pollers, p)
	}
	for identified := c.api.app != nil; ; {
		var problems []error
		if !identified {
			err := c.identify(ctx)
			identified = err == nil
			problems = append(problems, err)
		}
		for _, p := range pollers {
			problems = append(problems, p.poll(ctx))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		problem, pause := errors.Join(problems...), c.interval
		c.env.Inlet.Health(problem)
		if problem != nil {
			pause = min(pause, time.Minute)
		}
		if err := retry.Sleep(ctx, max(pause, c.api.hold())); err != nil {
			return err
		}
	}
}

// identify checks login, without which the agent would not know its own comments.
func (c *Channel) identify(ctx context.Context) error {
	var user gh.User
	err := c.api.get(ctx, c.repos[0], "//user", &user)
	if refused(err, http.StatusForbidden) {
		return nil // an installation's token has no user
	}
	if err == nil && !strings.EqualFold(user.GetLogin(), c.login) {
		return fmt.Errorf("the token in %s belongs to %s, but login is %s; make them agree",
			c.api.variable, user.GetLogin(), c.login)
	}
	return err
}

// poller follows one repository.
type poller struct {
	*Channel
	repo   repo
	floor  time.Time // the first connection: nothing older is acted on
	cursor time.Time // GitHub's time of the newest change told
	tags   etags
	heads  []string        // of the most lively pull requests
	denied map[string]bool // kinds of CI that the credential may not read
}

func (c *Channel) newPoller(ctx context.Context, name string) (*poller, error) {
	p := &poller{Channel: c, repo: repo{name: name, login: c.login}, denied: map[string]bool{}}
	p.tags.newRound()
	saved, err := c.env.Inlet.Load(ctx, "cursor/"+name)
	if err != nil {
		return nil, err
	}
	if saved == "" {
		p.floor = time.Now().Truncate(time.Second)
		return p, p.advance(ctx, p.floor)
	}
	var floor, cursor int64
	_, err = fmt.Sscan(saved, &floor, &cursor)
	p.floor = time.Unix(floor, 0)
	p.cursor = time.Unix(cursor, 0)
	return p, err
}

func (p *poller) advance(ctx context.Context, to time.Time) error {
	if !to.After(p.cursor) {
		return nil
	}
	p.cursor = to
	return p.env.Inlet.Save(ctx, "cursor/"+p.repo.name, fmt.Sprint(p.floor.Unix(), to.Unix()))
}

func (p *poller) poll(ctx context.Context) (err error) {
	p.tags.newRound()
	defer func() {
		if err != nil {
			p.tags = etags{} // what was read but not stored must be read again
		}
	}()
	var info *gh.Repository
	if _, err := p.tags.get(ctx, p.api, p.repo.name, "", &info); err != nil {
		return err
	}
	if info != nil {
		p.repo.info = info
	}
	round := &round{poller: p, titles: map[int]string{}, news: news{polled: true}}
	// Newest first, so that any change alters the first page and its ETag.
	since := "sort=updated&direction=desc&since=" + p.cursor.Add(-overlap).UTC().Format(time.RFC3339) + "&"
	if err := round.issues(ctx, since); err != nil {
		return err
	}
	if err := round.comments(ctx, since); err != nil {
		return err
	}
	if err := round.pushes(ctx); err != nil {
		return err
	}
	if round.unreadable != nil {
		return round.unreadable
	}
	slices.SortStableFunc(round.events, inOrder)
	if err := p.tell(ctx, p.repo, round.news); err != nil {
		return fmt.Errorf("storing events of %s: %w", p.repo.name, err)
	}
	if err := p.advance(ctx, round.newest); err != nil {
		return err
	}
	return p.results(ctx)
}

// inOrder sorts by time. Times are whole seconds, and within one a close comes last.
func inOrder(a, b core.Event) int {
	at := func(e core.Event) time.Time {
		if e.Kind == core.Closed {
			return e.Time.Add(time.Millisecond)
		}
		return e.Time
	}
	return at(a).Compare(at(b))
}

// round gathers the news of one poll.
type round struct {
	*poller
	news
	titles     map[int]string
	newest     time.Time
	unreadable error // a note could not be loaded, so the news is not to be believed
}

func (r *round) noted(ctx context.Context, key string) string {
	value, err := r.env.Inlet.Load(ctx, key)
	if err != nil {
		r.unreadable = err
	}
	return value
}

// saw tells a post that is new, or that differs from what was told.
func (r *round) saw(ctx context.Context, p post) {
	told, at := undated(r.noted(ctx, p.noteKey()))
	digest, mentioned, known := strings.Cut(told, " ")
	switch {
	case known && digest != p.digest() && !p.updated.Before(at):
		r.edited(p, core.Account{}, mentioned == "true") // a listing does not name the editor
	case known:
	case p.Time.Before(r.floor):
		r.note(p.noteKey(), p.noteValue())
	default:
		r.created(p)
	}
}

func (r *round) issues(ctx context.Context, since string) error {
	issues, err := list[*gh.Issue](ctx, r.api, r.repo.name, "/issues?state=all&"+since, &r.tags)
	if err != nil {
		return err
	}
	for _, issue := range slices.Backward(issues) {
		t := r.repo.issue(issue)
		updated := issue.GetUpdatedAt().Time
		r.titles[t.number] = t.title
		if updated.After(r.newest) {
			r.newest = updated
		}
		merged := false
		if issue.GetPullRequestLinks() == nil {
			r.saw(ctx, r.repo.issueOpened(issue))
		} else if merged, err = r.pull(ctx, t, issue); err != nil {
			return err
		}
		wasClosed, at := undated(r.noted(ctx, t.closedKey()))
		if closed := issue.GetClosedAt().Time; issue.GetState() == "closed" && !closed.Before(r.floor) && closed.After(at) {
			r.closed(t, issue.GetClosedBy(), closed, merged)
		} else if issue.GetState() == "open" && wasClosed != "" && !updated.Before(at) {
			r.reopened(t, nil, updated)
		}
	}
	if len(issues) == 0 {
		return nil
	}
	return r.changes(ctx)
}

func (r *round) pull(ctx context.Context, t thread, listed *gh.Issue) (merged bool, err error) {
	var pr gh.PullRequest
	switch err := r.api.get(ctx, t.name, fmt.Sprint("/pulls/", t.number), &pr); {
	case refused(err, http.StatusNotFound, http.StatusGone):
		return false, nil // removed as spam since it was listed
	case refused(err, http.StatusUnprocessableEntity): // asking again would not help, so the listing must do
		p := r.repo.issueOpened(listed)
		p.Detail = "pull request"
		merged = listed.GetPullRequestLinks().MergedAt != nil
		r.saw(ctx, p)
	case err != nil:
		return false, err
	default:
		merged = pr.GetMerged()
		r.saw(ctx, t.pullOpened(&pr))
	}
	reviews, err := list[*gh.PullRequestReview](ctx, r.api, t.name, fmt.Sprintf("/pulls/%d/reviews?", t.number), nil)
	for _, review := range reviews {
		if p, ok := t.review(review); ok {
			r.saw(ctx, p)
		}
	}
	return merged, err
}

func (r *round) comments(ctx context.Context, since string) error {
	threadOf := func(apiURL, htmlURL string) thread {
		number, _ := strconv.Atoi(path.Base(apiURL))
		page, _, _ := strings.Cut(htmlURL, "#")
		return thread{r.repo, number, r.titles[number], page}
	}
	comments, err := list[*gh.IssueComment](ctx, r.api, r.repo.name, "/issues/comments?"+since, &r.tags)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(comments) {
		r.saw(ctx, threadOf(c.GetIssueURL(), c.GetHTMLURL()).comment(c))
	}
	if !r.hasPulls() {
		return nil
	}
	onLines, err := list[*gh.PullRequestComment](ctx, r.api, r.repo.name, "/pulls/comments?"+since, &r.tags)
	for _, c := range slices.Backward(onLines) {
		r.saw(ctx, threadOf(c.GetPullRequestURL(), c.GetHTMLURL()).lineComment(c))
	}
	return err
}

// hasPulls is false where pull requests are switched off, which makes their listings give 404. A server
// that is too old to have that switch does not say.
func (p *poller) hasPulls() bool {
	return p.repo.info == nil || p.repo.info.HasPullRequests == nil || *p.repo.info.HasPullRequests
}

func (r *round) pushes(ctx context.Context) error {
	if !r.hasPulls() {
		r.heads = nil
		return nil
	}
	var open []*gh.PullRequest
	res, err := r.tags.get(ctx, r.api, r.repo.name, recentPulls, &open)
	if err != nil || res.StatusCode == http.StatusNotModified {
		return err
	}
	r.heads = nil
	for _, pr := range open {
		t, sha := r.repo.pull(pr), pr.GetHead().GetSHA()
		if len(r.heads) < forgekit.Watched {
			r.heads = append(r.heads, sha)
		}
		if before, at := undated(r.noted(ctx, t.headKey())); before != sha && !pr.GetUpdatedAt().Before(at) {
			if before != "" {
				r.pushed(r.repo, pr, nil, before)
			}
			r.head(r.repo, pr)
		}
	}
	return nil
}
