package store

import (
	"fmt"
	"slices"

	"superagent/internal/core"
)

// ObjectKind is one kind of object.
type ObjectKind struct {
	Noun   string
	letter byte
	table  string
}

// Kinds are the kinds of object that hold what was said and done.
var Kinds = []ObjectKind{
	{"thread", core.ThreadLetter, "threads"},
	{"trigger", core.TriggerLetter, "triggers"},
	{"attachment", core.AttachmentLetter, "attachments"},
	{"outgoing", core.OutgoingLetter, "outgoing"},
	{"task", core.TaskLetter, "tasks"},
	{"job", core.JobLetter, "jobs"},
	{"approval", core.ApprovalLetter, "approvals"},
	{"note", core.NoteLetter, "notes"},
	{"schedule", core.ScheduleLetter, "schedules"},
	{"entry", core.EntryLetter, "entries"},
	{"epoch", core.EpochLetter, "epochs"},
}

// Refs lists the objects of a kind above one, oldest first.
func (snap *Snapshot) Refs(kind ObjectKind, after core.Ref, limit int) (all []core.Ref) {
	_, n := after.Split()
	for _, id := range column[int64](snap, `SELECT id FROM `+kind.table+` WHERE id > ? ORDER BY id LIMIT ?`, n, limit) {
		all = append(all, core.Ref(fmt.Sprintf("%c%d", kind.letter, id)))
	}
	return all
}

// LabelOf is an object's label, without the cost of reading its words. Epochs and sessions have none here.
func (snap *Snapshot) LabelOf(ref core.Ref) (l core.Label, ok bool) {
	letter, n := ref.Split()
	i := slices.IndexFunc(Kinds, func(k ObjectKind) bool { return k.letter == letter })
	if i < 0 || letter == core.EpochLetter {
		return l, false
	}
	// What has just been shown is still in the memo.
	if note, ok := notes.held(snap, core.NoteID(n)); ok && letter == core.NoteLetter {
		return note.Label, true
	}
	if trigger, ok := triggers.held(snap, core.TriggerID(n)); ok && letter == core.TriggerLetter {
		return trigger.Label, true
	}
	query := `SELECT space, audience, origins FROM ` + Kinds[i].table + ` WHERE id = ?`
	ok = snap.one(query, []any{n}, &l.Space, &l.Audience, stated{&l.Origins})
	return l, ok
}

// Declined lists the objects whose words a model's provider would not take.
func (snap *Snapshot) Declined() []core.Ref {
	return slices.Clone(remembered(snap, "links", question("declined"), func() []core.Ref {
		return column[core.Ref](snap, `SELECT source FROM links WHERE target = '' AND relation = ?`, core.Declined)
	}))
}

// Decline adds one.
func (tx *Tx) Decline(ref core.Ref) {
	tx.exec(`INSERT INTO links (source, target, relation) VALUES (?, '', ?) ON CONFLICT DO NOTHING`, ref, core.Declined)
}

// Linking lists the objects that have a relation to one.
func (snap *Snapshot) Linking(target core.Ref, relation core.Relation) []core.Ref {
	return column[core.Ref](snap, `SELECT source FROM links WHERE target = ? AND relation = ?`, target, relation)
}

// Targets lists the objects to which one has a relation.
func (snap *Snapshot) Targets(source core.Ref, relation core.Relation) []core.Ref {
	return column[core.Ref](snap, `SELECT target FROM links WHERE source = ? AND relation = ?`, source, relation)
}
