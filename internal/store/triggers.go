package store

import (
	"time"

	"superagent/internal/core"
)

var triggers = newTable("triggers", `id space audience origins channel place key kind thread message parent account
	author person bot direct time received verdict extra subject text`, func(t *core.Trigger) []any {
	return []any{
		&t.ID, &t.Space, &t.Audience, stated{&t.Origins}, &t.Channel, &t.Place, &t.Key, &t.Kind, &t.Thread, &t.Message,
		&t.Parent, &t.Account, &t.Author, &t.Person, &t.Bot, &t.Direct, stamp{&t.Time}, stamp{&t.Received},
		asJSON{&t.Verdict}, asJSON{&t.Extra}, &t.Subject, &t.Text,
	}
})

// AddTrigger stores t and sets its ID.
func (tx *Tx) AddTrigger(t *core.Trigger) { triggers.insert(tx, t) }

// Trigger finds a trigger.
func (snap *Snapshot) Trigger(id core.TriggerID) (core.Trigger, bool) {
	t, ok := triggers.recall(snap, id)
	if t.Verdict != nil {
		t.Verdict = new(*t.Verdict)
	}
	return t, ok
}

// TriggerByKey is the ID of an event that was stored before, or 0.
func (snap *Snapshot) TriggerByKey(channel, key string) core.TriggerID {
	return value[core.TriggerID](snap, `SELECT id FROM triggers WHERE channel = ? AND key = ?`, channel, key)
}

// TriggerByMessage finds the first trigger for a service's message.
func (snap *Snapshot) TriggerByMessage(channel, place, message string) (core.Trigger, bool) {
	// Many channels use the message's ID as the key, which spares those rows an index entry.
	if t, ok := triggers.first(snap, `WHERE channel = ? AND key = ? AND message = key`, channel, message); ok {
		return t, true
	}
	return triggers.first(snap, `WHERE channel = ? AND place = ? AND message = ? AND message <> key ORDER BY id`, channel,
		place, message)
}

// TriggerByMail is TriggerByMessage for an ID that is the same in every place.
func (snap *Snapshot) TriggerByMail(channel, message string) (core.Trigger, bool) {
	return triggers.first(snap, `WHERE channel = ? AND message = ? AND message <> key ORDER BY id`, channel, message)
}

// SetVerdict records the decision on a trigger.
func (tx *Tx) SetVerdict(id core.TriggerID, v core.Verdict) {
	tx.exec(`UPDATE triggers SET verdict = ? WHERE id = ?`, asJSON{v}, id)
}

// Undecided lists the triggers that wait for triage, oldest first, but for those that have any of some origins.
func (snap *Snapshot) Undecided(space string, except core.Origins, limit int) []core.Trigger {
	return triggers.all(snap, `WHERE verdict = 'null' AND space = ? AND origins & ? = 0 ORDER BY id LIMIT ?`, space, except,
		limit)
}

// UndecidedBeyond reports whether a space has more than so many of them.
func (snap *Snapshot) UndecidedBeyond(space string, n int) bool {
	return value[int](snap, `SELECT 1 FROM triggers WHERE verdict = 'null' AND space = ? LIMIT 1 OFFSET ?`, space, n) == 1
}

// UndecidedSpaces lists the spaces that have such triggers.
func (snap *Snapshot) UndecidedSpaces() []string {
	return column[string](snap, `SELECT DISTINCT space FROM triggers WHERE verdict = 'null'`)
}

// Triggers lists the triggers below a cursor, newest first.
func (snap *Snapshot) Triggers(cursor core.TriggerID, limit int) []core.Trigger {
	return triggers.all(snap, `WHERE id < ? ORDER BY id DESC LIMIT ?`, before(cursor), limit)
}

// ThreadTriggers lists a thread's triggers below a cursor, newest first.
func (snap *Snapshot) ThreadTriggers(thread core.ThreadID, cursor core.TriggerID, limit int) []core.Trigger {
	return triggers.all(snap, `WHERE thread = ? AND id < ? ORDER BY id DESC LIMIT ?`, thread, before(cursor), limit)
}

// TriggersOfKind lists those of a thread's triggers that are of one kind, newest first.
func (snap *Snapshot) TriggersOfKind(thread core.ThreadID, kind core.EventKind) []core.Trigger {
	return triggers.all(snap, `WHERE thread = ? AND kind = ? ORDER BY id DESC`, thread, kind)
}

// PlaceTriggers lists what was said in t's place before it, newest first.
func (snap *Snapshot) PlaceTriggers(t core.Trigger, limit int) []core.Trigger {
	return triggers.all(snap, `WHERE channel = ? AND place = ? AND (time, id) < (?, ?) ORDER BY time DESC, id DESC LIMIT ?`,
		t.Channel, t.Place, at(t.Time), t.ID, limit)
}

// TriggersElsewhere looks at the last triggers from a time up to t, at most so many, and lists those that are from
// other places than t's, newest first.
func (snap *Snapshot) TriggersElsewhere(t core.Trigger, since time.Time, last int) []core.Trigger {
	return triggers.all(snap, `WHERE id IN (SELECT id FROM triggers WHERE time BETWEEN ? AND ? ORDER BY time DESC, id DESC LIMIT ?)
		AND (channel <> ? OR place <> ?) ORDER BY +time DESC, id DESC`, at(since), at(t.Time), last, t.Channel, t.Place)
}

// Requests lists what a person last said to the agent, newest first.
func (snap *Snapshot) Requests(person string, limit int) []core.Trigger {
	return triggers.all(snap, `WHERE direct AND person = ? ORDER BY id DESC LIMIT ?`, person, limit)
}

// GuestTriggers counts a guest's triggers since a time, up to limit. Fetched history is not among them.
func (snap *Snapshot) GuestTriggers(channel, account string, since time.Time, limit int) int {
	return value[int](snap, `SELECT count(*) FROM (SELECT 1 FROM triggers
		WHERE origins & 2 <> 0 AND channel = ? AND account = ? AND received > ? AND extra NOT LIKE '%"history":true%'
		LIMIT ?) AS recent`, channel, account, at(since), limit)
}
