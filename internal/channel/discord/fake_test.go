package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ct "superagent/internal/channel/channeltest"
	"superagent/internal/core"
)

type fake struct {
	*ct.World
	logins atomic.Int32
	forget atomic.Bool // sessions cannot be resumed

	flags   atomic.Int64 // of the application
	intents atomic.Int64 // of the last login
}

func newFake(t *testing.T) *fake {
	f, mux := &fake{}, http.NewServeMux()
	f.World = ct.NewWorld(
		t,
		mux,
		func(seq int, at time.Time) string { return fmt.Sprint((at.UnixMilli()-1420070400000)<<22 + int64(seq)) },
	)
	api := func(pattern string, answer func(r *http.Request, id string) (int, any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bot "+ct.Token || f.Revoked.Load() ||
				!strings.HasPrefix(r.UserAgent(), "DiscordBot (") {
				ct.Answer(w, 401, ct.Object{"message": "401: Unauthorized"})
				return
			}
			status, body := answer(r, r.PathValue("id"))
			ct.Answer(w, status, body)
		})
	}
	fixed := func(pattern string, body any) {
		api(pattern, func(*http.Request, string) (int, any) { return 200, body })
	}
	fixed("GET /users/@me", user(ct.Agent))
	fixed("GET /users/@me/guilds", []ct.Object{{"id": "1"}})
	fixed("GET /guilds/1/threads/active", ct.Object{})
	fixed("POST /interactions/{id}/{token}/callback", nil)
	api("GET /applications/@me", func(*http.Request, string) (int, any) { return 200, ct.Object{"flags": f.flags.Load()} })
	api("GET /gateway/bot", func(*http.Request, string) (int, any) {
		return 200, ct.Object{
			"url":                 f.socketURL(),
			"session_start_limit": ct.Object{"total": 1000, "remaining": 1000 - f.logins.Load()},
		}
	})
	api("GET /guilds/{id}", func(_ *http.Request, id string) (int, any) {
		g := ct.Object{
			"id": id,
			"roles": []ct.Object{
				{"id": id, "permissions": "1024"},
				{"id": "55", "name": "agent", "managed": true, "permissions": "0"},
			},
		}
		if id == "2" {
			g["features"] = []string{"COMMUNITY"}
		}
		return 200, g
	})
	api(
		"GET /guilds/1/channels",
		func(*http.Request, string) (int, any) { return 200, []ct.Object{f.room(ct.Team), f.room(ct.Private)} },
	)
	api("GET /channels/{id}", func(_ *http.Request, id string) (int, any) { return 200, f.room(id) })
	api("POST /channels/{id}/typing", func(*http.Request, string) (int, any) { return 200, f.Marks.Add(1) })
	api("POST /users/@me/channels", func(r *http.Request, _ string) (int, any) {
		var q map[string]string
		_ = json.NewDecoder(r.Body).Decode(&q)
		return 200, f.room(q["recipient_id"])
	})
	api("GET /channels/{id}/messages", func(r *http.Request, id string) (int, any) {
		page := []ct.Object{}
		for _, p := range f.History(id) {
			before := number(p.ID) < number(r.FormValue("before"))
			after := r.Form.Has("after") && number(p.ID) > number(r.FormValue("after")) && len(page) < 2
			if before || after {
				page = slices.Insert(page, 0, f.message(p))
			}
		}
		return 200, page
	})
	api("GET /channels/{id}/messages/{message}", func(r *http.Request, id string) (int, any) {
		if p := f.Find(r.PathValue("message")); p.Room == id {
			return 200, f.message(p)
		}
		return 404, ct.Object{"code": 10008, "message": "Unknown Message"}
	})
	api("POST /channels/{id}/messages", f.post)
	api("PATCH /channels/{id}/messages/{message}", f.post)
	mux.HandleFunc(
		"/file/{id}",
		func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(f.Find(r.PathValue("id")).File.Data) },
	)
	mux.HandleFunc("/socket/", f.socket)
	return f
}

func (f *fake) socketURL() string { return "ws" + strings.TrimPrefix(f.URL, "http") + "/socket" }

func (f *fake) post(r *http.Request, room string) (int, any) {
	var q struct {
		Content, Nonce string
		Allowed        struct{ Parse []string } `json:"allowed_mentions"`
		Reference      struct {
			ID string `json:"message_id"`
		} `json:"message_reference"`
		Components []struct {
			Components []struct {
				ID string `json:"custom_id"`
			}
		}
	}
	file := ct.Uploaded(r, "files[0]")
	decoder := json.NewDecoder(r.Body)
	if file != nil {
		decoder = json.NewDecoder(strings.NewReader(r.FormValue("payload_json")))
	}
	if decoder.Decode(&q) != nil || len([]rune(q.Content)) > 2000 || len(q.Nonce) > 25 || q.Content == "" && file == nil {
		return 400, ct.Object{"code": 50035, "message": "Invalid Form Body"}
	}
	p := ct.Post{
		Room:   room,
		Text:   q.Content,
		Target: q.Reference.ID,
		File:   file,
		Pings:  q.Allowed.Parse == nil || len(q.Allowed.Parse) > 0,
	}
	for _, row := range q.Components {
		for _, button := range row.Components {
			p.Buttons = append(p.Buttons, button.ID)
		}
	}
	var fault ct.Fault
	if p.ID = r.PathValue("message"); p.ID == "" {
		p, fault = f.Deliver(p) // as if each nonce had already expired
	} else {
		if q.Components == nil {
			p.Buttons = f.Find(p.ID).Buttons
		}
		fault = f.Revise(p)
	}
	switch fault {
	case ct.NoSuchPost:
		return 404, ct.Object{"code": 10008, "message": "Unknown Message"}
	case ct.NotOurs:
		return 403, ct.Object{"code": 50005, "message": "Cannot edit a message authored by another user"}
	case ct.RateLimit:
		return 429, ct.Object{"message": "You are being rate limited.", "retry_after": 6.5}
	case ct.BadFormat:
		return 400, ct.Object{"code": 50035, "message": "Invalid Form Body"}
	case ct.Barred:
		return 403, ct.Object{"code": 50013, "message": "Missing Permissions"}
	default:
		return 200, f.message(p)
	}
}

