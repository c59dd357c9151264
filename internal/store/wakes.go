package store

import (
	"time"

	"github.com/jackc/pgx/v5"

	"superagent/internal/store/wake"
)

// Among nodes, a row of the table wakes says when a key is next due and who is running it. River
// carries the hints. It would drop one whose twin is running, so they are merged here instead.

// Hint is a wake-up: a key, and a time or zero for now.
type Hint struct {
	Key wake.Key
	At  time.Time
}

// carry hands a batch's wake-ups to River, leaving out those that an earlier one or a running
// handler will see to.
func (c *conn) carry(batch []*write) error {
	tx, earliest := newTx(c), map[wake.Key]time.Time{}
	var hints []Hint
	for _, w := range batch {
		if w.err != nil {
			continue
		}
		hints = append(hints, w.tx.repeats...)
		for _, h := range w.tx.wakes {
			if h.At.Before(tx.Now) {
				h.At = tx.Now
			}
			if old, ok := earliest[h.Key]; !ok || h.At.Before(old) {
				earliest[h.Key] = h.At
			}
		}
	}
	for key, due := range earliest {
		if returning[bool](tx,
			`INSERT INTO wakes (kind, target, due, holder, ticket) VALUES (?, ?, ?, '', '') ON CONFLICT (kind, target)
			DO UPDATE SET due = excluded.due WHERE wakes.due = 0 OR wakes.due > excluded.due RETURNING holder = ''`,
			key.Kind, key.ID, at(due)) {
			hints = append(hints, Hint{key, due})
		}
	}
	tx.Announce("")
	if tx.err != nil || len(hints) == 0 {
		return tx.err
	}
	return c.natively(func(*pgx.Conn) error { return c.db.node.Carry(c.ctx, c.tx, hints) })
}

// Claim takes a key that is due by some time for this node to run. Asking again with the same ticket
// gives the same answer, for when the first was lost.
func (tx *Tx) Claim(key wake.Key, ticket string, by time.Time) bool {
	return tx.exec(
		`UPDATE wakes SET holder = ?, ticket = ?, due = 0 WHERE kind = ? AND target = ? AND (holder = '' AND due <= ? OR ticket = ?)`,
		tx.conn.db.node.ID, ticket, key.Kind, key.ID, at(by), ticket) > 0
}

// Release ends a claim. retry, unless zero, is when River will run the key again by itself.
func (tx *Tx) Release(key wake.Key, ticket string, retry time.Time) {
	var due time.Time
	if !tx.one(`DELETE FROM wakes WHERE kind = ? AND target = ? AND ticket = ? RETURNING due`,
		[]any{key.Kind, key.ID, ticket}, stamp{&due}) {
		return
	}
	if !due.IsZero() {
		tx.WakeAt(key.Kind, key.ID, due)
	}
	if !retry.IsZero() {
		tx.exec(`INSERT INTO wakes (kind, target, due, holder, ticket) VALUES (?, ?, ?, '', '')`, key.Kind, key.ID, at(retry))
	}
}

// Repeat sends again the hint of every key that is due by some time and that nobody runs, in case a
// node took it from River and died.
func (tx *Tx) Repeat(by time.Time) {
	tx.repeats = append(
		tx.repeats,
		rows(tx.Snapshot, func(h *Hint) []any { return []any{&h.Key.Kind, &h.Key.ID, stamp{&h.At}} },
			`SELECT kind, target, due FROM wakes WHERE holder = '' AND due <= ?`, at(by))...)
}
