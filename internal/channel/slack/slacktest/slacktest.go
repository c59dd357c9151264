// Package slacktest is a fake of Slack's Web API and Socket Mode for tests. Give a channel its URL as
// api_url and channeltest.Token as both tokens. A Post's Target is the first message of its thread.
package slacktest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	ct "superagent/internal/channel/channeltest"
	"superagent/internal/core"
)

// Account is a person's Slack ID.
func Account(p ct.Person) string { return "U" + p.ID }

// Place is a room's Slack ID.
func Place(room string) string {
	if (ct.Post{Room: room}).Direct() {
		return "D" + room
	}
	return "C" + room
}

type fake struct {
	*ct.World
	uploads sync.Map // *core.File by name
}

// New starts a fake, on which people Say things and the agent's messages are Sent.
func New(t testing.TB) *ct.World {
	f := &fake{}
	var last int64
	f.World = ct.NewWorld(t, f, func(_ int, at time.Time) string {
		last = max(last+1, at.UnixMicro())
		return fmt.Sprintf("%d.%06d", last/1e6, last%1e6)
	})
	return f.World
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method, rest, _ := strings.Cut(r.URL.Path[1:], "/")
	authorized := r.Header.Get("Authorization") == "Bearer "+ct.Token && !f.Revoked.Load()
	switch {
	case method == "socket":
		f.socket(w, r)
	case method == "upload":
		data, _ := io.ReadAll(r.Body)
		f.uploads.Store(rest, &core.File{Name: rest, Data: data})
	case method == "file" && authorized:
		_, _ = w.Write(f.Find(rest).File.Data)
	case method == "file":
		_, _ = io.WriteString(w, "<html>Sign in</html>")
	case !authorized:
		ct.Answer(w, http.StatusOK, ct.Object{"ok": false, "error": "invalid_auth"})
	default:
		answer, status := f.answer(method, r), http.StatusOK
		answer["ok"] = answer["error"] == nil
		if answer["error"] == "ratelimited" {
			status = http.StatusTooManyRequests
			w.Header().Set("Retry-After", "7")
		}
		ct.Answer(w, status, answer)
	}
}

func page[T any](r *http.Request, name string, all []T) ct.Object {
	items, next := ct.Page(all, r.FormValue("cursor"))
	return ct.Object{name: items, "response_metadata": ct.Object{"next_cursor": next}}
}

func (f *fake) answer(method string, r *http.Request) ct.Object {
	room := strings.TrimLeft(cmp.Or(r.FormValue("channel"), r.FormValue("channel_id")), "CD")
	switch method {
	case "auth.test":
		return ct.Object{"user_id": Account(ct.Agent), "bot_id": "B9000", "team_id": "T1"}
	case "apps.connections.open":
		return ct.Object{"url": "ws" + strings.TrimPrefix(f.URL, "http") + "/socket"}
	case "users.info":
		for _, p := range ct.People {
			if Account(p) == r.FormValue("user") {
				return ct.Object{"user": ct.Object{"id": Account(p), "real_name": p.Name, "is_bot": p == ct.Agent}}
			}
		}
		return ct.Object{"error": "user_not_found"}
	case "users.list":
		return page(r, "members", []ct.Object{{"id": "U1001"}, {"id": "U1002"}, {"id": "U7", "is_restricted": true}})
	case "conversations.members":
		if room == ct.Shared {
			return page(r, "members", []string{"U1001", "U1002", "U7"})
		}
		return page(r, "members", []string{"U1001", "U1002"})
	case "conversations.info":
		return ct.Object{
			"channel": ct.Object{
				"id":         Place(room),
				"name":       "room-" + room,
				"is_im":      Place(room)[0] == 'D',
				"is_private": room == ct.Private,
			},
		}
	case "users.conversations":
		return page(r, "channels",
			[]ct.Object{{"id": "C100"}, {"id": "C200"}, {"id": "C300"}, {"id": "D1001"}, {"id": "D1002"}})
	case "conversations.open":
		return ct.Object{"channel": ct.Object{"id": Place(strings.TrimPrefix(r.FormValue("users"), "U"))}}
	case "conversations.history", "conversations.replies":
		return page(r, "messages", f.history(room, r))
	case "reactions.add":
		f.Marks.Add(1)
		return ct.Object{}
	case "files.info":
		if p := f.Find(r.FormValue("file")); p.File != nil {
			return ct.Object{"file": f.file(p)}
		}
		return ct.Object{"error": "file_not_found"}
	case "files.getUploadURLExternal":
		return ct.Object{"file_id": r.FormValue("filename"), "upload_url": f.URL + "/upload/" + r.FormValue("filename")}
	case "files.completeUploadExternal":
		var files []struct{ ID string }
		if json.Unmarshal([]byte(r.FormValue("files")), &files) == nil && len(files) == 1 {
			if file, ok := f.uploads.Load(files[0].ID); ok {
				return f.deliver(ct.Post{Room: room, Target: r.FormValue("thread_ts"), File: file.(*core.File)})
			}
		}
		return ct.Object{"error": "file_not_found"}
	case "chat.postMessage":
		return f.post(room, r, f.deliver)
	case "chat.update":
		return f.post(room, r, func(p ct.Post) ct.Object { return f.update(p, r) })
	}
	return ct.Object{"error": "unknown_method"}
}

