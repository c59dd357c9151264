package command

import (
	"fmt"
	"strings"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/outbox"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
	"superagent/internal/text"
)

// TaskReview is what the Watchdog may know of a task in order to judge it.
type TaskReview struct {
	// Repeats counts the last commands that were one and the same, and failed, with nothing else between.
	Repeats int `json:"repeats"`
	// Text is the mandate and the last turns. It is empty for a task that the caller may not see.
	Text  string `json:"text,omitempty"`
	Guest bool   `json:"guest"`
}

// Measure is a step in dealing with a task that does not move.
type Measure string

// The measures, mildest first.
const (
	Nudge    Measure = "nudge"
	Restart  Measure = "restart"
	Escalate Measure = "escalate"
)

// Remedy is a measure, with the words of the model that read the task's review. Guest says that the review
// held a guest's words.
type Remedy struct {
	Measure Measure `json:"measure"`
	Reason  string  `json:"reason,omitempty"`
	Guest   bool    `json:"guest,omitempty"`
}

// overseen finds a running task for an owner's Watchdog, whether or not that owner may see its words.
func (h *Reader) overseen(ref core.Ref) (core.Task, error) {
	t := h.anyTask(ref)
	if err := h.NeedsOwner("act as the Watchdog"); err != nil {
		return core.Task{}, err
	} else if t.State != core.Running {
		return t, fmt.Errorf("%w: %.40q is not a running task", ErrTooLate, ref)
	}
	return t, nil
}

// TaskReview shows a task as its own Worker has seen it and no more, so that words written after reading
// it bring that Worker nothing from another audience.
func (h *Reader) TaskReview(ref core.Ref) (TaskReview, error) {
	const turns, turnBytes = 30, 1500
	t, err := h.overseen(ref)
	if err != nil {
		return TaskReview{}, err
	}
	jobs := h.Snap.TaskJobs(t.ID, 50)
	review := TaskReview{Repeats: repeats(jobs), Guest: t.Guest()}
	if !h.View.Sees(t.Label) {
		return review, nil
	}
	var b strings.Builder
	v := memory.NewView(h.Snap, h.Config, t.Label, core.RouterRole)
	memory.Section(&b, "MANDATE", []string{h.commands.Loop.Roles[core.WorkerRole].Mandate(v, t)})
	var told, steps, running []string
	for _, trigger := range h.Snap.MembersWords(t.ID, 10) {
		if o := memory.OfTrigger(trigger); v.Reads(o.Label) {
			told = append(told, v.Heading(o)+": "+text.Line(o.Text, turnBytes))
		}
	}
	s, _ := h.Snap.Session(t.Session)
	all := h.Snap.Turns(s.Epoch, 0)
	for _, turn := range all[max(len(all)-turns, 0):] {
		steps = append(steps, turn.Time.UTC().Format("15:04:05 ")+text.Clip(memory.Transcript([]store.Turn{turn}), turnBytes))
	}
	for _, j := range h.Snap.BusyJobs(t.Session) { // a service that has run for hours is no sign of being stuck
		running = append(running,
			fmt.Sprintf("%s since %s: %s", j.ID, j.Created.UTC().Format("15:04:05"), text.Line(j.Summary, 200)))
	}
	memory.Section(&b, "WHAT MEMBERS HAVE TOLD IT SINCE", told)
	memory.Section(&b, "LAST TURNS", steps)
	memory.Section(&b, "JOBS STILL RUNNING", running)
	review.Text = b.String() + "NOW " + h.Snap.Now.UTC().Format("15:04:05")
	return review, nil
}

func repeats(newestFirst []core.Job) (n int) {
	for _, j := range newestFirst {
		if j.Summary != newestFirst[0].Summary || j.State == core.JobEnded && j.Code == 0 {
			break
		} else if j.State == core.JobEnded {
			n++
		}
	}
	return n
}

// Remedy acts on a task for the Watchdog. Its note adds no authority and does not count as a person's.
func (h *Member) Remedy(ref core.Ref, r Remedy) error {
	t, err := h.overseen(ref)
	if err != nil {
		return err
	} else if r.Reason != "" && !h.View.Sees(t.Label) {
		return fmt.Errorf("%w: words cannot be put in a task that you may not see", ErrForbidden)
	}
	reason := text.Line(text.Valid(r.Reason), 1000)
	if reason == "" {
		reason = "The same command has failed again and again, with nothing changed in between."
	}
	note := core.Item{Kind: core.NoteItem, Ref: t.ID.Ref(), Body: reason, Origins: core.GuestIf(r.Guest)}
	switch r.Measure {
	case Nudge:
		note.Head = "from the Watchdog: this does not seem to move towards your mandate. Try another way, or report what blocks you"
		inbox.Deliver(h.tx, t.Session, note)
	case Restart:
		inbox.Refold(h.tx, t.Session)
		note.Head = "from the Watchdog: you have been restarted from a digest, since your approach was not working. Think afresh"
		inbox.Deliver(h.tx, t.Session, note)
	case Escalate:
		t.Origins |= note.Origins
		words := fmt.Sprintf("Watchdog: %s is not getting anywhere, even after a nudge and a restart. %s\n"+
			"It is still running. Tell it how to go on, or write `cancel %[1]s`.", t.Family(), reason)
		told := outbox.Notify(h.tx, h.Config,
			outbox.Notice{Label: t.Label, Person: t.Person, Near: t.Thread, Task: t.Family(), Text: words})
		h.tx.AddLink(told.Ref(), core.DerivedOf, t.ID.Ref())
	default:
		return core.Invalidf("the measure must be nudge, restart or escalate, not %.40q", r.Measure)
	}
	h.tx.Audit(core.Audit{Effect: t.ID.Ref(), Action: string(r.Measure), Basis: "the Watchdog found that it did not move"})
	return nil
}

// Recover gives a session whose steps keep failing an empty transcript. Its inbox stays, its state is
// rendered from the database, and the old turns can still be read.
func (h *Member) Recover(ref core.Ref) error {
	if err := h.NeedsOwner("act as the Watchdog"); err != nil {
		return err
	}
	for _, id := range h.Snap.BrokenSessions() {
		if id.Ref() != ref {
			continue
		}
		inbox.Restart(h.tx, id)
		h.tx.Audit(core.Audit{Effect: ref, Action: "recover", Basis: "the Watchdog found that its steps kept failing"})
		return nil
	}
	return fmt.Errorf("%w: %.40q is not a broken session", ErrTooLate, ref)
}
