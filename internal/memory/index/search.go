package index

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/store"
	"superagent/internal/text"
)

const (
	maxQueryBytes = 2000
	// A query's first sureTerms are always read. More are, up to maxQueryTerms, while few postings
	// have been: what a long message asks often stands at its end.
	sureTerms     = 24
	maxQueryTerms = 200
	fewPostings   = 50_000
	// A word of kinLength letters also finds those that begin with it, or that it begins with.
	kinLength = 4
	// reportedWithin is how long after a day people still tell what happened on it.
	reportedWithin = 7 * day
)

// Query is a search. Any text is a valid one, and with no words it lists the newest that the filters allow.
type Query struct {
	Text  string
	Limit int
	// Person and Place are names as Entry gave them. Kinds holds the letters of the IDs wanted.
	Person, Place, Kinds string
	// After and Before bound the time; Before is not included.
	After, Before time.Time
	// Vector is the embedding of Text, when there is one.
	Vector []float32
}

// Hit is an object that was found.
type Hit struct {
	Ref   core.Ref
	Score float64
}

// segment names a run of IDs of one kind.
type segment struct {
	letter string
	number int64
}

// segmentOf is the inverse of segment.ref.
func segmentOf(ref core.Ref) (at segment, offset int) {
	letter, n := ref.Split()
	return segment{string(letter), n / segmentSize}, int(n % segmentSize)
}

func (s segment) ref(offset int) core.Ref {
	return core.Ref(s.letter + strconv.FormatInt(s.number*segmentSize+int64(offset), 10))
}

// list is a posting list, and how much a match in it counts.
type list struct {
	postings string
	share    float32
}

// lists is all that the viewer may see of one term.
type lists map[segment][]list

func (l lists) size() (n int) {
	for _, all := range l {
		for _, one := range all {
			n += len(one.postings) / postingBytes
		}
	}
	return n
}

// each visits a segment's postings.
func (l lists) each(s segment, visit func(offset, shape int, share float32)) {
	for _, one := range l[s] {
		for rest := one.postings; rest != ""; rest = rest[postingBytes:] {
			offset, shape := posting(rest)
			visit(offset, shape, one.share)
		}
	}
}

type term struct {
	text   string
	weight float64
	lists  lists
}

// search is one query under way.
type search struct {
	Query
	snap    *store.Snapshot
	viewer  authority.Viewer
	shelves []store.Shelf
	total   float64

	terms   []term
	allowed sieve // nil without filters
	// named is what was written by the people whom the query names, and then what was written at the
	// time that it speaks of.
	named, then lists
	span        span
	asksWhen    bool
	strengths   [shapes]float32
}

// Search finds the best matches that a viewer may see. Dates in the text are read in now's zone.
func Search(snap *store.Snapshot, viewer authority.Viewer, q Query, now time.Time) []Hit {
	s := &search{Query: q, snap: snap, viewer: viewer, named: lists{}, then: lists{}, strengths: strengths()}
	s.Text = text.Head(q.Text, maxQueryBytes)
	for _, shelf := range snap.Shelves() {
		if s.wants(shelf.Letter) {
			s.shelves = append(s.shelves, shelf)
			s.total += float64(shelf.Documents)
		}
	}
	s.readFilters()
	s.readWords()
	if len(s.terms) == 0 && s.allowed != nil {
		return s.newest()
	}
	if when, ok := dated(s.Text, now); ok {
		s.span = span{when.from, when.to.Add(reportedWithin)}
		s.scan(dayTerm(s.span.from), dayTerm(s.span.to), func(_ string, at segment, postings string) {
			s.then[at] = append(s.then[at], list{postings, 1})
		})
	}
	hits := s.rank(s.seeds())
	if len(q.Vector) > 0 {
		hits = s.blend(hits)
	}
	return hits[:min(len(hits), q.Limit)]
}

func (q Query) wants(letter string) bool { return q.Kinds == "" || strings.Contains(q.Kinds, letter) }

// scan visits the visible lists of a range of terms.
func (s *search) scan(first, last string, visit func(term string, at segment, postings string)) {
	for _, shelf := range s.shelves {
		for _, p := range s.snap.Postings(shelf, first, last) {
			if s.viewer.Sees(core.Label{Space: p.Space, Audience: p.Audience}) {
				visit(p.Term, segment{p.Letter, p.Segment}, p.List)
			}
		}
	}
}

// whenCues are the words by which a query asks for a time.
var whenCues = []string{"when", "how long", "what time", "what year", "which year", "what month", "which month", "时候", "いつ"}

