package intake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/state/inbox"
	"superagent/internal/state/people"
	"superagent/internal/state/setting"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

// gather is how long triage waits for more to judge in the same call.
const gather = 200 * time.Millisecond

func ignore(reason string) *core.Verdict {
	return &core.Verdict{Outcome: core.Ignored, By: core.ByRule, Reason: reason}
}

// mode is a place's mode and the name of the rule behind it. The more particular rule wins, and one
// made while running wins over the file's of the same reach.
func mode(snap *store.Snapshot, ch config.Channel, p core.Place) (core.Mode, string) {
	where := ch.Name + "/" + p.Key
	if m, rule := setting.Rule(snap, where, ch.Name+"/"+cmp.Or(p.Name, p.Key)); m != "" {
		return m, rule
	}
	if m := ch.Place(p).Mode; m != "" {
		return m, where
	}
	m, _ := setting.Rule(snap, ch.Name)
	return cmp.Or(m, ch.Mode), ch.Name
}

// barred says why an event goes no further than the store, or is "".
func barred(snap *store.Snapshot, c *config.Config, ch config.Channel, e core.Event) string {
	account := people.Fold(c, ch.Name, e.Author.ID)
	switch {
	case e.History:
		return "imported as history"
	case e.Author.Self && e.Kind != core.Check && e.Kind != core.Closed:
		return "the agent's own words"
	case e.Kind == core.Left:
		return "someone left the place"
	}
	listed := slices.ContainsFunc(ch.Ignore, func(name string) bool { return strings.EqualFold(name, account) })
	if m, _ := setting.Rule(snap, ch.Name+":"+account); m == core.Ignore || (m == "" && listed) {
		return fmt.Sprintf("the author is on the ignore list of %s", ch.Name)
	}
	if m, rule := mode(snap, ch, e.Place); m == core.Ignore {
		return fmt.Sprintf("the mode of %s is ignore", rule)
	}
	return ""
}

// dispatch records a trigger's verdict or, if it has none, wakes triage to give one.
func dispatch(tx *store.Tx, t core.Trigger, v *core.Verdict) {
	if v == nil {
		tx.WakeAt(wake.Triage, wake.Named(t.Space), tx.Now.Add(gather))
		return
	}
	tx.SetVerdict(t.ID, *v)
	if t.Request() && v.Outcome != core.Ignored && t.Channel != core.LocalChannel {
		tx.Wake(wake.Ack, int64(t.ID))
	}
}

// decide sends a stored trigger on, if a rule says where to. Followed says that a task follows its thread.
func (in *Intake) decide(tx *store.Tx, c *config.Config, ch config.Channel, e core.Event, t core.Trigger, followed bool,
) *core.Verdict {
	if reason := limited(tx.Snapshot, c.Limits, t); reason != "" {
		return ignore(reason)
	}
	if in.Command != nil && in.Command(tx, t, e.Place) {
		return ignore("a command, carried out by code")
	}
	if reachesAModel := t.Direct || followed; reachesAModel {
		if reason := looping(tx, c, t); reason != "" {
			return ignore(reason)
		}
	}
	if t.Kind == core.Button {
		return ignore("a button that was not this person's to press")
	}
	if v := bounced(tx, t); v != nil {
		return v
	}
	if followed {
		if v := PassThrough(tx, t); v != nil {
			return v
		}
	}
	if t.Direct {
		inbox.Route(tx, t, "")
		return &core.Verdict{Outcome: core.Routed, By: core.ByRule, Reason: "addressed to the agent"}
	}
	byAuthor, _ := setting.Rule(tx.Snapshot, ch.Name+":"+people.Fold(c, ch.Name, e.Author.ID))
	switch m, rule := mode(tx.Snapshot, ch, e.Place); {
	case slices.Contains([]core.EventKind{core.Edit, core.Deletion, core.Reaction, core.Closed}, t.Kind):
		return ignore(fmt.Sprintf("%s, in a thread that no task follows", t.Kind))
	case (m == core.Explicit || in.Settings.Proactivity(tx.Snapshot) == core.Off) && followsUp(tx.Snapshot, t) != 0:
		// In the other modes triage tells a follow-up from thanks.
		inbox.Route(tx, t, fmt.Sprintf("in the thread of %s, which has ended: tell it if this asks for more, and otherwise do nothing",
			followsUp(tx.Snapshot, t)))
		return &core.Verdict{Outcome: core.Routed, By: core.ByRule, Reason: "a member wrote in a finished task's thread"}
	case m == core.Explicit && byAuthor != core.Candidate:
		return ignore(fmt.Sprintf("the mode of %s is explicit, and the agent was not addressed", rule))
	case in.Settings.Proactivity(tx.Snapshot) == core.Off:
		return ignore("proactivity is off, and the agent was not addressed")
	}
	return nil
}

