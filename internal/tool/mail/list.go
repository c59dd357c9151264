package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/session"
	"superagent/internal/state/mailbox"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/text/dates"
	"superagent/internal/tool/recall"
)

// listed is how many mails one call shows.
const listed = 40

type listArgs struct {
	Since      string         `json:"since,omitempty"`
	Before     string         `json:"before,omitempty"`
	From       string         `json:"from,omitempty"`
	Unanswered bool           `json:"unanswered,omitempty"`
	Sent       bool           `json:"sent,omitempty"`
	For        core.TriggerID `json:"for,omitzero"`
}

// listing is the mail as it was read before the commit.
type listing struct {
	page session.Page
	// guests is the first mail that only a side session may show to a Router.
	guests core.Ref
}

var listTool = session.Loading("list_mail", "List their mail, newest first. since is a day or time; for is the event that needs it.",
	func(ctx context.Context, l session.Loader, a listArgs) (found listing, err error) {
		err = l.Read(ctx, func(c *session.Call) (err error) {
			found, err = list(c, a)
			return err
		})
		return found, err
	},
	func(c *session.Call, a listArgs, found listing) (session.Plan, error) {
		if found.guests == "" {
			return c.Reading(found.page), nil
		}
		return session.Inside(func(tx *store.Tx) (session.Result, error) {
			return recall.Move(tx, c, a.For, found.guests, "call list_mail again, since only one of its mails is opened below")
		}), nil
	})

func (a listArgs) query(zone *time.Location) (q store.MailQuery, err error) {
	q = store.MailQuery{From: text.Valid(strings.TrimSpace(a.From)), Unanswered: a.Unanswered, Sent: a.Sent, Limit: listed + 1}
	if a.Since != "" {
		q.Since, _, err = dates.Moment("since", a.Since, zone)
	}
	if a.Before != "" && err == nil {
		q.Until, _, err = dates.Moment("before", a.Before, zone)
	}
	return q, err
}

func list(c *session.Call, a listArgs) (listing, error) {
	if len(mailbox.Of(c.Config, c.Session.Audience.Person())) == 0 {
		return listing{}, errors.New("no mailbox may be seen from this conversation; a person's own is shown only in private")
	}
	q, err := a.query(c.View.Zone)
	if err != nil {
		return listing{}, err
	}
	all := mailbox.List(c.Snap, c.Config, c.Session.Label, q)
	c.View.Exposed = c.View.Exposed || c.Task.ID != 0 // as with read, a Worker that asks is shown, and is then exposed
	var lines []string
	for _, t := range all[:min(len(all), listed)] {
		if !c.View.Reads(t.Label) {
			return listing{guests: t.ID.Ref()}, nil
		}
		o := memory.OfTrigger(t)
		o.About = "mail from " + text.Quote(t.Account)
		if t.Files > 0 {
			o.About += fmt.Sprintf(" with %d files", t.Files)
		}
		if t.Automatic != "" {
			o.About += " (" + t.Automatic + ")"
		}
		lines = append(lines, c.View.Line(o))
	}
	if len(all) > listed {
		lines = append(lines, "[more: give before "+all[listed].Time.Add(time.Second).In(c.View.Zone).Format("2006-01-02T15:04:05")+"]")
	}
	var b strings.Builder
	memory.Section(&b, "MAIL", lines)
	return listing{page: c.Page(cmp.Or(b.String(), "No mail fits."))}, nil
}
