package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/memory"
	"superagent/internal/outbox"
	"superagent/internal/session"
	"superagent/internal/state/meeting"
	"superagent/internal/store"
	"superagent/internal/text/ical"
)

type answerArgs struct {
	Entry  core.EntryID `json:"entry"`
	Answer string       `json:"answer"`
	Text   string       `json:"text,omitempty"`
}

func (a answerArgs) answer() ical.Answer {
	return map[string]ical.Answer{"accept": ical.Accepted, "decline": ical.Declined, "tentative": ical.Tentative}[strings.ToLower(a.Answer)]
}

// ways are how an answer takes effect: by mail, in a calendar, or both.
type ways struct {
	mail     core.Trigger // the invitation, if it came to the person's own mailbox
	calendar string
}

func waysOf(snap *store.Snapshot, c *config.Config, e core.Entry, answer ical.Answer) (w ways) {
	t, _ := snap.Trigger(e.Mail)
	ch, _ := c.Channel(t.Channel)
	if ch.Traits.Owner != "" {
		w.mail = t
	}
	for _, cal := range slices.Backward(meeting.Calendars(c)) {
		adds := e.Href == "" && answer != ical.Declined && cal.Label().SameReaders(e.Label)
		if cal.Writable && (adds || e.Href != "" && cal.Name == e.Channel) {
			w.calendar = cal.Name
			if w.mail.ID == 0 && cal.Address == "" {
				w.calendar = "" // there is no telling which attendee to answer for
			}
		}
	}
	return w
}

func (a *Tools) planAnswer(c *session.Call, args answerArgs, launch session.Launch[answerArgs]) (session.Plan, error) {
	e, err := session.Find[core.Entry](c, args.Entry.Ref())
	if err != nil {
		return session.Plan{}, err
	}
	m, s, ok := memory.NextMeeting(e, c.Snap.Now)
	answer := args.answer()
	w := waysOf(c.Snap, c.Config, e, answer)
	switch {
	case answer == "":
		return session.Plan{}, errors.New("answer must be accept, decline or tentative")
	case !ok || m.Organizer == "" || m.Organizer == e.Attendee:
		return session.Plan{}, fmt.Errorf("%s is cancelled, or is not an invitation", e.ID)
	case w.mail.ID == 0 && w.calendar == "":
		return session.Plan{}, fmt.Errorf(
			"%s cannot be answered from here: it is in no calendar that can be written, and came to no mailbox that is watched",
			e.ID)
	case w.mail.ID == 0 && args.Text != "":
		return session.Plan{}, errors.New("this answer goes through the calendar, which carries no text; leave that out")
	}
	what := fmt.Sprintf("Answer %q to %q, %s", strings.ToLower(string(answer)), m.Title, m.When())
	if s.Repeats() {
		what += ", and the rest of its series"
	}
	if w.mail.ID != 0 {
		what += fmt.Sprintf("\nby mail to %q", s.Main().Organizer)
	}
	if w.calendar != "" {
		what += fmt.Sprintf("\nin the calendar %s, whose organizer is %q", w.calendar, s.Main().Organizer)
	}
	harmless := func(o memory.Meeting) bool { return o.Entry.UID == e.UID || !o.Busy() }
	if clashes := slices.DeleteFunc(c.View.Meetings(m.Start, m.End), harmless); len(clashes) > 0 {
		what += fmt.Sprintf("\nIt clashes with %q, %s.", clashes[0].Title, clashes[0].When())
	}
	plan := writing(c, launch, args, e.Label, true, what)
	if w.mail.ID == 0 {
		return plan, nil
	}
	write := plan.Do
	plan.Draft = cmp.Or(args.Text,
		map[ical.Answer]string{ical.Accepted: "Accepted.", ical.Declined: "Declined.", ical.Tentative: "Tentatively accepted."}[answer])
	plan.Do = func(tx *store.Tx) (result session.Result, err error) {
		id := mailAnswer(tx, c, w.mail, s, s.Reply(e.Attendee, answer, c.Snap.Now), plan.Draft)
		s.SetAnswer(e.Attendee, answer, true)
		e.Offer = s.String()
		meeting.Save(tx, &e, a.Mask)
		if w.calendar != "" {
			result, err = write(tx)
		}
		result.Text = fmt.Sprintf("The answer is queued as %s. %s", id, result.Text)
		result.Effects = append(result.Effects, id.Ref())
		return result, err
	}
	return plan, nil
}

// mailAnswer writes to the organizer: in the invitation's thread, unless someone else passed it on.
func mailAnswer(tx *store.Tx, c *session.Call, invitation core.Trigger, s *ical.Series, reply, note string,
) core.OutgoingID {
	h, _ := c.Snap.Thread(invitation.Thread)
	if organizer := s.Main().Organizer; invitation.Account != organizer || invitation.Route == "" {
		h = outbox.Begin(tx, core.Thread{
			Label:      invitation.Label,
			GuestsRead: true,
			Channel:    h.Channel,
			Account:    organizer,
			Title:      "Re: " + s.Main().Title,
		})
	}
	o := core.Outgoing{
		Label:   h.From(c.Authored()),
		Thread:  h.ID,
		ReplyTo: invitation.ID,
		Text:    note,
		Session: c.Session.ID,
		Turn:    c.Turn,
		Task:    c.Task.Family(),
	}
	o.Files = []core.AttachmentID{
		tx.AddAttachment(h.ID.Ref(), o.Label,
			core.File{Name: "reply.ics", Type: ical.ReplyType, Data: []byte(reply), Guest: true}),
	}
	return outbox.Post(tx, o)
}

func (a *Tools) answer(ctx context.Context, r job.Run, args answerArgs) (job.Outcome, error) {
	var e core.Entry
	var w ways
	err := a.DB.Read(ctx, func(snap *store.Snapshot) error {
		e, _ = snap.Entry(args.Entry)
		w = waysOf(snap, a.Config.Load(), e, args.answer())
		return nil
	})
	if err != nil {
		return job.Outcome{}, err
	}
	s, err := ical.One(e.Current())
	if err != nil {
		return job.Outcome{}, fmt.Errorf("%s has been removed", e.ID)
	}
	s.SetAnswer(e.Attendee, args.answer(), w.mail.ID != 0)
	return a.put(ctx, w.calendar, e, s, 0)
}
