package github

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/channel/forgekit"
	"superagent/internal/core"
)

// result is one finished piece of CI. GitHub reports an Actions run as a workflow run, a check suite,
// check runs and jobs; only the first counts. Other systems report check runs or statuses.
type result struct {
	key, by, name, conclusion string
	summary, url              string
	sha, branch               string
	at                        time.Time
	pulls                     []*gh.PullRequest
	ours                      bool // known to be on a branch of this repository
	foreign                   bool // known to have run a fork's code, or on an event that strangers can cause
	run                       int64
	attempt                   int
}

// result reports false for a payload that is no CI result, or one that is not worth telling.
func (r repo) result(payload any) (result, bool) {
	var res result
	switch p := payload.(type) {
	case *gh.WorkflowRunEvent:
		res = r.workflowRun(p.GetWorkflowRun())
	case *checkRunEvent:
		if p.Action == "completed" { // a rerequest carries the old conclusion
			res = p.Run.result()
		}
	case *gh.StatusEvent:
		res = status(&gh.RepoStatus{ID: p.ID, State: p.State, Context: p.Context, Description: p.Description,
			TargetURL: p.TargetURL, UpdatedAt: p.UpdatedAt}, p.GetSHA())
		atCommit := func(b *gh.Branch) bool { return b.GetCommit().GetSHA() == p.GetSHA() }
		if i := slices.IndexFunc(p.Branches, atCommit); i >= 0 {
			res.branch, res.ours = p.Branches[i].GetName(), true
		}
	}
	return res, res.tellable()
}

func (res result) tellable() bool {
	return !slices.Contains([]string{"", "pending", "skipped", "stale"}, res.conclusion)
}

func (r repo) workflowRun(run *gh.WorkflowRun) result {
	if run.GetStatus() != "completed" {
		return result{}
	}
	ours := r.owns(run.GetHeadRepository())
	byWriters := slices.Contains(
		[]string{"push", "pull_request", "merge_group", "schedule", "workflow_dispatch", "repository_dispatch", "release"},
		run.GetEvent(),
	)
	attempt := max(run.GetRunAttempt(), 1)
	return result{
		key:        fmt.Sprintf("run/%d/%d", run.GetID(), attempt),
		by:         "github-actions[bot]",
		name:       cmp.Or(run.GetName(), run.GetPath()),
		conclusion: run.GetConclusion(),
		url:        run.GetHTMLURL(),
		sha:        run.GetHeadSHA(),
		branch:     run.GetHeadBranch(),
		at:         run.GetUpdatedAt().Time,
		pulls:      run.PullRequests,
		ours:       ours,
		foreign:    !ours || !byWriters,
		run:        run.GetID(),
		attempt:    attempt,
	}
}

// checkRun stands in for the library's type, which fails on the odd times that GitHub has written
// into a check's app.
type checkRun struct {
	ID                       int64
	Name, Status, Conclusion string
	App                      struct{ Slug string }
	Output                   struct{ Title, Summary string }
	SHA                      string            `json:"head_sha"`
	URL                      string            `json:"html_url"`
	Completed                *gh.Timestamp     `json:"completed_at"`
	Pulls                    []*gh.PullRequest `json:"pull_requests"`
	Suite                    struct {
		Branch string `json:"head_branch"` // null for a fork
	} `json:"check_suite"`
}

type checkRunEvent struct {
	Action string
	Run    checkRun       `json:"check_run"`
	Repo   *gh.Repository `json:"repository"`
}

func (e *checkRunEvent) GetRepo() *gh.Repository { return e.Repo }

func (run checkRun) result() result {
	if run.Status != "completed" || run.App.Slug == "github-actions" {
		return result{}
	}
	at := cmp.Or(run.Completed, new(gh.Timestamp)).Time
	return result{key: fmt.Sprintf("check/%d/%d", run.ID, at.Unix()), by: cmp.Or(run.App.Slug, "ci") + "[bot]",
		name: run.Name, conclusion: run.Conclusion, summary: run.Output.Title + "\n" + run.Output.Summary, url: run.URL,
		sha: run.SHA, branch: run.Suite.Branch, at: at, pulls: run.Pulls, ours: run.Suite.Branch != ""}
}

func status(s *gh.RepoStatus, sha string) result {
	return result{key: fmt.Sprint("status/", s.GetID()), by: "ci[bot]", name: s.GetContext(), conclusion: s.GetState(),
		summary: s.GetDescription(), url: s.GetTargetURL(), sha: sha, at: s.GetUpdatedAt().Time}
}

