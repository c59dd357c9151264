package panel

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/state/budget"
	"superagent/internal/store"
	"superagent/internal/text"
)

// This file has what forms can be about. For each there is its version, which a page puts in the form, and the
// subject that finds the version again when the form is sent.

func quoted(words string) string { return "“" + text.Line(words, 300) + "”" }

func agentVersion(pausedBy string) string { return version("agent", pausedBy) }

func theAgent(_ *api.Request, h *command.Reader) (standing, error) {
	by := h.Snap.PausedBy()
	return standing{agentVersion(by), either(by == "", "the agent has been resumed", by+" has paused the agent")}, nil
}

func approvalVersion(a core.Approval) string {
	return version(a.ID.Ref(), a.State, a.Action, a.Draft, a.Covers)
}

func theApproval(r *api.Request, h *command.Reader) (standing, error) {
	a, err := command.Find[core.Approval](h, r.ID())
	now := fmt.Sprintf("%s is already %s%s", a.ID, a.State, led(" by ", a.DecidedBy))
	if a.State == core.Pending {
		now = fmt.Sprintf("%s now asks for this: %s", a.ID, quoted(a.Action))
	}
	return standing{approvalVersion(a), now}, err
}

// messageVersion counts the lines in the audit trail, since a message that is sent again may fail as it did before.
func messageVersion(h *command.Reader, o core.Outgoing) string {
	return version(o.ID.Ref(), o.State, len(h.Snap.Audits(o.ID.Ref())))
}

func theMessage(r *api.Request, h *command.Reader) (standing, error) {
	o, err := command.Find[core.Outgoing](h, r.ID())
	return standing{messageVersion(h, o), fmt.Sprintf("%s has been tried again or dismissed, and is now %s", o.ID, o.State)}, err
}

// taskVersion changes whenever words for the task would mean something else, and not with each step that it takes.
func taskVersion(h *command.Reader, t core.Task) string {
	facts := []any{t.ID.Ref(), t.State.Open(), t.Paused, t.PutAside, t.Question != "", awaitsBudget(h, t),
		h.Snap.Spend(t.Family().String()).Lifts, len(h.Retries(t))}
	for _, kind := range []core.ExchangeKind{core.QuestionAsked, core.LetGoOn, core.EarlierResult} {
		facts = append(facts, h.Snap.LastExchange(t.ID, kind).ID)
	}
	return version(facts...)
}

func theTask(r *api.Request, h *command.Reader) (standing, error) {
	t, err := h.FindOutline(r.ID())
	if err != nil {
		return standing{}, err
	}
	now := "has been answered or taken up again, and is now " + string(t.State)
	switch retries := h.Retries(t); {
	case !t.State.Open() && len(retries) > 0:
		now = "has been started again, as " + retries[len(retries)-1].ID.String()
	case t.PutAside:
		now = "has been dismissed"
	case !t.State.Open():
		now = fmt.Sprintf("has ended (%s)", t.State)
	case t.Question != "":
		now = "now asks " + quoted(t.Question) + led(", and is paused by ", h.PausedBy(t))
	case t.Paused:
		now = "has been paused by " + h.PausedBy(t)
	case t.Awaits != "":
		now = "has moved on, and now waits for " + t.Awaits.Phrase()
	}
	return standing{taskVersion(h, t), t.ID.String() + " " + now}, nil
}

func failuresVersion(all []core.Task) string {
	var facts []any
	for _, t := range all {
		facts = append(facts, t.ID, t.Ended.UnixMilli())
	}
	return version(facts...)
}

func theFailures(_ *api.Request, h *command.Reader) (standing, error) {
	all := h.Failures()
	return standing{failuresVersion(all), fmt.Sprintf("the list of failures has changed, and now has %d", len(all))}, nil
}

// readingVersion is for trusting a task with what it has read, which also grants what it waits for.
func readingVersion(h *command.Reader, t core.Task) string {
	facts := []any{t.ID.Ref(), t.Exposure(), len(h.Snap.Linking(t.ID.Ref(), core.Concerns))}
	for _, a := range h.Approvals() {
		if a.Task == t.Family() {
			facts = append(facts, a.ID)
		}
	}
	return version(facts...)
}

func theReading(r *api.Request, h *command.Reader) (standing, error) {
	t, err := command.Find[core.Task](h, r.ID())
	return standing{readingVersion(h, t), t.ID.String() + " has read more since, or waits for other approvals"}, err
}