func (f *fake) history(room string, r *http.Request) []ct.Object {
	var messages []ct.Object
	for _, p := range f.History(room) {
		if p.ID >= r.FormValue("oldest") && p.Target == r.FormValue("ts") || p.ID == r.FormValue("ts") {
			m := f.message(p)
			if r.FormValue("include_all_metadata") == "true" && p.Key != "" {
				m["metadata"] = ct.Object{"event_payload": ct.Object{"key": p.Key}}
			}
			for _, reply := range f.History(room) {
				if reply.Target == p.ID {
					m["thread_ts"], m["latest_reply"] = p.ID, reply.ID
				}
			}
			messages = append(messages, m)
		}
	}
	if r.FormValue("ts") == "" {
		slices.Reverse(messages)
	}
	return messages
}

func (f *fake) post(room string, r *http.Request, carryOut func(ct.Post) ct.Object) ct.Object {
	var metadata struct {
		Payload struct{ Key string } `json:"event_payload"`
	}
	var blocks []struct {
		Text struct {
			Text     string
			Verbatim bool
		}
		Elements []struct{ Value string }
	}
	if json.Unmarshal([]byte(cmp.Or(r.FormValue("metadata"), "{}")), &metadata) != nil ||
		json.Unmarshal([]byte(cmp.Or(r.FormValue("blocks"), "[]")), &blocks) != nil {
		return ct.Object{"error": "invalid_arguments"}
	}
	p := ct.Post{Room: room, Text: r.FormValue("text"), Target: r.FormValue("thread_ts"), Key: metadata.Payload.Key}
	p.Pings = regexp.MustCompile(`<[!@]`).MatchString(p.Text)
	for _, b := range blocks {
		if len([]rune(b.Text.Text)) > 3000 {
			return ct.Object{"error": "invalid_blocks"}
		}
		p.Pings = p.Pings || !b.Text.Verbatim && strings.Contains(b.Text.Text, "@here")
		for _, button := range b.Elements {
			p.Buttons = append(p.Buttons, button.Value)
		}
	}
	if p.Text == "" || len([]rune(p.Text)) > 4000 {
		return ct.Object{"error": "msg_too_long"}
	}
	return carryOut(p)
}

var refusals = map[ct.Fault]string{
	ct.RateLimit: "ratelimited", ct.BadFormat: "invalid_blocks", ct.Barred: "not_in_channel",
	ct.NoSuchPost: "message_not_found", ct.NotOurs: "cant_update_message",
}

func (f *fake) deliver(p ct.Post) ct.Object {
	p, fault := f.Deliver(p)
	if fault != 0 {
		return ct.Object{"error": refusals[fault]}
	}
	return ct.Object{"ts": p.ID}
}

