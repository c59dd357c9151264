package index

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/store"
)

// maxRanked bounds the documents that are read to rank one search.
const maxRanked = 1200

// candidate is a document with what the index says of it.
type candidate struct {
	store.Document
	match []float64 // the strength of each term
	named bool
	score float64
}

// rank scores the seeds and the messages around them. In a conversation the answer often lacks the
// words of the question, which stand in the message before it.
func (s *search) rank(seeds []Hit) (hits []Hit) {
	sittings := s.sittings(seeds)
	var all []*candidate
	for _, sitting := range sittings {
		all = append(all, sitting...)
	}
	s.fill(all)
	for _, sitting := range sittings {
		topic := s.topic(sitting)
		for i, c := range sitting {
			if s.passes(c) {
				c.score = s.score(sitting, i, topic)
			}
		}
	}
	all = slices.DeleteFunc(all, func(c *candidate) bool { return c.score <= 0 })
	slices.SortStableFunc(all,
		func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), b.Time.Compare(a.Time)) })
	for _, c := range all {
		hits = append(hits, Hit{c.Ref, c.score})
	}
	return hits
}

// sittings reads those of the best seeds, until it has enough to rank.
func (s *search) sittings(seeds []Hit) (all [][]*candidate) {
	read := make(map[core.Ref]bool, min(len(seeds)*sittingSize, maxRanked))
	for i := 0; i < len(seeds) && (len(read) < maxRanked || i < s.Limit); {
		sureToFit := max(1, (maxRanked-len(read))/sittingSize)
		var refs []core.Ref
		for ; i < len(seeds) && len(refs) < sureToFit; i++ {
			if !read[seeds[i].Ref] {
				refs = append(refs, seeds[i].Ref)
			}
		}
		if refs == nil {
			break
		}
		documents := s.snap.Sittings(refs)
		for _, d := range documents {
			read[d.Ref] = true
		}
		all = append(all, s.seated(refs, documents)...)
	}
	return all
}

// seated sorts the documents that the viewer may see into their sittings, and those into the order of some objects.
func (s *search) seated(refs []core.Ref, documents []store.Document) (all [][]*candidate) {
	sittingOf := map[core.Ref]core.Ref{}
	members := map[core.Ref][]*candidate{}
	for _, d := range documents {
		if slices.Contains(refs, d.Ref) {
			sittingOf[d.Ref] = d.Sitting
		}
		if s.viewer.Sees(d.Label) {
			members[d.Sitting] = append(members[d.Sitting], &candidate{Document: d, match: make([]float64, len(s.terms))})
		}
	}
	for _, ref := range refs {
		if sitting, ok := members[sittingOf[ref]]; ok {
			delete(members, sittingOf[ref])
			slices.SortFunc(sitting, func(a, b *candidate) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
			all = append(all, sitting)
		}
	}
	return all
}

// fill looks the candidates up in the lists that have been read.
func (s *search) fill(all []*candidate) {
	bySegment := map[segment][]*candidate{}
	for _, c := range all {
		at, _ := segmentOf(c.Ref)
		bySegment[at] = append(bySegment[at], c)
	}
	for at, candidates := range bySegment {
		var slots [segmentSize]int32
		for i, c := range candidates {
			_, offset := segmentOf(c.Ref)
			slots[offset] = int32(i + 1)
		}
		visit := func(l lists, found func(c *candidate, strength float32)) {
			l.each(at, func(offset, shape int, share float32) {
				if i := slots[offset]; i != 0 {
					found(candidates[i-1], share*s.strengths[shape])
				}
			})
		}
		for i, t := range s.terms {
			visit(t.lists, func(c *candidate, strength float32) { c.match[i] = max(c.match[i], float64(strength)) })
		}
		visit(s.named, func(c *candidate, _ float32) { c.named = true })
	}
}

func (s *search) passes(c *candidate) bool {
	at, offset := segmentOf(c.Ref)
	allowed := s.allowed == nil || s.allowed[at].has(offset)
	return allowed && !c.Time.Before(s.After) && (s.Before.IsZero() || c.Time.Before(s.Before))
}

// topic is how much of the query a sitting speaks of, anywhere in it.
func (s *search) topic(sitting []*candidate) (score float64) {
	for i, t := range s.terms {
		var sum float64
		for _, c := range sitting {
			sum += c.match[i]
		}
		score += t.weight * 2 * sum / (sum + 1)
	}
	return score
}

func (s *search) score(sitting []*candidate, i int, topic float64) float64 {
	c := sitting[i]
	var words float64
	for k, t := range s.terms {
		best, sum := c.match[k], 0.0
		for j := max(i-2, 0); j <= min(i+2, len(sitting)-1); j++ {
			if j != i {
				m := lent(sitting[j], j-i) * sitting[j].match[k]
				best, sum = max(best, m), sum+m
			}
		}
		words += t.weight * (best + echoShare*sum)
		if k > 0 && c.match[k] > 0 && strings.Contains(" "+c.Lead+" ", " "+s.terms[k-1].text+" "+t.text+" ") {
			words += phraseShare * min(t.weight, s.terms[k-1].weight)
		}
	}
	then := s.span.holds(c.Time)
	if words == 0 && !then && !c.named {
		return 0
	}
	score := words + sittingShare*topic + faint
	if then {
		score = (score + dayAlone) * onTheDay
	}
	for _, f := range []struct {
		holds  bool
		factor float64
	}{
		{c.named, byNamed},
		{c.Traits&endsAsking != 0, onlyAsking},
		{c.Traits&tellsTime != 0, tellsOfTime},
		{c.Traits&tellsTime != 0 && s.asksWhen, answersWhen},
		{c.Traits&tellsOfSelf != 0 && c.named, ofThemselves},
		{c.Position < 2, opensSitting},
	} {
		if f.holds {
			score *= f.factor
		}
	}
	return score * math.Pow(float64(min(c.Length, 40)), lengthPower)
}

// lent is the share of a neighbour's match that counts for a message at a distance from it.
func lent(neighbour *candidate, distance int) float64 {
	switch {
	case distance == -1 && neighbour.Traits&asks != 0:
		return fromQuestion
	case distance == 2:
		return fromFarther
	}
	return fromNeighbour
}
