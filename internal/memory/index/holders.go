package index

import (
	"superagent/internal/core"
	"superagent/internal/store"
)

// Holders lists the objects of one kind that hold a term, whoever may see them, and counts all of that
// kind. It is for code that weighs a word, and nothing of its answer may be shown.
func Holders(snap *store.Snapshot, letter byte, term string) (refs []core.Ref, all int) {
	shelf := snap.Shelf(string(letter))
	for _, p := range snap.Postings(shelf, term, term) {
		for list := p.List; list != ""; list = list[postingBytes:] {
			offset, _ := posting(list)
			refs = append(refs, segment{p.Letter, p.Segment}.ref(offset))
		}
	}
	return refs, int(shelf.Documents)
}
