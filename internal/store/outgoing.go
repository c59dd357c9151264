package store

import "superagent/internal/core"

var outgoing = newTable(
	"outgoing",
	`id space audience origins key thread reply_to files draft approval session task state parts
	in_doubt attempts retry_at error created turn question text
	setback message stale envelope`,
	func(o *core.Outgoing) []any {
		return []any{
			&o.ID, &o.Space, &o.Audience, stated{&o.Origins}, &o.Key, &o.Thread, &o.ReplyTo, asJSON{&o.Files}, &o.Draft,
			&o.Approval, &o.Session, &o.Task, &o.State, &o.Parts, &o.InDoubt, &o.Attempts, stamp{&o.RetryAt}, &o.Error,
			stamp{&o.Created}, &o.Turn, &o.Question, &o.Text,
			&o.Setback, &o.Message, &o.Stale, asJSON{&o.Envelope},
		}
	},
)

// AddOutgoing stores o and sets its ID.
func (tx *Tx) AddOutgoing(o *core.Outgoing) { outgoing.insert(tx, o) }

// SaveOutgoing writes o back.
func (tx *Tx) SaveOutgoing(o core.Outgoing) { outgoing.update(tx, o) }

// BeginAttempt counts an attempt to send a message, and leaves it in doubt. It reports false, and changes nothing,
// unless the message is still unsent and still has the text that o has.
func (tx *Tx) BeginAttempt(o core.Outgoing) bool {
	return tx.exec(`UPDATE outgoing SET in_doubt = TRUE, attempts = attempts + 1 WHERE id = ? AND state = ? AND text = ?`,
		o.ID, core.Unsent, o.Text) == 1
}

// Outgoing finds an outgoing message.
func (snap *Snapshot) Outgoing(id core.OutgoingID) (core.Outgoing, bool) {
	return outgoing.get(snap, id)
}

// NextUnsent finds the message that is next in a thread's line, or the next notice. A notice that a
// restore brought back does not count as one.
func (snap *Snapshot) NextUnsent(thread core.ThreadID, noticesOnly bool) (core.Outgoing, bool) {
	var r Restored
	if noticesOnly {
		r, _ = snap.Restored()
	}
	return outgoing.first(snap, `WHERE state = 'pending' AND thread = ? AND (session = 0 OR NOT ?)
		AND +id > ? ORDER BY id`, thread, noticesOnly, r.LastOutgoing)
}

// ThreadOutgoing lists what we wrote in a thread, newest first.
func (snap *Snapshot) ThreadOutgoing(thread core.ThreadID, limit int) []core.Outgoing {
	return outgoing.all(snap, `WHERE thread = ? ORDER BY id DESC LIMIT ?`, thread, limit)
}

// TaskOutgoing lists what was written by or about a task, newest first.
func (snap *Snapshot) TaskOutgoing(task core.TaskID, limit int) []core.Outgoing {
	return outgoing.all(snap, `WHERE task <> 0 AND task = ? ORDER BY id DESC LIMIT ?`, task, limit)
}

// PlaceOutgoing lists what we wrote in a place above a cursor, newest first.
func (snap *Snapshot) PlaceOutgoing(channel, place string, after core.OutgoingID, limit int) []core.Outgoing {
	return outgoing.all(snap, `WHERE id > ? AND thread IN (SELECT id FROM threads WHERE channel = ? AND place = ?)
		ORDER BY id DESC LIMIT ?`, after, channel, place, limit)
}

// Undelivered lists the messages that failed, may have failed or keep being refused, newest first.
func (snap *Snapshot) Undelivered(limit int) []core.Outgoing {
	return outgoing.all(snap, `WHERE state IN ('failed', 'unknown') OR (state = 'pending' AND setback >= ? AND attempts >= ?)
		ORDER BY id DESC LIMIT ?`, core.Rejected, core.Persistent, limit)
}

// AddDelivery records the service's ID for a part that was sent.
func (tx *Tx) AddDelivery(channel, place, message string, id core.OutgoingID) {
	tx.exec(`INSERT INTO deliveries (channel, message, place, outgoing) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		channel, message, place, id)
}

// OutgoingInDoubt finds a message whose sending has not been recorded, by an ID that starts with its key.
func (snap *Snapshot) OutgoingInDoubt(message string) (core.Outgoing, bool) {
	return outgoing.first(snap, `WHERE state IN ('pending', 'unknown') AND in_doubt AND key = substr(?, 1, length(key))`,
		message)
}

// Sending reports whether a channel has a send that has begun and whose end is not recorded.
func (snap *Snapshot) Sending(channel string) bool {
	_, ok := outgoing.first(snap,
		`WHERE state = 'pending' AND in_doubt AND (SELECT channel FROM threads WHERE threads.id = thread) = ?`, channel)
	return ok
}

// OutgoingByMessage finds our message by the service's ID. An empty place, on either side, matches
// any: a private conversation that we start has none.
func (snap *Snapshot) OutgoingByMessage(channel, place, message string) (core.Outgoing, bool) {
	return outgoing.first(snap, `WHERE id IN (SELECT outgoing FROM deliveries
		WHERE channel = ? AND message = ? AND (place IN (?, '') OR ? = '')) ORDER BY id DESC`, channel, message, place, place)
}

// NextStale finds a message in a thread whose text has changed since it was sent.
func (snap *Snapshot) NextStale(thread core.ThreadID) (core.Outgoing, bool) {
	return outgoing.first(snap, `WHERE stale AND thread = ? AND state = 'sent' ORDER BY id`, thread)
}

// HeldUp lists a channel's messages whose last attempt failed, and that will be tried again.
func (snap *Snapshot) HeldUp(channel string) []core.Outgoing {
	return outgoing.all(snap, `WHERE state = 'pending' AND error <> ''
		AND (SELECT channel FROM threads WHERE threads.id = thread) = ? ORDER BY id`, channel)
}

// SendsFail finds a channel's newest message that has not got through, unless a later one has.
func (snap *Snapshot) SendsFail(channel string) (core.Outgoing, bool) {
	const ofChannel = ` AND (SELECT channel FROM threads WHERE threads.id = thread) = ?`
	o, ok := outgoing.first(snap, `WHERE (state IN ('failed', 'unknown') OR (state = 'pending' AND error <> ''))`+ofChannel+
		` ORDER BY +id DESC`, channel)
	if !ok {
		return o, false
	}
	_, mended := outgoing.first(snap, `WHERE id > ? AND state = 'sent'`+ofChannel, o.ID, channel)
	return o, !mended
}
