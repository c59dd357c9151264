package whatsapp

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
)

// ServeHTTP takes Meta's handshake, messages and statuses.
func (n *number) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if q := r.URL.Query(); r.Method == http.MethodGet {
		if q.Get("hub.mode") != "subscribe" || !hmac.Equal([]byte(q.Get("hub.verify_token")), []byte(n.verifyToken)) {
			http.Error(w, "the verify token is wrong", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, q.Get("hub.challenge"))
		return
	}
	body, ok := chatkit.HookBody(w, r)
	if !ok {
		return
	}
	mac := hmac.New(sha256.New, []byte(n.appSecret))
	mac.Write(body)
	if !hmac.Equal(fmt.Appendf(nil, "sha256=%x", mac.Sum(nil)), []byte(r.Header.Get("X-Hub-Signature-256"))) {
		http.Error(w, "the signature is wrong", http.StatusUnauthorized)
		return
	}
	n.Stored(w, r, func(ctx context.Context) error { return n.store(ctx, body) })
}

type change struct {
	Metadata struct {
		ID     string `json:"phone_number_id"`
		Number string `json:"display_phone_number"`
	}
	Contacts []struct {
		Phone   string `json:"wa_id"`
		UserID  string `json:"user_id"`
		Profile struct{ Name string }
	}
	Messages, Statuses []json.RawMessage
}

type status struct {
	ID, Status string
	Key        string `json:"biz_opaque_callback_data"`
	Errors     []fault
}

func (n *number) store(ctx context.Context, body []byte) error {
	var hook struct {
		Entry []struct{ Changes []struct{ Value change } }
	}
	if err := json.Unmarshal(body, &hook); err != nil {
		n.Skip(err) // and go on with what could be read
	}
	var batch []chatkit.Missed
	for _, entry := range hook.Entry {
		for _, c := range entry.Changes {
			if c.Value.Metadata.ID != n.id { // one app hears all the numbers of its account
				continue
			}
			for _, m := range chatkit.Each[message](n.Link, c.Value.Messages) {
				batch = append(
					batch,
					chatkit.Missed{Time: time.Unix(m.Timestamp, 0), Store: func() error { return n.storeMessage(ctx, c.Value, m) }},
				)
			}
			for _, s := range chatkit.Each[status](n.Link, c.Value.Statuses) {
				batch = append(batch, chatkit.Missed{Store: func() error { return n.storeStatus(ctx, s) }})
			}
		}
	}
	return chatkit.Replay(batch)
}

func (n *number) storeStatus(ctx context.Context, s status) error {
	if s.Status == "failed" {
		reason := n.refuse("a message", chatkit.Response{Status: http.StatusBadRequest}, cmp.Or(s.Errors...))
		return n.Inlet.Undelivered(ctx, s.ID, reason.Error())
	}
	if s.Key == "" {
		return nil
	}
	return n.Remember(ctx, "receipts", s.Key+"="+s.ID)
}

var errNoHistory = errors.New("it answers a message that is not stored, and WhatsApp keeps no history")

// toGroup is the Route of a message in a group.
const toGroup = "group"

func (n *number) storeMessage(ctx context.Context, c change, m message) error {
	e := core.Event{
		Key:     m.ID,
		Kind:    core.Message,
		Message: m.ID,
		ReplyTo: m.Context.ID,
		Route:   m.From,
		Time:    time.Unix(m.Timestamp, 0),
	}
	// The number is missing for people with usernames, so the business-scoped ID comes first.
	e.Author.ID = cmp.Or(m.UserID, m.From)
	for _, who := range c.Contacts {
		if e.Author.ID != "" && (who.Phone == e.Author.ID || who.UserID == e.Author.ID) {
			e.Author = core.Account{ID: cmp.Or(who.UserID, e.Author.ID), Name: who.Profile.Name}
		}
	}
	e.Place = core.Place{Key: e.Author.ID, Name: e.Author.Name, Direct: true, Private: true}
	if m.Group != "" {
		e.Place = core.Place{Key: m.Group, Private: true}
		e.Route = toGroup
	}
	m.Tell(&e)
	if m.Edit.Message != nil {
		e.Kind = core.Edit
		e.Message = m.Edit.ID
		m = *m.Edit.Message
	}
	file := m.file()
	e.Text = m.words()
	e.Mention = slices.Contains([]string{c.Metadata.Number, n.id}, cmp.Or(m.Context.From, "nobody")) ||
		markup.Names(e.Text, "@"+c.Metadata.Number)
	switch {
	case e.Author.ID == "", m.Type == "system", m.Type == "reaction" && m.Reaction.Emoji == "":
		return nil
	case m.Type == "reaction":
		e.Kind = core.Reaction
		e.Message = ""
		e.ReplyTo = m.Reaction.ID
		e.Text = m.Reaction.Emoji
	case m.Type == "revoke":
		e.Kind, e.Message = core.Deletion, m.Revoke.ID
	case m.Interactive.Button.ID != "":
		e.Kind, e.Text = core.Button, m.Interactive.Button.ID
	case file.ID != "" && e.Kind == core.Message:
		// The speech endpoint tells a format by the end of the name.
		_, format, _ := strings.Cut(chatkit.MediaType(core.File{Type: file.Type}), "/")
		n.Attach(
			ctx,
			&e,
			chatkit.Attachment{Name: cmp.Or(file.Filename, m.Type+"."+format), Type: file.Type, Voice: m.Type == "audio",
				Fetch: func(ctx context.Context) ([]byte, error) { return n.download(ctx, file.ID) }},
		)
	case e.Text == "":
		chatkit.Unreadable(&e, cmp.Or(m.Unsupported.Type, m.Type))
	}
	if m.Context.Forwarded || m.Context.Often {
		chatkit.Forwarded(&e, "")
	}
	if e.Kind == core.Message && e.ReplyTo != "" {
		err := n.BackfillParent(ctx, &e, func(context.Context) (core.Event, error) { return core.Event{}, errNoHistory })
		if err != nil {
			return err
		}
	}
	n.Report("window", nil)
	return n.Accept(ctx, e)
}

func (n *number) download(ctx context.Context, id string) ([]byte, error) {
	var found struct{ URL string }
	if err := n.call(ctx, "a download", url.PathEscape(id), chatkit.Body{}, &found); err != nil {
		return nil, err
	}
	if !chatkit.Within(found.URL, n.api, "fbsbx.com", "facebook.com", "whatsapp.net") {
		return nil, channel.Never(errors.New("it is not stored at Meta"))
	}
	resp, err := n.Download(ctx, found.URL, "Bearer "+n.token)
	return resp.Body, err
}
