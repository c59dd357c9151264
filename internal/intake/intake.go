// Package intake stores each event as a trigger and sends it on its way, in one transaction. When
// Accept returns, the trigger is on disk and has a verdict or waits for triage.
package intake

import (
	"cmp"
	"context"
	"log/slog"
	"mime"
	"net/http"
	"path"

	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/state/mailbox"
	"superagent/internal/state/meeting"
	"superagent/internal/state/people"
	"superagent/internal/state/setting"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
)

// Intake takes events in.
type Intake struct {
	DB       *store.DB
	Config   *config.Live
	Settings *setting.Settings
	Log      *slog.Logger
	// Command carries out a trigger that is a command to code, and reports whether it was one. It is nil
	// in an Intake for events that code or another agent makes, which are never commands.
	Command func(tx *store.Tx, t core.Trigger, in core.Place) bool
	// Mask hides known secrets that someone pasted.
	Mask func(string) string
	// Pasted, if set, fetches what an event links to, before the event is stored.
	Pasted func(ctx context.Context, channel string, e core.Event)
}

// Accept stores a channel's events durably, all or none.
func (in *Intake) Accept(ctx context.Context, channel string, events ...core.Event) ([]core.TriggerID, error) {
	cleaned := make([]core.Event, len(events))
	for i, e := range events {
		if in.Pasted != nil {
			in.Pasted(ctx, channel, e)
		}
		cleaned[i] = in.clean(e) // which takes a while for a long text, so no other writer waits for it
	}
	ids := make([]core.TriggerID, len(cleaned))
	err := in.DB.Write(ctx, func(tx *store.Tx) error {
		for i, e := range cleaned {
			ids[i] = in.take(tx, channel, e)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	in.Log.Debug("accepted", "channel", channel, "triggers", ids)
	return ids, nil
}

// Take is Accept for one event, inside a transaction.
func (in *Intake) Take(tx *store.Tx, name string, e core.Event) core.TriggerID {
	return in.take(tx, name, in.clean(e))
}

func (in *Intake) take(tx *store.Tx, name string, e core.Event) core.TriggerID {
	if id := tx.TriggerByKey(name, e.Key); id != 0 {
		return id
	}
	e = heardBefore(tx, name, e)
	c := in.Config.Load()
	ch, _ := c.Channel(name)
	person, lapsed := people.Identify(tx, c, ch, e.Author)
	if lapsed != "" {
		task.Lapse(tx, lapsed, e.Place.Key)
	}
	space, person := spaceOf(tx.Snapshot, c, ch, e, person)
	t := core.Trigger{
		Channel:  name,
		Place:    e.Place.Key,
		Key:      e.Key,
		Kind:     e.Kind,
		Message:  e.Message,
		Account:  e.Author.ID,
		Author:   cmp.Or(e.Author.Name, e.Author.ID),
		Person:   person,
		Bot:      e.Author.Bot,
		Time:     e.Time,
		Received: tx.Now,
		Subject:  e.Subject,
		Text:     e.Text,
		Extra: core.Extra{
			NewText:   e.NewText,
			Detail:    e.Detail,
			Group:     e.Group,
			URL:       e.URL,
			Route:     e.Route,
			Automatic: e.Automatic,
			Quotes:    e.Quotes,
			Files:     len(e.Files),
			Hops:      e.Hops,
			History:   e.History,
			Doubt:     e.Author.Doubt,
		},
	}
	if t.Time.IsZero() {
		t.Time = tx.Now
	}
	if ch.Traits.Threading == channel.ByIssue && e.Kind != core.Opened {
		t.Subject = "" // the title is the opener's words, not this author's
	}
	stop := barred(tx.Snapshot, c, ch, e)
	var guests bool
	fetchedFromPerson := e.History && !e.Author.Bot && !e.Author.Self // who wrote earlier in a thread also reads our answer
	t.Label, guests = label(space, ch, e, person, stop != "" && !fetchedFromPerson)
	h, parent, opened := thread(tx, ch, e, t.Label, guests)
	t.Thread, t.Parent = h.ID, parent
	letter, _ := parent.Split()
	if rebound(e, parent) {
		t.Audience = h.Audience
	}
	repliesInChat := letter == core.OutgoingLetter && ch.Traits.Threading == channel.ByRoom
	spoken := e.Kind == core.Message && (e.Place.Direct || repliesInChat)
	t.Direct = (e.Mention || spoken) && e.Automatic == "" && stop == ""
	if stop != "" {
		t.Verdict = ignore(stop)
	}
	files := keptOf(tx.Snapshot, c.Limits, &t, e.Files)
	tx.AddTrigger(&t)
	for _, f := range files {
		tx.AddAttachment(t.ID.Ref(), t.Label, f)
	}
	if t.Text != "" || t.Subject != "" {
		tx.Reindex(t.ID.Ref())
		mailbox.Note(tx, ch, t, e.WrittenTo)
	}
	// The author of an old message may have left the room since.
	if person != "" && !e.History && t.Audience.Private() && t.Audience.Person() == "" {
		tx.SetPresence(person, t.Audience, e.Kind != core.Left)
	}
	oldNews := e.Invitation != nil && meeting.Invited(tx, c, t, e, in.Mask)
	if oldNews && stop == "" {
		tx.SetVerdict(t.ID, *ignore("the calendar has already told of this invitation"))
	} else if stop == "" {
		followed := !opened && len(tx.Subscribers(t.Thread)) > 0
		dispatch(tx, t, in.decide(tx, c, ch, e, t, followed))
	}
	return t.ID
}

// clean makes an event fit to store, and hides the secrets in it.
func (in *Intake) clean(e core.Event) core.Event {
	e.Kind = cmp.Or(e.Kind, core.Message)
	for _, s := range []*string{&e.Key, &e.Thread, &e.Message, &e.ReplyTo, &e.Root, &e.Place.Key, &e.Place.Name, &e.Author.ID, &e.Author.Name} {
		*s = text.Key(*s)
	}
	for _, s := range []*string{&e.Subject, &e.Text, &e.NewText, &e.Detail} {
		*s = in.Mask(text.Valid(*s))
	}
	e.Files = append([]core.File(nil), e.Files...)
	fileHugeText(&e)
	for i, f := range e.Files {
		e.Files[i].Name = text.Valid(f.Name)
		e.Files[i].Text = text.Valid(f.Text)
		if f.Type == "" {
			e.Files[i].Type = cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), http.DetectContentType(f.Data))
		}
	}
	return e
}

// label says who may see an event, and whether guests read its thread. A writer that is barred from
// the start, such as an ignored bot, does not count as a reader.
func label(space string, ch config.Channel, e core.Event, person string, barred bool) (l core.Label, guests bool) {
	l = core.Label{Space: space, Audience: core.Members, Origins: core.GuestIf(person == "" && !e.Trusted)}
	place := ch.Place(e.Place)
	public := ch.Public || place.Public || e.Place.Public
	private := e.Place.Private
	if place.Private != nil {
		private = *place.Private
	}
	if l.Guest() && e.Author.Bot && ch.Traits.InstallsBots && !public {
		l.Origins = core.FromApp
	}
	l.Origins = cmp.Or(e.Origins, l.Origins)
	if e.Kind == core.Changes && !e.Place.Public {
		l.Origins |= core.FromRepository | core.FromPrivateRepository
	}
	guests = e.Place.Guests || (l.Guest() && !barred)
	switch {
	case e.Place.Owner != "":
		l.Audience = core.Only(e.Place.Owner)
	case e.Place.Direct && person != "" && !e.Place.Guests:
		l.Audience = core.Only(person)
	case e.Place.Direct:
		l.Audience = core.Shared(ch.Name, e.Place.Key)
		guests = true
	case private:
		l.Audience = core.Room(ch.Name, e.Place.Key)
		guests = guests || public
	case public:
		l.Audience, guests = core.Public, true
	case guests:
		l.Audience = core.Shared(ch.Name, e.Place.Key)
	}
	return l, guests
}
