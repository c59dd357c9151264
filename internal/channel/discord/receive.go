package discord

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	sdk "github.com/bwmarrin/discordgo"

	"superagent/internal/channel/chatkit"
	"superagent/internal/core"
)

// dispatch has the fields of every event that is acted on.
type dispatch struct {
	message
	Token     string
	UserID    string `json:"user_id"`
	MessageID string `json:"message_id"`
	GuildID   string `json:"guild_id"`
	Emoji     struct{ Name string }
	User      sdk.User
	Member    struct{ User sdk.User }
	Message   struct{ ID string }
	Data      struct {
		Command string `json:"custom_id"`
	}
	Removed []string `json:"removed_member_ids"`
}

func (b *bot) store(ctx context.Context, kind string, raw []byte) error {
	if kind == "GUILD_CREATE" { // large, and of no use here
		return nil
	}
	var d dispatch
	if !b.Read(raw, &d) {
		return nil
	}
	switch kind {
	case "CHANNEL_UPDATE", "THREAD_UPDATE":
		b.rooms.Forget(d.ID)
	case "GUILD_UPDATE", "GUILD_ROLE_UPDATE":
		b.guilds.Forget(cmp.Or(d.GuildID, d.ID))
	case "MESSAGE_CREATE":
		return b.storeMessage(ctx, d.message, core.Message)
	case "MESSAGE_UPDATE":
		if d.Edited != nil { // link previews update a message too
			return b.storeMessage(ctx, d.message, core.Edit)
		}
	case "MESSAGE_DELETE":
		return b.storeAct(ctx, d.Room, sdk.User{}, core.Event{Kind: core.Deletion, Key: d.ID + "/deleted", Message: d.ID})
	case "MESSAGE_REACTION_ADD":
		who := d.Member.User
		if who.ID == "" {
			who, _ = b.user(ctx, d.UserID) // only for the name
		}
		who.ID = d.UserID
		return b.storeAct(
			ctx,
			d.Room,
			who,
			core.Event{
				Kind:    core.Reaction,
				Key:     d.MessageID + "/" + d.UserID + "/" + d.Emoji.Name,
				ReplyTo: d.MessageID,
				Text:    d.Emoji.Name,
			},
		)
	case "THREAD_MEMBERS_UPDATE":
		c, _ := b.room(ctx, d.ID)
		for _, id := range d.Removed {
			if c.Type == sdk.ChannelTypeGuildPrivateThread {
				left := core.Event{Kind: core.Left, Key: fmt.Sprintf("%s/%d/%s", b.session.ID, b.stored.Load(), id)}
				if err := b.storeAct(ctx, d.ID, sdk.User{ID: id}, left); err != nil {
					return err
				}
			}
		}
	case "INTERACTION_CREATE":
		if d.Data.Command == "" {
			return nil
		}
		err := b.storeAct(ctx, d.Room, cmp.Or(d.Member.User, d.User),
			core.Event{Kind: core.Button, Key: d.ID, ReplyTo: d.Message.ID, Text: d.Data.Command})
		if err == nil {
			// This only stops the button's spinner, and is refused after three seconds.
			_ = b.call(ctx, "answering a button", chatkit.Request{URL: "/interactions/" + d.ID + "/" + d.Token + "/callback",
				Body: chatkit.JSON(chatkit.Object{"type": sdk.InteractionResponseDeferredMessageUpdate})}, nil)
		}
		return err
	}
	return nil
}

// storeAct stores something that a person did and that is not a message.
func (b *bot) storeAct(ctx context.Context, room string, who sdk.User, e core.Event) error {
	me, err := b.user(ctx, "@me")
	if err != nil {
		return err
	}
	at, err := b.locate(ctx, room)
	if err != nil {
		return err
	}
	e.Place = at.Place
	e.Thread = at.Thread
	e.Route = at.Route
	e.Author = account(who, me)
	return b.Accept(ctx, e)
}

func (b *bot) roles(ctx context.Context, room string) []*sdk.Role {
	c, err := b.room(ctx, room)
	if err != nil || c.GuildID == "" {
		return nil
	}
	g, _ := b.guild(ctx, c.GuildID)
	return g.Roles
}

var reference = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(@[!&]?|#)\d+>`) })

// readable writes Discord's references to people, roles and channels as a person sees them.
func (b *bot) readable(ctx context.Context, m message, written string) string {
	lookups := 0
	return reference().ReplaceAllStringFunc(written, func(ref string) string {
		id := strings.Trim(ref, "<@!&#>")
		for _, u := range m.Mentions {
			if u.ID == id {
				return "@" + cmp.Or(u.GlobalName, u.Username)
			}
		}
		lookups++
		if lookups > 10 {
			return ref
		}
		if ref[1] == '#' {
			if at, err := b.locate(ctx, id); err == nil && !at.Place.Private {
				return "#" + at.Place.Name
			}
		}
		for _, role := range b.roles(ctx, m.Room) {
			if role.ID == id {
				return "@" + role.Name
			}
		}
		return ref
	})
}

func account(u, me sdk.User) core.Account {
	return core.Account{ID: u.ID, Name: cmp.Or(u.GlobalName, u.Username), Bot: u.Bot, Self: u.ID == me.ID}
}
