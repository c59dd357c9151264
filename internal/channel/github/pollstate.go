package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v93/github"

	"superagent/internal/core"
)

// sameChange is how far apart a webhook and the listing may date one change. They share no ID.
const sameChange = 30 * time.Second

func (t thread) changeKey(action string) string { return action + "/" + t.ref() }

// change is an assignment or the like: the key of its note, and its time.
type change struct {
	note string
	at   time.Time
}

// dropTold takes out the changes that have just been told the other way, whichever of the two came first.
func (c *Channel) dropTold(ctx context.Context, n *news) (failed error) {
	n.events = slices.DeleteFunc(n.events, func(e core.Event) bool {
		ch, isChange := n.changes[e.Key]
		if !isChange {
			return false
		}
		byOtherWay := ch.note + "/polled"
		if n.polled {
			n.note(byOtherWay, fmt.Sprint(ch.at.Unix()))
			byOtherWay = ch.note
		}
		noted, err := c.env.Inlet.Load(ctx, byOtherWay)
		failed = cmp.Or(failed, err)
		told, _ := strconv.ParseInt(noted, 10, 64)
		return ch.at.Sub(time.Unix(told, 0)).Abs() <= sameChange
	})
	return failed
}

// changes tells assignments, review requests and changes of draft state, which only the repository's
// list of issue events shows. That list is newest first and takes no `since`.
func (r *round) changes(ctx context.Context) error {
	from := r.cursor.Add(-overlap)
	var all []*gh.IssueEvent
	for page := 1; page != 0; {
		var events []*gh.IssueEvent
		res, err := r.api.do(
			ctx,
			call{
				method: http.MethodGet,
				repo:   r.repo.name,
				path:   fmt.Sprint("/issues/events?per_page=100&page=", page),
				into:   &events,
			},
		)
		if refused(err, http.StatusNotFound, http.StatusGone) {
			return nil // issues are switched off
		} else if err != nil {
			return err
		}
		all, page = append(all, events...), res.NextPage
		if len(events) == 0 || events[len(events)-1].GetCreatedAt().Before(from) {
			break
		}
	}
	for _, e := range slices.Backward(all) {
		t := r.repo.issue(e.GetIssue())
		action := e.GetEvent()
		at := e.GetCreatedAt().Time
		if action == "convert_to_draft" {
			action = "converted_to_draft"
		}
		if at.Before(from) || at.Before(r.floor) || t.number == 0 || action == "reopened" {
			continue
		}
		if told, _ := strconv.ParseInt(r.noted(ctx, t.changeKey(action)), 10, 64); at.Sub(time.Unix(told, 0)) > sameChange {
			// The actor of an assignment may be the one assigned.
			r.changed(t, action, cmp.Or(e.Assigner, e.ReviewRequester, e.Actor), cmp.Or(e.RequestedReviewer, e.Assignee), at)
		}
	}
	return nil
}
