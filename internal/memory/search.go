package memory

import (
	"context"
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/memory/index"
	"superagent/internal/model"
	"superagent/internal/store"
	"superagent/internal/store/wake"
	"superagent/internal/text"
)

const (
	// indexBatch bounds how long indexing keeps other writers waiting.
	indexBatch = 200
	// More arrivals than this during one batch are a burst.
	burst = 4
)

// Index gives search a batch of the objects that it has not read, and reports whether more remain.
func Index(tx *store.Tx) (more bool) {
	refs := tx.TakeUnindexed(indexBatch)
	IndexNow(tx, refs...)
	return len(refs) == indexBatch
}

// IndexNow makes search agree with the objects as they stand, and records the links in their text.
func IndexNow(tx *store.Tx, refs ...core.Ref) {
	refs = slices.DeleteFunc(refs, func(ref core.Ref) bool { return ref == "" })
	entries := make([]index.Entry, len(refs))
	for i, ref := range refs {
		entries[i].Ref = ref
		if o, ok := Load(tx.Snapshot, ref); ok {
			entries[i] = entry(tx.Snapshot, o)
			for _, target := range mentions(tx.Snapshot, o) {
				tx.AddLink(o.Ref, core.Mentions, target)
			}
		}
	}
	if len(entries) > 0 {
		index.Update(tx, entries)
		tx.Wake(wake.Embed, 0)
	}
}

// Unindex removes every trace of some objects from search, and the links in their text.
func Unindex(tx *store.Tx, refs ...core.Ref) {
	entries := make([]index.Entry, len(refs))
	for i, ref := range refs {
		entries[i].Ref = ref
		tx.DropMentions(ref)
	}
	index.Update(tx, entries)
}

func entry(snap *store.Snapshot, o Object) index.Entry {
	e := index.Entry{Ref: o.Ref, Label: o.Label, Text: o.Text, People: []string{o.Author}, Time: o.Time}
	switch value := o.Value.(type) {
	case core.Trigger:
		e.People = append(e.People, value.Person, value.Account)
		if !value.Bot {
			e.Author = value.Author
		}
		e.Stream = o.Place
	case core.Outgoing:
		e.Stream = o.Place
	case core.Task:
		e.People = append(e.People, value.Person)
		e.Text = paragraphs(e.Text, codersWork(snap, value))
	case core.Note:
		e.People = append(e.People, value.Person)
		if value.ReplacedBy != 0 {
			e.Text = ""
		}
	case core.Attachment:
		e.Text = paragraphs(value.Name, attachmentText(snap, value, startBytes))
		if owner, ok := Load(snap, value.Owner); ok {
			from := entry(snap, owner)
			e.People = from.People
			e.Places = from.Places
			e.Time = owner.Time
		}
	}
	if h, ok := snap.Thread(o.Thread); ok {
		e.Places = []string{h.Channel, h.Place, h.PlaceName}
		for _, name := range []string{h.Place, h.PlaceName} {
			if name != "" {
				e.Places = append(e.Places, h.Channel+"/"+name)
			}
		}
		// In a mailbox or a repository, what comes next is seldom on the same subject.
		if h.Title != "" && e.Stream != "" {
			e.Stream = h.ID.String()
		}
	}
	return e
}

// Indexer is the handler of wake.Index. It shares the one writer with intake, so it stands back
// while events pour in, and catches up afterwards.
func Indexer(db *store.DB) wake.Handler {
	return func(ctx context.Context, _ int64) (time.Time, error) {
		var newest int64
		for {
			before := newest
			err := db.Read(ctx, func(snap *store.Snapshot) error { newest = snap.LastUnindexed(); return nil })
			if err != nil || newest == 0 {
				return time.Time{}, err
			}
			if before != 0 && newest-before > burst {
				return time.Now().Add(time.Second), nil
			}
			if err := db.WriteAlone(ctx, func(tx *store.Tx) error { Index(tx); return nil }); err != nil {
				return time.Time{}, err
			}
		}
	}
}

// CatchUp indexes up to a number of batches, so that a search finds what was said a moment ago.
func CatchUp(ctx context.Context, db *store.DB, batches int) error {
	var more bool
	err := db.Read(ctx, func(snap *store.Snapshot) error { more = snap.LastUnindexed() != 0; return nil })
	for ; more && err == nil && batches > 0; batches-- {
		err = db.WriteAlone(ctx, func(tx *store.Tx) error { more = Index(tx); return nil })
	}
	return err
}

// Query is a search. Any text is a valid one.
type Query = index.Query

// Search lists the objects that best match a query, among those that the viewer may know of.
func (v *View) Search(q Query) (hits []Object) {
	if o, ok := v.Load(core.Ref(q.Text)); ok && q.Kinds == "" {
		hits = append(hits, o)
	}
	for _, hit := range index.Search(v.Snap, v.Viewer, q, v.Snap.Now.In(v.Zone)) {
		if o, ok := v.Load(hit.Ref); ok && len(hits) < q.Limit {
			hits = append(hits, o)
		}
	}
	return hits
}

// Passage is the part of a hit that best shows why it matched.
func (v *View) Passage(o Object, query string, size int) string {
	body, name := o.Text, ""
	if a, ok := o.Value.(core.Attachment); ok {
		body = attachmentText(v.Snap, a, startBytes)
		name = text.Line(a.Name, 80) + " "
	}
	body = v.words(o.Ref, body)
	if at := index.Locate(body, query, size); at > 0 {
		name, body = name+"…", body[at:]
	}
	return strings.TrimSpace(name + text.Line(body, size))
}

// Hit is Line for an object that a query found.
func (v *View) Hit(o Object, query string) string {
	if _, file := o.Value.(core.Attachment); !v.Reads(o.Label) || len(o.Text) <= lineBytes && !file {
		return v.Line(o)
	}
	v.Mark(o.Ref, false)
	return v.Heading(o) + ": " + v.Passage(o, query, lineBytes)
}

// Filter narrows a search, in the words of a model or a person.
type Filter struct {
	Person string `json:"person,omitempty"`
	Place  string `json:"place,omitempty"`
	After  string `json:"after,omitempty" jsonschema:"as 2026-01-31"`
	Before string `json:"before,omitempty"`
}

// Query reads a filter's times in the viewer's zone.
func (v *View) Query(words string, f Filter, limit int) (q Query, err error) {
	q = Query{Text: words, Limit: limit, Person: strings.TrimSpace(f.Person), Place: strings.TrimSpace(f.Place)}
	if q.After, err = v.moment("after", f.After); err == nil {
		q.Before, err = v.moment("before", f.Before)
	}
	return q, err
}

func (v *View) moment(name, s string) (time.Time, error) {
	if s == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, s, v.Zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, core.Invalidf("%s must be a day such as 2026-01-31 or an RFC 3339 time, not %.40q", name, s)
}

// codersWork is what the coding agents of a task have said and called, by which the task is found.
func codersWork(snap *store.Snapshot, root core.Task) string {
	var b strings.Builder
	for _, t := range snap.Family(root.ID) {
		if t.Engine == "" {
			continue
		}
		s, _ := snap.Session(t.Session)
		for _, turn := range snap.Turns(s.Epoch, 0) {
			if turn.Speaker != model.Assistant {
				continue
			}
			b.WriteString(turn.Text + "\n")
			for _, call := range turn.Calls {
				b.WriteString(call.Name + " " + text.Head(call.Args, 500) + "\n")
			}
		}
	}
	return strings.TrimSpace(b.String())
}
