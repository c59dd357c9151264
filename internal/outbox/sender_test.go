package outbox_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/outbox"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
	"superagent/internal/store/storetest"
	. "superagent/internal/testenv/world"
)

// post has a session write in the thread of a new message.
func post(w *World, texts ...string) {
	t := w.Post("team", core.Event{Author: core.Account{ID: "ann"}, History: true})
	w.Write(func(tx *store.Tx) {
		for _, text := range texts {
			outbox.Post(tx, core.Outgoing{Label: t.Label, Thread: t.Thread, Text: text, Session: inbox.Router(tx, t.Label, 0)})
		}
	})
}

func TestWhatBecomesOfAFailedSend(t *testing.T) {
	cause := errors.New("the cause")
	for _, c := range []struct {
		name     string
		err      error
		failures int
		state    core.SendState
		again    bool // the last attempt said that an earlier one may have arrived
	}{
		{"a rate limit", channel.Later(time.Minute, cause), 3, core.Sent, false},
		{"a lost answer", cause, 1, core.Sent, true},
		{"a refusal", channel.Never(cause), 9999, core.SendFailed, false},
		{"no way to tell", channel.Unsure(cause), 1, core.SendUnknown, false},
		{"a refusal while the service is down", channel.Never(cause), 2, core.Sent, false},
		{"lost answers for a day", cause, 9999, core.SendUnknown, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var attempts []channel.Message
			send := func(m channel.Message) error {
				if m.Text != "first" {
					return nil
				}
				if attempts = append(attempts, m); len(attempts) <= c.failures {
					return c.err
				}
				return nil
			}
			Run(t, Options{Send: send}, func(w *World) {
				post(w, "first", "second")
				post(w, "elsewhere")
				Want(w, "another thread's message", len(w.Sent("elsewhere")), 1)
				w.Pass(25 * time.Hour)
				got := Look(w, func(snap *store.Snapshot) core.Outgoing { o, _ := snap.Outgoing(1); return o })
				last := attempts[len(attempts)-1]
				Want(w, "its state", got.State, c.state)
				Want(w, "the key of its last attempt", last.Key, attempts[0].Key)
				Want(w, "doubt in its last attempt", last.Again, c.again)
				Want(w, "a person being told", len(w.Sent("resend O1")) == 1, c.state != core.Sent)
				Want(w, "the message behind it", len(w.Sent("second")), 1)
			})
		})
	}
}

func TestPartsAndMessagesKeepTheirOrderThroughARestart(t *testing.T) {
	down := true
	send := func(m channel.Message) error {
		if down && m.Text == "b" {
			return errors.New("cut off")
		}
		return nil
	}
	Run(t, Options{Send: send}, func(w *World) {
		post(w, "a\fb\fc", "d")
		down = false
		w.Restart()
		w.Pass(time.Minute)
		order := ""
		for _, m := range w.Sent("") {
			order += m.Text
		}
		Want(w, "the order", order, "abcd")
	})
}

func TestAPauseHoldsAModelsMessagesAndNotANotice(t *testing.T) {
	Run(t, Options{}, func(w *World) {
		w.Ask("ann", "pause")
		post(w, "held")
		Want(w, "notices", len(w.Sent("Paused")), 1)
		Want(w, "messages during the pause", len(w.Sent("held")), 0)
		w.Ask("ann", "resume")
		Want(w, "messages after it", len(w.Sent("held")), 1)
	})
}

func TestWhatAChannelRefusedWhileItWasDownGoesAtOnceWhenItIsBack(t *testing.T) {
	down := true
	send := func(channel.Message) error {
		if down {
			return channel.Never(errors.New("404"))
		}
		return nil
	}
	Run(t, Options{Send: send}, func(w *World) {
		post(w, "a reminder")
		post(w, "a result")
		w.Pass(time.Hour)
		down = false
		post(w, "anything")
		Want(w, "what waited", len(w.Sent("a reminder"))+len(w.Sent("a result")), 2)
		Want(w, "undelivered", len(Look(w, func(snap *store.Snapshot) []core.Outgoing { return snap.Undelivered(9) })), 0)
	})
}

func TestAMessageThatChangesJustBeforeItsSendGoesAsItThenStands(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*store.Tx, core.Outgoing)
		sent   string
	}{
		"edited": {func(tx *store.Tx, o core.Outgoing) { outbox.Edit(tx, o, "new") }, "new"},
		"dismissed": {func(tx *store.Tx, o core.Outgoing) {
			o.State = core.Dismissed
			tx.SaveOutgoing(o)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			db, service := storetest.Open(t), new(recorder)
			var o core.Outgoing
			storetest.Write(t, db, func(tx *store.Tx) {
				h := outbox.Begin(tx, core.Thread{Label: storetest.Team, Channel: "team"})
				o, _ = tx.Outgoing(outbox.Post(tx, core.Outgoing{Label: h.Label, Thread: h.ID, Text: "old"}))
			})
			change := sync.OnceFunc(func() { storetest.Write(t, db, func(tx *store.Tx) { c.change(tx, o) }) })
			sender := outbox.Sender{DB: db, Config: config.NewLive(new(config.Config)), Log: slog.New(slog.DiscardHandler),
				Mask: func(s string) string { return s },
				Channel: func(string) (channel.Channel, error) { // asked for once the message has been read
					change()
					return service, nil
				}}
			if _, err := sender.Send(t.Context(), int64(o.Thread)); err != nil || service.sent != c.sent {
				t.Fatalf("it sent %q, and not %q: %v", service.sent, c.sent, err)
			}
		})
	}
}

// recorder is a channel that only sends.
type recorder struct {
	channel.Channel
	sent string
}

func (*recorder) Split(markdown string) []string { return []string{markdown} }

func (r *recorder) Send(_ context.Context, m channel.Message) (string, error) {
	r.sent += m.Text
	return m.Key, nil
}
