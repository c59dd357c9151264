package a2a

import (
	"fmt"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	kind "superagent/internal/channel/a2a"
	"superagent/internal/core"
	"superagent/internal/server/progress"
	"superagent/internal/store"
)

var states = map[progress.State]a2a.TaskState{
	progress.Working:    a2a.TaskStateWorking,
	progress.Asking:     a2a.TaskStateInputRequired,
	progress.Done:       a2a.TaskStateCompleted,
	progress.Failed:     a2a.TaskStateFailed,
	progress.Cancelled:  a2a.TaskStateCanceled,
	progress.Unanswered: a2a.TaskStateRejected,
}

type loaded struct {
	progress.Request
	sealed bool // its end is recorded
}

func (c *Caller) load(snap *store.Snapshot, id a2a.TaskID) (e loaded, _ error) {
	if !validID(string(id)) {
		return e, a2a.ErrTaskNotFound
	}
	h, ok := snap.ThreadByKey(c.channel, c.place(id), string(id))
	if !ok || len(snap.ThreadTriggers(h.ID, 0, 1)) == 0 {
		return e, a2a.ErrTaskNotFound
	}
	e.Request = progress.Load(snap, h)
	// In A2A an end that the caller was told of is final, even if a member takes the work up again.
	end := progress.State(snap.RequestEnd(h.ID))
	e.sealed = end != ""
	if e.sealed && end != e.State {
		e.State, e.Why = end, ""
	}
	return e, nil
}

// show is all that a caller learns: its own messages, and what was sent to it.
func (c *Caller) show(snap *store.Snapshot, e progress.Request, history *int) *a2a.Task {
	t := &a2a.Task{
		ID:        a2a.TaskID(e.Thread.Key),
		ContextID: e.Thread.Route,
		Status:    a2a.TaskStatus{State: states[e.State], Timestamp: &e.Changed},
	}
	if slices.ContainsFunc(e.Said, func(o core.Outgoing) bool { return o.Guest() }) {
		kind.MarkExposed(t)
	}
	switch n := len(e.Latest); {
	case e.State == progress.Done:
		for _, o := range e.Result {
			t.Artifacts = append(t.Artifacts, &a2a.Artifact{ID: a2a.ArtifactID(o.Key), Parts: c.said(snap, t, o, true).Parts})
		}
	case n > 0 && e.State != progress.Cancelled:
		t.Status.Message = c.said(snap, t, e.Latest[n-1], true)
	case e.Why != "":
		t.Status.Message = message(t, e.Thread.Key+"-end", a2a.MessageRoleAgent, kind.Pack(e.Why, nil))
	}
	for heard, said := e.Heard, e.Said; len(heard)+len(said) > 0; {
		if len(said) == 0 || len(heard) > 0 && (said[0].ReplyTo >= heard[0].ID || heard[0].Received.Before(said[0].Created)) {
			t.History = append(t.History, message(t, heard[0].Message, a2a.MessageRoleUser, kind.Pack(heard[0].Text, nil)))
			heard = heard[1:]
		} else {
			t.History = append(t.History, c.said(snap, t, said[0], false))
			said = said[1:]
		}
	}
	if history != nil {
		t.History = t.History[len(t.History)-min(max(*history, 0), len(t.History)):]
	}
	return t
}

func (c *Caller) said(snap *store.Snapshot, t *a2a.Task, o core.Outgoing, withFiles bool) *a2a.Message {
	var files []core.File
	for _, id := range o.Files {
		if !withFiles {
			break
		}
		if f, err := snap.File(id); err == nil {
			files = append(files, f)
		} else {
			o.Text += fmt.Sprintf("\n[the file %q is left out: %v]", f.Name, err)
		}
	}
	return message(t, o.Key, a2a.MessageRoleAgent, kind.Pack(c.Mask(o.Text), files))
}

func message(t *a2a.Task, id string, role a2a.MessageRole, parts a2a.ContentParts) *a2a.Message {
	return &a2a.Message{ID: id, TaskID: t.ID, ContextID: t.ContextID, Role: role, Parts: parts}
}
