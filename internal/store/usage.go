package store

import "superagent/internal/core"

// AddUsage records one model call.
func (tx *Tx) AddUsage(u core.Usage) {
	tx.exec(
		`INSERT INTO usage (time, day, space, role, session, task, model, input, cache_read, cache_write, output, cost, took, replay)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		at(u.Time), u.Day, u.Space, u.Role, u.Session, u.Task, u.Model,
		u.Input, u.CacheRead, u.CacheWrite, u.Output, u.Cost, u.Took.Milliseconds(), u.Replay)
}

// UsageSum adds up the calls of one day, role and task.
type UsageSum struct {
	Day        string           `json:"day"`
	Role       core.SessionRole `json:"role"`
	Task       core.TaskID      `json:"task,omitempty"`
	Calls      int64            `json:"calls"`
	Input      int64            `json:"input"`
	CacheRead  int64            `json:"cache_read"`
	CacheWrite int64            `json:"cache_write"`
	Output     int64            `json:"output"`
	Cost       float64          `json:"cost"`
	Replay     bool             `json:"-"`
}

// usageSums leaves out a count that no call could have used. A server may claim any number, and
// two huge ones would make the sums overflow, and so fail, for as long as their rows are stored.
const usageSums = `SELECT day, role, task, count(*), coalesce(sum(input) FILTER (WHERE input < 1e12), 0),
	coalesce(sum(cache_read) FILTER (WHERE cache_read < 1e12), 0),
	coalesce(sum(cache_write) FILTER (WHERE cache_write < 1e12), 0),
	coalesce(sum(output) FILTER (WHERE output < 1e12), 0), coalesce(sum(cost) FILTER (WHERE cost < 1e12), 0)`

// UsageSince sums the calls from a day (2006-01-02) on.
func (snap *Snapshot) UsageSince(day string) []UsageSum {
	return rows(snap, func(u *UsageSum) []any {
		return []any{&u.Day, &u.Role, &u.Task, &u.Calls, &u.Input, &u.CacheRead, &u.CacheWrite, &u.Output, &u.Cost}
	}, usageSums+`
		FROM usage WHERE day >= ? GROUP BY day, role, task ORDER BY day, role, task`, day)
}

var spend = newTable("spend", `scope tokens money lifts stopped`, func(s *core.Spend) []any {
	return []any{&s.Scope, &s.Tokens, &s.Money, &s.Lifts, &s.Stopped}
})

// Spend is what has been used against a budget.
func (snap *Snapshot) Spend(scope string) core.Spend {
	s, _ := spend.recall(snap, scope)
	s.Scope = scope
	return s
}

// SaveSpend writes s back.
func (tx *Tx) SaveSpend(s core.Spend) { spend.upsert(tx, s) }