func (s *search) readWords() {
	words := append(Words(s.Text), shortNouns(s.Text)...)
	phrase := " " + strings.Join(words, " ") + " "
	s.asksWhen = slices.ContainsFunc(whenCues, func(cue string) bool { return strings.Contains(phrase, " "+cue+" ") })
	if slices.ContainsFunc(words, func(word string) bool { return !stopWords()[word] }) {
		words = slices.DeleteFunc(words, func(word string) bool { return stopWords()[word] })
	}
	if len(words) > sureTerms {
		words = slices.DeleteFunc(words, character) // their pairs say more
	}
	var postings float64
	for _, word := range words {
		if len(s.terms) == maxQueryTerms || len(s.terms) >= sureTerms && postings > fewPostings {
			break
		}
		t := term{text: Terms([]string{word})[0], weight: 1}
		if slices.ContainsFunc(s.terms, func(o term) bool { return o.text == t.text }) {
			continue
		}
		var written lists
		t.lists, written = s.readKin(t.text, nameTerm(word))
		if character(word) {
			t.weight = 0.3
		} else if len(written) > 0 {
			for at, more := range written {
				s.named[at] = append(s.named[at], more...)
			}
			// Most messages that hold a participant's name only address them.
			t.weight = nameShare
		}
		n := float64(t.lists.size())
		t.weight *= math.Log(1 + (max(s.total-n, 0)+0.5)/(n+0.5))
		s.terms, postings = append(s.terms, t), postings+n
	}
}

// character reports whether a word is one character of a script that is indexed in pairs.
func character(word string) bool {
	r, size := utf8.DecodeRuneInString(word)
	return size == len(word) && unspaced(r)
}

// readKin reads a term and the words of its family that a stemmer misses: "config" and
// "configuration", and the endings of other languages. It also reads what people of that name wrote.
func (s *search) readKin(t, name string) (kin, written lists) {
	first := text.Head(t, max(kinLength, len(t)-4))
	last := first + string(utf8.MaxRune)
	if utf8.RuneCountInString(first) < kinLength || strings.ContainsAny(t, "0123456789") {
		first, last = t, t+"!"+string(utf8.MaxRune)
	}
	if isSyllable(t) {
		last = t + string(utf8.MaxRune)
	}
	kin, written = lists{}, lists{}
	s.scan(first, last, func(other string, at segment, postings string) {
		switch {
		case other == t:
			kin[at] = append(kin[at], list{postings, 1})
		case other == name:
			written[at] = append(written[at], list{postings, 1})
		case isSyllable(t) && !withParticle(t, other):
		case !strings.Contains(other, "!") && (strings.HasPrefix(other, t) || strings.HasPrefix(t, other)):
			kin[at] = append(kin[at], list{postings, kinShare})
		}
	})
	return kin, written
}

// seeds scores every object by its own words, author and day, and returns the best.
func (s *search) seeds() []Hit {
	want := max(200, 2*s.Limit)
	if !s.wants(string(core.TriggerLetter)) {
		want = 2*s.Limit + 1 // with no neighbours, ranking moves little
	}
	var best []Hit
	var floor float32
	var scores [segmentSize]float32
	for _, shelf := range s.shelves {
		for number := shelf.LastSegment; number >= 0; number-- {
			at := segment{shelf.Letter, number}
			allowed := s.allowed[at]
			if (s.allowed != nil && allowed == nil) || !s.hasLists(at) {
				continue
			}
			scores = [segmentSize]float32{}
			for _, t := range s.terms {
				for _, l := range t.lists[at] {
					s.add(&scores, l.postings, float32(t.weight)*l.share)
				}
			}
			s.then.each(at, func(offset, _ int, _ float32) {
				scores[offset] = (scores[offset] + dayAlone) * onTheDay
			})
			var counted set
			s.named.each(at, func(offset, _ int, _ float32) {
				if !counted.has(offset) {
					counted.add(offset)
					scores[offset] = (scores[offset] + faint) * byNamed
				}
			})
			for offset := segmentSize - 1; offset >= 0; offset-- {
				if score := scores[offset]; (allowed == nil || allowed.has(offset)) && score > floor {
					if best = append(best, Hit{at.ref(offset), float64(score)}); len(best) == 2*want {
						best = top(best, want)
						floor = float32(best[want-1].Score)
					}
				}
			}
		}
	}
	return top(best, want)
}

// add scores one list. It runs for every posting of every word, so it makes no call.
func (s *search) add(scores *[segmentSize]float32, postings string, weight float32) {
	for ; postings != ""; postings = postings[postingBytes:] {
		offset, shape := posting(postings)
		scores[offset] += weight * s.strengths[shape]
	}
}

// faint is the score of what matches a name or a filter but no word.
const faint = 0.01

// top keeps the best n, and among equals the first.
func top(hits []Hit, n int) []Hit {
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
	return hits[:min(len(hits), n)]
}

// hasLists reports whether anything in a segment can score.
func (s *search) hasLists(at segment) bool {
	for _, t := range s.terms {
		if len(t.lists[at]) > 0 {
			return true
		}
	}
	return len(s.then[at]) > 0 || len(s.named[at]) > 0
}
