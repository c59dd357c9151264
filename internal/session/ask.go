package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/model"
	"superagent/internal/outbox"
	"superagent/internal/state/approval"
	"superagent/internal/store"
	"superagent/internal/text"
)

// ask holds a call for a person's approval. It refuses at once what nobody who sees the request could grant.
func (c *Call) ask(tx *store.Tx, call model.Call, plan Plan, d authority.Decision) (Result, error) {
	a := withDecision(core.Approval{
		Label: c.Session.From(c.Authored() | plan.Quotes), Session: c.Session.ID, Task: c.Task.Family(), Trigger: plan.Trigger.ID, Turn: c.Turn,
		Tool: call.Name, Args: text.Valid(cmp.Or(string(plan.Args), call.Args)),
		Action: text.Valid(plan.Summary), Draft: text.Valid(plan.Draft), Files: plan.Files,
	}, d)
	if d.Approver != "" && !c.mayGrant(d.Approver, a) {
		return Result{}, fmt.Errorf("refused: %s, and %s, who would have to approve, cannot see this conversation",
			d.Reason, text.Quote(d.Approver))
	}
	if reader := c.Session.Audience.Person(); d.OwnerOnly && reader != "" && !c.mayGrant(reader, a) {
		return Result{}, fmt.Errorf("refused: %s, and only an owner may do that", d.Reason)
	}
	spokenFor, _ := tx.Task(plan.For)
	asker := c.asker(plan)
	ask := approval.Ask{
		Person:   cmp.Or(c.Task.Person, asker.Person, spokenFor.Person),
		Near:     cmp.Or(asker.Thread, plan.Trigger.Thread, c.Task.Thread, c.Session.Thread),
		Stranger: c.onlyGuestsWait(asker, spokenFor),
		Awaited:  outbox.AwaitedTask(c.Snap, plan.For) || (plan.For == 0 && c.justAsked()),
	}
	cause := cmp.Or(plan.Trigger.ID, asker.ID, c.Task.Trigger, spokenFor.Trigger)
	if cause == 0 {
		cause = c.lastFromGuest()
		a.Trigger = cause // a guest's event lends the call no authority when it is granted
	}
	c.describeCause(&a, plan, cause, cmp.Or(c.Task.Family(), plan.For))
	id, err := approval.Request(tx, c.Config, a, ask)
	if err == nil && plan.For != 0 {
		tx.AddLink(id.Ref(), core.SpeaksFor, plan.For.Ref())
	}
	// The request that its asker gets is their answer.
	c.settle(tx, Plan{Answers: func(i core.Item) bool { return i.Kind == core.EventItem && i.Trigger == asker.ID }})
	return Result{Read: c.Task.ID != 0, asked: true, Text: fmt.Sprintf(
		"Not done yet: %s. A member has been asked (%s), and it is done when they agree. You will hear; do not ask again.",
		d.Reason, id)}, err
}

// asker is the member's event in hand that a Router's call serves, or a zero one.
func (c *Call) asker(plan Plan) core.Trigger {
	if plan.Trigger.Person != "" {
		return plan.Trigger
	}
	if t, _ := c.InHand(c.SoleEvent()); c.Task.ID == 0 && t.Person != "" && plan.For == 0 {
		return t
	}
	return core.Trigger{}
}

// lastFromGuest is the newest event in hand that no member wrote, or 0.
func (c *Call) lastFromGuest() core.TriggerID {
	for _, item := range slices.Backward(c.Events()) {
		if t, _ := c.Snap.Trigger(item.Trigger); t.Person == "" {
			return t.ID
		}
	}
	return 0
}

// justAsked reports whether the turn holds a message that a member has only just written.
func (c *Call) justAsked() bool {
	return slices.ContainsFunc(c.TurnItems(), func(i core.Item) bool {
		t, _ := c.Snap.Trigger(i.Trigger)
		return i.FromMember && (i.Trigger == 0 || outbox.Awaited(c.Snap, t))
	})
}

func (c *Call) onlyGuestsWait(asker core.Trigger, spokenFor core.Task) bool {
	membersWork := func(t core.Task) bool { return t.ID != 0 && !t.Speculative }
	return c.Session.Role != core.WatchdogRole && c.Session.Guest() && asker.ID == 0 &&
		!membersWork(c.Task) && !membersWork(spokenFor)
}

// describeCause gives an approval the task, message and report behind it, as far as its readers may see them.
func (c *Call) describeCause(a *core.Approval, plan Plan, trigger core.TriggerID, work core.TaskID) {
	const most = 600
	var parts []string
	if t, ok := c.Snap.Task(work); ok && c.View.Sees(t.Label) {
		parts = append(parts, fmt.Sprintf("The task %s: %s", t.ID, t.Title))
		a.Origins |= t.Origins
	}
	if t, ok := c.Snap.Trigger(trigger); ok && c.View.Sees(t.Label) {
		parts = append(parts, fmt.Sprintf("%s wrote:\n%s", text.Quote(cmp.Or(t.Person, t.Author)),
			text.Indent(text.Clip(memory.OfTrigger(t).Text, most))))
		a.Origins |= t.Origins
	}
	if plan.Behind != "" && !strings.Contains(plan.Draft, plan.Behind) {
		parts = append(parts, "The Worker reported:\n"+text.Indent(text.Clip(plan.Behind, most)))
	}
	a.Behind = strings.Join(parts, "\n")
}

func withDecision(a core.Approval, d authority.Decision) core.Approval {
	a.Grounds, a.Reason = d.Grounds, d.Reason
	a.Approver, a.OwnerOnly = d.Approver, d.OwnerOnly
	var covered []string
	for _, w := range d.Wants {
		if w.Power.Kind == core.BranchPower {
			covered = append(covered, "later pushes to that branch")
		} else {
			covered = append(covered, w.Power.String())
		}
	}
	a.Covers = strings.Join(covered, " and ")
	a.Lasting = slices.ContainsFunc(d.Wants, lasts)
	return a
}

// lasts reports whether a want can become a standing grant. A branch is one task's own.
func lasts(w authority.Want) bool { return w.Power.Kind != core.BranchPower }