// event puts a result in its pull request's thread, or with number 0 in its branch's. It has no
// Subject, because a title may be a stranger's words.
func (res result) event(r repo, number int, ownBranch bool) core.Event {
	e := core.Event{
		Key:    r.name + "/" + res.key,
		Kind:   core.Check,
		Place:  r.place(),
		Time:   res.at,
		URL:    res.url,
		Author: core.Account{ID: res.by, Name: res.by, Bot: true},
		Text: strings.TrimSpace(
			res.name + ": " + strings.ReplaceAll(res.conclusion, "_", " ") + "\n" + strings.TrimSpace(res.summary),
		),
		Detail:  "commit " + res.sha,
		Trusted: ownBranch && !res.foreign,
	}
	if res.branch != "" {
		e.Detail += " on " + res.branch
	}
	switch {
	case number != 0:
		e.Thread = strconv.Itoa(number)
		e.Aliases = []string{r.info.GetHTMLURL() + "/pull/" + e.Thread, r.name + "#" + e.Thread}
	case res.ours && res.branch != "":
		e.Thread = "branch:" + res.branch
	default:
		e.Thread = "commit:" + res.sha
	}
	return e
}

func (c *Channel) tellResult(ctx context.Context, r repo, res result, forLogs time.Duration) error {
	if seen, err := c.env.Inlet.Load(ctx, r.toldKey(res)); err != nil || seen != "" {
		return err // spares the lookups and the logs
	}
	number, own := c.pullOf(ctx, r, res)
	var n news
	c.addResult(ctx, &n, r, res, res.event(r, number, own), forLogs)
	return c.tell(ctx, r, n)
}

func (r repo) toldKey(res result) string { return "told/" + r.name + "/" + res.key }

func (c *Channel) addResult(ctx context.Context, n *news, r repo, res result, e core.Event, forLogs time.Duration) {
	if res.run != 0 && failed(res.conclusion) {
		c.attachLogs(ctx, &e, res, forLogs)
	}
	n.add(e)
	n.note(r.toldKey(res), "1")
}

func failed(conclusion string) bool { return conclusion == "failure" || conclusion == "timed_out" }

// pullOf finds a result's pull request, and whether the commit is on a branch of our own.
func (c *Channel) pullOf(ctx context.Context, r repo, res result) (number int, own bool) {
	for _, pr := range res.pulls { // GitHub also lists forks' own pull requests that take our branch
		if r.owns(pr.GetBase().GetRepo()) {
			return pr.GetNumber(), r.owns(pr.GetHead().GetRepo())
		}
	}
	sides := []bool{true, false}
	if res.ours {
		sides = sides[:1]
	}
	for _, side := range sides {
		noted, _ := c.env.Inlet.Load(ctx, r.commitKey(res.sha, side)) // GitHub is asked instead
		if n, err := strconv.Atoi(noted); err == nil {
			return n, side
		}
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	var open []*gh.PullRequest
	if err := c.api.get(ctx, r.name, recentPulls, &open); err != nil {
		c.env.Log.Warn("a CI result could not be matched to a pull request", "commit", res.sha, "error", err)
	}
	for _, side := range sides {
		for _, pr := range open {
			if pr.GetHead().GetSHA() == res.sha && r.owns(pr.GetHead().GetRepo()) == side {
				return pr.GetNumber(), side
			}
		}
	}
	return 0, res.ours
}

// attachLogs adds what it can get in time, and says what it could not.
func (c *Channel) attachLogs(ctx context.Context, e *core.Event, res result, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var jobs gh.Jobs
	path := fmt.Sprintf("/actions/runs/%d/attempts/%d/jobs?per_page=100", res.run, res.attempt)
	if err := c.api.get(ctx, e.Place.Key, path, &jobs); err != nil {
		c.env.Log.Warn("listing a failed run's jobs", "run", res.run, "error", err)
		e.Detail += "\nThe logs could not be fetched."
		return
	}
	for _, job := range slices.DeleteFunc(jobs.Jobs, func(j *gh.WorkflowJob) bool { return !failed(j.GetConclusion()) }) {
		forgekit.FailedJob(e, job.GetID(), job.GetName(), func(log io.Writer) error {
			return c.api.get(ctx, e.Place.Key, fmt.Sprintf("/actions/jobs/%d/logs", job.GetID()), log)
		})
	}
}
