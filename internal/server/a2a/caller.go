package a2a

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"superagent/internal/core"
	"superagent/internal/server/progress"
	"superagent/internal/store"
)

// Caller is one channel as one caller meets it. It implements a2asrv.RequestHandler.
type Caller struct {
	*Server
	channel, account string
	perHour          int
}

// look runs see on a task as it stands, perhaps more than once, and records an end before anyone can be told of it.
func (c *Caller) look(ctx context.Context, id a2a.TaskID, see func(*store.Snapshot, progress.Request)) error {
	var unsealed bool
	err := c.DB.ReadFiles(ctx, func(snap *store.Snapshot) error {
		e, err := c.load(snap, id)
		if unsealed = err == nil && e.State.Over() && !e.sealed; err == nil && !unsealed {
			see(snap, e.Request)
		}
		return err
	})
	if err != nil || !unsealed {
		return c.hide(err)
	}
	err = c.DB.Write(ctx, func(tx *store.Tx) error {
		e, err := c.load(tx.Snapshot, id)
		if err == nil && e.State.Over() {
			tx.EndRequest(e.Thread.ID, string(e.State))
		}
		return err
	})
	if err != nil {
		return c.hide(err)
	}
	return c.look(ctx, id, see)
}

// GetTask implements a2asrv.RequestHandler.
func (c *Caller) GetTask(ctx context.Context, req *a2a.GetTaskRequest) (t *a2a.Task, err error) {
	err = c.look(ctx, req.ID, func(snap *store.Snapshot, e progress.Request) { t = c.show(snap, e, req.HistoryLength) })
	return t, err
}

// SendMessage implements a2asrv.RequestHandler.
func (c *Caller) SendMessage(ctx context.Context, req *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	id, err := c.take(ctx, req)
	if err != nil {
		return nil, err
	}
	var t *a2a.Task
	how := cmp.Or(req.Config, &a2a.SendMessageConfig{})
	err = progress.Watch(ctx, c.DB, func() (bool, error) {
		err := c.look(ctx, id, func(snap *store.Snapshot, e progress.Request) {
			if how.ReturnImmediately || e.State != progress.Working {
				t = c.show(snap, e, how.HistoryLength)
			}
		})
		return t != nil, err
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// SendStreamingMessage implements a2asrv.RequestHandler.
func (c *Caller) SendStreamingMessage(ctx context.Context, req *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if id, err := c.take(ctx, req); err != nil {
			yield(nil, err)
		} else {
			c.stream(ctx, id, false, yield)
		}
	}
}

// SubscribeToTask implements a2asrv.RequestHandler.
func (c *Caller) SubscribeToTask(ctx context.Context, req *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) { c.stream(ctx, req.ID, true, yield) }
}

// stream gives a task, then each message and artifact, until it ends or has a question.
func (c *Caller) stream(ctx context.Context, id a2a.TaskID, onlyOpen bool, yield func(a2a.Event, error) bool) {
	var told map[core.OutgoingID]bool
	err := progress.Watch(ctx, c.DB, func() (enough bool, _ error) {
		var events []a2a.Event
		var late bool
		var said []core.Outgoing
		err := c.look(ctx, id, func(snap *store.Snapshot, e progress.Request) {
			enough, said = e.State != progress.Working, e.Said
			if told != nil {
				events = c.news(snap, e, told)
			} else {
				events = []a2a.Event{c.show(snap, e, nil)}
				late = onlyOpen && e.State.Over()
			}
		})
		told = map[core.OutgoingID]bool{}
		for _, o := range said {
			told[o.ID] = true
		}
		if late {
			return true, refuse(a2a.ErrUnsupportedOperation, "the task has ended; read it with GetTask")
		}
		return slices.ContainsFunc(events, func(event a2a.Event) bool { return !yield(event, nil) }) || enough, err
	})
	if err != nil {
		yield(nil, err)
	}
}

func (c *Caller) news(snap *store.Snapshot, e progress.Request, told map[core.OutgoingID]bool) (events []a2a.Event) {
	untold := slices.DeleteFunc(slices.Clone(e.Said), func(o core.Outgoing) bool { return told[o.ID] })
	if e.State == progress.Working && len(untold) == 0 {
		return nil
	}
	t := c.show(snap, e, new(0))
	status := func(s a2a.TaskStatus) {
		events = append(events,
			&a2a.TaskStatusUpdateEvent{TaskID: t.ID, ContextID: t.ContextID, Status: s, Metadata: t.Metadata})
	}
	for _, o := range untold {
		last := t.Status.Message != nil && t.Status.Message.ID == o.Key ||
			slices.ContainsFunc(t.Artifacts, func(a *a2a.Artifact) bool { return string(a.ID) == o.Key })
		if !last {
			status(a2a.TaskStatus{State: a2a.TaskStateWorking, Message: c.said(snap, t, o, true), Timestamp: &o.Created})
		}
	}
	for _, a := range t.Artifacts {
		events = append(events,
			&a2a.TaskArtifactUpdateEvent{TaskID: t.ID, ContextID: t.ContextID, Artifact: a, LastChunk: true})
	}
	status(t.Status)
	return events
}

// CancelTask implements a2asrv.RequestHandler.
func (c *Caller) CancelTask(ctx context.Context, req *a2a.CancelTaskRequest) (*a2a.Task, error) {
	err := c.DB.Write(ctx, func(tx *store.Tx) error {
		e, err := c.load(tx.Snapshot, req.ID)
		if err != nil || e.State == progress.Cancelled {
			return err
		} else if e.State.Over() {
			return refuse(a2a.ErrTaskNotCancelable, "the task has already ended")
		}
		progress.Cancel(tx, e.Request)
		tx.EndRequest(e.Thread.ID, string(progress.Cancelled))
		return nil
	})
	if err != nil {
		return nil, c.hide(err)
	}
	return c.GetTask(ctx, &a2a.GetTaskRequest{ID: req.ID})
}
