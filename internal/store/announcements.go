package store

import (
	"time"

	"superagent/internal/core"
)

// Announcement is the one message that shows a task's plan where the work was asked for.
type Announcement struct {
	Task    core.TaskID
	Request core.TriggerID
	// Text is the last plan that the task was allowed to say there, and Origins are whose words may have shaped it.
	Text    string
	Origins core.Origins
	Due     time.Time
	Message core.OutgoingID // zero until it is posted
}

var announcements = newTable("announcements", `task request text origins due message`, func(a *Announcement) []any {
	return []any{&a.Task, &a.Request, &a.Text, stated{&a.Origins}, stamp{&a.Due}, &a.Message}
})

// Announcement finds a task's.
func (snap *Snapshot) Announcement(task core.TaskID) (Announcement, bool) {
	return announcements.get(snap, task)
}

// SaveAnnouncement adds or replaces a task's.
func (tx *Tx) SaveAnnouncement(a Announcement) { announcements.upsert(tx, a) }

// RemoveAnnouncement deletes a task's, and leaves its message.
func (tx *Tx) RemoveAnnouncement(task core.TaskID) {
	tx.exec(`DELETE FROM announcements WHERE task = ?`, task)
}
