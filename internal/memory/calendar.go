package memory

import (
	"fmt"
	"slices"
	"time"

	"superagent/internal/core"
	"superagent/internal/state/meeting"
	"superagent/internal/text"
	"superagent/internal/text/dates"
	"superagent/internal/text/ical"
)

const calendarLines = 10

// Meeting is one occurrence of a calendar entry.
type Meeting struct {
	Entry core.Entry
	ical.Occurrence
}

// Answer is what the calendar's person has said to it, or "" when they were not asked.
func (m Meeting) Answer() ical.Answer {
	if m.Organizer == "" || m.Organizer == m.Entry.Attendee {
		return ""
	}
	answer := m.AnswerOf(m.Entry.Attendee)
	if answer == "" && m.Entry.Href == "" {
		return ical.Unanswered
	}
	return answer
}

// Busy reports whether it takes up time. An invitation does not until it has been accepted.
func (m Meeting) Busy() bool {
	return !m.Free && m.End.After(m.Start) && m.Answer() != ical.Declined && m.Answer() != ical.Unanswered
}

// About describes it in words by code alone.
func (m Meeting) About() string {
	about := "calendar entry, " + m.When() + map[ical.Answer]string{
		ical.Unanswered: ", an invitation not yet answered", ical.Declined: ", declined", ical.Tentative: ", tentative"}[m.Answer()]
	if m.Free {
		about += ", marked as free"
	}
	return about
}

// NextMeeting is an entry's next occurrence, or else its first. It reports false when it has none.
func NextMeeting(e core.Entry, now time.Time) (Meeting, *ical.Series, bool) {
	s, err := ical.One(e.Current())
	if err != nil {
		return Meeting{}, nil, false
	}
	o, ok := s.Next(now, meeting.Zone(e))
	if !ok {
		o, ok = s.Next(e.First, meeting.Zone(e))
	}
	return Meeting{e, o}, s, ok
}

func ofEntry(e core.Entry, now time.Time) Object {
	o := Object{Ref: e.ID.Ref(), Label: e.Label, About: "calendar entry, cancelled", Text: e.Text, Value: e}
	if m, s, ok := NextMeeting(e, now); ok {
		o.About = m.About()
		if s.Repeats() {
			o.About += ", one of a series"
		}
	}
	return o
}

// Meetings lists, in order, the occurrences in a stretch of time that the viewer may know of.
func (v *View) Meetings(from, to time.Time) (all []Meeting) {
	type event struct {
		uid      string
		audience core.Audience
	}
	seen := map[event]bool{} // one event may be in two calendars
	for _, e := range v.Snap.EntriesBetween(from, to) {
		_, configured := v.Config.Channel(e.Channel)
		calendarGone := e.Href != "" && !configured
		if !v.Sees(e.Label) || calendarGone || seen[event{e.UID, e.Audience}] {
			continue
		}
		seen[event{e.UID, e.Audience}] = true
		if s, err := ical.One(e.Current()); err == nil {
			for _, o := range s.Between(from, to, v.Zone) {
				all = append(all, Meeting{e, o})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Meeting) int { return a.Start.Compare(b.Start) })
	return all
}

// MeetingLine is an occurrence in one line. Its time is shown even when its words are a guest's.
func (v *View) MeetingLine(m Meeting) string {
	words := "(" + Pointer(m.Entry.Label) + ")"
	if v.Reads(m.Entry.Label) {
		words = text.Line(m.Title, lineBytes)
		if m.Location != "" {
			words += ", at " + text.Line(m.Location, lineBytes)
		}
		v.Mark(m.Entry.ID.Ref(), false)
	}
	return fmt.Sprintf("[%s] %s: %s", m.Entry.ID, m.About(), words)
}

// calendar lists the entry that a trigger is about with those that it overlaps, or else the entries
// on the days that the trigger names.
func (v *View) calendar(t core.Trigger) (lines []string) {
	var spans []dates.Span
	for _, link := range v.Snap.Links(t.ID.Ref(), calendarLines) {
		if link.Relation != core.Announces {
			continue
		}
		if o, ok := v.Load(link.Target); !ok {
			continue
		} else if m, _, ok := NextMeeting(o.Value.(core.Entry), t.Time); ok {
			spans = append(spans, dates.Span{From: m.Start, To: m.End})
			lines = append(lines, v.MeetingLine(m))
		} else {
			lines = append(lines, v.Line(o))
		}
	}
	if spans == nil && v.Snap.HasEntries() {
		spans = dates.Named(OfTrigger(t).Text, t.Time.In(v.Zone))
	}
	for _, span := range spans {
		for _, m := range v.Meetings(span.From, span.To) {
			if line := v.MeetingLine(m); len(lines) == calendarLines {
				return append(lines, "[more: list_events]")
			} else if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}
