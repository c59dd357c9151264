package outbox

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/retry"
	"superagent/internal/store"
	"superagent/internal/text"
)

// A message is given up once it has failed this often and for this long. Until then it holds back
// the rest of its own thread, and no other.
const (
	maxAttempts = 10
	patience    = 24 * time.Hour
	sendTimeout = 12 * time.Minute // a mail server may take ten minutes over its last answer
)

// Sender carries recorded messages out.
type Sender struct {
	DB     *store.DB
	Config *config.Live
	Log    *slog.Logger
	// Channel finds an open channel, or says why there is none.
	Channel func(name string) (channel.Channel, error)
	// Mask hides known secrets in a text.
	Mask func(string) string
}

// Send is the handler of wake.Outbox: it sends one thread's messages, in order.
func (s *Sender) Send(ctx context.Context, thread int64) (time.Time, error) {
	for {
		var o core.Outgoing
		var m channel.Message
		var h core.Thread
		var found bool
		err := s.DB.Read(ctx, func(snap *store.Snapshot) error {
			if o, found = snap.NextUnsent(core.ThreadID(thread), snap.PausedBy() != ""); found {
				h, _ = snap.Thread(o.Thread)
				m = compose(snap, s.Config.Load(), o, h)
			}
			return nil
		})
		if err != nil {
			return time.Time{}, err
		}
		if !found {
			return time.Time{}, s.refresh(ctx, core.ThreadID(thread))
		}
		if o.RetryAt.After(time.Now()) {
			return o.RetryAt, nil
		}
		if err := s.sendPart(ctx, o, h, m); err != nil {
			return time.Time{}, err
		}
	}
}

func address(h core.Thread, t core.Trigger) channel.Address {
	to := channel.Address{Place: h.Place, Thread: h.Key, Route: h.Route, Account: h.Account}
	if h.Unkeyed || h.Account != "" {
		to.Thread = ""
	}
	if t.Thread == h.ID && t.Channel == h.Channel {
		to.ReplyTo, to.Route = t.Message, t.Route
	}
	return to
}

func compose(snap *store.Snapshot, c *config.Config, o core.Outgoing, h core.Thread) channel.Message {
	t, _ := snap.Trigger(o.ReplyTo)
	m := channel.Message{ID: o.ID, Again: o.InDoubt, To: address(h, t), Subject: h.Title, Draft: o.Draft}
	if m.To.ReplyTo != "" && t.Subject != "" {
		m.Subject = t.Subject // a chain of mail may have changed it
	}
	if ch, _ := c.Channel(h.Channel); ch.Traits.Mail != nil {
		asLetter(snap, c.Zone(ownerZone(snap, ch)), o, t, &m)
	}
	if a, _ := snap.Approval(o.Approval); a.State == core.Pending {
		m.Choices = []channel.Choice{
			{Label: "Approve", Command: "approve " + o.Approval.String()},
			{Label: "Refuse", Command: "refuse " + o.Approval.String()},
		}
	}
	return m
}

// sendPart makes one attempt at a message's next part and records what came of it.
func (s *Sender) sendPart(ctx context.Context, o core.Outgoing, h core.Thread, m channel.Message) error {
	ch, err := s.Channel(h.Channel)
	if err == nil {
		m.Files, err = s.DB.Content(ctx, o.Files...)
	}
	if err != nil {
		return s.record(ctx, o.ID, func(tx *store.Tx, o *core.Outgoing) {
			o.Attempts++
			s.fail(tx, o, m.Again, channel.Later(0, err))
		})
	}
	parts := ch.Split(s.Mask(o.Text))
	if len(parts) == 0 {
		parts = []string{""}
	}
	m.Text = parts[min(o.Parts, len(parts)-1)]
	m.Key = fmt.Sprintf("%s%04d", o.Key, o.Parts)
	last := o.Parts >= len(parts)-1
	if !last {
		m.Files, m.Choices = nil, nil
	}
	if began, err := s.beginAttempt(ctx, o); err != nil || !began {
		return err
	}
	if err := s.DB.Sure(); err != nil {
		return err
	}
	// A send gets a moment to finish at shutdown, since cutting it leaves its outcome unknown.
	lingering, release := retry.Linger(ctx, 3*time.Second)
	defer release()
	attempt, cancel := context.WithTimeout(lingering, sendTimeout)
	defer cancel()
	before := o.Setback
	id, sendErr := ch.Send(attempt, m)
	return s.record(context.WithoutCancel(ctx), o.ID, func(tx *store.Tx, o *core.Outgoing) {
		if o.State != core.Unsent && (sendErr != nil || o.State == core.SendFailed) { // it has bounced, or was dismissed
			o.InDoubt = false
			return
		}
		if sendErr != nil {
			o.Setback = before // a success during this attempt may only mean that the service came back just after it
			s.fail(tx, o, m.Again, sendErr)
			return
		}
		o.InDoubt = false
		o.Attempts = 0
		o.Error, o.Setback = "", core.NoAnswer
		o.Parts++
		ChannelWorks(tx, h.Channel, o.ID)
		if last {
			o.State, o.Message = core.Sent, id
			arrived(tx, s.Config.Load(), *o)
			noteRecipients(tx, s.Config.Load(), h, *o, m)
			s.Log.Info("sent", "outgoing", o.ID, "channel", h.Channel, "thread", h.ID)
		}
		delivered(tx, o, id)
	})
}

