package memory

import (
	"fmt"
	"strings"

	"superagent/internal/core"
	"superagent/internal/memory/index"
	"superagent/internal/text"
)

const (
	inlinedNotes = 5
	// A note is inlined if it matches at least this well, against the best one.
	relevant = 0.4
)

// OfNote is a note as an object.
func OfNote(n core.Note) Object {
	about := "note, " + string(n.Kind)
	if len(n.Sources) > 0 {
		about += fmt.Sprint(", from ", n.Sources)
	}
	if n.Replaces != 0 {
		about += ", replaces " + n.Replaces.String()
	}
	if n.ReplacedBy != 0 {
		about += ", out of date: replaced by " + n.ReplacedBy.String()
	}
	return Object{Ref: n.ID.Ref(), Label: n.Label, About: about, Author: n.Person, Text: n.Text, Time: n.Created, Value: n}
}

// Standing renders the standing instructions that the transcript does not hold yet. They are never
// left out for want of room.
func (v *View) Standing() string {
	var lines []string
	for _, n := range v.Snap.Instructions() {
		if _, whole := v.has(n.ID.Ref()); !whole && v.Reads(n.Label) {
			lines = append(lines, v.note(OfNote(n)))
		}
	}
	var b strings.Builder
	Section(&b, "STANDING INSTRUCTIONS", lines)
	return b.String()
}

// notes renders the notes that bear on a trigger. One written after reading a guest's words is never
// offered unasked: it could carry an attack from one guest's thread into another's.
func (v *View) notes(t core.Trigger, left *int) (lines []string) {
	q := Query{Text: paragraphs(t.Subject, t.Words()), Kinds: string(core.NoteLetter), Limit: 2 * inlinedNotes}
	hits := index.Search(v.Snap, v.Viewer, q, v.Snap.Now.In(v.Zone))
	var found []core.Ref
	for _, hit := range hits {
		if hit.Score >= relevant*hits[0].Score {
			found = append(found, hit.Ref)
		}
	}
	v.Snap.PreloadNotes(found)
	var notes []Object
	for _, ref := range found {
		// The index may not yet know that a note has been replaced.
		if o, ok := v.Load(ref); ok && o.Value.(core.Note).ReplacedBy == 0 {
			notes = append(notes, o)
		}
	}
	// How a person likes things done bears on whatever they ask.
	for _, n := range v.Snap.Preferences(t.Person, inlinedNotes) {
		notes = append(notes, OfNote(n))
	}
	for _, o := range notes {
		_, whole := v.has(o.Ref)
		withheld := o.Guest() || (v.Discreet && o.Audience.Private() && o.Value.(core.Note).Kind != core.Preference)
		if !whole && !withheld && v.Sees(o.Label) && len(o.Text) < *left && len(lines) < 2*inlinedNotes {
			lines = append(lines, v.note(o))
			*left -= len(lines[len(lines)-1])
		}
	}
	return lines
}

func (v *View) note(o Object) string {
	if !v.Reads(o.Label) {
		return v.Line(o)
	}
	v.Mark(o.Ref, true)
	return v.Heading(o) + ": " + text.Line(v.words(o.Ref, o.Text), max(len(o.Text), len(Declined)))
}
