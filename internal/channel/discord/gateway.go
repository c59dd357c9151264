package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/bwmarrin/discordgo"
	"github.com/coder/websocket"

	"superagent/internal/channel/chatkit"
	"superagent/internal/core"
	"superagent/internal/retry"
)

const (
	opDispatch, opHeartbeat, opIdentify, opResume = 0, 1, 2, 6
	opReconnect, opInvalidSession, opHello        = 7, 9, 10

	baseIntents = sdk.IntentGuilds | sdk.IntentGuildMessages | sdk.IntentGuildMessageReactions |
		sdk.IntentDirectMessages | sdk.IntentDirectMessageReactions | sdk.IntentMessageContent
)

type session struct {
	ID  string `json:"session_id"`
	URL string `json:"resume_gateway_url"`
}

// Run implements channel.Channel.
func (b *bot) Run(ctx context.Context) error {
	for {
		err := b.listen(ctx)
		switch code := websocket.CloseStatus(err); {
		case err == nil:
			if err := retry.Sleep(ctx, time.Second); err != nil {
				return err
			}
			continue
		case code == 4004:
			err = errors.New("the token was refused by Discord; " + renewToken)
		case code == 4014:
			err = errors.New(
				"the bot may not read messages on Discord; switch on Message Content Intent on its page in the developer portal",
			)
		case code >= 4010 && code <= 4013:
		case code == 4007 || code == 4009:
			b.session = session{}
			return err
		default:
			return err
		}
		// Trying again at once cannot help, and would use up the day's logins.
		b.session = session{}
		b.Inlet.Health(err)
		return errors.Join(err, retry.Sleep(ctx, 5*time.Minute))
	}
}

// address is where to resume or, when a login can be spared, where to start afresh.
func (b *bot) address(ctx context.Context) (string, error) {
	if b.session.ID != "" {
		return b.session.URL, nil
	}
	gateway, err := get[sdk.GatewayBotResponse](ctx, b, "the gateway's address", "/gateway/bot")
	if limit := gateway.SessionStartLimit; err == nil && limit.Total > 0 && limit.Remaining < 10 {
		return "", fmt.Errorf(
			"the day's logins to Discord are nearly used up, and past them it resets the token; waiting %v, so look for what keeps restarting",
			(time.Duration(limit.ResetAfter) * time.Millisecond).Round(time.Minute),
		)
	}
	return gateway.URL, err
}

// intents are the kinds of event to ask for. Discord says who leaves a thread only to a bot that asks
// about members, but hangs up on one that asks without Server Members Intent switched on.
func (b *bot) intents(ctx context.Context) (sdk.Intent, error) {
	const membersAllowed = 1<<14 | 1<<15 // for a verified app, and for any other
	app, err := get[struct{ Flags uint64 }](ctx, b, "the bot's application", "/applications/@me")
	if err != nil && !chatkit.Lasting(err) {
		return 0, err
	}
	if app.Flags&membersAllowed == 0 {
		return baseIntents, nil
	}
	return baseIntents | sdk.IntentGuildMembers, nil
}

