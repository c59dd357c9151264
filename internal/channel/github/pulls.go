package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/channel/forgekit"
	"superagent/internal/core"
	"superagent/internal/forge"
	"superagent/internal/text"
)

// HeadRef implements forge.Reviews.
func (*Channel) HeadRef(number int) string { return fmt.Sprintf("refs/pull/%d/head", number) }

func (c *Channel) fetch(ctx context.Context, name string) (repo, error) {
	name, err := c.listed(name)
	if err != nil {
		return repo{}, err
	}
	r := repo{name, c.login, new(gh.Repository)}
	return r, c.api.get(ctx, name, "", r.info)
}

// Repo implements forge.Remote.
func (c *Channel) Repo(ctx context.Context, name string) (forge.Repository, error) {
	r, err := c.fetch(ctx, name)
	if err != nil {
		return forge.Repository{}, err
	}
	return forge.Repository{
		Name:          r.name,
		CloneURL:      r.info.GetCloneURL(),
		DefaultBranch: r.info.GetDefaultBranch(),
		Public:        r.place().Public,
	}, nil
}

// Credential implements forge.Remote.
func (c *Channel) Credential(ctx context.Context, name string) (forge.Credential, error) {
	name, err := c.listed(name)
	if err != nil {
		return forge.Credential{}, err
	}
	token, err := c.api.credential(ctx, name)
	return forge.Credential{Username: "x-access-token", Password: token}, err
}

// Propose implements forge.Reviews.
func (c *Channel) Propose(ctx context.Context, p forge.PullRequest) (core.Event, error) {
	if err := forgekit.CheckProposal(p); err != nil {
		return core.Event{}, err
	}
	r, err := c.fetch(ctx, p.Repo)
	if err != nil {
		return core.Event{}, err
	}
	owner, _, _ := strings.Cut(r.name, "/")
	open, err := list[*gh.PullRequest](ctx, c.api, r.name,
		"/pulls?state=open&head="+url.QueryEscape(owner+":"+p.Head)+"&", nil)
	if err != nil {
		return core.Event{}, err
	}
	body := struct {
		draft
		Head  string `json:"head,omitempty"`
		Base  string `json:"base,omitempty"`
		Draft bool   `json:"draft,omitempty"`
	}{draft: draft{text.Line(p.Title, 250), forgekit.Description(p.Body)}, Base: p.Base}
	method, path := http.MethodPost, "/pulls"
	switch {
	case len(open) == 0:
		body.Head = p.Head
		body.Base = cmp.Or(p.Base, r.info.GetDefaultBranch())
		body.Draft = p.Draft
	case r.account(open[0].GetUser()).Self:
		method = http.MethodPatch
		path = fmt.Sprint("/pulls/", open[0].GetNumber())
	default:
		return core.Event{}, forgekit.Taken(open[0].GetNumber(), open[0].GetUser().GetLogin())
	}
	var pr gh.PullRequest
	if err := c.api.write(ctx, method, r.name, path, body, &pr); err != nil {
		return core.Event{}, err
	}
	return r.pullOpened(&pr).Event, c.env.Inlet.Save(ctx, r.wholeKey(pr.GetNumber()), "1")
}

// Merge implements forge.Reviews. It takes the first of merge, squash and rebase that is allowed.
func (c *Channel) Merge(ctx context.Context, name string, number int, sha string) error {
	r, err := c.fetch(ctx, name)
	if err != nil {
		return err
	}
	pull, err := c.Pull(ctx, r.name, number)
	if err == nil {
		err = pull.Moved(sha)
	}
	if err != nil || pull.State == forge.Merged {
		return err
	}
	method := "merge"
	if !r.info.GetAllowMergeCommit() && r.info.GetAllowSquashMerge() {
		method = "squash"
	} else if !r.info.GetAllowMergeCommit() && r.info.GetAllowRebaseMerge() {
		method = "rebase"
	}
	return c.api.write(ctx, http.MethodPut, r.name, fmt.Sprintf("/pulls/%d/merge", number),
		map[string]string{"sha": sha, "merge_method": method}, nil)
}

