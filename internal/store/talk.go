package store

import (
	"time"

	"superagent/internal/core"
)

// Talk lists the messages of t's place from a time up to t, newest first. Each has only its ID,
// label, thread, author and first characters.
func (snap *Snapshot) Talk(t core.Trigger, since time.Time, limit, characters int) []core.Trigger {
	return rows(snap,
		func(t *core.Trigger) []any { return []any{&t.ID, &t.Space, &t.Audience, &t.Thread, &t.Author, &t.Text} },
		`SELECT id, space, audience, thread, author, substr(text, 1, ?) FROM triggers
		WHERE channel = ? AND place = ? AND time BETWEEN ? AND ? AND (time < ? OR id < ?) AND kind = ? ORDER BY time DESC, id DESC LIMIT ?`,
		characters, t.Channel, t.Place, at(since), at(t.Time), at(t.Time), t.ID, core.Message, limit)
}

// Subscription is a task that follows a thread.
type Subscription struct {
	Thread core.ThreadID
	Task   core.TaskID
}

// Followed lists the subscriptions to the threads of the last triggers in t's place, oldest task first.
func (snap *Snapshot) Followed(t core.Trigger, triggers int) []Subscription {
	return rows(snap, func(s *Subscription) []any { return []any{&s.Thread, &s.Task} },
		`SELECT thread, task FROM subscriptions WHERE thread IN (
			SELECT thread FROM triggers WHERE channel = ? AND place = ? AND time <= ? ORDER BY time DESC LIMIT ?) ORDER BY task`,
		t.Channel, t.Place, at(t.Time), triggers)
}
