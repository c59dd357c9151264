// Package router is the role that hears everything and does no work. Code, not its prompt, sees to
// it that each direct request is answered and each result is told once.
package router

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/memory"
	"superagent/internal/outbox"
	"superagent/internal/session"
	"superagent/internal/state/inbox"
	"superagent/internal/state/setting"
	"superagent/internal/store"
	"superagent/internal/text"
)

// Prompt is the Router's system prompt as shipped.
//
//go:embed prompt.md
var Prompt string

const (
	maxSteps = 12
	// listed bounds each list in an opening. Beyond it the Router has search.
	listed = 200
)

// Kit is the tools by which the Router speaks and directs Workers.
func Kit(settings *setting.Settings) session.Kit {
	return session.Kit{Router: session.Always(replyTool, startTool(settings), tellTool, cancelTool)}
}

// Role is the Router as the session loop runs it.
func Role(kits session.Kits) session.Role {
	return session.Role{
		Tools:    kits.RouterTools,
		Opening:  func(v *memory.View, s core.Session, _ bool) string { return opening(v, s, kits.Powers(v)) },
		MaxSteps: maxSteps,
		EndTurn:  endTurn,
		Abandon: func(tx *store.Tx, c *session.Call, _ string) {
			for _, item := range unanswered(c) {
				standIn(tx, c, item)
			}
		},
	}
}

// opening is the state that no digest is trusted with.
func opening(v *memory.View, s core.Session, powers []core.Power) string {
	var b strings.Builder
	if s.Guest() {
		b.WriteString("SIDE SESSION for thread " + s.Thread.String() + ", which involves a guest's words.\n")
	}
	if person := s.Audience.Person(); person != "" {
		b.WriteString("PRIVATE SESSION of " + text.Quote(person) + ", whom you reach by that name.\n")
	}
	var tasks, schedules, unanswered []string
	for _, t := range v.Snap.OpenTasks(s.Space, 5*listed) {
		if v.Bare {
			break
		}
		// A guest's session has no business with the team's other work, unless a member brings it up.
		if v.Sees(t.Label) && len(tasks) < listed && (!s.Guest() || t.Thread == s.Thread) {
			tasks = append(tasks, v.TaskLine(t))
		}
	}
	for _, sched := range v.Snap.Schedules(5 * listed) {
		if o, ok := v.Load(sched.ID.Ref()); ok && !s.Guest() && sched.Task == 0 && len(schedules) < listed {
			schedules = append(schedules, v.Line(o))
		}
	}
	for _, item := range v.Snap.TurnItems(s.ID) {
		if o, ok := v.Load(item.Ref); ok && item.NeedsAnswer {
			if item.Kind == core.ReportItem {
				o.Text = item.Body
			}
			unanswered = append(unanswered, v.Heading(o)+", to be answered at "+item.Trigger.String(),
				v.Cut(o.Ref, o.Text, v.Budget/4))
		}
	}
	var usable []string
	for _, p := range powers {
		usable = append(usable, p.Name+" ("+string(p.Kind)+")")
	}
	if len(usable) > 0 && !s.Guest() {
		memory.Section(&b, "NAMES FOR uses", []string{text.Clip(strings.Join(usable, ", "), 4000)})
	}
	if coders := machine.CoderNames(v.Config.HostCoders()); len(coders) > 0 {
		usual := cmp.Or(v.Config.Workers.Coder, machine.OwnCoder)
		memory.Section(&b, "NAMES FOR coder", []string{strings.Join(append(coders, machine.OwnCoder), ", ") + "; left out, it is " + usual})
	}
	memory.Section(&b, "OPEN TASKS", tasks)
	memory.Section(&b, "SCHEDULES", schedules)
	memory.Section(&b, "STILL UNANSWERED", unanswered)
	return b.String()
}

func unanswered(c *session.Call) []core.Item {
	return slices.DeleteFunc(c.TurnItems(), func(i core.Item) bool { return !i.NeedsAnswer })
}

// endTurn reminds the model once of what it left unanswered, and then answers in its place.
func endTurn(tx *store.Tx, c *session.Call) {
	for _, item := range unanswered(c) {
		switch {
		case item.Reminded && scheduled(c, item): // a check that has found nothing
			item.NeedsAnswer = false
			tx.SaveItem(item)
		case item.Reminded:
			standIn(tx, c, item)
		case scheduled(c, item):
			inbox.Remind(tx, item,
				"has no answer yet. Call reply or start_task for it, unless it is a check that has found nothing to tell")
		case item.Kind == core.ReportItem:
			inbox.Remind(tx, item, "its report has reached nobody. Plain text is not sent: call reply, to %s, with report", item.Trigger)
		default:
			inbox.Remind(tx, item,
				"has no answer yet. Plain text is not sent: call reply, start_task, tell or cancel_task for it")
		}
	}
}

func scheduled(c *session.Call, item core.Item) bool {
	t, _ := c.Snap.Trigger(item.Trigger)
	return item.Kind == core.EventItem && t.Kind == core.Due
}

// standIn answers by code: it passes a report on as it is, and tells a person that their request failed.
func standIn(tx *store.Tx, c *session.Call, item core.Item) {
	t, _ := c.Snap.Trigger(item.Trigger)
	if item.Kind != core.ReportItem {
		id := outbox.Answer(tx, t, "Something went wrong, and I could not work out an answer to this. Please ask again.")
		if t.Kind == core.Due {
			outbox.HoldIfQuiet(tx, c.Config, id, t.Person)
		}
	} else if c.Invoke(tx, replyTool.Name, replyArgs{To: t.ID.String(), Report: taskOf(item)}) != nil {
		work, _ := c.Snap.Task(taskOf(item))
		outbox.Notify(tx, c.Config, outbox.Notice{
			Label: c.Session.From(c.Session.Origins | item.Origins), Person: work.Person, Near: work.Thread, Task: work.ID,
			Text: "I could not pass on this report from " + work.ID.String() + ":\n\n" + item.Body,
		})
	}
	item.NeedsAnswer = false
	tx.SaveItem(item)
}
