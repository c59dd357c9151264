package command

import (
	"fmt"
	"slices"
	"time"

	"superagent/internal/core"
	"superagent/internal/state/task"
	"superagent/internal/store"
)

const (
	// failureLife is how long a failed task asks for attention.
	failureLife = 7 * 24 * time.Hour
	maxListed   = 2000
)

// TasksIn lists the newest tasks in a state that the person may see.
func (h *Reader) TasksIn(state core.TaskState) []core.Task {
	return slices.DeleteFunc(h.Snap.TasksIn(state, 0, maxListed), func(t core.Task) bool { return !h.View.Sees(t.Label) })
}

// finds reports whether a filter may find tasks with a label. Which words find a task would tell what it says,
// so a search leaves out those of which the person has only the outline.
func (h *Reader) finds(f store.TaskFilter, l core.Label) bool {
	return h.View.Sees(l) || (h.Person.Role == core.Owner && len(f.Words) == 0)
}

// FindTasks is the store's, with each task as the person may list it.
func (h *Reader) FindTasks(f store.TaskFilter, after core.Task, limit int) (all []core.Task) {
	for {
		found := h.Snap.FindTasks(f, after, limit)
		for _, after = range found {
			if outline, _ := h.Outline(after); h.finds(f, after.Label) && len(all) < limit {
				all = append(all, outline)
			}
		}
		if len(all) == limit || len(found) < limit {
			return all
		}
	}
}

// CountTasks counts what FindTasks would list: by state, and under "" in all.
func (h *Reader) CountTasks(f store.TaskFilter) map[core.TaskState]int {
	counts := map[core.TaskState]int{}
	for _, tally := range h.Snap.TallyTasks(f) {
		if h.finds(f, tally.Label) {
			counts[tally.State] += tally.Count
			counts[""] += tally.Count
		}
	}
	return counts
}

// Failures lists the tasks that failed lately, and that nobody has retried or put aside.
func (h *Reader) Failures() []core.Task {
	lately := store.TaskFilter{State: core.Failed, From: h.Snap.Now.Add(-failureLife)}
	return slices.DeleteFunc(h.Snap.FindTasks(lately, core.Task{}, maxListed), func(t core.Task) bool {
		return !h.View.Sees(t.Label) || t.PutAside || len(h.Retries(t)) > 0
	})
}

// PutAside takes a failed task off everyone's list of failures.
func (h *Member) PutAside(ref core.Ref) error {
	t, err := Find[core.Task](h, ref)
	if err != nil {
		return err
	}
	if t.State != core.Failed {
		return fmt.Errorf("%w: %s is %s", ErrTooLate, t.ID, t.State)
	}
	task.PutAside(h.tx, t.ID)
	h.audit("put aside", t.ID.Ref())
	return nil
}
