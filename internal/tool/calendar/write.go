package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/authority"
	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/memory"
	"superagent/internal/session"
	"superagent/internal/state/meeting"
	"superagent/internal/store"
	"superagent/internal/text/dates"
	"superagent/internal/text/ical"
)

// patience is how long a write may take and still answer its own call.
const patience = 20 * time.Second

// details are what both tools can set.
type details struct {
	End         string   `json:"end,omitempty"`
	Location    string   `json:"location,omitempty"`
	Description string   `json:"description,omitempty"`
	Repeat      string   `json:"repeat,omitempty"`
	Invite      []string `json:"invite,omitempty"`
}

// change reads a call's arguments. Without an end, the event is as long as it was.
func (d details) change(title, start string, length time.Duration, zone *time.Location) (c ical.Change, err error) {
	c = ical.Change{Title: title, Location: d.Location, Description: d.Description}
	if start == "" && d.End == "" {
		return c, nil
	}
	if c.Start, c.AllDay, err = dates.Moment("start", start, zone); err != nil {
		return c, err
	}
	c.End = c.Start.Add(length)
	if c.AllDay {
		c.End = c.Start.AddDate(0, 0, max(int(length.Round(24*time.Hour).Hours()/24), 1))
	}
	if d.End == "" {
		return c, nil
	}
	var day bool
	if c.End, day, err = dates.Moment("end", d.End, zone); day {
		c.End = c.End.AddDate(0, 0, 1)
	}
	if err == nil && (day != c.AllDay || !c.End.After(c.Start)) {
		err = errors.New("start and end must both be days or both be times, with the end after the start")
	}
	return c, err
}

func summary(c ical.Change) (s string) {
	if !c.Start.IsZero() {
		s = "\nwhen: " + ical.Occurrence{Start: c.Start, End: c.End, AllDay: c.AllDay}.When()
	}
	for _, field := range [][2]string{{"title", c.Title}, {"where", c.Location}, {"description", c.Description}, {"repeating", c.Repeat}, {"inviting", strings.Join(c.Invite, ", ")}} {
		if field[1] != "" {
			s += fmt.Sprintf("\n%s: %q", field[0], field[1])
		}
	}
	return s
}

// writing plans a job that writes to a calendar. One that mails other people always needs approval.
func writing[J any](c *session.Call, launch session.Launch[J], args J, l core.Label, mails bool, summary string,
) session.Plan {
	asked := c.Task.ID == 0 && slices.ContainsFunc(c.Events(), func(i core.Item) bool { return i.FromMember })
	plan := session.Plan{
		Needs:   session.Needs(authority.Action{Verb: authority.Reach, Object: l, Supervised: mails, Home: asked}),
		Summary: summary,
		Do: func(tx *store.Tx) (session.Result, error) {
			return launch(tx, args, session.Start{Summary: "write to the calendar", Wait: patience, Patient: true,
				Otherwise: "%s is writing to the calendar; you will hear."}), nil
		},
	}
	events := c.Events()
	if c.Task.ID == 0 && len(events) == 1 {
		plan.Trigger, _ = c.InHand(events[0].Trigger)
		// The request for approval is an answer, as far as it goes.
		plan.Answers = func(i core.Item) bool { return i.ID == events[0].ID && (mails || c.Session.Guest()) }
	}
	return plan
}

// writable picks a calendar that a label's audience may write to: the one named, or else their own.
func writable(all []meeting.Calendar, name string, l core.Label) (meeting.Calendar, error) {
	viewer := authority.Viewer{Space: l.Space, Audience: l.Audience}
	all = slices.DeleteFunc(all, func(cal meeting.Calendar) bool {
		return !cal.Writable || !viewer.Sees(cal.Label()) || name != "" && cal.Name != name
	})
	if len(all) == 0 {
		return meeting.Calendar{}, errors.New(
			"no such calendar can be written from this conversation; a person's own is written only in private",
		)
	}
	return all[max(slices.IndexFunc(all, func(cal meeting.Calendar) bool { return cal.Owner != "" }), 0)], nil
}

// put writes a series, and ends the job with the entry that it became.
func (a *Tools) put(ctx context.Context, name string, e core.Entry, s *ical.Series, source core.TriggerID,
) (job.Outcome, error) {
	ch, err := a.Channel(name)
	writer, ok := ch.(channel.CalendarWriter)
	if !ok {
		return job.Outcome{}, cmp.Or(err, fmt.Errorf("%s is not a calendar", name))
	}
	err = writer.Put(ctx, s.UID, channel.CalendarObject{Href: e.Href, ETag: e.ETag, Data: s.String()})
	return job.Outcome{Then: func(tx *store.Tx, o *job.Outcome) {
		for _, e := range tx.EntriesByUID(s.UID) {
			if written, _ := memory.Load(tx.Snapshot, e.ID.Ref()); e.Channel == name {
				o.Text = fmt.Sprintf("[%s] %s", e.ID, written.About)
				if source != 0 {
					tx.AddLink(source.Ref(), core.Announces, e.ID.Ref())
				}
			}
		}
	}}, err
}

func (a *Tools) load(ctx context.Context, r job.Run, id core.EntryID) (e core.Entry, zone *time.Location, err error) {
	err = a.DB.Read(ctx, func(snap *store.Snapshot) error {
		e, _ = snap.Entry(id)
		zone = meeting.ZoneOf(snap, a.Config.Load(), r.Audience.Person())
		return nil
	})
	return e, zone, err
}

type createArgs struct {
	Title string `json:"title"`
	Start string `json:"start"`
	details
	Source   core.TriggerID `json:"source,omitzero"`
	Calendar string         `json:"calendar,omitempty"`
}

func (a createArgs) read(cal meeting.Calendar, zone *time.Location) (ical.Change, error) {
	if strings.TrimSpace(a.Title) == "" || a.Start == "" {
		return ical.Change{}, errors.New("an event needs a title and a start")
	}
	change, err := a.change(a.Title, a.Start, time.Hour, zone)
	change.Organizer, change.Invite = cal.Address, a.Invite
	if err == nil && a.Repeat != "" {
		change.Repeat, err = ical.CheckRule(a.Repeat, change.Start, change.AllDay)
	}
	return change, err
}

func planCreate(c *session.Call, a createArgs, launch session.Launch[createArgs]) (session.Plan, error) {
	cal, err := writable(meeting.Calendars(c.Config), a.Calendar, c.Session.Label)
	if err == nil && a.Source != 0 {
		_, err = c.Find(a.Source.Ref())
	}
	if err == nil {
		a.Invite, err = invitees(c, cal, a.Invite)
	}
	if err != nil {
		return session.Plan{}, err
	}
	change, err := a.read(cal, c.View.Zone)
	return writing(c, launch, a, cal.Label(), len(a.Invite) > 0,
		"Add an event to the calendar "+cal.Name+summary(change)), err
}

func (a *Tools) create(ctx context.Context, r job.Run, args createArgs) (job.Outcome, error) {
	cal, err := writable(meeting.Calendars(a.Config.Load()), args.Calendar, r.Label)
	_, zone, unread := a.load(ctx, r, 0)
	if err = cmp.Or(err, unread); err != nil {
		return job.Outcome{}, err
	}
	change, err := args.read(cal, zone)
	if err != nil {
		return job.Outcome{}, err
	}
	s, err := ical.New(r.Key, change, r.Created) // the job's key, so that a second attempt adds nothing
	if err != nil {
		return job.Outcome{}, err
	}
	return a.putAndInvite(ctx, r, cal.Name, core.Entry{}, s, args.Source)
}
