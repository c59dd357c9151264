package store

import (
	"slices"
	"time"

	"superagent/internal/core"
	"superagent/internal/model"
)

var sessions = newTable(
	"sessions",
	`id space audience origins role key thread task epoch version due tokens fold failures
	retry_at unattended steps reminded results
	recent loops refusals woken`,
	func(s *core.Session) []any {
		return []any{
			&s.ID, &s.Space, &s.Audience, stated{&s.Origins}, &s.Role, &s.Key, &s.Thread, &s.Task, &s.Epoch, &s.Version,
			&s.Due, &s.Tokens, &s.Fold, &s.Failures, stamp{&s.RetryAt}, &s.Unattended, &s.Steps, &s.Reminded,
			asJSON{&s.Results},
			asJSON{&s.Recent}, &s.Loops, &s.Refusals, stamp{&s.Woken},
		}
	},
)

// AddSession stores s and sets its ID.
func (tx *Tx) AddSession(s *core.Session) { sessions.insert(tx, s) }

// SaveSession writes s back.
func (tx *Tx) SaveSession(s core.Session) { sessions.update(tx, s) }

// Session finds a session.
func (snap *Snapshot) Session(id core.SessionID) (core.Session, bool) {
	s, ok := sessions.recall(snap, id)
	s.Results, s.Recent = slices.Clone(s.Results), slices.Clone(s.Recent)
	return s, ok
}

// SessionByKey finds a session by its key.
func (snap *Snapshot) SessionByKey(key string) (core.Session, bool) {
	return sessions.first(snap, `WHERE key = ?`, key)
}

// Routers lists a space's Router sessions that are not exposed.
func (snap *Snapshot) Routers(space string) []core.Session {
	return sessions.all(snap, `WHERE role = 'router' AND origins & 2 = 0 AND space = ? ORDER BY id`, space)
}

var epochs = newTable("epochs", `id session fingerprint origins created`, func(e *core.Epoch) []any {
	return []any{&e.ID, &e.Session, &e.Fingerprint, stated{&e.Origins}, stamp{&e.Created}}
})

// AddEpoch stores e and sets its ID.
func (tx *Tx) AddEpoch(e *core.Epoch) { epochs.insert(tx, e) }

// WidenEpoch records that an epoch now holds words of some further origins.
func (tx *Tx) WidenEpoch(id core.EpochID, origins core.Origins) {
	tx.exec(`UPDATE epochs SET origins = origins | ? WHERE id = ? AND origins | ? <> origins`, origins, id, origins)
}

// Epoch finds an epoch.
func (snap *Snapshot) Epoch(id core.EpochID) (core.Epoch, bool) { return epochs.recall(snap, id) }

// Epochs lists a session's epochs, newest first.
func (snap *Snapshot) Epochs(session core.SessionID, limit int) []core.Epoch {
	return epochs.all(snap, `WHERE session = ? ORDER BY id DESC LIMIT ?`, session, limit)
}

// Turn is a stored turn of a transcript.
type Turn struct {
	ID   core.TurnID `json:"-"`
	Time time.Time   `json:"time"`
	model.Turn
}

// AddTurn appends to an epoch and returns the turn's ID.
func (tx *Tx) AddTurn(epoch core.EpochID, turn model.Turn) core.TurnID {
	return returning[core.TurnID](tx, `INSERT INTO turns (epoch, time, content) VALUES (?, ?, ?) RETURNING id`, epoch,
		at(tx.Now), asJSON{turn})
}

// Turns lists an epoch's turns above a turn's ID, in order.
func (snap *Snapshot) Turns(epoch core.EpochID, after core.TurnID) []Turn {
	return rows(snap, func(t *Turn) []any { return []any{&t.ID, stamp{&t.Time}, asJSON{&t.Turn}} },
		`SELECT id, time, content FROM turns WHERE epoch = ? AND id > ? ORDER BY id`, epoch, after)
}

// LastTurn is the newest turn of a session's current epoch.
func (snap *Snapshot) LastTurn(session core.SessionID) core.TurnID {
	return value[core.TurnID](snap,
		`SELECT id FROM turns WHERE epoch = (SELECT epoch FROM sessions WHERE id = ?) ORDER BY id DESC LIMIT 1`, session)
}

// MarkShown records that an epoch holds some objects' words from a turn on: whole if true, or else as a line.
func (tx *Tx) MarkShown(epoch core.EpochID, turn core.TurnID, shown map[core.Ref]bool) {
	byExtent := map[bool][]core.Ref{}
	for ref, whole := range shown {
		byExtent[whole] = append(byExtent[whole], ref)
	}
	for whole, refs := range byExtent {
		// Without a WHERE, SQLite would take the ON for a join's.
		tx.exec(`INSERT INTO shown (ref, epoch, turn, whole) SELECT value, ?, ?, ? FROM json_each(?) WHERE TRUE
			ON CONFLICT (ref, epoch) DO UPDATE SET whole = shown.whole OR excluded.whole`, epoch, turn, whole, asJSON{refs})
	}
}

// Shown reports whether an epoch holds an object's words, and whether it holds them whole.
func (snap *Snapshot) Shown(epoch core.EpochID, ref core.Ref) (some, whole bool) {
	some = snap.one(`SELECT whole FROM shown WHERE ref = ? AND epoch = ?`, []any{ref, epoch}, &whole)
	return some, whole
}

// ShownToFamily is Shown for all the transcripts of a task and its sub-workers.
func (snap *Snapshot) ShownToFamily(root core.TaskID, ref core.Ref) (some, whole bool) {
	some = snap.one(`SELECT whole FROM shown JOIN epochs ON epochs.id = epoch WHERE ref = ?
AND session IN (SELECT session FROM tasks WHERE id = ? OR root = ?) ORDER BY whole DESC LIMIT 1`, []any{ref, root, root}, &whole)
	return some, whole
}
