package store

import (
	"slices"

	"superagent/internal/core"
)

var notes = newTable("notes", `id space audience origins kind person task replaces replaced_by created sources text`,
	func(n *core.Note) []any {
		return []any{
			&n.ID, &n.Space, &n.Audience, stated{&n.Origins}, &n.Kind, &n.Person, &n.Task, &n.Replaces, &n.ReplacedBy,
			stamp{&n.Created}, asJSON{&n.Sources}, &n.Text,
		}
	})

// AddNote stores n and sets its ID.
func (tx *Tx) AddNote(n *core.Note) { notes.insert(tx, n) }

// SaveNote writes n back.
func (tx *Tx) SaveNote(n core.Note) { notes.update(tx, n) }

// Note finds a note.
func (snap *Snapshot) Note(id core.NoteID) (core.Note, bool) {
	n, ok := notes.recall(snap, id)
	n.Sources = slices.Clone(n.Sources)
	return n, ok
}

// PreloadNotes reads some notes in one query, so that Note need not ask for each.
func (snap *Snapshot) PreloadNotes(refs []core.Ref) {
	if len(refs) < 2 {
		return
	}
	for _, n := range notes.all(snap, `WHERE id IN (SELECT CAST(substr(value, 2) AS BIGINT) FROM json_each(?))`, asJSON{refs}) {
		rememberedRow(snap, notes.name, n.ID, func() (core.Note, bool) { return n, true })
	}
}

// Notes lists the notes below a cursor that have not been forgotten, newest first.
func (snap *Snapshot) Notes(cursor core.NoteID, limit int) []core.Note {
	return notes.all(snap, `WHERE id < ? AND text <> '' ORDER BY id DESC LIMIT ?`, before(cursor), limit)
}

// Instructions lists the standing instructions in force, oldest first.
func (snap *Snapshot) Instructions() []core.Note {
	return notes.all(snap, `WHERE replaced_by = 0 AND text <> '' AND kind = ? AND task = 0 ORDER BY id`, core.Instruction)
}

// Digest finds the note that a task left when it last ended.
func (snap *Snapshot) Digest(task core.TaskID) (core.Note, bool) {
	return notes.first(snap, `WHERE replaced_by = 0 AND text <> '' AND kind = ? AND task = ?`, core.Digest, task)
}

// Preferences lists a person's preferences in force, newest first.
func (snap *Snapshot) Preferences(person string, limit int) []core.Note {
	return notes.all(snap,
		`WHERE replaced_by = 0 AND text <> '' AND kind = ? AND person = ? AND person <> '' ORDER BY id DESC LIMIT ?`,
		core.Preference, person, limit)
}
