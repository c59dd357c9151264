package feishu

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
)

// Feishu has no escape that holds in posts, cards and plain text alike, so a space of no width
// breaks up what would be a tag or a link.
var (
	escaper = strings.NewReplacer("<", "<\u200b", "](", "]\u200b(")
	atTag   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<(\s*at\b)`) })
)

func defuse(code string) string { return atTag().ReplaceAllString(code, "<\u200b$1") }

var dialect = markup.Dialect{
	Escape:  escaper.Replace,
	Pairing: markup.Anywhere,
	Bold:    [2]string{"**", "**"}, Italic: [2]string{"*", "*"}, Strike: [2]string{"~~", "~~"},
	Code:  func(code string) string { return markup.Ticked(defuse(code)) },
	Block: func(language, code string) string { return markup.Fenced(language, defuse(code)) },
	Link:  func(label, url string) string { return "[" + cmp.Or(label, url) + "](" + url + ")" },
}

// Split keeps within the 30 KB of a request, where the text is JSON inside JSON, and within the
// length of the other services' messages.
func (a *app) Split(markdown string) []string {
	return markup.Split(markdown, 4000, func(part string) int {
		if plain := markup.UTF16(part); plain > 4000 {
			return plain
		}
		return len(chatkit.JSON(encode(dialect.Render(part))).Data) / 7
	})
}

func encode(v any) string { return string(chatkit.JSON(v).Data) }

// Send implements channel.Channel.
func (a *app) Send(ctx context.Context, m channel.Message) (string, error) {
	return a.InPieces(ctx, m, func(p chatkit.Piece) (string, error) {
		if earlier, err := a.Attempt(ctx, p); err != nil {
			return "", err
		} else if !earlier.IsZero() && time.Since(earlier) > 55*time.Minute {
			return "", channel.Unsure(
				errors.New(
					"an earlier attempt may have arrived, and Feishu drops a repeat only for an hour: look in the chat, and send it again if it is missing",
				),
			)
		}
		id, err := a.sendPiece(ctx, m, p)
		if _, known := errors.AsType[*channel.Failure](err); known {
			err = chatkit.Before(p.Again, err)
		}
		return id, err
	})
}

func (a *app) sendPiece(ctx context.Context, m channel.Message, p chatkit.Piece) (string, error) {
	if err := a.pacer.Wait(ctx, cmp.Or(m.To.Place, m.To.Account)); err != nil {
		return "", err
	}
	if p.File != nil {
		kind, content, err := a.upload(ctx, *p.File)
		if err != nil {
			return "", chatkit.Before(false, err)
		}
		return a.post(ctx, m.To, p.Key, kind, content)
	}
	kind := "post"
	if len(m.Choices) > 0 {
		kind = card
	}
	id, err := a.post(ctx, m.To, p.Key, kind, wording(kind, m))
	if badContent(err) {
		return a.post(ctx, m.To, p.Key, "text", wording("text", m))
	}
	return id, err
}

// card is the one kind of message that can have buttons.
const card = "interactive"

// wording returns the content of a message of the given kind: a card, a post or a text.
func wording(kind string, m channel.Message) chatkit.Object {
	switch kind {
	case card:
		elements := []chatkit.Object{{"tag": "markdown", "content": dialect.Render(m.Text)}}
		for _, c := range m.Choices {
			elements = append(elements, chatkit.Object{
				"tag":       "button",
				"text":      chatkit.Object{"tag": "plain_text", "content": c.Label},
				"behaviors": []chatkit.Object{{"type": "callback", "value": chatkit.Object{"command": c.Command}}},
			})
		}
		// Only a card that is shared by all its readers can be edited.
		shared := chatkit.Object{"update_multi": true}
		return chatkit.Object{"schema": "2.0", "config": shared, "body": chatkit.Object{"elements": elements}}
	case "post":
		lines := [][]chatkit.Object{{{"tag": "md", "text": dialect.Render(m.Text)}}}
		return chatkit.Object{"zh_cn": chatkit.Object{"content": lines}}
	}
	return chatkit.Object{"text": escaper.Replace(m.Text)}
}

// badContent reports the refusal of a bad post, of a bad card, or of either for its length.
func badContent(err error) bool {
	return slices.Contains([]string{"230001", "230099", "230025"}, chatkit.RefusalIn(err).Code)
}

// Edit implements channel.Editor. A card stays a card and has a call of its own, so the message's kind is asked first.
func (a *app) Edit(ctx context.Context, messageID string, m channel.Message) error {
	path := "/im/v1/messages/" + url.PathEscape(messageID)
	sent, err := get[struct {
		Items []struct {
			Kind string `json:"msg_type"`
		}
	}](ctx, a, "a message", path)
	if err != nil {
		return err
	}
	edit := func(kind string) error {
		r := chatkit.Request{Method: http.MethodPatch, URL: path}
		fields := chatkit.Object{"content": encode(wording(kind, m))}
		if kind != card {
			r.Method = http.MethodPut
			fields["msg_type"] = kind
		}
		r.Body = chatkit.JSON(fields)
		return chatkit.Patiently(ctx, func() error { return a.request(ctx, "an edit", r, nil) })
	}
	if len(sent.Items) > 0 && sent.Items[0].Kind == card {
		return edit(card)
	}
	err = edit("post")
	if badContent(err) {
		return edit("text")
	}
	return err
}

func (a *app) post(ctx context.Context, to channel.Address, key, kind string, content chatkit.Object) (string, error) {
	path := "/im/v1/messages"
	fields := chatkit.Object{"uuid": key, "msg_type": kind, "content": encode(content)}
	switch {
	case to.ReplyTo != "" || to.Route == inThread && to.Thread != "":
		path += "/" + url.PathEscape(cmp.Or(to.ReplyTo, to.Thread)) + "/reply"
		fields["reply_in_thread"] = to.Route == inThread
	case to.Place != "":
		path += "?receive_id_type=chat_id"
		fields["receive_id"] = to.Place
	default:
		path += "?receive_id_type=open_id"
		fields["receive_id"] = to.Account
	}
	var sent struct{ Data message }
	err := a.call(ctx, "a message", path, chatkit.JSON(fields), &sent)
	if chatkit.RefusalIn(err).Code == "230011" && fields["receive_id"] == nil { // the question was recalled
		return a.post(ctx, channel.Address{Place: to.Place}, key, kind, content)
	}
	if err == nil && to.Place == "" {
		err = a.Remember(ctx, "direct", sent.Data.Chat)
	}
	return sent.Data.ID, err
}

func (a *app) upload(ctx context.Context, f core.File) (kind string, content chatkit.Object, err error) {
	kind = "file"
	fields := url.Values{"file_type": {"stream"}, "file_name": {f.Name}}
	if t := chatkit.MediaType(f); (t == "image/png" || t == "image/jpeg" || t == "image/gif") && len(f.Data) < 10<<20 {
		kind = "image"
		fields = url.Values{"image_type": {"message"}}
	}
	var answer struct{ Data map[string]string }
	err = a.call(ctx, "an upload", "/im/v1/"+kind+"s", chatkit.Upload(fields, kind, f), &answer)
	return kind, chatkit.Object{kind + "_key": answer.Data[kind+"_key"]}, err
}

// Acknowledge reacts with "on it".
func (a *app) Acknowledge(ctx context.Context, to channel.Address) error {
	if to.ReplyTo == "" {
		return nil
	}
	return a.call(ctx, "a reaction", "/im/v1/messages/"+url.PathEscape(to.ReplyTo)+"/reactions",
		chatkit.JSON(chatkit.Object{"reaction_type": chatkit.Object{"emoji_type": "OnIt"}}), nil)
}