// lateFollowUp is how long after a task's end the talk in its thread may still be meant for it.
const lateFollowUp = 7 * 24 * time.Hour

// followsUp finds the finished task that a member's message could resume, or gives 0.
func followsUp(snap *store.Snapshot, t core.Trigger) core.TaskID {
	for _, work := range slices.Backward(snap.Subscribers(t.Thread)) {
		recent := !work.State.Open() && t.Received.Sub(work.Ended) < lateFollowUp
		if recent && !work.Speculative && task.Takes(snap, work, t) == nil &&
			people.Viewer(snap, inbox.RouterLabel(t.Label)).Sees(work.Label) {
			return work.ID
		}
	}
	return 0
}

// limited says which limit a trigger from someone who is no member has passed, or is "".
func limited(snap *store.Snapshot, l config.Limits, t core.Trigger) string {
	if t.Person != "" || t.Kind == core.Closed {
		return ""
	}
	if n := l.GuestPerHour; t.Guest() && n > 0 &&
		snap.GuestTriggers(t.Channel, t.Account, t.Received.Add(-time.Hour), n+1) > n {
		return fmt.Sprintf("this guest has sent more than %d messages in an hour", n)
	}
	n := l.UnattendedTurns
	if n == 0 {
		return ""
	}
	// Two programs can keep each other going for ever, in one thread or in a new one each time.
	earlier := snap.ThreadTriggers(t.Thread, t.ID, n)
	if t.Direct && t.Bot {
		earlier = snap.PlaceTriggers(t, n)
	}
	if len(earlier) == n && !slices.ContainsFunc(earlier, func(o core.Trigger) bool {
		dropped := o.Verdict != nil && o.Verdict.Outcome == core.Dropped
		old := t.Received.Sub(o.Received) > 24*time.Hour || o.History
		return o.Person != "" || dropped || old
	}) {
		return fmt.Sprintf("%d messages in a row here had no member in them", n)
	}
	return ""
}

// bounced gives the bounce of our own message to whoever wrote that.
func bounced(tx *store.Tx, t core.Trigger) *core.Verdict {
	letter, n := t.Parent.Split()
	if t.Kind != core.Bounce || letter != core.OutgoingLetter {
		return nil
	}
	o, _ := tx.Outgoing(core.OutgoingID(n))
	o.State = core.SendFailed
	o.Error = "it bounced; see " + t.ID.String()
	tx.SaveOutgoing(o)
	if work, ok := tx.Task(o.Task); ok && work.State.Open() {
		inbox.Note(tx, work.Session, o.ID.Ref(), "was not delivered: %s", o.Error)
		return &core.Verdict{Outcome: core.Passed, By: core.ByRule, Reason: "a bounce of a message from " + work.ID.String()}
	}
	inbox.Route(tx, t, fmt.Sprintf("our message %s was not delivered; tell the member who wanted it sent", o.ID))
	return &core.Verdict{Outcome: core.Routed, By: core.ByRule, Reason: "a bounce of our own message"}
}
