package store

import (
	"context"
	"errors"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/store/wake"
)

// TriggersOf lists what a member wrote, and all that only they may see.
func (snap *Snapshot) TriggersOf(person string) []core.TriggerID {
	return column[core.TriggerID](snap, `SELECT id FROM triggers WHERE person = ? OR audience = ?`, person,
		core.Only(person))
}

// TriggersFromAccount lists what an account wrote.
func (snap *Snapshot) TriggersFromAccount(channel, account string) []core.TriggerID {
	return column[core.TriggerID](snap, `SELECT id FROM triggers WHERE channel = ? AND account = ?`, channel, account)
}

// KeptFor lists the notes written on a person's word, and the notes, messages, entries and kept files that only
// they may see.
func (snap *Snapshot) KeptFor(person string) []core.Ref {
	only := core.Only(person)
	return column[core.Ref](snap, `SELECT 'N' || id FROM notes WHERE person = ? OR audience = ?
		UNION ALL SELECT 'O' || id FROM outgoing WHERE audience = ?
		UNION ALL SELECT 'C' || id FROM entries WHERE audience = ?
		UNION ALL SELECT 'A' || id FROM attachments WHERE owner = ? AND audience = ?`, person, only, only, only, core.InFolder, only)
}

// Edits lists the later versions of a trigger's message.
func (snap *Snapshot) Edits(t core.Trigger) []core.TriggerID {
	return column[core.TriggerID](snap,
		`SELECT id FROM triggers WHERE channel = ? AND place = ? AND message = ? AND message <> key AND kind = ?`, t.Channel,
		t.Place, t.Message, core.Edit)
}

// Derived lists the objects that were made from one.
func (snap *Snapshot) Derived(ref core.Ref) []core.Ref {
	return column[core.Ref](snap, `SELECT source FROM links WHERE target = ? AND relation = ?`, ref, core.DerivedOf)
}

// Sighting is the turn from which a session's transcript may hold an object's words.
type Sighting struct {
	Session core.SessionID
	Turn    core.TurnID
}

// Sightings lists the sessions that were shown an object, and the one that wrote it.
func (snap *Snapshot) Sightings(ref core.Ref) []Sighting {
	return rows(snap, func(s *Sighting) []any { return []any{&s.Session, &s.Turn} },
		`SELECT session, turn FROM shown JOIN epochs ON epochs.id = epoch WHERE ref = ?
		UNION ALL SELECT audit.session, min(turns.id) FROM audit JOIN epochs ON epochs.session = audit.session
			JOIN turns ON turns.epoch = epochs.id AND turns.time >= audit.time
			WHERE effect = ? GROUP BY audit.session`, ref, ref)
}

// TurnTime is when a turn was taken, or zero if it has been cut.
func (snap *Snapshot) TurnTime(id core.TurnID) (t time.Time) {
	snap.one(`SELECT time FROM turns WHERE id = ?`, []any{id}, stamp{&t})
	return t
}

// NextReplies lists the messages of a session's first answer that has any, from a sighting on.
func (snap *Snapshot) NextReplies(s Sighting) []core.Outgoing {
	return outgoing.all(snap, `WHERE session = ?
		AND turn = (SELECT min(turn) FROM outgoing WHERE session = ? AND turn >= ?)`,
		s.Session, s.Session, s.Turn)
}

// EpochsFrom lists the epochs that a sighting reaches.
func (snap *Snapshot) EpochsFrom(s Sighting) []core.EpochID {
	return column[core.EpochID](snap, `SELECT id FROM epochs WHERE session = ?
		AND EXISTS (SELECT 1 FROM turns WHERE epoch = epochs.id AND turns.id >= ?)`, s.Session, s.Turn)
}

// WrittenBy lists all that a session has made.
func (snap *Snapshot) WrittenBy(session core.SessionID) []core.Ref {
	return column[core.Ref](snap,
		`SELECT effect FROM audit WHERE session = ? UNION SELECT 'O' || id FROM outgoing WHERE session = ?
		UNION SELECT 'J' || id FROM jobs WHERE session = ? UNION SELECT 'P' || id FROM approvals WHERE session = ?`,
		session, session, session, session)
}

