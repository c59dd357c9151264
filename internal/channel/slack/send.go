package slack

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/slack-go/slack"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
	"superagent/internal/text"
)

// Every ping is written between angle brackets, so escaping them is enough, in code too.
var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

var dialect = markup.Dialect{
	Escape:  escaper.Replace,
	Pairing: markup.AtWordEdges,
	Bold:    [2]string{"*", "*"}, Italic: [2]string{"_", "_"}, Strike: [2]string{"~", "~"},
	Code:  func(code string) string { return markup.Ticked(escaper.Replace(code)) },
	Block: func(_, code string) string { return markup.Fenced("", escaper.Replace(code)) },
	Link: func(label, url string) string {
		if label == "" || strings.Contains(label, "<") { // a picture inside a link
			return strings.TrimSpace(label + " <" + escaper.Replace(url) + ">")
		}
		return "<" + escaper.Replace(url) + "|" + label + ">"
	},
}

// Split cuts to what a section block holds, so that any part can carry buttons.
func (a *app) Split(markdown string) []string { return dialect.Split(markdown, 3000) }

// Send implements channel.Channel.
func (a *app) Send(ctx context.Context, m channel.Message) (string, error) {
	room, err := a.roomOf(ctx, m.To)
	if err != nil {
		return "", chatkit.Before(m.Again, err)
	}
	thread := cmp.Or(m.To.Route, m.To.Thread)
	if thread == flat {
		thread = ""
	}
	if thread != "" {
		if err := a.Remember(ctx, "threads", room+"/"+thread); err != nil {
			return "", chatkit.Before(m.Again, err)
		}
	}
	return a.InPieces(ctx, m, func(p chatkit.Piece) (string, error) {
		if p.Again {
			if id, err := a.find(ctx, room, thread, m.To.ReplyTo, p); err != nil {
				return "", chatkit.Before(true, err)
			} else if id != "" {
				return id, nil
			}
		}
		if err := a.pacer.Wait(ctx, room); err != nil {
			return "", err
		}
		if p.File != nil {
			return a.upload(ctx, room, thread, *p.File)
		}
		id, err := a.post(ctx, room, thread, m, true)
		if strings.HasPrefix(chatkit.RefusalIn(err).Code, "invalid_blocks") {
			return a.post(ctx, room, thread, m, false)
		}
		return id, err
	})
}

// roomOf returns the conversation that an address means, and opens it if it is a person's.
func (a *app) roomOf(ctx context.Context, to channel.Address) (string, error) {
	if to.Place != "" {
		return to.Place, nil
	}
	var opened struct{ Channel struct{ ID string } }
	err := a.call(ctx, "conversations.open", url.Values{"users": {to.Account}}, &opened)
	return opened.Channel.ID, err
}

func (a *app) post(ctx context.Context, room, thread string, m channel.Message, formatted bool) (string, error) {
	args := wording(room, m, formatted)
	args.Set("mrkdwn", strconv.FormatBool(formatted))
	// A preview would make Slack fetch any address that a model was talked into writing.
	args.Set("unfurl_links", "false")
	args.Set("unfurl_media", "false")
	metadata := sdk.SlackMetadata{EventType: "superagent_message", EventPayload: chatkit.Object{"key": m.Key}}
	args.Set("metadata", string(chatkit.JSON(metadata).Data))
	if thread != "" {
		args.Set("thread_ts", thread)
	}
	var sent struct{ TS string }
	err := a.call(ctx, "chat.postMessage", args, &sent)
	return sent.TS, err
}

// Edit implements channel.Editor.
func (a *app) Edit(ctx context.Context, messageID string, m channel.Message) error {
	room, err := a.roomOf(ctx, m.To)
	if err != nil {
		return err
	}
	update := func(formatted bool) error {
		args := wording(room, m, formatted)
		args.Set("ts", messageID)
		if !args.Has("blocks") {
			args.Set("blocks", "[]") // or the buttons may stay
		}
		return a.ask(ctx, "chat.update", args, nil)
	}
	err = update(true)
	if strings.HasPrefix(chatkit.RefusalIn(err).Code, "invalid_blocks") {
		return update(false)
	}
	return err
}

// wording returns the arguments that give a message its text and buttons.
func wording(room string, m channel.Message, formatted bool) url.Values {
	args := url.Values{"channel": {room}, "parse": {"none"}, "text": {escaper.Replace(m.Text)}}
	if !formatted {
		return args
	}
	args.Set("text", dialect.Render(m.Text))
	if len(m.Choices) == 0 {
		return args
	}
	var buttons []sdk.BlockElement
	for i, c := range m.Choices {
		label := sdk.NewTextBlockObject(sdk.PlainTextType, text.Head(c.Label, 75), false, false)
		buttons = append(buttons, sdk.NewButtonBlockElement(fmt.Sprint("choice", i), c.Command, label))
	}
	// Unless it is verbatim, a block turns a bare @here into a ping.
	words := chatkit.Object{
		"type": "section",
		"text": chatkit.Object{"type": sdk.MarkdownType, "text": args.Get("text"), "verbatim": true},
	}
	args.Set("blocks", string(chatkit.JSON([]any{words, sdk.NewActionBlock("choices", buttons...)}).Data))
	return args
}

// upload returns the file's ID, since Slack makes the message that shares it only later.
func (a *app) upload(ctx context.Context, room, thread string, f core.File) (string, error) {
	var slot sdk.GetUploadURLExternalResponse
	form := url.Values{"filename": {f.Name}, "length": {strconv.Itoa(len(f.Data))}}
	if err := a.call(ctx, "files.getUploadURLExternal", form, &slot); err != nil {
		return "", chatkit.Before(false, err)
	}
	resp, err := a.Do(
		ctx,
		chatkit.Request{URL: slot.UploadURL, Body: chatkit.Body{Type: "application/octet-stream", Data: f.Data}},
	)
	if err == nil && !resp.OK() {
		err = a.Refuse("an upload", resp, chatkit.Refusal{})
	}
	if err != nil {
		return "", chatkit.Before(false, err)
	}
	args := url.Values{
		"channel_id": {room},
		"files":      {string(chatkit.JSON([]sdk.FileSummary{{ID: slot.FileID, Title: f.Name}}).Data)},
	}
	if thread != "" {
		args.Set("thread_ts", thread)
	}
	return slot.FileID, a.call(ctx, "files.completeUploadExternal", args, nil)
}

// find looks for an earlier attempt: a text by the key in its metadata, a file by name and size.
// It reads from the message being answered, or else the last week.
func (a *app) find(ctx context.Context, room, thread, after string, p chatkit.Piece) (string, error) {
	me, err := a.me(ctx)
	if err != nil {
		return "", err
	}
	messages, err := a.history(ctx, room, thread, cmp.Or(after, thread, stamp(time.Now().Add(-7*24*time.Hour))))
	for _, m := range messages {
		same := func(f file) bool { return p.File != nil && f.Name == p.File.Name && f.Size == len(p.File.Data) }
		if m.by(me) && (m.Metadata.Payload.Key == p.Key || slices.ContainsFunc(m.Files, same)) {
			return m.TS, nil
		}
	}
	return "", err
}

// Acknowledge puts eyes on the message.
func (a *app) Acknowledge(ctx context.Context, to channel.Address) error {
	if to.ReplyTo == "" {
		return nil
	}
	eyes := url.Values{"channel": {to.Place}, "timestamp": {to.ReplyTo}, "name": {"eyes"}}
	err := a.call(ctx, "reactions.add", eyes, nil)
	if chatkit.RefusalIn(err).Code == "already_reacted" {
		return nil
	}
	return err
}
