package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
	"superagent/internal/text"
)

// WhatsApp has no escapes, but nothing written in a text can ping or hide a link.
var dialect = markup.Dialect{
	Pairing: markup.AtWordEdges,
	Bold:    [2]string{"*", "*"}, Italic: [2]string{"_", "_"}, Strike: [2]string{"~", "~"},
	Code: markup.Ticked, Block: func(_, code string) string { return markup.Fenced("", code) },
}

// Split implements channel.Channel.
func (n *number) Split(markdown string) []string { return dialect.Split(markdown, 4096) }

// Send implements channel.Channel. Success means only that Meta took the message: a failure can
// still come as a status.
func (n *number) Send(ctx context.Context, m channel.Message) (string, error) {
	return n.InPieces(ctx, m, func(p chatkit.Piece) (string, error) {
		if earlier, err := n.Attempt(ctx, p); err != nil {
			return "", err
		} else if !earlier.IsZero() {
			return n.receipt(ctx, p.Key, earlier)
		}
		if err := n.pacer.Wait(ctx, cmp.Or(m.To.Place, m.To.Account)); err != nil {
			return "", err
		}
		if p.File != nil {
			kind, content, err := n.upload(ctx, *p.File)
			if err != nil {
				return "", chatkit.Before(false, err)
			}
			return n.post(ctx, m.To, p.Key, kind, content)
		}
		body := dialect.Render(m.Text)
		if len(m.Choices) > 0 && len(m.Choices) <= 3 && markup.UTF16(body) <= 1024 {
			var buttons []chatkit.Object
			for _, c := range m.Choices {
				buttons = append(
					buttons,
					chatkit.Object{"type": "reply", "reply": chatkit.Object{"id": c.Command, "title": text.Head(c.Label, 20)}},
				)
			}
			id, err := n.post(
				ctx,
				m.To,
				p.Key,
				"interactive",
				chatkit.Object{
					"type":   "button",
					"body":   chatkit.Object{"text": body},
					"action": chatkit.Object{"buttons": buttons},
				},
			)
			if !chatkit.Lasting(err) || chatkit.RefusalIn(err).Remedy != "" {
				return id, err
			}
		}
		return n.post(ctx, m.To, p.Key, "text", chatkit.Object{"body": body, "preview_url": false})
	})
}

// receipt settles an earlier attempt by the status that echoes its key. Statuses can be late, so
// the lack of one proves nothing, and the message is never sent a second time.
func (n *number) receipt(ctx context.Context, key string, attempted time.Time) (string, error) {
	receipts, err := n.Recent(ctx, "receipts")
	for _, receipt := range receipts {
		if id, ok := strings.CutPrefix(receipt, key+"="); ok {
			return id, nil
		}
	}
	if err != nil || time.Since(attempted) < 2*time.Minute {
		return "", errors.Join(errors.New("waiting for WhatsApp's word on an earlier attempt"), err)
	}
	return "", channel.Unsure(
		errors.New(
			"an earlier attempt may have arrived, but WhatsApp sent no status for it: ask the person, and send it again if it is missing",
		),
	)
}

func (n *number) post(
	ctx context.Context,
	to channel.Address,
	key, kind string,
	content chatkit.Object,
) (string, error) {
	fields := chatkit.Object{"messaging_product": "whatsapp", "type": kind, kind: content, "biz_opaque_callback_data": key}
	switch who := cmp.Or(to.Route, to.Place, to.Account); {
	case who == toGroup:
		fields["recipient_type"] = "group"
		fields["to"] = to.Place
	case strings.Trim(who, "+0123456789") == "":
		fields["to"] = who
	default:
		fields["recipient"] = who
	}
	if to.ReplyTo != "" {
		fields["context"] = chatkit.Object{"message_id": to.ReplyTo}
	}
	var sent struct{ Messages []struct{ ID string } }
	err := n.call(ctx, "a message", n.id+"/messages", chatkit.JSON(fields), &sent)
	return cmp.Or(sent.Messages...).ID, err
}

func (n *number) upload(ctx context.Context, f core.File) (kind string, content chatkit.Object, err error) {
	f.Type = chatkit.MediaType(f)
	if strings.HasPrefix(f.Type, "text/") || f.Type == "application/json" {
		f.Type = "text/plain" // the one kind of text that WhatsApp takes
	}
	var stored struct{ ID string }
	err = n.call(ctx, "an upload", n.id+"/media",
		chatkit.Upload(url.Values{"messaging_product": {"whatsapp"}, "type": {f.Type}}, "file", f), &stored)
	if (f.Type == "image/png" || f.Type == "image/jpeg") && len(f.Data) <= 5<<20 {
		return "image", chatkit.Object{"id": stored.ID}, err
	}
	return "document", chatkit.Object{"id": stored.ID, "filename": f.Name}, err
}

// Acknowledge marks the message as read and shows the agent as typing.
func (n *number) Acknowledge(ctx context.Context, to channel.Address) error {
	if to.ReplyTo == "" {
		return nil
	}
	return n.call(
		ctx,
		"a typing mark",
		n.id+"/messages",
		chatkit.JSON(chatkit.Object{"messaging_product": "whatsapp", "status": "read",
			"message_id": to.ReplyTo, "typing_indicator": chatkit.Object{"type": "text"}}),
		nil,
	)
}