func budgetVersion(h *command.Reader, name string) string {
	facts := []any{name}
	for _, u := range h.DailyBudgets() {
		if u.Name == name {
			facts = append(facts, u.Scope, u.Lifts)
		}
	}
	return version(facts...)
}

func theBudget(r *api.Request, h *command.Reader) (standing, error) {
	if letter, _ := r.ID().Split(); letter == core.TaskLetter {
		return theTask(r, h)
	}
	name := string(r.ID())
	return standing{budgetVersion(h, name), strings.ToLower(budget.Title(name)) + " has been lifted, or a new day has begun"}, nil
}

func (e event) version() string { return version(e.ID.Ref(), len(e.Tasks), store.Erased(e.Trigger)) }

func theEvent(r *api.Request, h *command.Reader) (standing, error) {
	t, err := command.Find[core.Trigger](h, r.ID())
	e := eventOf(h, t)
	now := "has been forgotten"
	if n := len(e.Tasks); n > 0 && !store.Erased(t) {
		now = "has been taken up by " + e.Tasks[n-1].ID.String()
	}
	return standing{e.version(), t.ID.String() + " " + now}, err
}

func scheduleVersion(s core.Schedule) string {
	return version(s.ID.Ref(), s.Text, s.Cron, s.Next.UnixMilli(), s.Until.UnixMilli(), s.Paused, s.Last)
}

func theSchedule(r *api.Request, h *command.Reader) (standing, error) {
	s, err := command.Find[core.Schedule](h, r.ID())
	now := either(s.Paused, "is paused", "runs next at "+s.Next.In(h.Config.Zone(s.Timezone)).Format(time.DateTime))
	now = either(s.Next.IsZero(), "is over", "has run or been changed. It says "+quoted(s.Text)+", and "+now)
	return standing{scheduleVersion(s), s.ID.String() + " " + now}, err
}

func quietVersion(hours core.QuietHours) string { return version("quiet", hours.String()) }

func theQuietHours(_ *api.Request, h *command.Reader) (standing, error) {
	return standing{quietVersion(h.QuietHours()), "your quiet hours are now " + h.QuietHours().String()}, nil
}

func noteVersion(n core.Note) string { return version(n.ID.Ref(), n.ReplacedBy, n.Text == "") }

func theNote(r *api.Request, h *command.Reader) (standing, error) {
	n, err := command.Find[core.Note](h, r.ID())
	now := "has been forgotten"
	if later, err := command.Find[core.Note](h, n.ReplacedBy.Ref()); err == nil && later.Text != "" {
		now = fmt.Sprintf("has been corrected%s. %s says %s", led(" by ", later.Person), later.ID, quoted(later.Text))
	}
	return standing{noteVersion(n), n.ID.String() + " " + now}, err
}

func settingVersion(s core.Setting) string { return version(s.Kind, s.Name, s.Version) }

func theSetting(r *api.Request, h *command.Reader) (standing, error) {
	s, _ := h.Settings.Get(h.Snap, core.SettingKind(field(r, "kind")), field(r, "name"))
	now := fmt.Sprintf("the %.20s %.200s is now at version %d%s%s", s.Kind, s.Name, s.Version, led(", by ", s.Author), led(", in the mode ", s.Mode))
	return standing{settingVersion(s), now + either(s.Text == "", "", ", and says "+quoted(s.Text))}, nil
}

func personVersion(p core.Person) string { return version("person", p.ID, p.Role) }

func thePerson(r *api.Request, h *command.Reader) (standing, error) {
	p, ok := h.Snap.Person(field(r, "name"))
	if !ok {
		return standing{}, fmt.Errorf("the person %.100q %w", field(r, "name"), command.ErrNotFound)
	}
	return standing{personVersion(p), fmt.Sprintf("%s has been added afresh or changed, and now has the role %s", p.Name, p.Role)}, nil
}

func machineVersion(m core.Machine) string {
	return version(m.Name, m.Space, m.Owner, m.Shared, m.Labels)
}

func theMachine(r *api.Request, h *command.Reader) (standing, error) {
	m, ok := h.Snap.Machine(field(r, "name"))
	if !ok || !slices.Contains(h.Config.SpacesOf(h.Person), m.Space) {
		return standing{}, fmt.Errorf("the machine %.100q %w", field(r, "name"), command.ErrNotFound)
	}
	return standing{machineVersion(m), fmt.Sprintf("the machine %s has been invited afresh, by %s", m.Name, m.Owner)}, nil
}