func (f *fake) socket(w http.ResponseWriter, r *http.Request) {
	peer := f.Upgrade(w, r)
	if peer == nil {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	dispatch := func(p ct.Post) {
		kind, d := f.event(p)
		peer.Send(ct.Object{"op": 0, "s": p.Seq, "t": kind, "d": d})
	}
	peer.Send(ct.Object{"op": 10, "d": ct.Object{"heartbeat_interval": ct.Ping.Milliseconds()}})
	for {
		_, data, err := peer.Read(ctx)
		if err != nil {
			return
		}
		var q struct {
			Op int
			D  struct {
				Token   string
				Seq     int
				Intents int64
			}
		}
		_ = json.Unmarshal(data, &q) // a heartbeat's d is a number
		now := len(f.Posts())
		switch {
		case q.Op == 1:
			f.Pings.Add(1)
			peer.Send(ct.Object{"op": 11})
			continue
		case q.D.Token != ct.Token:
			_ = peer.Close(4004, "Authentication failed")
		case q.Op == 2:
			f.logins.Add(1)
			f.intents.Store(q.D.Intents)
			peer.Send(
				ct.Object{"op": 0, "s": now, "t": "READY", "d": ct.Object{"session_id": "s", "resume_gateway_url": f.socketURL()}},
			)
		case f.forget.Load():
			peer.Send(ct.Object{"op": 9, "d": false})
			continue
		default:
			f.Ack(q.D.Seq)
			for _, p := range f.Posts()[q.D.Seq:now] {
				dispatch(p)
			}
			peer.Send(ct.Object{"op": 0, "s": now, "t": "RESUMED", "d": ct.Object{}})
		}
		go f.Follow(ctx, now, dispatch)
	}
}

func (f *fake) event(p ct.Post) (string, ct.Object) {
	m := f.message(p)
	switch p.Kind {
	case core.Edit:
		m["id"], m["type"], m["edited_timestamp"] = p.Target, 0, p.Time
		return "MESSAGE_UPDATE", m
	case core.Deletion:
		return "MESSAGE_DELETE", ct.Object{"id": p.Target, "channel_id": p.Room}
	case core.Reaction:
		return "MESSAGE_REACTION_ADD", ct.Object{
			"message_id": p.Target,
			"channel_id": p.Room,
			"user_id":    p.From.ID,
			"emoji":      ct.Object{"name": p.Text},
		}
	case core.Button:
		return "INTERACTION_CREATE", ct.Object{
			"id":         p.ID,
			"token":      "t",
			"type":       3,
			"channel_id": p.Room,
			"member":     ct.Object{"user": user(p.From)},
			"message":    m["referenced_message"],
			"data":       ct.Object{"custom_id": p.Text},
		}
	}
	return "MESSAGE_CREATE", m
}

func (f *fake) message(p ct.Post) ct.Object {
	m := ct.Object{"id": p.ID, "channel_id": p.Room, "author": user(p.From), "timestamp": p.Time, "content": p.Text}
	if p.From != ct.Agent {
		m["content"] = strings.NewReplacer("@agent", "<@9000>", "@Omar", "<@!1002>").Replace(p.Text)
		m["mentions"] = []ct.Object{user(ct.Agent), user(ct.Omar)}
	}
	if p.Kind == ct.Garbled {
		m["content"] = 7
	}
	if p.Target != "" {
		m["type"], m["message_reference"], m["referenced_message"] = 19, ct.Object{
			"message_id": p.Target,
		}, f.message(
			f.Find(p.Target),
		)
	}
	if p.File != nil {
		m["attachments"] = []ct.Object{
			{"filename": p.File.Name, "content_type": p.File.Type, "size": len(p.File.Data), "url": f.URL + "/file/" + p.ID},
		}
		if p.File.Type == "audio/ogg" {
			m["flags"] = 1 << 13
		}
	}
	return m
}

func (f *fake) room(id string) ct.Object {
	if (ct.Post{Room: id}).Direct() {
		return ct.Object{"id": id, "type": 1}
	}
	c := ct.Object{
		"id":       id,
		"type":     0,
		"name":     "room-" + id,
		"guild_id": cmp.Or(map[string]string{ct.Shared: "2"}[id], "1"),
	}
	if id == ct.Private {
		c["permission_overwrites"] = []ct.Object{{"id": "1", "allow": "0", "deny": "1024"}}
	}
	for _, p := range f.History(id) {
		c["last_message_id"] = p.ID
	}
	return c
}

func user(p ct.Person) ct.Object {
	return ct.Object{"id": p.ID, "username": p.Name, "bot": p == ct.Agent}
}
