package command

import (
	"superagent/internal/core"
	"superagent/internal/memory"
)

// Outline is a task as the person may list it. An owner pays for other people's private tasks, and so sees
// whose they are and how they stand, but none of their words.
func (h *Reader) Outline(t core.Task) (_ core.Task, ok bool) {
	if h.View.Sees(t.Label) {
		return t, true
	}
	return core.Task{ID: t.ID, Label: core.Label{Space: t.Space, Audience: "private"}, Title: "A private task", State: t.State,
		Awaits: t.Awaits, Person: t.Person, Created: t.Created, Ended: t.Ended}, t.ID != 0 && h.Person.Role == core.Owner
}

// Lists reports whether the person sees the outline of a task that exists, without reading the task.
func (h *Reader) Lists(id core.TaskID) bool {
	if h.Person.Role == core.Owner {
		return true
	}
	label, _ := h.Snap.LabelOf(id.Ref())
	return h.View.Sees(label)
}

// FindOutline is Find for all the tasks whose outline the person sees.
func (h *Reader) FindOutline(ref core.Ref) (core.Task, error) {
	if outline, listed := h.Outline(h.anyTask(ref)); listed {
		return outline, nil
	}
	return Find[core.Task](h, ref)
}

// stoppable is openTask for all whose outline the person sees.
func (h *Reader) stoppable(ref core.Ref) (core.Task, error) {
	t := h.anyTask(ref)
	if _, listed := h.Outline(t); listed && t.State.Open() {
		return t, nil
	}
	return h.openTask(ref)
}

// anyTask finds a task whether or not the person may see it. It is zero if there is none.
func (h *Reader) anyTask(ref core.Ref) core.Task {
	o, _ := memory.Load(h.Snap, ref)
	t, _ := o.Value.(core.Task)
	return t
}
