package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	sdk "github.com/slack-go/slack"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/core"
	"superagent/internal/retry"
)

// Run implements channel.Channel.
func (a *app) Run(ctx context.Context) error {
	a.identity.Forget("")
	if _, err := a.me(ctx); err != nil {
		return err
	}
	a.guestAccounts(ctx) // begun now, so that the first message in a room seldom has to assume guests
	if a.appToken == "" {
		return a.Sweep(ctx, 15*time.Minute, a.catchUp) // Slack retries for five minutes
	}
	for {
		if err := a.listen(ctx); err != nil {
			return err
		}
	}
}

// listen serves one socket, and returns nil when Slack asks for a new one.
func (a *app) listen(ctx context.Context) error {
	mark, err := a.Mark(ctx)
	if err != nil {
		return err
	}
	var opened struct{ URL string }
	if err := a.ask(ctx, "apps.connections.open", nil, &opened); err != nil {
		return err
	}
	var catching sync.WaitGroup
	defer catching.Wait()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	socket, err := a.Dial(ctx, opened.URL)
	if err != nil {
		return err
	}
	defer socket.Close()
	socket.Beat(a.ping, a.ping, socket.Ping)
	for caughtUp := new(atomic.Bool); ; {
		frame, err := socket.Next()
		if err != nil {
			return err
		}
		var envelope struct {
			Type, Reason string
			ID           string `json:"envelope_id"`
			Sockets      int    `json:"num_connections"`
			Payload      json.RawMessage
		}
		if err := json.Unmarshal(frame.Data, &envelope); err != nil && frame.Data != nil {
			a.Skip(err)
		}
		switch {
		case envelope.Type == "hello":
			if envelope.Sockets > 2 { // our own last socket may linger
				a.Log.Warn("other programs are connected as this Slack app, and each event goes to only one",
					"sockets", envelope.Sockets)
			}
			// Only now: from here on the socket has whatever history does not.
			done := make(chan struct{})
			catching.Go(func() {
				if err := channel.Guarded(a.Log, func() error { return a.catchUp(ctx, mark) }); err != nil {
					fail(err)
					return
				}
				caughtUp.Store(true)
				a.Connected()
				close(done)
			})
			// What was missed goes first. But Slack renews sockets every few hours, and its rate limit
			// makes a busy workspace's history take minutes, in which nobody would be answered.
			select {
			case <-done:
			case <-time.After(a.patience):
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		case envelope.Reason == "link_disabled":
			return errors.New("the Slack app has Socket Mode switched off; switch it on in the app's settings")
		case envelope.Type == "disconnect":
			return retry.Sleep(ctx, a.ping/30)
		case envelope.ID != "":
			if err := a.store(ctx, envelope.Payload); err != nil {
				return err
			}
			socket.Write(websocket.MessageText, chatkit.JSON(chatkit.Object{"envelope_id": envelope.ID}).Data)
		}
		if caughtUp.Load() {
			if err := mark.Advance(ctx, frame.At); err != nil {
				return err
			}
		}
	}
}

// ServeHTTP takes Slack's events and button presses.
func (a *app) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if a.signingSecret == "" {
		http.Error(w, "this channel uses Socket Mode; set signing_secret_env to take webhooks", http.StatusNotFound)
		return
	}
	body, ok := chatkit.HookBody(w, r)
	if !ok {
		return
	}
	verifier, err := sdk.NewSecretsVerifier(r.Header, a.signingSecret)
	if err == nil {
		_, _ = verifier.Write(body)
		err = verifier.Ensure()
	}
	if err != nil {
		http.Error(w, "the signature is wrong or over five minutes old", http.StatusUnauthorized)
		return
	}
	if form, err := url.ParseQuery(string(body)); err == nil && strings.HasPrefix(string(body), "payload=") {
		body = []byte(form.Get("payload"))
	}
	var p payload
	if json.Unmarshal(body, &p) == nil && p.Type == "url_verification" {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = w.Write([]byte(p.Challenge))
		return
	}
	a.Stored(w, r, func(ctx context.Context) error { return a.store(ctx, body) })
}

// catchUp stores what was said since the mark. History leaves out replies, so it also reads the
// threads that were begun in the day before, and those that were lately active.
func (a *app) catchUp(ctx context.Context, mark *chatkit.Mark) error {
	if mark.New {
		return nil
	}
	since := mark.Since().Truncate(time.Microsecond)
	rooms, err := list[struct{ ID string }](ctx, a, "users.conversations",
		url.Values{"types": {"public_channel,private_channel,mpim,im"}, "exclude_archived": {"true"}})
	if err != nil && !chatkit.Lasting(err) { // a missing scope is in the health, and must not stop live events
		return err
	}
	recent, err := a.Recent(ctx, "threads")
	if err != nil {
		return err
	}
	threads := map[string]bool{} // whether each may have news
	for _, thread := range recent {
		threads[thread] = true
	}
	var missed []chatkit.Missed
	read := func(room, thread string, oldest time.Time) error {
		messages, err := a.history(ctx, room, thread, stamp(oldest))
		for _, m := range messages {
			if thread == "" && m.LatestReply != "" {
				threads[room+"/"+m.TS] = !timeOf(m.LatestReply).Before(since)
			}
			if at := timeOf(m.TS); !at.Before(since) {
				missed = append(
					missed,
					chatkit.Missed{Time: at, Store: func() error { return a.storeMessage(ctx, room, m, core.Message) }},
				)
			}
			if m.Edited != nil && timeOf(m.Edited.Timestamp).After(since) && timeOf(m.TS).Before(since) {
				missed = append(
					missed,
					chatkit.Missed{
						Time:  timeOf(m.Edited.Timestamp),
						Store: func() error { return a.storeMessage(ctx, room, m, core.Edit) },
					},
				)
			}
		}
		if chatkit.Lasting(err) {
			return nil
		}
		return err
	}
	for _, room := range rooms {
		if err := read(room.ID, "", since.Add(-24*time.Hour)); err != nil {
			return err
		}
	}
	for key, news := range threads {
		if room, thread, _ := strings.Cut(key, "/"); news {
			if err := read(room, thread, since); err != nil {
				return err
			}
		}
	}
	return chatkit.Replay(missed)
}

// history reads a room, or one of its threads, from a timestamp on.
func (a *app) history(ctx context.Context, room, thread, oldest string) ([]message, error) {
	method := "conversations.history"
	args := url.Values{"channel": {room}, "oldest": {oldest}, "inclusive": {"true"}, "include_all_metadata": {"true"}}
	if thread != "" {
		method = "conversations.replies"
		args["ts"] = []string{thread}
	}
	return list[message](ctx, a, method, args)
}

func stamp(t time.Time) string { return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000) }
