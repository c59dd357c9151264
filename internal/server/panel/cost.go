package panel

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/state/budget"
	"superagent/internal/store"
)

const costliestTasks = 10

// replayRole stands for triage's calls in a replay, which the charts show apart.
const replayRole core.SessionRole = "replay"

// costs are charts of money or, where no model has a price, of tokens.
type costs struct {
	Span                  int
	Priced                bool
	Total, Today, Peak    string
	Tokens, Calls, Cached int64 // Cached is a percentage of what was read
	Days                  []day
	Roles, Tasks, Budgets []share
	TaskBudget            config.Budget
}

type day struct {
	Label, Amount string
	Parts         []bar
}

type share struct {
	Name, Class, Amount, Size string
	Link                      string
	amount                    float64
}

func (c costs) amount(u store.UsageSum) float64 {
	if c.Priced {
		return u.Cost
	}
	return float64(u.Tokens())
}

func (c costs) format(amount float64) string {
	if c.Priced {
		return money(amount)
	}
	return count(int64(amount))
}

func costPage(r *api.Request, h *command.Reader) (page, error) {
	c := costs{Span: cmp.Or(map[string]int{"1": 1, "30": 30, "90": 90}[r.URL.Query().Get("days")], 7), Budgets: budgetShares(h)}
	c.TaskBudget = cmp.Or(h.Config.Space(h.View.Space).Budgets.Task, h.Config.Budgets.Task)
	today := h.Snap.Now.In(h.Config.Zone(""))
	first := today.AddDate(0, 0, 1-c.Span)
	usage := h.Usage(first.Format(time.DateOnly))
	c.Priced = slices.ContainsFunc(usage, func(u store.UsageSum) bool { return u.Cost > 0 })
	byDay := map[string]float64{}
	byRole := map[core.SessionRole]float64{}
	byTask := map[core.TaskID]float64{}
	noTask := map[core.SessionRole]float64{}
	cells := map[string]float64{}
	var total, peak float64
	var read int64
	for _, u := range usage {
		if u.Replay {
			u.Role = replayRole
		}
		amount := c.amount(u)
		byDay[u.Day] += amount
		byRole[u.Role] += amount
		if u.Task != 0 {
			byTask[u.Task] += amount
		} else {
			noTask[u.Role] += amount
		}
		cells[u.Day+string(u.Role)] += amount
		total, peak = total+amount, max(peak, byDay[u.Day])
		c.Tokens += u.Tokens()
		c.Calls += u.Calls
		c.Cached += u.CacheRead
		read += u.Tokens() - u.Output
	}
	c.Total, c.Today, c.Peak = c.format(total), c.format(byDay[today.Format(time.DateOnly)]), c.format(peak)
	c.Cached = 100 * c.Cached / max(read, 1)
	c.Roles = c.drawn(roleShares(byRole, capital))
	c.Tasks = c.drawn(append(c.taskShares(h, byTask, r.URL.Query().Has("all")), roleShares(noTask, purposeOf)...))
	for i := range c.Span {
		date := first.AddDate(0, 0, i)
		key, top := date.Format(time.DateOnly), 1.0
		d := day{Label: date.Format("2 Jan"), Amount: c.format(byDay[key])}
		for _, role := range c.Roles {
			if amount := cells[key+role.Class]; amount > 0 {
				top -= amount / peak
				d.Parts = append(d.Parts,
					bar{percent(top), percent(amount / peak), role.Class, d.Label + ", " + role.Name + ": " + c.format(amount)})
			}
		}
		c.Days = append(c.Days, d)
	}
	return page{Name: "cost", Title: "Cost", Section: "/cost", Body: costHTML(c)}, nil
}

// budgetShares leaves out the budgets that all spaces share for someone who is not in them all.
func budgetShares(h *command.Reader) (all []share) {
	for _, u := range h.DailyBudgets() {
		if u.Space != "" || h.Everywhere() {
			all = append(all, share{Name: budget.Title(u.Name) + led(", in ", u.Space), Amount: used(u), Size: percent(min(u.Share, 1)),
				Class: either(u.Share >= 1, "failed", "done")})
		}
	}
	return all
}

func roleShares(amounts map[core.SessionRole]float64, name func(core.SessionRole) string) (all []share) {
	for role, amount := range amounts {
		all = append(all, share{Name: name(role), Class: string(role), amount: amount})
	}
	slices.SortFunc(all, larger)
	return all
}

// purposeOf says what a role's calls are for when they are for no task.
func purposeOf(role core.SessionRole) string {
	return "No task: " + cmp.Or(map[core.SessionRole]string{
		core.RouterRole:   "reading and answering messages",
		core.TriageRole:   "judging what it overhears",
		core.WatchdogRole: "the Watchdog",
		replayRole:        "replays of changed policies",
	}[role], string(role))
}

// taskShares adds up to all that tasks have used. Those past the costliest share one line, unless all are wanted,
// and so do those that the person may not list.
func (c costs) taskShares(h *command.Reader, byTask map[core.TaskID]float64, wantsAll bool) (all []share) {
	worker := string(core.WorkerRole)
	private := share{Name: "Other people's private tasks", Class: worker}
	rest, more := share{Class: worker, Link: withQuery(withQuery("/cost", "days", c.Span), "all", "yes")}, 0
	var listed []core.TaskID
	for id, amount := range byTask {
		if h.Lists(id) {
			listed = append(listed, id)
		} else {
			private.amount += amount
		}
	}
	slices.SortFunc(listed, func(a, b core.TaskID) int { return cmp.Or(cmp.Compare(byTask[b], byTask[a]), cmp.Compare(a, b)) })
	for i, id := range listed {
		if !wantsAll && i >= costliestTasks && len(listed) > costliestTasks+1 {
			rest.amount, more = rest.amount+byTask[id], more+1
			continue
		}
		t, _ := h.Snap.Task(id)
		outline, _ := h.Outline(t)
		name := outline.Title + either(h.View.Sees(t.Label), "", " for "+t.Person)
		all = append(all, share{Name: name, Link: to("/o/", id), Class: worker, amount: byTask[id]})
	}
	if more > 0 {
		rest.Name = fmt.Sprint(more, " more tasks")
		all = append(all, rest)
	}
	if private.amount > 0 {
		all = append(all, private)
	}
	return all
}

func larger(a, b share) int {
	return cmp.Or(cmp.Compare(b.amount, a.amount), cmp.Compare(a.Link, b.Link), cmp.Compare(a.Name, b.Name))
}

// drawn gives each share its figure, and a size beside the largest.
func (c costs) drawn(all []share) []share {
	var most float64
	for _, s := range all {
		most = max(most, s.amount)
	}
	for i, s := range all {
		all[i].Amount, all[i].Size = c.format(s.amount), percent(s.amount/cmp.Or(most, 1))
	}
	return all
}
