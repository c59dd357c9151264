package router

import (
	"cmp"
	"fmt"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/session"
	"superagent/internal/state/grant"
	"superagent/internal/state/task"
	"superagent/internal/store"
)

func answers(t core.Trigger) func(core.Item) bool {
	return func(i core.Item) bool { return i.Kind == core.EventItem && i.Trigger == t.ID }
}

type tellArgs struct {
	Task    core.TaskID    `json:"task"`
	Text    string         `json:"text"`
	Trigger core.TriggerID `json:"trigger,omitzero" jsonschema:"the event behind it"`
}

var tellTool = session.Define("tell", "Steer a task, answer its question, or resume a finished one.",
	func(c *session.Call, a tellArgs) (session.Plan, error) {
		work, err := session.Find[core.Task](c, a.Task.Ref())
		if err != nil {
			return session.Plan{}, err
		}
		var t core.Trigger
		a.Trigger = cmp.Or(a.Trigger, c.SoleEvent())
		if a.Trigger != 0 {
			if t, err = c.InHand(a.Trigger); err != nil {
				return session.Plan{}, err
			}
		}
		origins := c.Origins()
		if !c.Session.Guest() && grant.Copied(c.Snap, t, a.Text) {
			origins = core.FromMember
		}
		return session.Plan{
			Needs:   session.Needs(authority.Action{Verb: authority.Steer, Object: work.Label, Mine: concerns(c, work, t)}),
			Trigger: t,
			Answers: answers(t),
			Args:    session.Marshal(a),
			Summary: fmt.Sprintf("Tell the task %s", work.ID),
			Draft:   a.Text,
			Do: func(tx *store.Tx) (session.Result, error) {
				task.Deliver(tx, work.ID, core.Item{Kind: core.NoteItem, Ref: work.ID.Ref(), Head: "from the Router", Body: a.Text,
					Trigger: t.ID, FromMember: t.Person != "", Origins: origins})
				if t.Person != "" && t.Audience == work.Audience {
					tx.Subscribe(work.ID, t.Thread)
				}
				return session.Did("Told.", work.ID.Ref())
			},
		}, task.Takes(c.Snap, work, t)
	})

// concerns reports whether a task is a side session's own business: it is the work of the member who asks, or
// began in the session's thread.
func concerns(c *session.Call, work core.Task, asked core.Trigger) bool {
	return work.Person == asked.Person || work.Thread == c.Session.Thread
}

type cancelArgs struct {
	Task    core.TaskID    `json:"task"`
	Trigger core.TriggerID `json:"trigger"`
}

var cancelTool = session.Define("cancel_task", "End a task for good, because the trigger says so.",
	func(c *session.Call, a cancelArgs) (session.Plan, error) {
		work, err := session.Find[core.Task](c, a.Task.Ref())
		if err != nil {
			return session.Plan{}, err
		}
		if !work.State.Open() {
			return session.Plan{}, fmt.Errorf("%s has already ended: %s", work.ID, work.State)
		}
		t, err := c.InHand(a.Trigger)
		return session.Plan{
			Needs: session.Needs(authority.Action{Verb: authority.Cancel, Object: work.Label, Invited: t.Person != "",
				Mine: work.Starter == c.Session.ID && (work.Speculative || t.Person != "")}),
			Trigger: t, Answers: answers(t), Summary: fmt.Sprintf("Cancel the task %s", work.ID),
			Do: func(tx *store.Tx) (session.Result, error) {
				tx.AddLink(t.ID.Ref(), core.Concerns, work.ID.Ref())
				task.Cancel(tx, work.ID, "cancelled because of "+t.ID.String(), c.Session.ID)
				return session.Did("Cancelled.", work.ID.Ref())
			},
		}, err
	})
