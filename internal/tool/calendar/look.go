package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/memory"
	"superagent/internal/session"
	"superagent/internal/state/meeting"
	"superagent/internal/store"
	"superagent/internal/text/dates"
)

// maxListed bounds each list in a tool's result.
const maxListed = 100

type stretch struct {
	From string `json:"from"`
	To   string `json:"to,omitempty"`
}

func (s stretch) read(zone *time.Location) (from, to time.Time, err error) {
	from, _, err = dates.Moment("from", s.From, zone)
	if err != nil {
		return from, to, err
	}
	to, day, err := dates.Moment("to", cmp.Or(s.To, from.Format(time.DateOnly)), zone)
	if day {
		to = to.AddDate(0, 0, 1)
	}
	if err == nil && (!to.After(from) || to.After(from.AddDate(1, 0, 1))) {
		err = errors.New("to must be after from, by a year at most")
	}
	return from, to, err
}

func looking(c *session.Call, s stretch, show func(from, to time.Time, all []memory.Meeting) string,
) (session.Plan, error) {
	from, to, err := s.read(c.View.Zone)
	if err == nil &&
		!slices.ContainsFunc(meeting.Calendars(c.Config),
			func(cal meeting.Calendar) bool { return c.View.Sees(cal.Label()) }) {
		err = errors.New("no calendar may be seen from this conversation; a person's own is shown only in private")
	}
	return session.Inside(func(tx *store.Tx) (session.Result, error) {
		return session.Show(show(from, to, c.View.Meetings(from, to)))
	}), err
}

var listTool = session.Define("list_events",
	"List events and clashes. Calendar times are 2026-11-20[T14:30] in their zone; a last day is included.",
	func(c *session.Call, s stretch) (session.Plan, error) {
		return looking(c, s, func(_, _ time.Time, all []memory.Meeting) string {
			return cmp.Or(listed(c, "EVENTS", all), "The calendar has nothing then.")
		})
	})

func listed(c *session.Call, title string, all []memory.Meeting) string {
	var lines []string
	for i, m := range all[:min(len(all), maxListed)] {
		line := c.View.MeetingLine(m)
		for j, other := range all[:min(len(all), maxListed)] {
			if i != j && !m.Free && other.Busy() && m.Start.Before(other.End) && other.Start.Before(m.End) {
				line += " — clashes with " + other.Entry.ID.String()
			}
		}
		lines = append(lines, line)
	}
	if len(all) > maxListed {
		lines = append(lines, fmt.Sprintf("[%d more: ask for a shorter time]", len(all)-maxListed))
	}
	var b strings.Builder
	memory.Section(&b, title, lines)
	return b.String()
}

type findArgs struct {
	stretch
	Minutes int `json:"minutes,omitempty"`
}

var findTool = session.Define("find_time",
	"Show conflicts, and free gaps of at least minutes (30). Whole days mean 9:00 to 18:00.",
	func(c *session.Call, a findArgs) (session.Plan, error) {
		return looking(c, a.stretch, func(from, to time.Time, all []memory.Meeting) string {
			busy := slices.DeleteFunc(all, func(m memory.Meeting) bool { return !m.Busy() })
			_, days, _ := dates.Moment("from", a.From, c.View.Zone)
			var lines []string
			for _, gap := range free(windows(from, to, days), busy, time.Duration(max(cmp.Or(a.Minutes, 30), 1))*time.Minute) {
				lines = append(lines, memory.Stamp(gap.from, c.View.Zone)+" to "+memory.Stamp(gap.to, c.View.Zone))
			}
			var b strings.Builder
			memory.Section(&b, "FREE", lines[:min(len(lines), maxListed)])
			return cmp.Or(listed(c, "CONFLICTS", busy), "Nothing conflicts.\n") + cmp.Or(b.String(), "No gap is long enough.")
		})
	})

type span struct{ from, to time.Time }

func windows(from, to time.Time, days bool) (all []span) {
	if !days {
		return []span{{from, to}}
	}
	for day := from; day.Before(to); day = day.AddDate(0, 0, 1) {
		at := func(hour int) time.Time {
			return time.Date(day.Year(), day.Month(), day.Day(), hour, 0, 0, 0, day.Location())
		}
		all = append(all, span{at(9), slices.MinFunc([]time.Time{at(18), to}, time.Time.Compare)})
	}
	return all
}

// free lists the gaps that meetings, in order of their starts, leave in some windows.
func free(windows []span, busy []memory.Meeting, least time.Duration) (gaps []span) {
	for _, w := range windows {
		for _, m := range busy {
			if m.Start.Before(w.to) && m.End.After(w.from) {
				gaps = append(gaps, span{w.from, m.Start})
				w.from = m.End
			}
		}
		gaps = append(gaps, w)
	}
	return slices.DeleteFunc(gaps, func(s span) bool { return s.to.Sub(s.from) < least })
}
