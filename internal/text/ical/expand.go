package ical

import (
	"slices"
	"time"
)

// Occurrence is one stretch of time that a series takes. End is not part of it.
type Occurrence struct {
	*Event
	Start, End time.Time
	AllDay     bool

	original moment
}

// Forever is later than any occurrence.
var Forever = time.Date(lastYear, 1, 1, 0, 0, 0, 0, time.UTC)

// Between lists, in order, the occurrences that touch a stretch of time and are not cancelled. Dates
// and floating times are read in the local zone.
func (s *Series) Between(from, to time.Time, local *time.Location) []Occurrence {
	return s.expand(from, to, local, maxSteps)
}

// Next is the first occurrence that has not ended by a time.
func (s *Series) Next(from time.Time, local *time.Location) (Occurrence, bool) {
	all := s.expand(from, Forever, local, 1)
	return append(all, Occurrence{})[0], len(all) > 0
}

// Bounds is a stretch that holds every occurrence, in any reader's zone.
func (s *Series) Bounds() (first, last time.Time) {
	first = Forever
	for _, e := range s.events {
		length := max(e.end.wall.Sub(e.start.wall), 0)
		for _, m := range append([]moment{e.start}, e.added...) {
			first = earlier(first, m.wall)
			last = later(last, m.wall.Add(length))
		}
		for _, r := range e.rules {
			last = later(last, r.until.wall.Add(length))
			if r.until.wall.IsZero() {
				last = Forever
			}
		}
		if e.onwards {
			last = Forever
		}
	}
	return first.Add(-2 * day), last.Add(2 * day)
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// expansion is one walk over a series.
type expansion struct {
	from, to time.Time
	local    *time.Location
	main     *Event
	// taken holds the original starts that are excluded, replaced or already listed.
	taken     map[int64]bool
	takenDays map[string]bool
	onwards   []*Event
	found     []Occurrence
}

// expand gives at least the first enough occurrences.
func (s *Series) expand(from, to time.Time, local *time.Location, enough int) []Occurrence {
	x := expansion{from: from, to: to, local: local, main: s.Main(), taken: map[int64]bool{}, takenDays: map[string]bool{}}
	main := x.main
	if main.whole() && (main.Cancelled || main.start.wall.IsZero()) {
		return nil
	}
	// The margin allows for zones, for the event's length and for occurrences that were shifted.
	margin := 2*day + max(main.end.wall.Sub(main.start.wall), 0)
	for _, e := range s.events {
		if e.whole() {
			continue
		}
		x.take(e.replaces)
		x.add(e, e.start, e.replaces)
		if e.onwards {
			x.onwards = append(x.onwards, e)
			margin += e.start.wall.Sub(e.replaces.wall).Abs()
		}
	}
	slices.SortFunc(x.onwards, func(a, b *Event) int { return b.replaces.wall.Compare(a.replaces.wall) })
	if main.whole() {
		for _, m := range main.excluded {
			x.take(m)
		}
		for _, m := range append([]moment{main.start}, main.added...) {
			x.instance(x.likeStart(m))
		}
		earliest, latest := from.Add(-margin), to.Add(margin)
		for _, r := range main.rules {
			had := len(x.found)
			for wall := range r.after(main.start, local) {
				if wall.After(latest) || len(x.found)-had >= enough {
					break
				} else if wall.After(earliest) {
					x.instance(main.start.at(wall))
				}
			}
		}
	}
	slices.SortStableFunc(x.found, func(a, b Occurrence) int { return a.Start.Compare(b.Start) })
	return x.found
}

// likeStart gives a time that lacks a zone or an hour those of the series.
func (x *expansion) likeStart(m moment) moment {
	start := x.main.start
	if m.date && !start.date {
		return start.at(m.wall.Add(start.wall.Sub(start.wall.Truncate(day))))
	} else if m.zone == nil && !m.date {
		m.zone = start.zone
	}
	return m
}

func (x *expansion) take(m moment) {
	if m.date || x.main.start.date {
		x.takenDays[m.wall.Format(dateLayout)] = true
	} else {
		x.taken[x.likeStart(m).in(x.local).Unix()] = true
	}
}

func (x *expansion) instance(m moment) {
	at := m.in(x.local)
	if x.taken[at.Unix()] || x.takenDays[m.wall.Format(dateLayout)] {
		return
	}
	x.taken[at.Unix()] = true
	for _, e := range x.onwards {
		if since := e.replaces.in(x.local); !at.Before(since) {
			x.add(e, m.at(m.wall.Add(e.start.in(x.local).Sub(since))), m)
			return
		}
	}
	x.add(x.main, m, m)
}

func (x *expansion) add(e *Event, start, original moment) {
	o := Occurrence{Event: e, Start: start.in(x.local), AllDay: start.date, original: original}
	o.End = o.Start
	if start.date {
		o.End = start.at(start.wall.Add(max(e.end.wall.Sub(e.start.wall).Round(day), day))).in(x.local)
	} else if !e.end.wall.IsZero() {
		o.End = o.Start.Add(max(e.end.in(x.local).Sub(e.start.in(x.local)), 0))
	}
	if !e.Cancelled && o.Start.Before(x.to) && (o.End.After(x.from) || !o.Start.Before(x.from)) {
		o.Start, o.End = o.Start.In(x.local), o.End.In(x.local)
		x.found = append(x.found, o)
	}
}

// When writes an occurrence's time for people and models.
func (o Occurrence) When() string {
	const date = "Mon 2006-01-02"
	switch last := o.End.Add(-time.Second); {
	case o.AllDay && last.Format(date) == o.Start.Format(date):
		return o.Start.Format(date) + ", all day"
	case o.AllDay:
		return o.Start.Format(date) + " to " + last.Format(date) + ", all day"
	case o.End.Format(date) == o.Start.Format(date):
		return o.Start.Format(date+" 15:04") + " to " + o.End.Format("15:04 -07:00")
	}
	return o.Start.Format(date+" 15:04") + " to " + o.End.Format(date+" 15:04 -07:00")
}
