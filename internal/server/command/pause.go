package command

import (
	"cmp"
	"strings"

	"superagent/internal/core"
	"superagent/internal/state/inbox"
	"superagent/internal/state/task"
)

const pauseAction = "pause"

// PausedBy names who paused a task, or is "" if it is not paused.
func (h *Reader) PausedBy(t core.Task) (person string) {
	if !t.Paused {
		return ""
	}
	for _, line := range h.Snap.Audits(t.ID.Ref()) {
		if line.Action == pauseAction {
			person = line.Person
		}
	}
	return cmp.Or(person, "Someone")
}

// PauseTask pauses a task: its jobs run on, and it takes no further step.
func (h *Member) PauseTask(ref core.Ref) error {
	t, err := h.openTask(ref)
	if err != nil {
		return err
	}
	h.audit(pauseAction, t.Family().Ref())
	task.SetPaused(h.tx, t.Family(), true)
	return nil
}

// ResumeTask lets a paused task go on, with the person's words on what they did meanwhile. That is no answer
// to a question that it has asked: it goes on waiting, and reads the words when the answer comes.
func (h *Member) ResumeTask(ref core.Ref, words string) error {
	t, err := h.openTask(ref)
	if err != nil {
		return err
	}
	t, _ = h.Snap.Task(t.Family())
	if err := task.Takes(h.Snap, t, core.Trigger{Person: h.Person.Name}); err != nil {
		return err
	}
	h.audit("tell", t.ID.Ref())
	h.record(t, core.LetGoOn, words)
	task.SetPaused(h.tx, t.ID, false)
	news := strings.TrimSpace("I may have changed files in your folder, so look first.\n" + words)
	if t.Paused && t.Question != "" {
		aside := h.note(t, "This is not the answer to your question. "+news)
		aside.Quiet = true
		inbox.Deliver(h.tx, t.Session, aside)
	} else {
		task.Deliver(h.tx, t.ID, h.note(t, "Go on. "+news))
	}
	return nil
}

// Pause stops every model call and every message from a model, or lets them go on. Triggers are
// still stored.
func (h *Member) Pause(paused bool) error {
	if !h.Everywhere() {
		return notEverywhere("pause or resume the whole agent")
	}
	if paused {
		h.audit(pauseAction, "")
		h.tx.SetPausedBy(h.Person.Name)
		return nil
	}
	if err := h.checkFresh(); err != nil {
		return err
	}
	h.audit("resume", "")
	h.tx.SetPausedBy("")
	h.tx.WakePending()
	return nil
}
