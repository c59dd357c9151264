package slack

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"superagent/internal/channel/chatkit"
	"superagent/internal/core"
)

// payload is what a socket's envelope or a webhook carries: an event, or the press of a button.
type payload struct {
	chatkit.Damage
	Type, Challenge string
	Event           struct {
		message
		Type, Channel, Reaction string

		EventTS  string   `json:"event_ts"`
		Changed  *message `json:"message"`
		Previous *message `json:"previous_message"`
		Item     struct{ Channel, TS string }
	}
	User, Channel struct{ ID string }
	Message       message
	Actions       []struct {
		Value string
		TS    string `json:"action_ts"`
	}
}

func (a *app) store(ctx context.Context, raw []byte) error {
	var p payload
	if !a.Read(raw, &p) {
		return nil
	}
	ev := p.Event
	ev.Damage = p.Damage
	switch {
	case p.Type == "block_actions" && len(p.Actions) > 0 && p.Actions[0].Value != "":
		return a.storeAct(
			ctx,
			p.Channel.ID,
			p.User.ID,
			p.Actions[0].TS,
			core.Event{
				Kind:    core.Button,
				ReplyTo: p.Message.TS,
				Route:   cmp.Or(p.Message.Thread, flat),
				Text:    p.Actions[0].Value,
			},
		)
	case ev.Type == "reaction_added" && ev.Item.TS != "":
		return a.storeAct(ctx, ev.Item.Channel, ev.User, ev.EventTS,
			core.Event{Kind: core.Reaction, ReplyTo: ev.Item.TS, Text: ":" + ev.Reaction + ":"})
	case ev.Type == "member_joined_channel" || ev.Type == "channel_shared":
		a.places.Forget(ev.Channel)
		a.noteArrival(ctx, ev.Channel, ev.User)
	case ev.Type == "member_left_channel":
		a.places.Forget(ev.Channel)
		a.noteDeparture(ev.Channel)
		return a.storeAct(ctx, ev.Channel, ev.User, ev.EventTS, core.Event{Kind: core.Left})
	case ev.Type == "tokens_revoked" || ev.Type == "app_uninstalled":
		a.identity.Forget("")
		_, _ = a.me(ctx) // its failure becomes the channel's health
	case ev.Subtype == "message_deleted" && ev.Previous != nil:
		return a.storeAct(ctx, ev.Channel, ev.Previous.User, ev.EventTS,
			core.Event{Kind: core.Deletion, Message: ev.Previous.TS})
	case ev.Subtype == "message_changed" && ev.Changed != nil:
		// Link previews and reply counts change a message too.
		if ev.Changed.Edited != nil && (ev.Previous == nil || ev.Previous.content().own != ev.Changed.content().own) {
			return a.storeMessage(ctx, ev.Channel, *ev.Changed, core.Edit)
		}
	case ev.Type == "app_mention" && ev.Edited != nil:
		return a.storeMessage(ctx, ev.Channel, ev.message, core.Edit)
	case ev.Type == "message" || ev.Type == "app_mention":
		return a.storeMessage(ctx, ev.Channel, ev.message, core.Message)
	}
	return nil
}

// storeAct stores something that a person did and that is not a message.
func (a *app) storeAct(ctx context.Context, room, user, ts string, e core.Event) error {
	me, err := a.me(ctx)
	if err != nil {
		return err
	}
	if e.Place, err = a.place(ctx, room); err != nil {
		return err
	}
	e.Key = strings.Join([]string{room, ts, string(e.Kind), user}, "/")
	e.Author = a.account(ctx, me, user)
	e.Time = timeOf(ts)
	return a.Accept(ctx, e)
}

func timeOf(ts string) time.Time {
	whole, fraction, _ := strings.Cut(ts, ".")
	seconds, err := strconv.ParseInt(whole, 10, 64)
	if err != nil {
		return time.Time{}
	}
	micros, _ := strconv.ParseInt(fraction, 10, 64)
	return time.Unix(seconds, micros*1000)
}
