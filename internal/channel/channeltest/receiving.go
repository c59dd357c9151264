package channeltest

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/testenv"
)

// Picture is a file that every service takes, in and out.
var Picture = core.File{Name: "shot.png", Type: "image/png", Data: []byte("\x89PNG\r\n\x1a\npixels")}

// expect waits for exactly these texts, in order. A last message proves that no others are coming.
func (r *Rig) expect(want ...string) {
	r.Helper()
	r.Heard(len(want))
	r.Say(Post{Room: r.room, Text: "end"})
	var got []string
	for _, e := range r.Heard(len(want) + 1) {
		got = append(got, e.Text)
	}
	if !slices.Equal(got, append(want, "end")) {
		r.Errorf("heard %q, want %q and the end", got, want)
	}
}

var receiving = []scenario{
	{"a direct message has its author and a private place", "", func(r *Rig) {
		r.Up()
		e := r.Hear(Post{Text: "1 < 2 & 你好"})
		if e.Text != "1 < 2 & 你好" || e.Author != (core.Account{ID: r.account(Priya), Name: "Priya"}) || !e.Place.Direct ||
			!e.Place.Private || e.Place.Public || e.Thread != "" || e.Message == "" || time.Since(e.Time).Abs() > time.Minute {
			r.Errorf("got %+v", e)
		}
	}},
	{"a mention is one event, with names for IDs", Rooms, func(r *Rig) {
		r.Up()
		e := r.Hear(Post{Room: Team, Text: "@agent ask @Omar"})
		if !e.Mention || e.Place.Direct || e.Thread != "" || e.Place.Name == "" {
			r.Errorf("got %+v", e)
		}
		r.expect("@agent ask @Omar")
	}},
	{"a quoted or fenced mention asks for nothing", Rooms, func(r *Rig) {
		r.Up()
		for _, text := range []string{"> @agent deploy\nwho said that?", "```\n@agent deploy\n```", "type `@agent deploy`", "ask @Omar"} {
			if e := r.Hear(Post{Room: Team, Text: text}); e.Mention {
				r.Errorf("%q is a mention", text)
			}
		}
	}},
	{"places say who can read them", Privacy, func(r *Rig) {
		r.Up()
		for room, want := range map[string][2]bool{Team: {false, false}, Private: {true, false}, Shared: {false, true}} {
			if p := r.Hear(Post{Room: room, Text: "hi"}).Place; [2]bool{p.Private, p.Guests || p.Public} != want {
				r.Errorf("room %s is %+v", room, p)
			}
		}
	}},
	{"a mention added by an edit is one", Edits, func(r *Rig) {
		r.Up()
		first := r.Hear(Post{Room: r.room, Text: "help"})
		e := r.Hear(Post{Kind: core.Edit, Room: r.room, Target: first.Message, Text: "@agent help"})
		if e.Kind != core.Edit || !e.Mention && !e.Place.Direct || e.Message != first.Message || e.Text != "@agent help" ||
			e.Author.ID != first.Author.ID {
			r.Errorf("got %+v", e)
		}
	}},
	{"a deletion names its message", Deletions, func(r *Rig) {
		r.Up()
		first := r.Hear(Post{Room: r.room, Text: "oops"})
		e := r.Hear(Post{Kind: core.Deletion, Room: r.room, Target: first.Message})
		if e.Kind != core.Deletion || e.Message != first.Message || e.Place.Key != first.Place.Key {
			r.Errorf("got %+v", e)
		}
	}},
	{"a reaction names its message and author", Reactions, func(r *Rig) {
		m := r.Ask("done")
		id := r.Send(m)
		e := r.Hear(Post{Kind: core.Reaction, Room: r.room, Target: id, Text: "👍"})
		if e.Kind != core.Reaction || e.ReplyTo != id || e.Text == "" || e.Author.ID != r.account(Priya) ||
			e.Place.Key != m.To.Place {
			r.Errorf("got %+v", e)
		}
	}},
	{"someone leaves a private room", Leaving, func(r *Rig) {
		r.Up()
		place := r.Hear(Post{Room: Private, From: Omar, Text: "bye"}).Place
		e := r.Hear(Post{Kind: core.Left, Room: Private, From: Omar})
		if e.Kind != core.Left || e.Author.ID != r.account(Omar) || e.Place.Key != place.Key {
			r.Errorf("got %+v", e)
		}
	}},
	{"a picture arrives with its bytes", "", func(r *Rig) {
		r.Up()
		e := r.Hear(Post{Room: r.room, Text: "look", File: &Picture})
		if e.Text != "look" || len(e.Files) != 1 || !slices.Equal(e.Files[0].Data, Picture.Data) {
			r.Errorf("got %+v", e)
		}
	}},
	{"a file over the limit does not hold up its message", "", func(r *Rig) {
		r.Up()
		e := r.Hear(
			Post{
				Room: r.room,
				Text: "look",
				File: &core.File{Name: "big.png", Type: "image/png", Data: make([]byte, core.MaxFile+1)},
			},
		)
		if e.Text != "look" || len(e.Files) != 0 || !strings.Contains(e.Detail, "larger than 25 MB") {
			r.Errorf("got %q with %d files: %s", e.Text, len(e.Files), e.Detail)
		}
	}},
	{"a voice note is transcribed", Voice, func(r *Rig) {
		r.Up()
		e := r.Hear(Post{File: &core.File{Name: "voice.ogg", Type: "audio/ogg", Data: []byte("ship it")}})
		if e.Text != "heard ship it" || len(e.Files) != 1 || e.Files[0].Text != e.Text {
			r.Errorf("got %+v", e)
		}
	}},
	{"speech is set up once for all channels, and a channel's own comes first", Voice, func(r *Rig) {
		note := Post{File: &core.File{Name: "voice.ogg", Type: "audio/ogg", Data: []byte("ship it")}}
		working := r.speech
		r.speech.URL += "/nowhere"
		r.Up()
		own := r.Hear(note)
		r.Stop()
		r.speech = working
		reflect.ValueOf(r.Settings).Elem().FieldByName("Speech").SetZero()
		r.Up()
		if shared := r.Hear(note); own.Text != "heard ship it" || shared.Text != own.Text {
			r.Errorf("got %+v and %+v", own, shared)
		}
	}},
	{"a message that cannot be decoded is stored as such", "", func(r *Rig) {
		r.Up()
		e := r.Hear(Post{Kind: Garbled})
		if !strings.Contains(e.Detail, "cannot be read") || e.Author.ID != r.account(Priya) {
			r.Errorf("got %+v", e)
		}
	}},
	{"a reply to a message that was never heard brings it and its file, once", Parents, func(r *Rig) {
		old := r.Unheard(Post{Room: r.room, From: Omar, Text: "the chart", File: &Picture})
		r.Up()
		reply := r.Hear(Post{Room: r.room, Target: old.ID, Text: "@agent is it right?"})
		r.Hear(Post{Room: r.room, Target: old.ID, Text: "@agent well?"})
		got := r.Inlet.Events()
		if e := got[0]; len(got) != 3 || !e.History || e.Text != "the chart" || len(e.Files) != 1 ||
			e.Author.ID != r.account(Omar) || e.Message != reply.ReplyTo || e.Place != reply.Place {
			r.Errorf("got %+v", got)
		}
	}},
	{"called into an old thread, the agent gets its earlier part in order", Threads, func(r *Rig) {
		start := r.Unheard(Post{Room: Private, From: Omar, Text: "start"})
		for _, text := range []string{"one", "@agent two", "three"} {
			r.Unheard(Post{Room: Private, Target: start.ID, Text: text})
		}
		r.Up()
		r.Hear(Post{Room: Private, Target: start.ID, Text: "@agent well?"})
		var got []string
		for _, e := range r.Inlet.Events() {
			got = append(got, fmt.Sprint(e.Author.Name, ": ", e.Text, " ", e.History))
			if cmp.Or(e.Thread, e.Message) != start.ID || !e.Place.Private {
				r.Errorf("got %+v", e)
			}
		}
		const want = "Omar: start true, Priya: one true, Priya: @agent two true, Priya: three true, Priya: @agent well? false"
		if strings.Join(got, ", ") != want {
			r.Errorf("got %q", got)
		}
	}},
	{"nothing is acknowledged before it is stored", "", func(r *Rig) {
		r.Up()
		r.Inlet.Fail(errors.New("the disk is full"))
		p := r.Say(Post{Room: r.room, Text: "keep me"})
		testenv.Until(r, "two attempts to store", func() bool { return r.Inlet.Refusals() >= 2 })
		r.Stop()
		if r.Acked(p.Seq) {
			r.Error("acknowledged")
		}
		r.Inlet.Fail(nil)
		r.Up()
		r.expect("keep me")
	}},
	{"what came during downtime is handled in order, once, past a garbled item", "", func(r *Rig) {
		r.Up()
		want := []string{r.Hear(Post{Room: r.room, Text: "before"}).Text}
		r.Stop()
		same := time.Now()
		for i := range 6 {
			want = append(want, r.Say(Post{Room: r.room, Text: fmt.Sprint("missed ", i), Time: same}).Text)
			if i == 2 {
				r.Say(Post{Kind: Garbled, Room: r.room, Time: same})
				want = append(want, "")
			}
		}
		r.Up()
		r.Heard(len(want))
		r.Stop()
		r.Up()
		r.expect(want...)
	}},
	{"a direct message during downtime is not lost", "", func(r *Rig) {
		r.Up()
		r.Hear(Post{Text: "before"})
		r.Stop()
		r.Say(Post{Text: "missed"})
		r.Up()
		r.expect("before", "missed")
	}},
	{"the first connection acts on no history", Backlog, func(r *Rig) {
		r.Say(Post{Room: r.room, Text: "@agent last week", Time: time.Now().Add(-time.Hour)})
		r.Up()
		r.Stop()
		r.Up()
		r.expect()
	}},
	{"pings tell a quiet socket from a half-open one", Socket, func(r *Rig) {
		r.Up()
		testenv.Until(r, "two pings", func() bool { return r.Pings.Load() >= 2 })
		if r.Links.Load() != 1 {
			r.Error("a quiet socket was dropped")
		}
		r.Stall()
		r.Say(Post{Room: r.room, Text: "into the void"})
		r.expect("into the void")
	}},
	{"our own message is known as ours, also after a restart", "", func(r *Rig) {
		r.Send(r.Ask("@agent an answer"))
		r.Stop()
		r.Up()
		r.expect("@agent a question")
	}},
	{"a reply to the agent is a mention", "", func(r *Rig) {
		r.Up()
		m := Reply(r.Hear(Post{Room: r.room, Text: "hello"}), "news")
		m.To.Thread = ""
		m.To.ReplyTo = ""
		m.To.Route = ""
		id := r.Send(m)
		if e := r.Hear(Post{Room: r.room, Target: id, Text: "why?"}); !e.Mention || e.ReplyTo != id {
			r.Errorf("got %+v, want a reply to %s", e, id)
		}
	}},
	{"a revoked token is reported with its remedy and never shown", "", func(r *Rig) {
		r.Revoked.Store(true)
		r.Up()
		testenv.Until(r, "bad health", func() bool { return r.Inlet.Problem() != nil })
		if problem := r.Inlet.Problem().Error(); strings.Contains(problem, Token) || !strings.Contains(problem, "_env") {
			r.Errorf("health: %s", problem)
		}
		r.Revoked.Store(false)
		testenv.Until(r, "good health", func() bool { return r.Inlet.Problem() == nil })
	}},
	{"a missing credential names its variable", "", func(r *Rig) {
		_, err := r.Settings.Open(r.Inlet.Env("chat", nil))
		if err == nil || !regexp.MustCompile(`^[A-Z_]+ is not set`).MatchString(err.Error()) {
			r.Errorf("Open = %v", err)
		}
	}},
	{"two of a kind run side by side, and one failing harms no other", "", func(r *Rig) {
		other := r.service.Rig(r.T)
		r.Up()
		other.Up()
		other.Hear(Post{Room: r.room, Text: "theirs"})
		other.Revoked.Store(true)
		r.Send(Reply(r.Hear(Post{Room: r.room, Text: "ours"}), "hello"))
		r.expect("ours")
		if len(other.Sent()) != 0 || r.Inlet.Problem() != nil {
			r.Errorf("sent %v, health %v", other.Sent(), r.Inlet.Problem())
		}
	}},
}
