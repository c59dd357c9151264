package api

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"superagent/internal/channel/webhook"
	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/state/people"
)

// The limits of one posted trigger.
const (
	maxKey   = 1000
	maxFiles = 100
)

// Posted is an event from a program that acts as a channel.
type Posted struct {
	Channel     string      `json:"channel"`
	ID          string      `json:"id"`
	Author      string      `json:"author"`
	Text        *string     `json:"text"`
	Place       string      `json:"place,omitempty"`
	Thread      string      `json:"thread,omitempty"`
	ReplyTo     string      `json:"reply_to,omitempty"`
	Mention     bool        `json:"mention,omitempty"`
	Time        string      `json:"time,omitempty"`
	Attachments []core.File `json:"attachments,omitempty"`
	AuthorName  string      `json:"author_name,omitempty"`
	Bot         bool        `json:"bot,omitempty"`
	Direct      bool        `json:"direct,omitempty"`  // between the author and the agent alone
	Private     bool        `json:"private,omitempty"` // a place that not every member can read
}

// Made names what a request made.
type Made struct {
	ID core.Ref `json:"id"`
}

// Triggers is a page of triggers, newest first.
type Triggers struct {
	Triggers []core.Trigger `json:"triggers"`
	Cursor   core.Ref       `json:"cursor,omitempty"`
}

// TriggerQuery is a Page with a filter.
type TriggerQuery struct {
	Page
	Outcome core.Outcome `json:"outcome,omitempty"`
}

var triggerRoutes = []Route{
	Define("POST /v1/triggers", "Store an event from a webhook channel.", func(r *Request, p Posted) (Made, error) {
		// Whoever posts names the author, and so could speak as anyone.
		if r.Person != people.Owner(r.Config.Load()) {
			if err := r.NeedsOwner("post triggers; a member writes to /v1/chat"); err != nil {
				return Made{}, err
			}
		}
		e, err := p.event()
		if err != nil {
			return Made{}, err
		}
		if ch, ok := r.Config.Load().Channel(p.Channel); !ok {
			return Made{}, core.Invalidf("no channel is named %.60q", p.Channel)
		} else if ch.Kind != webhook.Kind.Name {
			return Made{}, core.Invalidf("the channel %s is of kind %s, and only a webhook channel takes posted triggers",
				ch.Name, ch.Kind)
		}
		r.Channels.Transcribe(r.Context(), &e)
		ids, err := r.Intake.Accept(r.Context(), p.Channel, e)
		if err != nil {
			return Made{}, err
		}
		return Made{ids[0].Ref()}, nil
	}),
	Query("GET /v1/triggers", "List triggers, newest first.", ListTriggers),
	Action("POST /v1/triggers/{id}/start", "Start work on a trigger that was observed or dropped.",
		func(r *Request, h *command.Member, _ None) (core.Task, error) {
			return h.Start(r.ID())
		}),
}

// ListTriggers gives a page of those that the person may see.
func ListTriggers(_ *Request, h *command.Reader, q TriggerQuery) (Triggers, error) {
	err := oneOf("outcome", q.Outcome, core.Ignored, core.Dropped, core.Observed, core.Told, core.Routed, core.Passed)
	if err != nil {
		return Triggers{}, err
	}
	all, cursor, err := Paged(q.Page, h.Snap.Triggers, func(t core.Trigger) (core.TriggerID, bool) {
		fits := q.Outcome == "" || (t.Verdict != nil && t.Verdict.Outcome == q.Outcome)
		return t.ID, fits && h.View.Sees(t.Label)
	})
	return Triggers{all, cursor}, err
}

func (p Posted) event() (core.Event, error) {
	e := core.Event{
		Key:     p.ID,
		Message: p.ID,
		Thread:  p.Thread,
		ReplyTo: p.ReplyTo,
		Mention: p.Mention,
		Files:   p.Attachments,
		Place: core.Place{
			Key:     p.Place,
			Direct:  p.Direct,
			Private: p.Private,
		},
		Author: core.Account{ID: p.Author, Name: p.AuthorName, Bot: p.Bot},
	}
	if p.Direct {
		e.Place.Key = cmp.Or(p.Place, "@"+p.Author)
	}
	for i, field := range [][2]string{{"channel", p.Channel}, {"id", p.ID}, {"author", p.Author},
		{"place", p.Place}, {"thread", p.Thread}, {"reply_to", p.ReplyTo}, {"author_name", p.AuthorName}} {
		if i < 3 && field[1] == "" {
			return e, core.Invalidf("%q is missing", field[0])
		} else if len(field[1]) > maxKey {
			return e, core.Invalidf("%q is longer than %d bytes", field[0], maxKey)
		}
	}
	if p.Text != nil {
		e.Text = *p.Text
	} else if len(p.Attachments) == 0 {
		return e, core.Invalidf("%q is missing", "text")
	}
	if p.Time != "" {
		var err error
		if e.Time, err = time.Parse(time.RFC3339, p.Time); err != nil {
			return e, core.Invalidf("%q must be in RFC 3339, such as 2026-03-01T09:30:00Z, not %.40q", "time", p.Time)
		}
	}
	return e, checkSize(e.Text, e.Files)
}

func checkSize(text string, files []core.File) error {
	size := len(text)
	for i, f := range files {
		size += len(f.Data)
		if f.Name == "" || len(f.Name)+len(f.Type) > maxKey {
			return core.Invalidf("attachment %d needs a name, of at most %d bytes", i+1, maxKey)
		}
	}
	if size > core.MaxFile || len(files) > maxFiles {
		return &Error{
			http.StatusRequestEntityTooLarge,
			fmt.Sprintf("a message may hold %d MB and %d attachments at most", core.MaxFile>>20, maxFiles),
		}
	}
	return nil
}
