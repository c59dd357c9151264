// Package memory shows stored objects to models and people: by ID, by search, and inlined beside
// what they belong to. Whatever a viewer may not see is left out, and a guest's words reach an
// unexposed viewer only as a pointer.
package memory

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/store"
)

// Object is any stored thing, in the terms that showing and searching need.
type Object struct {
	Ref core.Ref
	core.Label
	// About describes the object in words by code alone, and is safe to show to anyone who sees it.
	About string
	// Author and Text are people's or models' words.
	Author string
	Text   string
	Thread core.ThreadID
	Place  string // CHANNEL/PLACE
	Time   time.Time
	// Value is the stored row.
	Value any
}

// Load finds an object of any kind.
func Load(snap *store.Snapshot, ref core.Ref) (o Object, ok bool) {
	letter, n := ref.Split()
	switch letter {
	case core.TriggerLetter:
		t, ok := snap.Trigger(core.TriggerID(n))
		return OfTrigger(t), ok
	case core.ThreadLetter:
		h, ok := snap.Thread(core.ThreadID(n))
		return Object{
			Ref:   h.ID.Ref(),
			Label: h.Label,
			About: "thread in " + h.Channel,
			Text:  h.Title,
			Place: h.Where(),
			Value: h,
		}, ok
	case core.TaskLetter:
		t, ok := snap.Task(core.TaskID(n))
		return OfTask(t), ok
	case core.JobLetter:
		j, ok := snap.Job(core.JobID(n))
		return ofJob(j), ok
	case core.AttachmentLetter:
		a, ok := snap.Attachment(core.AttachmentID(n))
		return Object{Ref: a.ID.Ref(), Label: a.Label, About: fmt.Sprintf("file of %d bytes from %s", a.Size, a.Owner),
			Text: paragraphs(a.Name, a.Text), Time: a.Created, Value: a}, ok
	case core.OutgoingLetter:
		o, ok := snap.Outgoing(core.OutgoingID(n))
		h, _ := snap.Thread(o.Thread)
		return OfOutgoing(o, h), ok
	case core.NoteLetter:
		note, ok := snap.Note(core.NoteID(n))
		return OfNote(note), ok
	case core.ApprovalLetter:
		a, ok := snap.Approval(core.ApprovalID(n))
		return Object{Ref: a.ID.Ref(), Label: a.Label, About: fmt.Sprintf("approval for %s, %s", a.Tool, a.State),
			Text: paragraphs(a.Action, a.Draft), Time: a.Created, Value: a}, ok
	case core.ScheduleLetter:
		s, ok := snap.Schedule(core.ScheduleID(n))
		return ofSchedule(s), ok
	case core.EntryLetter:
		e, ok := snap.Entry(core.EntryID(n))
		return ofEntry(e, snap.Now), ok
	case core.EpochLetter:
		e, ok := snap.Epoch(core.EpochID(n))
		s, _ := snap.Session(e.Session)
		return Object{
			Ref:   e.ID.Ref(),
			Label: s.From(e.Origins),
			About: fmt.Sprintf("turns of the %s session %s", s.Role, s.ID),
			Time:  e.Created,
			Value: e,
		}, ok
	case core.SessionLetter:
		s, ok := snap.Session(core.SessionID(n))
		return Object{Ref: s.ID.Ref(), Label: s.Label, About: string(s.Role) + " session", Value: s}, ok
	}
	return Object{}, false
}

// OfTrigger is a trigger as an object.
func OfTrigger(t core.Trigger) Object {
	return Object{
		Ref:    t.ID.Ref(),
		Label:  t.Label,
		About:  fmt.Sprintf("%s from %s in %s", t.Kind, standing(t), t.Channel),
		Author: t.Author,
		Text:   paragraphs(t.Subject, t.Words()),
		Thread: t.Thread,
		Place:  t.Channel + "/" + t.Place,
		Time:   t.Time,
		Value:  t,
	}
}

func standing(t core.Trigger) string {
	switch {
	case t.Person != "":
		return "a member"
	case t.Bot:
		return "a bot"
	case t.Guest():
		return "a guest"
	}
	return "the service"
}

// OfTask is a task as an object.
func OfTask(t core.Task) Object {
	about := "task, " + string(t.State)
	if t.Awaits != "" {
		about += " for " + t.Awaits.Phrase()
	}
	return Object{Ref: t.ID.Ref(), Label: t.Label, About: about, Text: paragraphs(t.Title, t.Question, t.Plan, t.Result, t.Brief),
		Thread: t.Thread, Time: t.Created, Value: t}
}

// OfOutgoing is one of our messages as an object.
func OfOutgoing(o core.Outgoing, h core.Thread) Object {
	about := "our message"
	if o.Draft {
		about = "our draft"
	}
	if o.State != core.Sent {
		about += " (" + string(o.State) + ")"
	}
	return Object{
		Ref:    o.ID.Ref(),
		Label:  o.Label,
		About:  about,
		Text:   o.Text,
		Thread: o.Thread,
		Place:  h.Where(),
		Time:   o.Created,
		Value:  o,
	}
}

func ofJob(j core.Job) Object {
	about := fmt.Sprintf("%s job of %s, ", j.Tool, j.Task)
	if j.State == core.JobEnded {
		about += fmt.Sprint("ended with code ", j.Code)
	} else if j.Service {
		about += "running as a service"
	} else {
		about += "running"
	}
	return Object{
		Ref:   j.ID.Ref(),
		Label: j.Label,
		About: about,
		Text:  paragraphs(j.Summary, j.Output),
		Time:  j.Created,
		Value: j,
	}
}

func ofSchedule(s core.Schedule) Object {
	about := "schedule, over"
	if zone, err := time.LoadLocation(cmp.Or(s.Timezone, "Local")); err == nil && !s.Next.IsZero() {
		about = "schedule, next at " + Stamp(s.Next, zone)
	}
	if s.Paused {
		about = "schedule, paused"
	}
	if s.Act {
		about += ", a request"
	}
	if zone, err := time.LoadLocation(s.Timezone); err == nil && !s.Until.IsZero() {
		about += ", until " + Stamp(s.Until, zone)
	}
	if s.Cron != "" {
		about += fmt.Sprintf(", repeating %q", s.Cron)
	}
	return Object{
		Ref:    s.ID.Ref(),
		Label:  s.Label,
		About:  about,
		Author: s.Person,
		Text:   s.Text,
		Thread: s.Thread,
		Time:   s.Created,
		Value:  s,
	}
}

func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}

// Stamp writes a time for a model, which cannot work out weekdays.
func Stamp(t time.Time, zone *time.Location) string {
	return t.In(zone).Format("Mon 2006-01-02 15:04 -07:00")
}

// As gives the row of an object that was looked for, if it is of the kind wanted.
func As[T any](o Object, err error) (T, error) {
	value, ok := o.Value.(T)
	if err == nil && !ok {
		err = core.Invalidf("%s is not the right kind of object here: this takes the ID of %s", o.Ref, nounOf[T]())
	}
	return value, err
}

// nounOf names a kind of row, with its article.
func nounOf[T any]() string {
	noun := strings.ToLower(reflect.TypeFor[T]().Name())
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}
