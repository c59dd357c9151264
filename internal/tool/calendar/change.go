package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/memory"
	"superagent/internal/session"
	"superagent/internal/state/meeting"
	"superagent/internal/text/ical"
)

type changeArgs struct {
	Entry core.EntryID `json:"entry"`
	On    string       `json:"on,omitempty"`
	Title string       `json:"title,omitempty"`
	Start string       `json:"start,omitempty"`
	details
	Cancel bool `json:"cancel,omitempty"`
}

// edit is a change, and what it is made to.
type edit struct {
	series *ical.Series
	// occurrence is the one that changes or, with whole, the first.
	occurrence ical.Occurrence
	whole      bool
	ical.Change
}

func (a changeArgs) read(e core.Entry, now time.Time, zone *time.Location) (ed edit, err error) {
	m, s, ok := memory.NextMeeting(e, now)
	ed = edit{series: s, occurrence: m.Occurrence}
	switch {
	case !ok:
		return ed, fmt.Errorf("%s is cancelled", e.ID)
	case m.Answer() != "":
		return ed, fmt.Errorf("%s is someone else's meeting; answer it, with another time in the text", e.ID)
	case a.Title+a.Start+a.End+a.Location+a.Description+a.Repeat == "" && len(a.Invite) == 0 && !a.Cancel:
		return ed, errors.New("say what to change")
	case s.Repeats() && strings.EqualFold(a.On, "all"):
		ed.occurrence, _ = s.Next(e.First, zone)
		ed.whole = true
	case s.Repeats():
		from, to, err := stretch{From: a.On}.read(zone)
		all := s.Between(from, to, zone)
		if err != nil || len(all) == 0 || a.Repeat != "" {
			return ed, fmt.Errorf("%s is a series: `on` must be all or, with no `repeat`, the day of one of its occurrences", e.ID)
		}
		// The day may begin with the end of last night's.
		ed.occurrence = all[max(slices.IndexFunc(all, func(o ical.Occurrence) bool { return !o.Start.Before(from) }), 0)]
	}
	o := ed.occurrence
	beginsToRepeat := a.Repeat != "" && !s.Repeats()
	if a.Start == "" && (a.End != "" || beginsToRepeat) {
		a.Start = o.Start.Format(time.RFC3339)
		if o.AllDay {
			a.Start = o.Start.Format(time.DateOnly)
		}
	}
	if ed.Change, err = a.change(a.Title, a.Start, o.End.Sub(o.Start), zone); err != nil {
		return ed, err
	}
	ed.Cancel, ed.Organizer, ed.Invite = a.Cancel, e.Attendee, a.Invite
	return ed, ed.setRule(a.Repeat, zone)
}

// setRule checks a new rule, or else that a series which is moved still fits its own.
func (ed *edit) setRule(given string, zone *time.Location) (err error) {
	switch {
	case given != "" && ed.Start.IsZero():
		ed.Repeat, err = ical.CheckRule(given, ed.occurrence.Start.In(zone), ed.occurrence.AllDay)
	case given != "":
		ed.Repeat, err = ical.CheckRule(given, ed.Start, ed.AllDay)
	case ed.whole && !ed.Start.IsZero() && ed.series.Rule() != "":
		ed.Repeat, err = ical.CheckRule(ed.series.Rule(), ed.Start, ed.AllDay)
	}
	return err
}

func planChange(c *session.Call, a changeArgs, launch session.Launch[changeArgs]) (session.Plan, error) {
	e, err := session.Find[core.Entry](c, a.Entry.Ref())
	if err != nil {
		return session.Plan{}, err
	}
	cal, _ := meeting.CalendarNamed(c.Config, e.Channel)
	if a.Invite, err = invitees(c, cal, a.Invite); err != nil {
		return session.Plan{}, err
	}
	ed, err := a.read(e, c.Snap.Now, c.View.Zone)
	if err == nil && (!cal.Writable || e.Href == "") {
		err = fmt.Errorf("%s is not in a calendar that can be written", e.ID)
	}
	if err != nil {
		return session.Plan{}, err
	}
	verb, o := "Change", ed.occurrence
	if a.Cancel {
		verb = "Cancel"
	}
	what := fmt.Sprintf("%s %q of %s", verb, o.Title, o.When())
	if ed.whole {
		what += ", and its whole series"
	}
	what += summary(ed.Change)
	if ed.whole && !ed.Start.IsZero() {
		what += "\nThe series then starts at that time, and loses its moved and cancelled occurrences."
	}
	if ed.whole {
		o.Event = ed.series.Main()
	}
	others := slices.DeleteFunc(o.Attendees(), func(who string) bool { return who == e.Attendee })
	if len(others) > 0 {
		what += fmt.Sprintf("\nThis is told to %q.", others)
	}
	return writing(c, launch, a, e.Label, len(others)+len(a.Invite) > 0, what), nil
}

func (a *Tools) change(ctx context.Context, r job.Run, args changeArgs) (job.Outcome, error) {
	e, zone, err := a.load(ctx, r, args.Entry)
	if err != nil {
		return job.Outcome{}, err
	}
	ed, err := args.read(e, r.Created, zone)
	if err == nil && ed.whole {
		err = ed.series.EditAll(ed.Change, time.Now())
	} else if err == nil {
		err = ed.series.Edit(ed.occurrence, ed.Change, time.Now())
	}
	if err != nil {
		return job.Outcome{}, err
	}
	return a.putAndInvite(ctx, r, e.Channel, e, ed.series, 0)
}