// Pull implements forge.Reviews.
func (c *Channel) Pull(ctx context.Context, name string, number int) (forge.Pull, error) {
	name, err := c.listed(name)
	if err != nil {
		return forge.Pull{}, err
	}
	var pr gh.PullRequest
	err = c.api.get(ctx, name, fmt.Sprint("/pulls/", number), &pr)
	return standing(&pr), err
}

func standing(pr *gh.PullRequest) forge.Pull {
	return forge.Pull{
		Number: pr.GetNumber(),
		URL:    pr.GetHTMLURL(),
		Branch: pr.GetHead().GetRef(),
		Base:   pr.GetBase().GetRef(),
		Head:   pr.GetHead().GetSHA(),
		Fork:   pr.GetHead().GetRepo().GetID() != pr.GetBase().GetRepo().GetID(),
		State:  forgekit.State(pr.GetState() == "closed", pr.GetMerged()),
	}
}

// Diff implements forge.Backlog.
func (c *Channel) Diff(ctx context.Context, name string, number int) (d forge.Diff, _ error) {
	name, err := c.listed(name)
	if err != nil {
		return nil, err
	}
	files, err := list[*gh.CommitFile](ctx, c.api, name, fmt.Sprintf("/pulls/%d/files?", number), nil)
	for _, f := range files {
		change := forge.FileDiff{Old: cmp.Or(f.GetPreviousFilename(), f.GetFilename()), New: f.GetFilename(), Patch: f.GetPatch()}
		switch f.GetStatus() {
		case "added":
			change.Old = ""
		case "removed":
			change.New = ""
		}
		d = append(d, change)
	}
	return d, err
}

// Review implements forge.Reviews.
func (c *Channel) Review(ctx context.Context, r forge.Review) (string, error) {
	pull, err := c.Pull(ctx, r.Repo, r.Number)
	if err != nil {
		return "", err
	}
	path := fmt.Sprintf("/pulls/%d/reviews", r.Number)
	if r.Again {
		id, err := c.earlier(ctx, r.Repo, []target{{list: path + "?", prefix: reviewPrefix}}, r.Key)
		if id != "" || err != nil {
			return pull.URL + "#" + id, err
		}
	}
	if err := forgekit.CheckReview(r, pull); err != nil {
		return "", err
	}
	request := gh.PullRequestReviewRequest{
		CommitID: &r.Commit,
		Body:     new(forgekit.Compose(r.Key, r.Text, nil)),
		Event:    new(strings.ToUpper(string(r.Verdict))),
	}
	for _, on := range r.Comments {
		comment := &gh.DraftReviewComment{Path: &on.Path, Line: &on.Last, Side: new("RIGHT")}
		comment.Body = new(forgekit.LineBody(on, "suggestion"))
		if on.First < on.Last {
			comment.StartLine, comment.StartSide = &on.First, comment.Side
		}
		request.Comments = append(request.Comments, comment)
	}
	var sent gh.PullRequestReview
	err = c.api.write(ctx, http.MethodPost, r.Repo, path, request, &sent)
	return cmp.Or(sent.GetHTMLURL(), pull.URL), err
}

// Rerun implements forge.Reviews. Only Actions can be started again.
func (c *Channel) Rerun(ctx context.Context, name string, number int) (started int, _ error) {
	pull, err := c.Pull(ctx, name, number)
	if err != nil {
		return 0, err
	}
	var runs gh.WorkflowRuns
	if err := c.api.get(ctx, name, runsOf(pull), &runs); err != nil {
		return 0, err
	}
	for _, run := range runs.WorkflowRuns {
		// The same commit may be on another branch, whose run could be a deployment.
		if !failed(run.GetConclusion()) || run.GetHeadBranch() != pull.Branch {
			continue
		}
		path := fmt.Sprintf("/actions/runs/%d/rerun-failed-jobs", run.GetID())
		if err := c.api.write(ctx, http.MethodPost, name, path, struct{}{}, nil); err != nil {
			return started, err
		}
		started++
	}
	return started, nil
}

func runsOf(p forge.Pull) string {
	return "/actions/runs?per_page=100&head_sha=" + url.QueryEscape(p.Head)
}
