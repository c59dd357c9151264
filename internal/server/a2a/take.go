package a2a

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	kind "superagent/internal/channel/a2a"
	"superagent/internal/core"
	"superagent/internal/store"
	"superagent/internal/text"
)

const (
	maxID    = 200
	maxParts = 100
)

func refuse(code error, format string, args ...any) error {
	return a2a.NewError(code, fmt.Sprintf(format, args...))
}

// event checks a message, and reads all of it that needs no rows.
func (c *Caller) event(req *a2a.SendMessageRequest) (e core.Event, err error) {
	m := req.Message
	switch {
	case m == nil || m.ID == "":
		return e, refuse(a2a.ErrInvalidParams, "the request needs a message with a messageId")
	case !validID(m.ID) || !validID(m.ContextID):
		return e, refuse(a2a.ErrInvalidParams, "an ID is plain text of at most %d bytes", maxID)
	case req.Config != nil && req.Config.PushConfig != nil:
		return e, a2a.ErrPushNotificationNotSupported
	case kind.Hops(m) > kind.MaxHops:
		return e, refuse(a2a.ErrInvalidParams, "a request may pass through %d agents at most, and this one has", kind.MaxHops)
	}
	e = core.Event{
		Message: m.ID,
		Route:   m.ContextID,
		Author:  core.Account{ID: c.account, Unproven: c.account == kind.Anonymous},
		Hops:    kind.Hops(m),
		Mention: true,
	}
	e.Text, e.Files = kind.Unpack(m.Parts)
	size := len(e.Text)
	for _, f := range e.Files {
		size += len(f.Data)
	}
	if size > core.MaxFile || len(m.Parts) > maxParts {
		return e, refuse(a2a.ErrInvalidParams, "a message may hold %d MB and %d parts at most", core.MaxFile>>20, maxParts)
	} else if strings.TrimSpace(e.Text) == "" && len(e.Files) == 0 {
		return e, refuse(a2a.ErrInvalidParams, "the message is empty")
	}
	return e, nil
}

func validID(id string) bool { return len(id) <= maxID && text.Valid(id) == id }

// place holds all of a caller's tasks. Anonymous callers cannot be told apart, so each of their
// tasks has its own, and only its ID opens it.
func (c *Caller) place(id a2a.TaskID) string {
	if c.account == kind.Anonymous {
		return c.account + "/" + string(id)
	}
	return c.account
}

// take stores a message as a trigger, once, and names its task.
func (c *Caller) take(ctx context.Context, req *a2a.SendMessageRequest) (id a2a.TaskID, _ error) {
	given, err := c.event(req)
	if err != nil {
		return "", err
	}
	err = c.DB.Write(ctx, func(tx *store.Tx) error {
		e := given
		if id = cmp.Or(req.Message.TaskID, a2a.TaskID(strings.ToLower(rand.Text()))); !validID(string(id)) {
			return a2a.ErrTaskNotFound
		}
		e.Thread = string(id)
		e.Place = core.Place{Key: c.place(id), Name: c.account}
		e.Key = e.Place.Key + " " + e.Message
		if t, again := tx.Trigger(tx.TriggerByKey(c.channel, e.Key)); again {
			h, _ := tx.Thread(t.Thread)
			id = a2a.TaskID(h.Key)
			return nil
		}
		if req.Message.TaskID == "" {
			e.Route = cmp.Or(e.Route, a2a.NewContextID())
		} else if err := c.continues(tx.Snapshot, id, &e); err != nil {
			return err
		}
		earlier := tx.PlaceTriggers(core.Trigger{Channel: c.channel, Place: e.Place.Key, Time: tx.Now.Add(time.Hour)},
			c.perHour)
		if len(earlier) == c.perHour && tx.Now.Sub(earlier[c.perHour-1].Received) < time.Hour {
			return refuse(a2a.ErrServerError, "a caller may send %d messages in an hour; try again later", c.perHour)
		}
		// A member's agent gets a room of its own, which sees nothing private of the member's.
		e.Place.Private = c.Intake.Member(tx, c.channel, e)
		e.Place.Direct = !e.Place.Private
		e.Author.Unproven = !e.Place.Private
		c.Intake.Take(tx, c.channel, e)
		return nil
	})
	return id, c.hide(err)
}

func (c *Caller) continues(snap *store.Snapshot, id a2a.TaskID, e *core.Event) error {
	work, err := c.load(snap, id)
	switch {
	case err != nil:
		return err
	case work.State.Over():
		return refuse(a2a.ErrUnsupportedOperation, "the task has ended; send a message with no taskId to start another")
	case e.Route != "" && e.Route != work.Thread.Route:
		return refuse(a2a.ErrInvalidParams, "the task belongs to another context")
	}
	e.Route = work.Thread.Route
	return nil
}

// hide keeps the database's own errors from callers.
func (c *Caller) hide(err error) error {
	if _, ours := errors.AsType[*store.Error](err); !ours {
		return err
	}
	c.Log.Error("an A2A request failed", "channel", c.channel, "error", err)
	return refuse(a2a.ErrInternalError,
		"the database does not answer; try again, with the same messageId if you were sending")
}
