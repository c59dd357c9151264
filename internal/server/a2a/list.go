package a2a

import (
	"cmp"
	"context"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"superagent/internal/server/progress"
	"superagent/internal/store"
)

// maxListed is how many of a caller's newest tasks a list draws on.
const maxListed = 500

// ListTasks implements a2asrv.RequestHandler. An anonymous caller has none to list.
func (c *Caller) ListTasks(ctx context.Context, req *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	if req.PageSize < 0 || req.PageSize > 100 {
		return nil, refuse(a2a.ErrInvalidParams, "pageSize must be from 1 to 100")
	}
	out := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: cmp.Or(req.PageSize, 50)}
	err := c.DB.ReadFiles(ctx, func(snap *store.Snapshot) error {
		out.Tasks = out.Tasks[:0]
		var all []progress.Request
		for _, h := range snap.PlaceThreads(c.channel, c.account, maxListed) {
			if req.ContextID != "" && req.ContextID != h.Route {
				continue
			}
			e, err := c.load(snap, a2a.TaskID(h.Key))
			if err == nil && (req.Status == "" || req.Status == states[e.State]) &&
				(req.StatusTimestampAfter == nil || !e.Changed.Before(*req.StatusTimestampAfter)) {
				all = append(all, e.Request)
			}
		}
		slices.SortStableFunc(all, func(a, b progress.Request) int { return b.Changed.Compare(a.Changed) })
		from := slices.IndexFunc(all, func(e progress.Request) bool { return e.Thread.Key == req.PageToken }) + 1
		if from == 0 && req.PageToken != "" {
			return refuse(a2a.ErrInvalidParams, "the pageToken is not one of this list's")
		}
		to := min(from+out.PageSize, len(all))
		for _, e := range all[from:to] {
			if !req.IncludeArtifacts {
				e.Result = nil
			}
			out.Tasks = append(out.Tasks, c.show(snap, e, req.HistoryLength))
		}
		out.TotalSize = len(all)
		if to < len(all) {
			out.NextPageToken = all[to-1].Thread.Key
		}
		return nil
	})
	return out, c.hide(err)
}
