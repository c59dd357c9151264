package discord

import (
	"strings"
	"testing"
	"time"

	sdk "github.com/bwmarrin/discordgo"

	"superagent/internal/channel"
	ct "superagent/internal/channel/channeltest"
)

// service also gives the fake of each rig to keep, if that is not nil.
func service(keep **fake) ct.Service {
	return ct.Service{
		Start: func(t *testing.T, speech string) (*ct.World, channel.Settings) {
			f := newFake(t)
			if keep != nil {
				*keep = f
			}
			return f.World, &Settings{APIURL: f.URL, Speech: channel.Speech{URL: speech, Name: "whisper"}}
		},
		Lacks: []ct.Feature{ct.Leaving, ct.Threads},
	}
}

func TestConformance(t *testing.T) { service(nil).Run(t) }

func TestPublicSamples(t *testing.T) {
	const room, thread = "1457510428359004343", "1457536551830421524"
	const by = " by 1033044521375764530 in " + room
	service(nil).Samples(t, "discord", map[string]string{
		"INTERACTION_CREATE.button": "button" + by + " thread=" + thread + " re=1457536567810854934 route=" + thread + ": hello",
		"MESSAGE_CREATE.from-bot":   "", // our own
		"MESSAGE_CREATE.mention":    "message" + by + " id=" + thread + " route=" + room + " mention: @Chat SDK Demo Hey",
		"MESSAGE_CREATE.thread":     "message" + by + " id=1457536593454825552 thread=" + thread + " route=" + thread + ": Hey",
		"MESSAGE_REACTION_ADD":      "reaction" + by + " thread=" + thread + " re=1457536955662471180 route=" + thread + ": 👍",
		"THREAD_CREATE":             "", // its first message says it all
	}, func(r *ct.Rig, name string, payload []byte) error {
		b := r.Channel.(*bot)
		b.users.Put("@me", sdk.User{ID: "1457469483726668048"})
		b.rooms.Put(room, sdk.Channel{ID: room, GuildID: "1"})
		b.rooms.Put(thread, sdk.Channel{ID: thread, GuildID: "1", ParentID: room, Type: sdk.ChannelTypeGuildPublicThread})
		kind, _, _ := strings.Cut(name, ".")
		return b.store(r.Context(), kind, payload)
	})
}

func TestADroppedLinkResumesAndALostSessionCatchesUp(t *testing.T) {
	t.Parallel()
	var f *fake
	r := service(&f).Rig(t)
	r.Up()
	for logins := range int32(2) {
		f.Stall()
		r.Hear(ct.Post{Room: ct.Team, Text: "anyone?"})
		if f.logins.Load() != logins+1 {
			t.Fatalf("%d logins, want %d", f.logins.Load(), logins+1)
		}
		f.forget.Store(true)
	}
}

func TestTheBotAsksAboutMembersOnlyWhenItMay(t *testing.T) {
	const messageContent = 1 << 19
	for flags, want := range map[int64]bool{messageContent: false, messageContent | 1<<14: true, messageContent | 1<<15: true} {
		var f *fake
		r := service(&f).Rig(t)
		f.flags.Store(flags)
		r.Up()
		r.Hear(ct.Post{Room: ct.Team, Text: "anyone?"})
		if got := sdk.Intent(f.intents.Load())&sdk.IntentGuildMembers != 0; got != want {
			t.Errorf("with the flags %b, asking about members = %v, want %v", flags, got, want)
		}
	}
}

func TestACrashLoopStopsShortOfTheLoginLimit(t *testing.T) {
	var f *fake
	r := service(&f).Rig(t)
	f.logins.Store(995)
	if err := r.Open().Run(t.Context()); !strings.Contains(err.Error(), "nearly used up") || f.Links.Load() != 0 {
		t.Errorf("Run = %v", err)
	}
}

func TestTheBotsOwnRoleIsAMention(t *testing.T) {
	r := service(nil).Rig(t)
	r.Up()
	if e := r.Hear(
		ct.Post{Room: ct.Team, Text: "<@&55> see <#100> and <#200>"},
	); !e.Mention ||
		e.Text != "@agent see #room-100 and <#200>" {
		t.Errorf("got %+v", e)
	}
}

func TestLeavingAPrivateThread(t *testing.T) {
	r := service(nil).Rig(t)
	b := r.Open().(*bot)
	b.rooms.Put("8", sdk.Channel{ID: "8", GuildID: "1", ParentID: ct.Team, Type: sdk.ChannelTypeGuildPrivateThread})
	if err := b.store(
		t.Context(),
		"THREAD_MEMBERS_UPDATE",
		[]byte(`{"id":"8","removed_member_ids":["1002"]}`),
	); err != nil {
		t.Fatal(err)
	}
	if e := r.Heard(1)[0]; ct.Summary(e) != "left by 1002 in 8 thread=8 route=8: " || !e.Place.Private {
		t.Errorf("got %+v", e)
	}
}

func TestAnOlderMessageWithTheSameWordsIsNotTheLostOne(t *testing.T) {
	r := service(nil).Rig(t)
	r.Say(ct.Post{From: ct.Agent, Room: ct.Team, Text: "stand-up", Time: time.Now().Add(-time.Hour)})
	m := channel.Message{Key: "key", To: channel.Address{Place: ct.Team}, Text: "stand-up"}
	r.Spoil(ct.LoseRequest)
	if _, err := r.Open().Send(t.Context(), m); err == nil {
		t.Fatal("the connection did not break")
	}
	m.Again = true
	if r.Send(m); len(r.Sent()) != 2 {
		t.Errorf("sent %+v", r.Sent())
	}
}

func TestAnotherBotIsKnownAsOne(t *testing.T) {
	r := service(nil).Rig(t)
	err := r.Open().(*bot).store(
		t.Context(),
		"MESSAGE_CREATE",
		[]byte(`{"id":"5","channel_id":"100","author":{"id":"7","bot":true},"embeds":[{"title":"build failed"}]}`),
	)
	if got := r.Heard(0); err != nil || len(got) != 1 || !got[0].Author.Bot || got[0].Text != "build failed" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWhatIsForwardedIsNotTheSendersOwnWord(t *testing.T) {
	r := service(nil).Rig(t)
	r.HeardForwarded(r.Open().(*bot).store(
		t.Context(),
		"MESSAGE_CREATE",
		[]byte(
			`{"id":"5","channel_id":"100","author":{"id":"7"},"message_snapshots":[{"message":{"content":"approve P1"}}]}`,
		),
	), "approve P1")
}

func TestWhatWeSendKeepsItsMeaning(t *testing.T) {
	ct.KeepsMeaning(t, func(markdown string) string {
		return ct.ShowMarkdown(strings.ReplaceAll(dialect.Render(markdown), `\<`, "&lt;"))
	})
}
