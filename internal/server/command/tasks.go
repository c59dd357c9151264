package command

import (
	"fmt"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/outbox"
	"superagent/internal/state/grant"
	"superagent/internal/state/setting"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
)

func (h *Reader) openTask(ref core.Ref) (core.Task, error) {
	t, err := Find[core.Task](h, ref)
	if err == nil && !t.State.Open() {
		err = fmt.Errorf("%w: %s has ended (%s)", ErrTooLate, t.ID, t.State)
	}
	return t, err
}

// Start begins work on a trigger that was observed, dropped or ignored. The mandate is a policy's
// text, because whoever wrote the trigger asked the agent for nothing.
func (h *Member) Start(ref core.Ref) (core.Task, error) {
	t, err := Find[core.Trigger](h, ref)
	if err != nil {
		return core.Task{}, err
	}
	if store.Erased(t) {
		return core.Task{}, fmt.Errorf("%w: %s has been forgotten, so there is nothing to work on", ErrTooLate, t.ID)
	}
	for _, other := range h.Snap.TasksFrom(t.ID) {
		if other.State.Open() && h.View.Sees(other.Label) {
			return other, fmt.Errorf("%w: %s is already working on %s", ErrTooLate, other.ID, t.ID)
		}
	}
	policy := setting.Unnamed
	if t.Verdict == nil {
		h.tx.SetVerdict(t.ID, core.Verdict{Outcome: core.Routed, By: core.ByRule, Reason: "a member started work on it"})
	} else if named, ok := h.Settings.Get(h.Snap, core.PolicySetting, t.Verdict.Policy); ok && t.Verdict.Outcome == core.Observed {
		policy = named
	}
	work := task.Start(h.tx, core.Task{
		Label:         t.Label,
		Title:         text.Line(memory.OfTrigger(t).Text, 80),
		Trigger:       t.ID,
		Thread:        t.Thread,
		Person:        h.Person.Name,
		Policy:        policy.Name,
		PolicyVersion: policy.Version,
		Engine:        h.Config.Workers.Coder,
		Brief:         "A member has asked for this to be handled, and expects a result.",
	})
	grant.Begin(h.tx, work, policy.Text, h.powers(work))
	h.audit("start", work.ID.Ref())
	return work, nil
}

// Cancel ends a task for good, and says so where it was asked for.
func (h *Member) Cancel(ref core.Ref) error {
	t, err := h.stoppable(ref)
	if err != nil {
		return err
	}
	h.audit("cancel", t.ID.Ref())
	task.Cancel(h.tx, t.ID, "cancelled by "+h.Person.Name, 0)
	n := outbox.Notice{Label: t.From(core.FromMember), Person: t.Person, Near: t.Thread, Task: t.ID,
		Text: fmt.Sprintf("%s has cancelled %s.", h.Person.Name, t.ID)}
	order, _ := h.Snap.Trigger(h.said)
	if !h.View.Sees(t.Label) {
		n.Text = fmt.Sprintf("%s, an owner, has stopped your task %s, without seeing its words.", h.Person.Name, t.ID)
	} else if t.Speculative || t.Parent != 0 || order.Thread == t.Thread || order.Person == t.Person {
		return nil // nobody waits for it, or they read the answer to the command
	}
	outbox.Notify(h.tx, h.Config, n)
	return nil
}

// Tell gives a task the person's words, and resumes it if it had finished.
func (h *Member) Tell(ref core.Ref, words string) error {
	t, err := Find[core.Task](h, ref)
	if err != nil {
		return err
	}
	if strings.TrimSpace(words) == "" {
		return core.Invalidf("the note is empty")
	}
	if err := task.Takes(h.Snap, t, core.Trigger{Person: h.Person.Name}); err != nil {
		return err
	}
	h.audit("tell", t.ID.Ref())
	task.Deliver(h.tx, t.ID, h.note(t, words))
	h.record(t, core.NoteSent, words)
	return nil
}

// note is the person's words as a task reads them.
func (h *Member) note(t core.Task, words string) core.Item {
	return core.Item{
		Kind:       core.NoteItem,
		Ref:        t.ID.Ref(),
		Head:       "from the member " + text.Quote(h.Person.Name),
		Body:       h.clean(words),
		Origins:    core.FromMember,
		FromMember: true,
	}
}

func (h *Member) record(t core.Task, kind core.ExchangeKind, words string) {
	h.tx.AddExchange(core.Exchange{Task: t.ID, Kind: kind, Person: h.Person.Name, Time: h.Snap.Now, Text: h.clean(words)})
}

// Retries lists the tasks that were started afresh from one, oldest first.
func (h *Reader) Retries(t core.Task) []core.Task {
	return slices.DeleteFunc(h.Snap.TasksFrom(t.Trigger), func(later core.Task) bool {
		return !h.Snap.Linked(later.ID.Ref(), core.DerivedOf, t.ID.Ref())
	})
}

// Retry starts a task that has ended afresh, from the same words.
func (h *Member) Retry(ref core.Ref) (core.Task, error) {
	t, err := Find[core.Task](h, ref)
	if err != nil {
		return t, err
	}
	if t.State.Open() || t.Parent != 0 {
		return t, core.Invalidf("%s is still open, or is a sub-worker", t.ID)
	}
	if t.Title == store.Forgotten {
		return t, fmt.Errorf("%w: %s has been forgotten, so there is nothing to work on", ErrTooLate, t.ID)
	}
	for _, other := range h.Retries(t) {
		if other.State.Open() {
			return other, fmt.Errorf("%w: %s is already trying %s again", ErrTooLate, other.ID, t.ID)
		}
	}
	t.Origins |= t.Began // its brief may be a guest's doing
	again := task.Start(
		h.tx,
		core.Task{Label: t.Label, Title: t.Title, Brief: t.Brief, Trigger: t.Trigger, Thread: t.Thread,
			Person: h.Person.Name, Policy: t.Policy, PolicyVersion: t.PolicyVersion, Engine: t.Engine},
	)
	for _, g := range h.Snap.TaskGrants(t.ID) {
		if g.Basis != core.ByUse && g.Basis != core.ByApproval { // those were for what it had read and done
			grant.Give(h.tx, again, g)
		}
	}
	if len(h.Snap.TaskGrants(t.ID)) == 0 {
		grant.Begin(h.tx, again, "", h.powers(again))
	}
	h.tx.AddLink(again.ID.Ref(), core.DerivedOf, t.ID.Ref())
	h.audit("retry", again.ID.Ref())
	return again, nil
}

func (h *Reader) powers(t core.Task) []core.Power {
	return h.commands.Loop.Powers(memory.NewView(h.Snap, h.Config, t.Label, core.WorkerRole))
}