// update keeps the blocks unless it is given others. Unlike a new message, it parses names unless told not to.
func (f *fake) update(p ct.Post, r *http.Request) ct.Object {
	p.ID = r.FormValue("ts")
	if !r.Form.Has("blocks") {
		p.Buttons = f.Find(p.ID).Buttons
	}
	p.Pings = p.Pings || r.FormValue("parse") != "none" && strings.Contains(p.Text, "@here")
	if fault := f.Revise(p); fault != 0 {
		return ct.Object{"error": refusals[fault]}
	}
	return ct.Object{"ts": p.ID}
}

// socket sends only what happens while it is open, as Slack may.
func (f *fake) socket(w http.ResponseWriter, r *http.Request) {
	from, peer := len(f.Posts()), f.Upgrade(w, r)
	if peer == nil {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	peer.Send(ct.Object{"type": "hello", "num_connections": 1})
	go f.Follow(ctx, from, func(p ct.Post) {
		for _, payload := range f.payloads(p) {
			peer.Send(ct.Object{"type": "events_api", "envelope_id": strconv.Itoa(p.Seq), "payload": payload})
		}
	})
	for {
		_, data, err := peer.Read(ctx)
		var ack struct {
			Seq int `json:"envelope_id,string"`
		}
		if err != nil || json.Unmarshal(data, &ack) != nil {
			return
		}
		f.Ack(ack.Seq)
	}
}

func (f *fake) payloads(p ct.Post) []ct.Object {
	m, target := f.message(p), f.message(f.Find(p.Target))
	event := func(kind string, e ct.Object) ct.Object {
		e["type"] = kind
		e["channel"] = Place(p.Room)
		e["event_ts"] = p.ID
		return ct.Object{"type": "event_callback", "event": e}
	}
	switch p.Kind {
	case core.Edit:
		m["ts"] = p.Target
		m["thread_ts"] = target["thread_ts"]
		m["edited"] = ct.Object{"ts": p.ID}
		return []ct.Object{
			event("message", ct.Object{"subtype": "message_changed", "message": m, "previous_message": target}),
		}
	case core.Deletion:
		return []ct.Object{event("message", ct.Object{"subtype": "message_deleted", "previous_message": target})}
	case core.Reaction:
		return []ct.Object{
			event(
				"reaction_added",
				ct.Object{"user": m["user"], "reaction": "+1", "item": ct.Object{"channel": Place(p.Room), "ts": p.Target}},
			),
		}
	case core.Left:
		return []ct.Object{event("member_left_channel", ct.Object{"user": m["user"]})}
	case core.Button:
		return []ct.Object{
			{"type": "block_actions", "user": ct.Object{"id": m["user"]}, "channel": ct.Object{"id": Place(p.Room)},
				"message": target, "actions": []ct.Object{{"value": p.Text, "action_ts": p.ID}}},
		}
	}
	all := []ct.Object{event("message", m)}
	if strings.Contains(p.Text, "@agent") && !p.Direct() { // a mention comes twice, in either order
		all = slices.Insert(all, p.Seq%2, event("app_mention", f.message(p)))
	}
	return all
}

func (f *fake) message(p ct.Post) ct.Object {
	text := p.Text
	if p.From != ct.Agent {
		text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@agent", "<@U9000>", "@Priya", "<@U1001>", "@Omar", "<@U1002>").
			Replace(text)
	}
	m := ct.Object{"user": Account(p.From), "ts": p.ID, "text": text}
	if p.Kind == ct.Garbled {
		m["text"] = 7
	}
	if p.Target != "" {
		m["thread_ts"] = p.Target
		m["parent_user_id"] = Account(f.Find(p.Target).From)
	}
	if p.File != nil {
		m["subtype"] = "file_share"
		m["files"] = []ct.Object{f.file(p)}
		if p.Room == ct.Shared { // as in Slack Connect
			m["files"] = []ct.Object{{"id": p.ID, "file_access": "check_file_info"}}
		}
	}
	return m
}

func (f *fake) file(p ct.Post) ct.Object {
	return ct.Object{
		"name":                 p.File.Name,
		"mimetype":             p.File.Type,
		"size":                 len(p.File.Data),
		"url_private_download": f.URL + "/file/" + p.ID,
	}
}
