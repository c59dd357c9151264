package store

import (
	"errors"
	"time"

	"superagent/internal/core"
	"superagent/internal/store/wake"
)

// indexDelay lets a burst of triggers be indexed together, after their answers are under way.
const indexDelay = 500 * time.Millisecond

// Reindex notes that search must read an object again.
func (tx *Tx) Reindex(ref core.Ref) {
	tx.exec(`INSERT INTO unindexed (ref) VALUES (?)`, ref)
	tx.WakeAt(wake.Index, 0, tx.Now.Add(indexDelay))
}

// LastUnindexed is the place in line of the newest object that search has yet to read, or 0.
func (snap *Snapshot) LastUnindexed() int64 {
	return value[int64](snap, `SELECT id FROM unindexed ORDER BY id DESC LIMIT 1`)
}

// TakeUnindexed removes and returns the oldest objects that search has not read.
func (tx *Tx) TakeUnindexed(limit int) (refs []core.Ref) {
	type row struct {
		id  int64
		ref core.Ref
	}
	for _, r := range rows(tx.Snapshot, func(r *row) []any { return []any{&r.id, &r.ref} }, `SELECT id, ref FROM unindexed ORDER BY id LIMIT ?`, limit) {
		if tx.exec(`DELETE FROM unindexed WHERE id = ?`, r.id) > 0 {
			refs = append(refs, r.ref)
		}
	}
	return refs
}

// Document is what search knows of an object. Package index gives the fields their meaning.
type Document struct {
	ID  int64
	Ref core.Ref
	core.Label
	Author   string
	Stream   string
	Sitting  core.Ref
	Position int
	Time     time.Time
	Length   int
	Traits   int
	Embedded bool
	// Lead and Rest are its terms. Sitting does not read Rest.
	Lead, Rest string
}

func documentFields(d *Document) []any {
	return []any{&d.ID, &d.Ref, &d.Space, &d.Audience, &d.Author, &d.Stream, &d.Sitting, &d.Position, stamp{&d.Time},
		&d.Length, &d.Traits, &d.Embedded, &d.Lead, &d.Rest}
}

var documents = newTable("documents",
	`id ref space audience author stream sitting position time length traits embedded lead rest`, documentFields)

// AddDocument stores the entry of an object that has none.
func (tx *Tx) AddDocument(d Document) { documents.insert(tx, &d) }

// Document finds an object's entry.
func (snap *Snapshot) Document(ref core.Ref) (Document, bool) {
	return documents.first(snap, `WHERE ref = ?`, ref)
}

// TakeDocument removes and returns an object's entry, and removes its vector.
func (tx *Tx) TakeDocument(ref core.Ref) (Document, bool) {
	d, ok := tx.Document(ref)
	if ok {
		tx.exec(`DELETE FROM documents WHERE id = ?`, d.ID)
		tx.exec(`DELETE FROM vectors WHERE document = ?`, d.ID)
	}
	return d, ok
}

// LastInStream finds the newest document of a stream in a stretch of time.
func (snap *Snapshot) LastInStream(stream string, from, to time.Time) (Document, bool) {
	return documents.first(snap, `WHERE stream = ? AND time BETWEEN ? AND ? ORDER BY time DESC, id DESC`, stream, at(from),
		at(to))
}

// Sittings lists the documents that share a sitting with any of some objects, in no order.
func (snap *Snapshot) Sittings(refs []core.Ref) []Document {
	return rows(snap, func(d *Document) []any {
		return []any{
			&d.ID, &d.Ref, &d.Space, &d.Audience, &d.Author, &d.Sitting, stamp{&d.Time}, &d.Position, &d.Length, &d.Traits, &d.Lead,
		}
	}, `SELECT id, ref, space, audience, author, sitting, time, position, length, traits, lead FROM documents
		WHERE sitting IN (SELECT (SELECT sitting FROM documents WHERE ref = value) FROM json_each(?))`, asJSON{refs})
}

// Shelf is the part of the index that holds one kind of object.
type Shelf struct {
	Letter      string
	LastSegment int64
	Documents   int64
}

// Shelves lists the shelves.
func (snap *Snapshot) Shelves() []Shelf {
	if snap.writing { // every search begins here
		snap.fail(errors.New("a search may not run inside a write, for which all other writers wait"))
	}
	return rows(snap, func(s *Shelf) []any { return []any{&s.Letter, &s.LastSegment, &s.Documents} },
		`SELECT letter, last_segment, documents FROM shelves ORDER BY letter`)
}

// Shelf finds one. It is empty, but for the letter, if nothing of that kind has been indexed.
func (snap *Snapshot) Shelf(letter string) Shelf {
	s := Shelf{Letter: letter}
	snap.one(`SELECT last_segment, documents FROM shelves WHERE letter = ?`, []any{letter}, &s.LastSegment, &s.Documents)
	return s
}

