// Package logs picks the lines of a long log that explain its failure. It reads the log once, in
// bounded memory, and never writes more than it was allowed.
package logs

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"superagent/internal/text"
)

const (
	linesBefore = 3
	linesAfter  = 12
	maxFrames   = 3   // of one stack
	maxWidth    = 400 // of a line that is shown
	maxSpots    = 40  // kept from each end of the log, for each level
	maxShapes   = 4096
	lastLines   = 200
	firstLines  = 5
)

type line struct {
	number int
	text   string
}

// spot is a line that tells of a failure, with the lines around it.
type spot struct {
	line
	before, after []line
}

type reader struct {
	first, last []line
	spots       [cause + 1][]*spot
	open        []*spot // still collecting the lines after them
	shapes      map[string]bool
	frames      int
	lastCause   int // its line
	tests       tests
}

// Log returns at most limit bytes of a log: the lines that explain its failure, and its end. Each
// has its number as Lines counts them, and "…" stands for what is left out.
func Log(r io.Reader, limit int) string {
	rd := reader{shapes: map[string]bool{}, tests: tests{printed: map[string][]line{}}}
	if err := Lines(r, rd.add); err != nil {
		rd.add(rd.end()+1, "error: the rest of the log could not be read: "+text.Line(err.Error(), 200))
	}
	p := page{left: limit, width: min(maxWidth, limit/3), lines: map[int]string{}}
	tail := slices.Clone(rd.last)
	slices.Reverse(tail)
	p.take(tail, limit/8)
	for level := cause; level > quiet; level-- {
		spots := fromBothEnds(rd.spots[level])
		// A few failures with their detail say more than many without.
		for i, s := range spots {
			share := limit / 5 >> min(i/3, 2)
			if p.take([]line{s.line}, limit) {
				p.take(s.after, share)
				p.take(s.before, share/4)
			}
		}
		if level == outcome {
			p.take(tail, limit/4)
		}
	}
	p.take(rd.first, limit/10)
	p.take(tail, limit)
	return p.String()
}

func (rd *reader) end() int {
	if len(rd.last) == 0 {
		return 0
	}
	return rd.last[len(rd.last)-1].number
}

func (rd *reader) add(number int, s string) bool {
	s = rd.tests.unwrap(unstamped(s))
	rd.frames++
	if !frame(s) {
		rd.frames = 0
	}
	if strings.Trim(s, " \t-=_") == "" || rd.frames > maxFrames {
		return true
	}
	l := line{number, text.Clip(s, maxWidth)}
	for _, s := range rd.open {
		s.after = append(s.after, l)
	}
	rd.open = slices.DeleteFunc(rd.open, func(s *spot) bool { return len(s.after) == linesAfter })
	if own := rd.tests.add(l); own != nil {
		rd.note(cause, &spot{line: l, after: fromBothEnds(own)})
	} else if level := judge(s); level > quiet && rd.novel(l.text) {
		// In a burst of errors the first is the cause, and the rest mostly follow from it.
		if level == cause {
			if rd.lastCause > 0 && number-rd.lastCause <= linesAfter {
				level = outcome
			}
			rd.lastCause = number
		}
		s := &spot{line: l, before: slices.Clone(rd.last[max(len(rd.last)-linesBefore, 0):])}
		slices.Reverse(s.before)
		rd.note(level, s)
		rd.open = append(rd.open, s)
	}
	if len(rd.first) < firstLines {
		rd.first = append(rd.first, l)
	}
	rd.last = append(rd.last[max(len(rd.last)-lastLines, 0):], l)
	return true
}

func (rd *reader) note(at level, s *spot) { rd.spots[at] = keepEnds(rd.spots[at], s, maxSpots) }

// keepEnds appends to a list of which only the first n and the last n are kept.
func keepEnds[T any](list []T, next T, n int) []T {
	if len(list) == 2*n {
		list = slices.Delete(list, n, n+1)
	}
	return append(list, next)
}

func (rd *reader) novel(s string) bool {
	if len(rd.shapes) == maxShapes {
		clear(rd.shapes)
	}
	s = shape(s)
	seen := rd.shapes[s]
	rd.shapes[s] = true
	return !seen
}

// fromBothEnds puts the last and the first spots first: scripts stop at the cause, and compilers
// start with it.
func fromBothEnds[T any](spots []T) []T {
	order := make([]T, len(spots))
	for i := range order {
		order[i] = spots[i/2]
		if i%2 == 0 {
			order[i] = spots[len(spots)-1-i/2]
		}
	}
	return order
}

const gap = "…\n"

// page is the lines chosen so far.
type page struct {
	left, width int
	lines       map[int]string
}

// take adds lines in order while they fit both the page and share, and reports whether all did.
func (p *page) take(lines []line, share int) bool {
	for _, l := range lines {
		if _, taken := p.lines[l.number]; taken {
			continue
		}
		s := fmt.Sprintf("%d: %s\n", l.number, text.Clip(l.text, p.width))
		cost := len(s)
		if p.lines[l.number-1] == "" && p.lines[l.number+1] == "" {
			cost += len(gap)
		}
		if cost > min(share, p.left) {
			return false
		}
		p.lines[l.number] = s
		p.left -= cost
		share -= cost
	}
	return true
}

func (p *page) String() string {
	var b strings.Builder
	previous := 0
	for _, number := range slices.Sorted(maps.Keys(p.lines)) {
		if number > previous+1 {
			b.WriteString(gap)
		}
		b.WriteString(p.lines[number])
		previous = number
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Fails reports whether a text has a line that names a failure in the way that programs do.
func Fails(r io.Reader) (found bool) {
	_ = Lines(r, func(_ int, line string) bool { // what cannot be read names none
		found = judge(line) == cause
		return !found
	})
	return found
}
