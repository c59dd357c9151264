package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// results tells the CI results that no webhook has brought.
func (p *poller) results(ctx context.Context) error {
	var runs gh.WorkflowRuns
	if err := p.readCI(ctx, "Actions", "/actions/runs?status=completed&per_page=50", &runs); err != nil {
		return err
	}
	var found []result
	for _, run := range runs.WorkflowRuns {
		found = append(found, p.repo.workflowRun(run))
	}
	trunk := p.repo.info.GetDefaultBranch()
	for _, ref := range append([]string{trunk}, p.heads...) {
		others, err := p.otherResults(ctx, ref)
		if err != nil {
			return err
		}
		for i := 0; ref == trunk && i < len(others); i++ {
			others[i].branch, others[i].ours = trunk, true
		}
		found = append(found, others...)
	}
	slices.SortStableFunc(found, func(a, b result) int { return a.at.Compare(b.at) })
	for _, res := range found {
		if res.tellable() && !res.at.Before(p.floor) {
			if err := p.tellResult(ctx, p.repo, res, time.Minute); err != nil {
				return err
			}
		}
	}
	return nil
}

// otherResults lists what CI systems other than Actions say of a commit.
func (p *poller) otherResults(ctx context.Context, ref string) (found []result, _ error) {
	var checks struct {
		Runs []checkRun `json:"check_runs"`
	}
	var statuses gh.CombinedStatus
	commit := "/commits/" + url.PathEscape(ref)
	if err := p.readCI(ctx, "Checks", commit+"/check-runs?per_page=100", &checks); err != nil {
		return nil, err
	}
	if err := p.readCI(ctx, "Commit statuses", commit+"/status?per_page=100", &statuses); err != nil {
		return nil, err
	}
	for _, run := range checks.Runs {
		found = append(found, run.result())
	}
	for _, s := range statuses.Statuses {
		found = append(found, status(s, statuses.GetSHA()))
	}
	return found, nil
}

// readCI passes over what cannot be read: each permission is optional, and a repository may be empty.
func (p *poller) readCI(ctx context.Context, permission, path string, into any) error {
	if p.denied[permission] {
		return nil
	}
	_, err := p.tags.get(ctx, p.api, p.repo.name, path, into)
	if refused(err, http.StatusForbidden) {
		p.denied[permission] = true
		remedy := "grant read access and restart"
		if permission == "Checks" && p.api.app == nil {
			remedy = "a fine-grained token cannot read them, so use a classic token or an App"
		}
		p.env.Log.Warn("these CI results are not polled; "+remedy, "repo", p.repo.name, "permission", permission)
	} else if !refused(err, http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity) {
		return err
	}
	return nil
}
