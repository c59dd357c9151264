package feishu

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"time"

	"superagent/internal/channel/chatkit"
	"superagent/internal/core"
)

type person struct {
	OpenID string `json:"open_id"`
}

// UnmarshalJSON takes an object of IDs, as events have, or the bare open_id that history has.
func (p *person) UnmarshalJSON(data []byte) error {
	type object person
	if data[0] == '"' {
		return json.Unmarshal(data, &p.OpenID)
	}
	return json.Unmarshal(data, (*object)(p))
}

type mention struct {
	Key, Name string
	ID        person
}

// message is a message as an event has it.
type message struct {
	chatkit.Damage
	Content  string
	Mentions []mention

	ID       string `json:"message_id"`
	Type     string `json:"message_type"`
	Chat     string `json:"chat_id"`
	ChatType string `json:"chat_type"`
	Root     string `json:"root_id"`
	Parent   string `json:"parent_id"`
	Thread   string `json:"thread_id"`
	Created  string `json:"create_time"`
	Bundle   string `json:"upper_message_id"` // the forwarded bundle that holds it

	sender string
	byBot  bool
}

// item is a message as history has it.
type item struct {
	message
	MsgType string `json:"msg_type"`
	Deleted bool
	Body    struct{ Content string }
	Sender  struct {
		ID   string
		Type string `json:"sender_type"`
	}
}

func (it item) asMessage() message {
	m := it.message
	m.Type = it.MsgType
	m.Content = it.Body.Content
	m.sender = it.Sender.ID
	m.byBot = it.Sender.Type != "user"
	return m
}

type envelope struct {
	chatkit.Damage
	Header struct {
		ID   string `json:"event_id"`
		Type string `json:"event_type"`
	}
	Event struct {
		Message message
		Sender  struct {
			ID   person `json:"sender_id"`
			Type string `json:"sender_type"`
		}
		MessageID string `json:"message_id"`
		Chat      string `json:"chat_id"`
		User      person `json:"user_id"`
		Reaction  struct {
			Emoji string `json:"emoji_type"`
		} `json:"reaction_type"`
		Users []struct {
			ID person `json:"user_id"`
		}
		Operator person
		Action   struct{ Value struct{ Command string } }
		Context  struct {
			Message string `json:"open_message_id"`
			Chat    string `json:"open_chat_id"`
		}
	}
}

func (a *app) store(ctx context.Context, raw []byte) error {
	var v envelope
	if !a.Read(raw, &v) {
		return nil
	}
	switch ev := v.Event; v.Header.Type {
	case "im.message.receive_v1":
		m := ev.Message
		m.Damage = v.Damage
		m.sender = ev.Sender.ID.OpenID
		m.byBot = ev.Sender.Type != "user"
		return a.storeMessage(ctx, m)
	case "im.message.recalled_v1":
		return a.storeAct(ctx, ev.Chat, "",
			core.Event{Kind: core.Deletion, Key: ev.MessageID + "/recalled", Message: ev.MessageID})
	case "im.message.reaction.created_v1":
		if ev.User.OpenID == "" { // an app's, such as our own
			return nil
		}
		target, err := a.lookUp(ctx, ev.MessageID) // the event does not say where it happened
		if err != nil || target.Chat == "" {
			return err
		}
		return a.storeAct(
			ctx,
			target.Chat,
			ev.User.OpenID,
			core.Event{Kind: core.Reaction, Key: v.Header.ID, ReplyTo: ev.MessageID, Text: ":" + ev.Reaction.Emoji + ":"},
		)
	case "card.action.trigger":
		if command := ev.Action.Value.Command; command != "" {
			return a.storeAct(ctx, ev.Context.Chat, ev.Operator.OpenID,
				core.Event{Kind: core.Button, Key: v.Header.ID, ReplyTo: ev.Context.Message, Text: command})
		}
	case "im.chat.member.user.deleted_v1":
		for _, u := range ev.Users {
			left := core.Event{Kind: core.Left, Key: v.Header.ID + "/" + u.ID.OpenID}
			if err := a.storeAct(ctx, ev.Chat, u.ID.OpenID, left); err != nil {
				return err
			}
		}
	case "im.chat.updated_v1":
		a.places.Forget(ev.Chat)
	}
	return nil
}

// lookUp returns a message, or an empty one where it may not be read.
func (a *app) lookUp(ctx context.Context, id string) (item, error) {
	items, err := a.lookUpAll(ctx, id)
	if len(items) == 0 {
		return item{}, err
	}
	return items[0], err
}

// lookUpAll returns a message and, if it is a bundle, those inside it.
func (a *app) lookUpAll(ctx context.Context, id string) ([]item, error) {
	found, err := get[struct{ Items []json.RawMessage }](ctx, a, "a message", "/im/v1/messages/"+url.PathEscape(id))
	if chatkit.Lasting(err) {
		return nil, nil
	}
	return chatkit.Each[item](a.Link, found.Items), err
}

// storeAct stores something that a person did and that is not a message.
func (a *app) storeAct(ctx context.Context, place, who string, e core.Event) (err error) {
	if e.Place, err = a.place(ctx, place); err != nil {
		return err
	}
	e.Author = a.account(ctx, who)
	return a.Accept(ctx, e)
}

func timeOf(millis string) time.Time {
	n, err := strconv.ParseInt(millis, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(n)
}
