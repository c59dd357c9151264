package api

import (
	"cmp"
	"time"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/text/dates"
	"superagent/internal/text/ical"
)

// Days is a stretch of the calendar. To is not part of it.
type Days struct {
	From string `json:"from,omitempty"` // today, unless given
	To   string `json:"to,omitempty"`   // a week later, unless given
}

// Calendar is the occurrences in a stretch of time, in order.
type Calendar struct {
	Events []Occurrence `json:"events"`
}

// Occurrence is one event. Start and End are RFC 3339 times, or dates when it lasts all day.
type Occurrence struct {
	ID       core.EntryID `json:"id"`
	Title    string       `json:"title"`
	Start    string       `json:"start"`
	End      string       `json:"end"`
	Location string       `json:"location,omitempty"`
	Calendar string       `json:"calendar,omitempty"` // none for an invitation that is known only from mail
	Answer   ical.Answer  `json:"answer,omitempty"`
}

const maxYears = 50

var calendarRoutes = []Route{
	Query("GET /v1/calendar", "List calendar events, with recurrences expanded.",
		func(_ *Request, h *command.Reader, q Days) (Calendar, error) {
			out := Calendar{Events: []Occurrence{}}
			zone := h.View.Zone
			from, _, err := dates.Moment("from", cmp.Or(q.From, h.Snap.Now.In(zone).Format(time.DateOnly)), zone)
			to, _, wrong := dates.Moment("to", cmp.Or(q.To, from.AddDate(0, 0, 7).Format(time.DateOnly)), zone)
			if err = cmp.Or(err, wrong); err != nil {
				return out, err
			} else if to.Before(from) || to.After(from.AddDate(maxYears, 0, 0)) {
				return out, core.Invalidf("to must be after from, by %d years at most", maxYears)
			}
			for _, m := range h.View.Meetings(from, to) {
				layout := time.RFC3339
				if m.AllDay {
					layout = time.DateOnly
				}
				out.Events = append(out.Events, Occurrence{
					m.Entry.ID,
					m.Title,
					m.Start.Format(layout),
					m.End.Format(layout),
					m.Location,
					m.Entry.Channel,
					m.Answer(),
				})
			}
			return out, nil
		}),
}
