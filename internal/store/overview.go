package store

import (
	"strings"
	"time"

	"superagent/internal/core"
)

// TasksIn lists the tasks in a state, newest first, without sub-workers.
func (snap *Snapshot) TasksIn(state core.TaskState, cursor core.TaskID, limit int) []core.Task {
	return tasks.all(snap, `WHERE state = ? AND +root = 0 AND id < ? ORDER BY id DESC LIMIT ?`, state, before(cursor),
		limit)
}

// TaskFilter selects tasks, and never sub-workers. A field that is zero selects all.
type TaskFilter struct {
	State  core.TaskState
	Person string
	// Words must each be in a task's ID, title, brief, question or result.
	Words []string
	// From and Until select the tasks that were open at some time between them.
	From, Until time.Time
}

func (f TaskFilter) where() (clause string, args []any) {
	clause = `WHERE +root = 0`
	and := func(wanted bool, condition string, arg any) {
		if wanted {
			clause, args = clause+` AND `+condition, append(args, arg)
		}
	}
	and(f.State != "", `state = ?`, f.State)
	and(f.Person != "", `person = ?`, f.Person)
	and(!f.From.IsZero(), `(ended = 0 OR ended >= ?)`, at(f.From))
	and(!f.Until.IsZero(), `created < ?`, at(f.Until))
	for _, word := range f.Words {
		and(true, `lower('W' || id || ' ' || title || ' ' || brief || ' ' || question || ' ' || result) LIKE lower(?) ESCAPE '!'`,
			"%"+strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(word)+"%")
	}
	return clause, args
}

// FindTasks lists the tasks that ended last first, and open ones newest first. It goes on after the task with
// that ID and end, if one is given.
func (snap *Snapshot) FindTasks(f TaskFilter, after core.Task, limit int) []core.Task {
	clause, args := f.where()
	if after.ID != 0 {
		clause, args = clause+` AND (ended, id) < (?, ?)`, append(args, at(after.Ended), after.ID)
	}
	return tasks.all(snap, clause+` ORDER BY ended DESC, id DESC LIMIT ?`, append(args, limit)...)
}

// TaskTally counts the tasks of one state that the same people may see.
type TaskTally struct {
	core.Label
	State core.TaskState
	Count int
}

// TallyTasks counts what FindTasks would list.
func (snap *Snapshot) TallyTasks(f TaskFilter) []TaskTally {
	clause, args := f.where()
	return rows(snap, func(t *TaskTally) []any { return []any{&t.Space, &t.Audience, &t.State, &t.Count} },
		`SELECT space, audience, state, count(*) FROM tasks `+clause+` GROUP BY space, audience, state`, args...)
}

// SpaceUsage is UsageSince for one space, with replays apart.
func (snap *Snapshot) SpaceUsage(space, day string) []UsageSum {
	return rows(snap, func(u *UsageSum) []any {
		return []any{&u.Day, &u.Role, &u.Task, &u.Calls, &u.Input, &u.CacheRead, &u.CacheWrite, &u.Output, &u.Cost, &u.Replay}
	}, usageSums+`, replay
		FROM usage WHERE day >= ? AND space = ? GROUP BY day, role, task, replay ORDER BY day, role, task, replay`, day, space)
}

// Tokens counts all that the calls read and wrote.
func (u UsageSum) Tokens() int64 { return u.Input + u.CacheRead + u.CacheWrite + u.Output }
