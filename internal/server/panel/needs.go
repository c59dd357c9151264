package panel

import (
	"slices"

	"superagent/internal/core"
	"superagent/internal/intake/connections"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/state/budget"
	"superagent/internal/store"
)

// needs is all that waits for a person.
type needs struct {
	Approvals   []approval
	Questions   []core.Task
	Budgets     []spentBudget // the daily ones
	Stopped     []core.Task   // until a person lifts a budget or lets them go on
	Failures    []core.Task
	Undelivered []undelivered
	Incidents   []core.Incident
	Channels    []connections.Health
}

type undelivered struct {
	core.Outgoing
	Where, Seen string
}

type spentBudget struct{ Name, Seen string }

// Count is the number on the navigation's badge.
func (n needs) Count() int {
	return len(n.Approvals) + len(n.Questions) + len(n.Budgets) + len(n.Stopped) +
		len(n.Failures) + len(n.Undelivered) + len(n.Incidents) + len(n.Channels)
}

func needsOf(r *api.Request, h *command.Reader) needs {
	n := needs{Failures: h.Failures(), Incidents: r.Incidents(h.Snap)}
	for _, a := range h.Approvals() {
		if h.MayGrant(a) {
			n.Approvals = append(n.Approvals, approvalOf(h, a))
		}
	}
	for _, t := range slices.Concat(h.TasksIn(core.Waiting), h.TasksIn(core.Running)) {
		if t.Question != "" {
			n.Questions = append(n.Questions, t)
		} else if t.Paused || t.Awaits == core.ForPerson || (awaitsBudget(h, t) && overOwnBudget(h, t)) {
			n.Stopped = append(n.Stopped, t)
		}
	}
	for _, u := range h.DailyBudgets() {
		if u.Share < 1 {
			continue
		}
		if b := (spentBudget{u.Name, budgetVersion(h, u.Name)}); !slices.Contains(n.Budgets, b) {
			n.Budgets = append(n.Budgets, b)
		}
	}
	for _, o := range h.Undelivered() {
		n.Undelivered = append(n.Undelivered, undelivered{o, placeOf(h, o.Thread), messageVersion(h, o)})
	}
	if h.Person.Role == core.Owner && len(n.Incidents) == 0 { // a channel that stays broken becomes an incident
		n.Channels = slices.DeleteFunc(r.Channels.Health(), func(c connections.Health) bool { return c.Problem == "" })
	}
	return n
}

// awaitsBudget is also true of a task whose sub-worker a budget has stopped. The task itself then only waits for that
// sub-worker, which no list shows.
func awaitsBudget(h *command.Reader, t core.Task) bool {
	stopped := func(member core.Task) bool { return member.Awaits == core.ForBudget }
	return stopped(t) || (t.Awaits == core.ForSubWorkers && slices.ContainsFunc(h.Snap.Family(t.Family()), stopped))
}

// overOwnBudget is false for a task that only a daily budget stops, which has one card for all of them.
func overOwnBudget(h *command.Reader, t core.Task) bool {
	return slices.Contains(budget.Stopping(h.Snap, h.Config, budget.Work{Space: t.Space, Task: core.Task{ID: t.Family()}}),
		t.Family().String())
}

type needsView struct {
	needs
	Setup         *setup
	Running, Done []core.Task
	Untouched     bool
	Steering      map[core.TaskID]steering // of the tasks that have a card
}

func (p *Panel) needsPage(r *api.Request, h *command.Reader) (page, error) {
	latest := func(state core.TaskState, limit int) []core.Task {
		return h.FindTasks(store.TaskFilter{State: state}, core.Task{}, limit)
	}
	data := needsView{
		needs:     needsOf(r, h),
		Setup:     p.setupOf(h),
		Running:   latest(core.Running, shownOfOneState),
		Done:      latest(core.Done, 5),
		Untouched: len(h.Snap.Triggers(0, 1)) == 0,
		Steering:  map[core.TaskID]steering{},
	}
	for _, t := range slices.Concat(data.Questions, data.Stopped, data.Failures) {
		data.Steering[t.ID] = steeringOf(h, t)
	}
	return page{Name: "needs", Title: "Needs you", Section: "/", Body: needsHTML(data)}, nil
}

func dismissFailures(_ *api.Request, h *command.Member) (outcome, error) {
	for _, t := range h.Failures() {
		if err := h.PutAside(t.ID.Ref()); err != nil {
			return outcome{}, err
		}
	}
	return outcome{Said: "Dismissed."}, nil
}
