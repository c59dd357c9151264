package store

import (
	"slices"

	"superagent/internal/core"
)

var tasks = newTable("tasks", `id space audience origins title state priority awaits question trigger_id person policy
	policy_version speculative cleared paused thread session starter parent root depth folder created ended resumed
read_private began engine put_aside plan brief result
	read_beyond spoke`,
	func(t *core.Task) []any {
		return []any{
			&t.ID, &t.Space, &t.Audience, stated{&t.Origins}, &t.Title, &t.State, &t.Priority, &t.Awaits, &t.Question,
			&t.Trigger, &t.Person, &t.Policy, &t.PolicyVersion, &t.Speculative, &t.Cleared, &t.Paused, &t.Thread, &t.Session,
			&t.Starter, &t.Parent, &t.Root, &t.Depth, &t.Folder, stamp{&t.Created}, stamp{&t.Ended}, &t.Resumed,
			&t.ReadPrivate, &t.Began, &t.Engine, &t.PutAside, &t.Plan, &t.Brief, &t.Result,
			&t.ReadBeyond, stamp{&t.Spoke},
		}
	})

// AddTask stores t and sets its ID.
func (tx *Tx) AddTask(t *core.Task) { tasks.insert(tx, t) }

// SaveTask writes t back. Only package task calls it.
func (tx *Tx) SaveTask(t core.Task) { tasks.update(tx, t) }

// Task finds a task.
func (snap *Snapshot) Task(id core.TaskID) (core.Task, bool) { return tasks.recall(snap, id) }

// Tasks lists the tasks below a cursor, newest first, without sub-workers.
func (snap *Snapshot) Tasks(cursor core.TaskID, limit int) []core.Task {
	return tasks.all(snap, `WHERE root = 0 AND id < ? ORDER BY id DESC LIMIT ?`, before(cursor), limit)
}

// OpenTasks lists a space's tasks that have not ended, newest first, without sub-workers.
func (snap *Snapshot) OpenTasks(space string, limit int) []core.Task {
	return tasks.all(snap, `WHERE ended = 0 AND root = 0 AND space = ? ORDER BY id DESC LIMIT ?`, space, limit)
}

// OpenTasksOf lists the open tasks done on a person's behalf.
func (snap *Snapshot) OpenTasksOf(person string) []core.Task {
	return tasks.all(snap, `WHERE state IN ('queued', 'running', 'waiting') AND root = 0 AND person = ?`, person)
}

// TasksFrom lists the tasks that a trigger started.
func (snap *Snapshot) TasksFrom(trigger core.TriggerID) []core.Task {
	return tasks.all(snap, `WHERE trigger_id = ? AND +root = 0 ORDER BY id`, trigger)
}

// Family lists a task and all the sub-workers below it.
func (snap *Snapshot) Family(root core.TaskID) []core.Task {
	return tasks.all(snap, `WHERE id = ? OR root = ? ORDER BY id`, root, root)
}

// CountTasks counts the tasks in a state.
func (snap *Snapshot) CountTasks(state core.TaskState) int {
	return value[int](snap, `SELECT count(*) FROM tasks WHERE state = ?`, state)
}

// NextQueued lists the tasks that get the next slots.
func (snap *Snapshot) NextQueued(limit int) []core.Task {
	return tasks.all(snap, `WHERE state = 'queued' ORDER BY priority DESC, id LIMIT ?`, limit)
}

// NextQueuedIn is the task that gets a space's next slot.
func (snap *Snapshot) NextQueuedIn(space string) (core.Task, bool) {
	return tasks.first(snap, `WHERE state = 'queued' AND space = ? ORDER BY priority DESC, id`, space)
}

// CountBySpace counts each space's tasks in a state.
func (snap *Snapshot) CountBySpace(state core.TaskState) map[string]int {
	type count struct {
		space string
		n     int
	}
	all := map[string]int{}
	for _, c := range rows(snap, func(c *count) []any { return []any{&c.space, &c.n} }, `SELECT space, count(*) FROM tasks WHERE state = ? GROUP BY space`, state) {
		all[c.space] = c.n
	}
	return all
}

// Subscribe makes a thread's triggers pass through to a task.
func (tx *Tx) Subscribe(task core.TaskID, thread core.ThreadID) {
	tx.exec(`INSERT INTO subscriptions (thread, task) VALUES (?, ?) ON CONFLICT DO NOTHING`, thread, task)
	tx.AddLink(task.Ref(), core.Follows, thread.Ref())
}

// Unsubscribe reports whether there was a subscription to end.
func (tx *Tx) Unsubscribe(task core.TaskID, thread core.ThreadID) bool {
	return tx.exec(`DELETE FROM subscriptions WHERE thread = ? AND task = ?`, thread, task) > 0
}

// Subscribers lists the tasks that follow a thread. Ended ones stay, in case they resume.
func (snap *Snapshot) Subscribers(thread core.ThreadID) []core.Task {
	var all []core.Task
	for _, id := range column[core.TaskID](snap, `SELECT task FROM subscriptions WHERE thread = ? ORDER BY task`, thread) { // most often none
		t, _ := snap.Task(id)
		all = append(all, t)
	}
	return all
}

// Subscriptions lists the threads that a task follows.
func (snap *Snapshot) Subscriptions(task core.TaskID) []core.ThreadID {
	return column[core.ThreadID](snap, `SELECT thread FROM subscriptions WHERE task = ? ORDER BY thread`, task)
}

// MembersWords lists the last of what members wrote to a task, oldest first.
func (snap *Snapshot) MembersWords(task core.TaskID, limit int) []core.Trigger {
	all := triggers.all(snap,
		`WHERE person <> '' AND id IN (SELECT CAST(substr(source, 2) AS BIGINT) FROM links WHERE target = ? AND relation = ?)
		ORDER BY id DESC LIMIT ?`,
		task.Ref(), core.Concerns, limit)
	slices.Reverse(all)
	return all
}

// CountSpeculative counts the running tasks that no member asked for: in one space, or with "" in all.
func (snap *Snapshot) CountSpeculative(space string) int {
	return value[int](snap, `SELECT count(*) FROM tasks WHERE state = 'running' AND speculative AND ? IN (space, '')`, space)
}
