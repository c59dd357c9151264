package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/session"
	"superagent/internal/state/grant"
	clock "superagent/internal/state/schedule"
	"superagent/internal/store"
	"superagent/internal/tool/message"
)

// listed bounds the list that a model gets.
const listed = 100

var listTool = session.Define("list_schedules", "List schedules.", func(c *session.Call, _ struct{}) (session.Plan, error) {
	var lines []string
	for _, s := range c.Snap.Schedules(100 * listed) {
		o, seen := c.View.Load(s.ID.Ref())
		if !seen || (s.Task != 0 && s.Kind != core.Watch) {
			continue
		}
		if len(lines) == listed {
			lines = append(lines, "[there are more, which fire later]")
			break
		}
		lines = append(lines, c.View.Line(o))
	}
	var b strings.Builder
	memory.Section(&b, "SCHEDULES", lines)
	return c.Reading(c.Page(cmp.Or(b.String(), "There are none that this conversation may see."))), nil
})

// planChange plans a change to a schedule. New words or times take what setting it took, and only its own person
// may give them: a request runs with that person's authority.
func planChange(c *session.Call, t core.Trigger, a routerArgs) (session.Plan, error) {
	old, err := session.Find[core.Schedule](c, a.ID.Ref())
	if err != nil {
		return session.Plan{}, err
	}
	change := clock.Change{Timing: a.timing(), Text: a.Text, Paused: a.Paused}
	switch {
	case a.Unless != 0 || (a.Act && !old.Act) || (a.Briefing && old.Kind != core.Briefing):
		return session.Plan{}, errors.New("only text, at, cron, until and paused can be changed; end it and set another")
	case !change.OnlyPauses() && t.Person != old.Person:
		return session.Plan{}, fmt.Errorf("%s is someone else's, so it can only be paused or ended", old.ID)
	}
	s, err := clock.Changed(c.Snap, c.Config, old, change)
	if err != nil {
		return session.Plan{}, err
	}
	plan := session.Plan{Trigger: t, Draft: a.Text, Summary: "Change the schedule " + s.ID.String() + describe(change.Timing)}
	if a.Paused != nil {
		plan.Summary += fmt.Sprintf(" (paused: %t)", *a.Paused)
	}
	plan.Needs = session.Needs(authority.Action{Verb: authority.Cancel, Object: s.Label, Invited: t.Person != "" && t.Kind != core.Due})
	if a.Text != "" {
		h, _ := c.Snap.Thread(s.Thread)
		s.Trigger, s.Origins = t.ID, c.Authored()
		if grant.Copied(c.Snap, t, a.Text) || (s.Act && c.Approval != nil) {
			s.Origins = core.FromMember
		}
		// Words from a private conversation must not reach a schedule that the team sees.
		plan.Needs = append(plan.Needs, need(c, s, t, message.Target{Thread: h}),
			authority.Action{Verb: authority.Steer, Object: s.Label, Mine: true})
	}
	plan.Do = func(tx *store.Tx) (session.Result, error) {
		clock.Save(tx, s)
		if a.Text != "" {
			tx.AddLink(s.ID.Ref(), core.DerivedOf, t.ID.Ref())
		}
		return outcome(c, s, "changed")
	}
	return plan, nil
}

var unscheduleTool = session.Define("unschedule", "End a schedule.", func(c *session.Call, a struct {
	ID core.ScheduleID `json:"id"`
}) (session.Plan, error) {
	s, err := session.Find[core.Schedule](c, a.ID.Ref())
	asked := slices.ContainsFunc(c.TurnItems(), func(i core.Item) bool { return i.FromMember })
	return session.Plan{
		Needs:   session.Needs(authority.Action{Verb: authority.Cancel, Object: s.Label, Invited: asked}),
		Summary: "End the schedule " + s.ID.String(),
		Do: func(tx *store.Tx) (session.Result, error) {
			clock.End(tx, s)
			return session.Did("Ended.", s.ID.Ref())
		},
	}, err
})
