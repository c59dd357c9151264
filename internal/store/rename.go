package store

import "superagent/internal/core"

// Rows refer to a person by their name, which keeps labels and queries readable. So the name is kept unique to
// one ID: a rename rewrites it everywhere, and a removed person is renamed before anyone else takes it.

// PersonColumns are the columns that hold a person's name. The audit trail's is not among them: it keeps the
// name of the time, beside the ID. A test compares this list with the schema.
var PersonColumns = map[string][]string{
	"people": {"name"}, "identities": {"person"}, "presence": {"person"}, "machines": {"owner"}, "settings": {"author"},
	"questions": {"person"}, "triggers": {"person"}, "notes": {"person"}, "schedules": {"person"}, "tasks": {"person"},
	"approvals": {"approver", "decided_by", "asked_of"}, "grants": {"person", "granter"}, "waiting": {"person"},
	"exchanges": {"person"},
}

// LabelledTables are the tables whose column `audience` may be one person's.
var LabelledTables = []string{"threads", "triggers", "attachments", "sessions", "tasks", "jobs", "outgoing", "approvals",
	"schedules", "notes", "entries", "documents", "postings", "vectors"}

// RenamePerson gives a person, present or past, a name that nobody has. All that is theirs goes with it.
func (tx *Tx) RenamePerson(from, to string) {
	for table, columns := range PersonColumns {
		for _, column := range columns {
			tx.exec(`UPDATE `+table+` SET `+column+` = ? WHERE `+column+` = ?`, to, from)
		}
	}
	tx.exec(`UPDATE sessions SET key = replace(key, ?, ?), version = version + 1 WHERE audience = ? AND role = 'router'`,
		" "+core.Only(from), " "+core.Only(to), core.Only(from))
	tx.exec(`UPDATE sessions SET key = ? WHERE key = ?`, "watchdog "+to, "watchdog "+from)
	for _, table := range LabelledTables {
		tx.exec(`UPDATE `+table+` SET audience = ? WHERE audience = ?`, core.Only(to), core.Only(from))
	}
	// In our own channels a person's name is also their account and their place.
	for _, table := range []string{"threads", "triggers", "deliveries"} {
		tx.exec(`UPDATE `+table+` SET place = ? WHERE channel = ? AND place = ?`, to, core.LocalChannel, from)
	}
	tx.exec(`UPDATE triggers SET account = ?, author = ? WHERE channel IN (?, ?) AND account = ?`,
		to, to, core.LocalChannel, core.ScheduleChannel, from)
	tx.exec(`UPDATE tokens SET subject = ? WHERE subject = ? AND purpose IN (?, ?, ?, ?)`,
		to, from, APIToken, PairCode, SignInCode, Cookie)
	if tx.PausedBy() == from {
		tx.SetPausedBy(to)
	}
}
