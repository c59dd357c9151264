package command

import (
	"errors"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/state/budget"
	"superagent/internal/store"
	"superagent/internal/text"
)

// Lift allows a budget's amount once more: a task's, or one of the daily ones.
func (h *Member) Lift(name string) (err error) {
	var t core.Task
	if letter, _ := core.Ref(name).Split(); letter == core.TaskLetter {
		t, err = h.openTask(core.Ref(name))
	}
	if err != nil {
		return err
	}
	if t.Root != 0 { // sub-workers share their task's budget
		t, _ = h.Snap.Task(t.Root)
		name = t.ID.String()
	}
	h.audit("lift "+strings.ToLower(text.Line(name, 40)), t.ID.Ref())
	err = budget.Lift(h.tx, h.Config, name, t, append([]string{h.View.Space}, h.View.Also...), h.Everywhere())
	if errors.Is(err, budget.ErrShared) {
		return notEverywhere("lift a budget that all spaces share")
	}
	return err
}

// Usage sums the model calls in the person's spaces from a day on.
func (h *Reader) Usage(day string) (all []store.UsageSum) {
	for _, space := range h.Config.SpacesOf(h.Person) {
		all = append(all, h.Snap.SpaceUsage(space, day)...)
	}
	return all
}

// DailyBudgets lists those of the person's spaces, and the ones that all spaces share.
func (h *Reader) DailyBudgets() (all []budget.Use) {
	for _, space := range h.Config.SpacesOf(h.Person) {
		for _, u := range budget.Uses(h.Snap, h.Config, budget.Work{Space: space, Speculative: true}) {
			if !slices.Contains(all, u) {
				all = append(all, u)
			}
		}
	}
	return all
}