// listen serves one socket, and returns nil when Discord asks for a new one.
func (b *bot) listen(ctx context.Context) error {
	address, err := b.address(ctx)
	if err != nil {
		return err
	}
	var intents sdk.Intent
	if b.session.ID == "" { // a resumed session keeps the ones that it had
		intents, err = b.intents(ctx)
		if err != nil {
			return err
		}
	}
	mark, err := b.Mark(ctx)
	if err != nil {
		return err
	}
	socket, err := b.Dial(ctx, strings.TrimRight(address, "/")+"/?v=10&encoding=json")
	if err != nil {
		b.session = session{} // the host that held it may be gone
		return err
	}
	defer socket.Close()
	send := func(op int, data any) {
		socket.Write(websocket.MessageText, chatkit.JSON(chatkit.Object{"op": op, "d": data}).Data)
	}
	beat := func() { send(opHeartbeat, b.stored.Load()) }
	for caughtUp := false; ; {
		frame, err := socket.Next()
		if err != nil {
			return err
		}
		var event sdk.Event
		if err := json.Unmarshal(frame.Data, &event); err != nil {
			b.Skip(err)
			continue
		}
		switch event.Operation {
		case opHello:
			var hello struct {
				Millis int `json:"heartbeat_interval"`
			}
			if json.Unmarshal(event.RawData, &hello) != nil || hello.Millis <= 0 {
				return errors.New("the gateway's greeting has no heartbeat interval; check api_url")
			}
			every := time.Duration(hello.Millis) * time.Millisecond
			socket.Beat(rand.N(every), every, beat)
			if b.session.ID != "" {
				send(opResume, chatkit.Object{"token": b.token, "session_id": b.session.ID, "seq": b.stored.Load()})
			} else {
				client := chatkit.Object{"os": "linux", "browser": "superagent", "device": "superagent"}
				send(opIdentify, chatkit.Object{"token": b.token, "intents": intents, "properties": client})
			}
		case opHeartbeat:
			beat()
		case opInvalidSession:
			b.session = session{}
			return nil
		case opReconnect:
			return nil
		case opDispatch:
			if event.Type == "READY" {
				// The session counts only once the catch-up is done: resuming it would skip the rest.
				if err = b.catchUp(ctx, mark); err == nil {
					err = b.Decode(event.RawData, &b.session)
				}
			} else {
				err = b.store(ctx, event.Type, event.RawData)
			}
			if err != nil {
				return err
			}
			b.stored.Store(event.Sequence)
			if event.Type == "READY" || event.Type == "RESUMED" {
				caughtUp = true
				b.Connected()
			}
		}
		if caughtUp {
			if err := mark.Advance(ctx, frame.At); err != nil {
				return err
			}
		}
	}
}

// catchUp stores what was said since the mark in each channel, active thread and known direct chat.
func (b *bot) catchUp(ctx context.Context, mark *chatkit.Mark) error {
	if mark.New {
		return nil
	}
	since := uint64(mark.Since().UnixMilli()-epoch) << 22
	rooms, err := b.Recent(ctx, "direct")
	if err != nil {
		return err
	}
	guilds, err := get[[]struct{ ID string }](ctx, b, "the bot's servers", "/users/@me/guilds")
	if err != nil {
		return err
	}
	for _, g := range guilds {
		channels, err := get[[]json.RawMessage](ctx, b, "a server's channels", "/guilds/"+g.ID+"/channels")
		if err != nil && !chatkit.Lasting(err) {
			return err
		}
		active, err := get[struct{ Threads []json.RawMessage }](ctx, b, "a server's threads",
			"/guilds/"+g.ID+"/threads/active")
		if err != nil && !chatkit.Lasting(err) {
			return err
		}
		for _, c := range chatkit.Each[sdk.Channel](b.Link, append(channels, active.Threads...)) {
			if number(c.LastMessageID) >= since {
				rooms = append(rooms, c.ID)
			}
		}
	}
	var missed []chatkit.Missed
	for _, room := range rooms {
		messages, err := b.after(ctx, room, since)
		if err != nil && !chatkit.Lasting(err) { // the list has channels that the bot may not read
			return err
		}
		for _, m := range messages {
			missed = append(
				missed,
				chatkit.Missed{Time: m.Timestamp, Store: func() error { return b.storeMessage(ctx, m, core.Message) }},
			)
		}
	}
	return chatkit.Replay(missed)
}

// after reads a channel's messages after an ID, oldest first.
func (b *bot) after(ctx context.Context, room string, id uint64) ([]message, error) {
	var all []message
	for {
		page, err := get[[]json.RawMessage](ctx, b, "a channel's history",
			fmt.Sprintf("/channels/%s/messages?limit=100&after=%d", room, id))
		from := id
		for _, m := range chatkit.Each[struct{ ID string }](b.Link, page) {
			id = max(id, number(m.ID))
		}
		if err != nil || id == from {
			return all, err
		}
		slices.Reverse(page)
		all = append(all, chatkit.Each[message](b.Link, page)...)
	}
}

// epoch is the millisecond from which the top 42 bits of an ID count.
const epoch = 1420070400000

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}