// beginAttempt puts an attempt on disk before it is made, so that a crash leaves the part in doubt and not unsent.
// It begins none for a message that has been edited, dismissed or forgotten since it was read.
func (s *Sender) beginAttempt(ctx context.Context, read core.Outgoing) (began bool, err error) {
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		began = tx.BeginAttempt(read)
		return nil
	})
	return began, err
}

func delivered(tx *store.Tx, o *core.Outgoing, message string) {
	if message == "" || o.Draft {
		return
	}
	h, _ := tx.Thread(o.Thread)
	tx.AddDelivery(h.Channel, h.Place, message, o.ID)
	if _, taken := tx.ThreadByKey(h.Channel, h.Place, message); h.Unkeyed && !taken {
		h.Key, h.Unkeyed = message, false
		tx.SaveThread(h)
	}
}

func (s *Sender) record(ctx context.Context, id core.OutgoingID, change func(*store.Tx, *core.Outgoing)) error {
	return s.DB.Write(ctx, func(tx *store.Tx) error {
		o, _ := tx.Outgoing(id)
		change(tx, &o)
		tx.SaveOutgoing(o)
		return nil
	})
}

// fail records a failed attempt. doubt says whether an earlier one may have arrived. A proxy in front of a
// service answers 404 during a deploy, so a refusal is final only if the channel has taken something else since the last.
func (s *Sender) fail(tx *store.Tx, o *core.Outgoing, doubt bool, err error) {
	failure, known := errors.AsType[*channel.Failure](err)
	refused := known && failure.Outcome == channel.Refused
	final := refused && (failure.Certain || o.Setback == core.SingledOut)
	o.InDoubt = doubt || !known
	o.Error = text.Line(s.Mask(err.Error()), 500)
	o.Setback, o.RetryAt = core.NoAnswer, tx.Now.Add(retry.Backoff(o.Attempts, 500*time.Millisecond, time.Minute))
	s.Log.Warn("a send failed", "outgoing", o.ID, "attempt", o.Attempts, "error", o.Error)
	spent := o.Attempts >= maxAttempts && tx.Now.Sub(o.Created) > patience
	switch {
	case known && failure.Outcome == channel.Unknown, spent && o.InDoubt:
		GiveUp(tx, s.Config.Load(), o, core.SendUnknown)
	case final, spent:
		GiveUp(tx, s.Config.Load(), o, core.SendFailed)
	case refused:
		o.Setback = core.Rejected
		if o.Attempts >= core.Persistent { // the notice also shows whether the channel works
			tellOf(tx, s.Config.Load(), *o, "could not be delivered",
				"If the service is only down, it goes out when that is back. Otherwise, write")
		}
	case known && failure.Wait > 0:
		o.Setback, o.RetryAt = core.AskedToWait, tx.Now.Add(failure.Wait)
	}
}

// Acknowledge is the handler of wake.Ack. It is a courtesy, so it is neither recorded nor retried.
func (s *Sender) Acknowledge(ctx context.Context, trigger int64) (time.Time, error) {
	var t core.Trigger
	var h core.Thread
	err := s.DB.Read(ctx, func(snap *store.Snapshot) error {
		t, _ = snap.Trigger(core.TriggerID(trigger))
		h, _ = snap.Thread(t.Thread)
		return nil
	})
	ch, _ := s.Channel(t.Channel)
	if acknowledger, ok := ch.(channel.Acknowledger); ok && err == nil {
		ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
		defer cancel()
		err = acknowledger.Acknowledge(ctx, address(h, t))
	}
	if err != nil && ctx.Err() == nil {
		s.Log.Warn("could not acknowledge", "trigger", t.ID, "error", err)
	}
	return time.Time{}, nil
}
