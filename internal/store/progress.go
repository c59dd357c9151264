package store

import "superagent/internal/core"

// RouterItems lists what Router sessions have yet to read or finish about a thread.
func (snap *Snapshot) RouterItems(thread core.ThreadID) []core.Item {
	return inbox.all(snap,
		`WHERE quiet = FALSE AND EXISTS (SELECT 1 FROM sessions s WHERE s.id = inbox.session AND s.role = 'router'
		AND (s.thread = ? OR inbox.trigger_id IN (SELECT id FROM triggers WHERE thread = ?)))`,
		thread, thread)
}

// RouterApprovals lists the approvals that Router sessions wait for on a thread's behalf.
func (snap *Snapshot) RouterApprovals(thread core.ThreadID) []core.Approval {
	return approvals.all(snap,
		`WHERE state = 'pending' AND EXISTS (SELECT 1 FROM sessions s WHERE s.id = approvals.session AND s.role = 'router'
		AND (s.thread = ? OR approvals.trigger_id IN (SELECT id FROM triggers WHERE thread = ?)))`,
		thread, thread)
}

// PlaceThreads lists a place's threads, newest first.
func (snap *Snapshot) PlaceThreads(channel, place string, limit int) []core.Thread {
	return threads.all(snap, `WHERE channel = ? AND place = ? ORDER BY id DESC LIMIT ?`, channel, place, limit)
}
