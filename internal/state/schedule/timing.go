package schedule

import (
	"strings"
	"time"

	"superagent/internal/core"
)

// Timing says when a schedule fires, as a person or a model writes it. An empty field changes nothing.
type Timing struct {
	// At is the one time, or the start of a schedule that repeats.
	At string `json:"at,omitempty"`
	// Cron is five fields, an interval such as "every 2 weeks", or days such as "first Monday 09:00".
	Cron string `json:"cron,omitempty"`
	// Until is the last time or day.
	Until string `json:"until,omitempty"`
}

// none, given as Cron or Until, takes that away.
const none = "none"

// intervalPrefix starts the stored form of an interval, which counts from the schedule's start.
const intervalPrefix = "every "

// Apply gives a schedule the timing, read at the present time in its person's zone, and works out its next run.
func (w Timing) Apply(s *core.Schedule, now time.Time) error {
	if w == (Timing{}) && s.ID != 0 {
		return nil
	}
	s.Timezone = now.Location().String()
	if w.Cron != "" {
		if err := setRepetition(s, plain(w.Cron), now); err != nil {
			return err
		}
	}
	if err := w.setBounds(s, now); err != nil {
		return err
	}
	switch {
	case s.Cron != "":
		s.Next = After(*s, now.Location(), now)
	case w.At != "":
		s.Next, s.Start = s.Start, time.Time{}
	case s.Next.IsZero():
		return core.Invalidf("give `at`, `cron` or both")
	}
	switch {
	case s.Cron == "" && w.Until != "" && !s.Until.IsZero():
		return core.Invalidf("`until` ends a schedule that repeats, so it needs `cron`")
	case s.Next.IsZero() && s.Until.IsZero():
		return core.Invalidf("the cron line %q never fires", s.Cron)
	case s.Next.IsZero():
		return core.Invalidf("it would not fire once before its end, %s", s.Until.In(now.Location()).Format(dateLayout))
	}
	return nil
}

func (w Timing) setBounds(s *core.Schedule, now time.Time) error {
	if w.At != "" {
		start, wholeDay, err := parseMoment("`at`", w.At, now)
		switch {
		case err != nil:
			return err
		case s.Cron == "" && start.Before(now):
			return core.Invalidf("%s has passed; it is now %s", w.At, now.Format(dateLayout))
		case wholeDay && s.Cron != "" && !strings.HasPrefix(s.Cron, intervalPrefix):
			start = onTheClock(rezone(start, time.UTC).Truncate(oneDay), now.Location())
		}
		s.Start = start
	}
	if w.Until == "" {
		return nil
	}
	if plain(w.Until) == none {
		s.Until = time.Time{}
		return nil
	}
	until, wholeDay, err := parseMoment("`until`", w.Until, now)
	if wholeDay {
		until = onTheClock(rezone(until, time.UTC).Truncate(oneDay).Add(oneDay-time.Second), now.Location())
	}
	s.Until = until
	return err
}

func setRepetition(s *core.Schedule, given string, now time.Time) error {
	if given == none {
		s.Cron, s.Start, s.Until = "", time.Time{}, time.Time{}
		return nil
	}
	if strings.HasPrefix(s.Cron, intervalPrefix) && s.ID != 0 {
		s.Start = time.Time{} // it only anchored the interval
	}
	if line, ok := cronOf(given); ok {
		s.Cron = line
		return nil
	}
	length, minutes := cutTime(strings.TrimPrefix(strings.TrimPrefix(given, "@"), intervalPrefix))
	if unit, ordinal := strings.CutPrefix(length, "second "); ordinal { // "every second week" is not a week and a second
		length = "other " + unit
	}
	if sp, ok := parseSpan(length); ok {
		if sp.longest() < time.Minute {
			return core.Invalidf("a schedule repeats once a minute at most")
		}
		s.Cron, s.Start = intervalPrefix+length, sp.add(now, 1)
		if minutes >= 0 {
			s.Start = onTheClock(rezone(now, time.UTC).Truncate(oneDay).Add(time.Duration(minutes)*time.Minute), now.Location())
		} else if !s.Next.IsZero() && sp.longest() >= oneDay { // a schedule that is being changed keeps its time of day
			s.Start = s.Next
		}
		return nil
	}
	if _, err := parseCron(given); err != nil {
		return err
	}
	s.Cron = strings.ToUpper(given)
	return checkMeaning(given)
}

// After is a schedule's first run after a time, or zero if it has none or does not repeat.
func After(s core.Schedule, zone *time.Location, t time.Time) (next time.Time) {
	if length, isInterval := strings.CutPrefix(s.Cron, intervalPrefix); isInterval {
		sp, _ := parseSpan(length) // it was checked when it was set
		for n := int(max(t.Sub(s.Start)/sp.longest(), 0)); !next.After(t); n++ {
			next = sp.add(s.Start.In(zone), n)
		}
	} else if line, err := parseCron(s.Cron); err == nil {
		if s.Start.After(t) {
			t = s.Start.Add(-time.Second)
		}
		next = line.next(zone, t)
	}
	if !s.Until.IsZero() && next.After(s.Until) {
		return time.Time{}
	}
	return next
}

// Coming lists a schedule's next three runs, or as many as it has left.
func Coming(s core.Schedule, zone *time.Location) (all []time.Time) {
	for t := s.Next; !t.IsZero() && !s.Paused && len(all) < 3; t = After(s, zone, t) {
		all = append(all, t.In(zone))
	}
	return all
}

const dateLayout = "Mon 2006-01-02 15:04 -07:00"

// Dates says in words by code when a schedule fires.
func Dates(s core.Schedule, zone *time.Location) string {
	if s.Paused {
		return "paused"
	}
	var all []string
	for _, t := range Coming(s, zone) {
		all = append(all, t.Format(dateLayout))
	}
	if len(all) == 0 {
		return "over"
	}
	words := "first for " + strings.Join(all, ", then ")
	if !s.Until.IsZero() {
		words += "; it ends " + s.Until.In(zone).Format(dateLayout)
	}
	return words
}