// GrowShelf adds to a shelf's count of documents, and makes it reach a segment.
func (tx *Tx) GrowShelf(by Shelf) {
	tx.exec(`INSERT INTO shelves (letter, last_segment, documents) VALUES (?, ?, ?) ON CONFLICT (letter) DO UPDATE SET
		documents = shelves.documents + excluded.documents,
		last_segment = CASE WHEN excluded.last_segment > shelves.last_segment THEN excluded.last_segment ELSE shelves.last_segment END`,
		by.Letter, by.LastSegment, by.Documents)
}

// PostingKey names one list of the index: the objects of one kind, segment and audience that hold a term.
type PostingKey struct {
	Letter   string
	Segment  int64
	Term     string
	Space    string
	Audience core.Audience
}

// Posting is a list with its key.
type Posting struct {
	PostingKey
	List string
}

const wherePosting = ` WHERE letter = ? AND segment = ? AND term = ? AND space = ? AND audience = ?`

func (k PostingKey) args() []any { return []any{k.Letter, k.Segment, k.Term, k.Space, k.Audience} }

// AppendPosting adds to the end of a list.
func (tx *Tx) AppendPosting(k PostingKey, list string) {
	tx.exec(`INSERT INTO postings (letter, segment, term, space, audience, list) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (letter, segment, term, space, audience) DO UPDATE SET list = postings.list || excluded.list`, append(k.args(), list)...)
}

// TakePosting removes and returns a list.
func (tx *Tx) TakePosting(k PostingKey) string {
	return returning[string](tx, `DELETE FROM postings`+wherePosting+` RETURNING list`, k.args()...)
}

// Postings lists a shelf's lists for the terms from first to last.
func (snap *Snapshot) Postings(s Shelf, first, last string) []Posting {
	const leastInASegment = 4096 // a quarter of what fits
	next, args := `n + 1`, []any{s.LastSegment, s.Letter, first, last}
	// A restore can leave many segments empty. Stepping over them takes a second look at the table for each other one.
	if s.LastSegment > s.Documents/leastInASegment {
		next, args = `(SELECT min(segment) FROM postings WHERE letter = ? AND segment > n)`, append([]any{s.Letter}, args...)
	}
	return rows(snap, func(p *Posting) []any { return []any{&p.Letter, &p.Segment, &p.Term, &p.Space, &p.Audience, &p.List} },
		`WITH RECURSIVE segments (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT `+next+` FROM segments WHERE n < ?)
		SELECT letter, segment, term, space, audience, list FROM segments CROSS JOIN postings
		WHERE letter = ? AND segment = n AND term BETWEEN ? AND ?`, args...)
}

// Unembedded lists the newest documents that have no vector.
func (snap *Snapshot) Unembedded(limit int) []Document {
	return documents.all(snap, `WHERE NOT embedded ORDER BY id DESC LIMIT ?`, limit)
}

// SetVector stores a document's vector, unless the document has changed since it was read. No
// vector marks it as one that cannot have any.
func (tx *Tx) SetVector(d Document, vector []byte) {
	if tx.exec(`UPDATE documents SET embedded = TRUE WHERE id = ? AND ref = ? AND lead = ? AND audience = ? AND NOT embedded`,
		d.ID, d.Ref, d.Lead, d.Audience) > 0 &&
		len(vector) > 0 {
		tx.exec(`INSERT INTO vectors (document, ref, space, audience, vector) VALUES (?, ?, ?, ?, ?)`, d.ID, d.Ref, d.Space,
			d.Audience, vector)
	}
}

// DropVectors removes every vector, so that all are made again.
func (tx *Tx) DropVectors() {
	tx.exec(`DELETE FROM vectors`)
	tx.exec(`UPDATE documents SET embedded = FALSE WHERE embedded`)
}

// Vector is a document's embedding.
type Vector struct {
	Document int64
	Ref      core.Ref
	core.Label
	Data []byte
}

// Vectors lists the vectors below a cursor, newest first.
func (snap *Snapshot) Vectors(cursor int64, limit int) []Vector {
	return rows(snap, func(v *Vector) []any { return []any{&v.Document, &v.Ref, &v.Space, &v.Audience, &v.Data} },
		`SELECT document, ref, space, audience, vector FROM vectors WHERE document < ? ORDER BY document DESC LIMIT ?`,
		before(cursor), limit)
}

// VectorOf is an object's vector, if it has one.
func (snap *Snapshot) VectorOf(ref core.Ref) []byte {
	return value[[]byte](snap, `SELECT vector FROM vectors WHERE document = (SELECT id FROM documents WHERE ref = ?)`, ref)
}
