package store

import (
	"slices"

	"superagent/internal/core"
)

var inbox = newTable("inbox",
	`id session kind ref trigger_id files origins quiet person failed owed reminded state turn created head body`,
	func(i *core.Item) []any {
		return []any{
			&i.ID, &i.Session, &i.Kind, &i.Ref, &i.Trigger, asJSON{&i.Files}, stated{&i.Origins}, &i.Quiet, &i.FromMember,
			&i.Failed, &i.NeedsAnswer, &i.Reminded, &i.State, &i.Turn, stamp{&i.Created}, &i.Head, &i.Body,
		}
	})

// AddItem puts an item in an inbox and sets its ID.
func (tx *Tx) AddItem(i *core.Item) { inbox.insert(tx, i) }

// SaveItem writes an item back. A handled one is deleted: the transcript has it.
func (tx *Tx) SaveItem(i core.Item) {
	if i.State == core.Handled {
		tx.exec(`DELETE FROM inbox WHERE id = ?`, i.ID)
		return
	}
	inbox.update(tx, i)
}

// UnreadItems lists the unread items that wake a session: members' words first, then oldest first.
func (snap *Snapshot) UnreadItems(session core.SessionID, limit int) []core.Item {
	return inbox.all(snap,
		`WHERE session = ? AND state = 0 AND quiet = FALSE ORDER BY kind = 'TASK' DESC, person DESC, owed DESC, id LIMIT ?`,
		session, limit)
}

// QuietItems lists the unread items that wake nobody, oldest first.
func (snap *Snapshot) QuietItems(session core.SessionID) []core.Item {
	return inbox.all(snap, `WHERE session = ? AND state = 0 AND quiet = TRUE ORDER BY id`, session)
}

// TrimSeen keeps only a session's newest SEEN lines, so that one which sleeps for weeks does not
// wake to thousands.
func (tx *Tx) TrimSeen(session core.SessionID, keep int) {
	tx.exec(`DELETE FROM inbox WHERE session = ? AND state = 0 AND quiet = TRUE AND kind = 'SEEN' AND id <= (
		SELECT id FROM inbox WHERE session = ? AND state = 0 AND quiet = TRUE ORDER BY id DESC LIMIT 1 OFFSET ?)`, session, session, keep)
}

// TurnItems lists what a session has read in the turn under way.
func (snap *Snapshot) TurnItems(session core.SessionID) []core.Item {
	items := slices.Clone(remembered(snap, inbox.name, session, func() []core.Item {
		return inbox.all(snap, `WHERE session = ? AND state = 1 ORDER BY id`, session)
	}))
	for i := range items {
		items[i].Files = slices.Clone(items[i].Files)
	}
	return items
}

// JobItem finds the unread news that a job has ended.
func (snap *Snapshot) JobItem(session core.SessionID, job core.JobID) (core.Item, bool) {
	return inbox.first(snap, `WHERE session = ? AND state = 0 AND kind = 'JOB' AND ref = ?`, session, job.Ref())
}

// HasUnread reports whether anything in a session's inbox wakes it.
func (snap *Snapshot) HasUnread(session core.SessionID) bool {
	return value[int](snap, `SELECT 1 FROM inbox WHERE session = ? AND state = 0 AND quiet = FALSE LIMIT 1`, session) == 1
}

// OnlyOutsidersWait reports whether all that would wake a session is events from guests and apps.
func (snap *Snapshot) OnlyOutsidersWait(session core.SessionID) bool {
	return value[int](snap, `SELECT 1 FROM inbox WHERE session = ? AND state = 0 AND quiet = FALSE
		AND (kind <> 'EVENT' OR (SELECT origins FROM triggers WHERE triggers.id = trigger_id) & ? = 0) LIMIT 1`,
		session, core.FromGuest|core.FromApp) == 0
}

// UnreadRequests lists the members' requests that no session has read yet, oldest first.
func (snap *Snapshot) UnreadRequests(limit int) []core.Item {
	return inbox.all(snap, `WHERE state = 0 AND owed AND person ORDER BY id LIMIT ?`, limit)
}

// InInbox reports whether a trigger still waits in some session, or is in its turn under way.
func (snap *Snapshot) InInbox(trigger core.TriggerID) bool {
	return value[int](snap, `SELECT 1 FROM inbox WHERE trigger_id = ? AND kind = 'EVENT' LIMIT 1`, trigger) == 1
}
