package store

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"superagent/internal/core"
)

// Restored describes the last restore, until someone resumes the agent.
type Restored struct {
	Taken time.Time `json:"taken"` // the backup
	At    time.Time `json:"at"`
	// LastOutgoing is the backup's last message. Up to it, even a notice waits for the agent to be resumed.
	LastOutgoing int64 `json:"last_outgoing"`
	// Skipped is the work that was open in the backup, and will not be done.
	Skipped []core.Ref `json:"skipped"`
}

var restored = StateKey{"agent", "restored"}

// Restored reports whether the agent is paused after a restore.
func (snap *Snapshot) Restored() (r Restored, ok bool) {
	stored := snap.State(restored)
	if stored != "" {
		snap.fail(json.Unmarshal([]byte(stored), &r))
	}
	return r, stored != ""
}

// SetRestored records a restore. Resuming the agent clears the record.
func (tx *Tx) SetRestored(r Restored) {
	encoded, err := json.Marshal(r)
	tx.fail(err)
	tx.SetState(restored, string(encoded))
}

// Continues reports whether this database and another have a common past: it has the other's first
// message or first audited act. Between two that have not, an ID means nothing.
func (snap *Snapshot) Continues(other *Snapshot) bool {
	t, hasTrigger := triggers.first(other, `ORDER BY id`)
	a, hasAudit := audit.first(other, `ORDER BY id`)
	sameTrigger := value[int](snap, `SELECT 1 FROM triggers WHERE channel = ? AND key = ? AND received = ? AND id = ?`,
		t.Channel, t.Key, at(t.Received), t.ID) == 1
	sameAudit := value[int](snap, `SELECT 1 FROM audit WHERE effect = ? AND time = ? AND action = ? LIMIT 1`,
		a.Effect, at(a.Time), a.Action) == 1
	return sameTrigger || sameAudit || (!hasTrigger && !hasAudit)
}

// LastActive is when the database last took a message or audited an act, or zero if it never has.
func (snap *Snapshot) LastActive() (last time.Time) {
	snap.one(`SELECT coalesce(max(time), 0) FROM (SELECT max(time) AS time FROM audit
		UNION ALL SELECT received FROM triggers WHERE id = (SELECT max(id) FROM triggers)) AS both_kinds`, nil, stamp{&last})
	return last
}

// KeepAccess deletes each row that gives access and that a newer database no longer has, as the catalogue
// describes them. It counts those by table.
func (tx *Tx) KeepAccess(newer *Snapshot) map[string]int {
	removed := map[string]int{}
	for _, t := range Tables {
		if len(t.Access) == 0 {
			continue
		}
		fields := func(row *[]any) []any {
			*row = make([]any, len(t.Access))
			pointers := make([]any, len(t.Access))
			for i := range pointers {
				pointers[i] = &(*row)[i]
			}
			return pointers
		}
		query := `SELECT ` + strings.Join(t.Access, ", ") + ` FROM ` + t.Name
		remove := `DELETE FROM ` + t.Name + ` WHERE ` + strings.Join(t.Access, " = ? AND ") + ` = ?`
		still := map[string]bool{}
		for _, row := range rows(newer, fields, query) {
			still[fmt.Sprintf("%#v", row)] = true
		}
		for _, row := range rows(tx.Snapshot, fields, query) {
			if !still[fmt.Sprintf("%#v", row)] {
				removed[t.Name] += int(tx.exec(remove, row...))
			}
		}
	}
	return removed
}

// CarryHeard notes each event that a newer database has dealt with and this one lacks, since a channel that
// goes back to an older cursor will bring it again. It counts them.
func (tx *Tx) CarryHeard(newer *Snapshot) int {
	type event struct {
		channel, key string
		forgotten    bool
	}
	fields := func(e *event) []any { return []any{&e.channel, &e.key, &e.forgotten} }
	earlier := rows(newer, fields, `SELECT channel, key, forgotten FROM heard`) // the newer one may be a restored one too
	since := rows(newer, fields, `SELECT channel, key, verdict LIKE '%"reason":"`+Forgotten+`"%' FROM triggers
		WHERE id > ? AND verdict <> 'null' AND id NOT IN (SELECT trigger_id FROM inbox WHERE kind = 'EVENT')`,
		tx.lastID("triggers"))
	for _, e := range append(earlier, since...) {
		tx.exec(`INSERT INTO heard (channel, key, forgotten) VALUES (?, ?, ?)
			ON CONFLICT (channel, key) DO UPDATE SET forgotten = heard.forgotten OR excluded.forgotten`,
			e.channel, e.key, e.forgotten)
	}
	return len(since)
}

// TakeHeard reports whether an event was dealt with before a restore, and whether it was forgotten too.
func (tx *Tx) TakeHeard(channel, key string) (heard, forgotten bool) {
	heard = tx.hasRows("heard") && tx.one(`SELECT forgotten FROM heard WHERE channel = ? AND key = ?`, []any{channel, key}, &forgotten)
	if heard {
		tx.exec(`DELETE FROM heard WHERE channel = ? AND key = ?`, channel, key)
	}
	return heard, forgotten
}

// Unsent lists the messages that wait to be sent, oldest first.
func (snap *Snapshot) Unsent() []core.Outgoing {
	return outgoing.all(snap, `WHERE state = 'pending' ORDER BY id`)
}

// AllLiveJobs lists the jobs that have not ended.
func (snap *Snapshot) AllLiveJobs() []core.Job { return jobs.all(snap, `WHERE ended = 0 ORDER BY id`) }