// CutTranscript deletes a session's turns from a sighting on, and returns how many they were.
func (tx *Tx) CutTranscript(s Sighting) int64 {
	const ofSession = `epoch IN (SELECT id FROM epochs WHERE session = ?)`
	tx.exec(`DELETE FROM shown WHERE turn >= ? AND `+ofSession, s.Turn, s.Session)
	return tx.exec(`DELETE FROM turns WHERE id >= ? AND `+ofSession, s.Turn, s.Session)
}

// VoidSteps keeps every step under way from committing. Each runs again.
func (tx *Tx) VoidSteps() {
	tx.exec(`UPDATE sessions SET version = version + 1 WHERE id IN (` + working + `)`)
}

// AllItems lists what every inbox holds.
func (snap *Snapshot) AllItems() []core.Item { return inbox.all(snap, `ORDER BY id`) }

// ForgetAction is the audit trail's word for the erasing of an object.
const ForgetAction = "forget"

// Forgettings lists the trail's line for each object that has been erased, oldest first.
func (snap *Snapshot) Forgettings() []core.Audit {
	return audit.all(snap, `WHERE action = ? AND effect <> '' ORDER BY id`, ForgetAction)
}

// CopyAudit appends another database's line to the trail, with its own time.
func (tx *Tx) CopyAudit(a core.Audit) { audit.insert(tx, &a) }

// Forgotten stands where a name, title or reason must have some text.
const Forgotten = "[forgotten]"

// Erased reports whether a trigger has lost its words.
func Erased(t core.Trigger) bool { return t.Verdict != nil && t.Verdict.Reason == Forgotten }

// EraseTrigger writes t back without its words. Nothing else changes a trigger's words.
func (tx *Tx) EraseTrigger(t core.Trigger) {
	t.Subject, t.Text = "", ""
	t.Extra = core.Extra{Route: t.Route, Automatic: t.Automatic}
	if t.Verdict == nil {
		t.Verdict = &core.Verdict{Outcome: core.Ignored, By: core.ByRule}
	}
	t.Verdict.Reason = Forgotten
	triggers.update(tx, t)
	tx.DropCorrespondents(t.ID.Ref())
}

// EraseTaskRecords empties the words in every record that belongs to a task.
func (tx *Tx) EraseTaskRecords(id core.TaskID) {
	for _, t := range Tables {
		if t.Lifetime == WithTask && len(t.Words) > 0 {
			tx.exec(`UPDATE `+t.Name+` SET `+strings.Join(t.Words, ` = '', `)+` = '' WHERE task = ?`, id)
		}
	}
}

// DropContent deletes an attachment's bytes and its text.
func (tx *Tx) DropContent(a core.Attachment) {
	a.Size, a.Text = 0, ""
	tx.SaveAttachment(a)
	tx.TakeUnextracted(a.ID)
	tx.exec(`DELETE FROM blobs WHERE attachment = ?`, a.ID)
	if tx.exec(`UPDATE offloaded SET gone = TRUE WHERE attachment = ?`, a.ID) > 0 {
		tx.Wake(wake.Offload, 0)
	}
}

// DropMentions deletes the edges that an object's text made.
func (tx *Tx) DropMentions(ref core.Ref) {
	tx.exec(`DELETE FROM links WHERE source = ? AND relation = ?`, ref, core.Mentions)
}

// Scrub rewrites the database's files, since old copies of deleted rows stay in the log and in the
// slack of pages that were split. Writes wait meanwhile.
func (db *DB) Scrub(ctx context.Context) error {
	if db.node != nil {
		return nil // PostgreSQL keeps dead rows until it vacuums, and its log as long as it is set to
	}
	c, err := db.connect(ctx, false)
	if err != nil {
		return err
	}
	defer c.close()
	db.writing.Lock()
	defer db.writing.Unlock()
	if err := errors.Join(c.run("PRAGMA temp_store = FILE"),
		c.run("VACUUM")); err != nil { // the copy may not fit in memory
		return err
	}
	var busy, pages, moved int
	if err := c.raw.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved); err != nil {
		return &Error{err}
	} else if busy != 0 {
		return &Error{errors.New("it is too busy to empty its log")}
	}
	return nil
}
