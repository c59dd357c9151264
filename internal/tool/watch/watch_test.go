package watch_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/session"
	"superagent/internal/store"
	"superagent/internal/store/wake"
	. "superagent/internal/testenv/world"
	"superagent/internal/tool/shell"
	"superagent/internal/tool/watch"
)

// site is the one page on the web. With no text it answers 503.
type site struct {
	text  atomic.Value
	looks atomic.Int64
}

func (s *site) get(context.Context, string, core.Task, shell.Address) (shell.Download, error) {
	words := s.text.Load().(string)
	if words == "" {
		return shell.Download{Status: "503"}, nil
	}
	words = strings.ReplaceAll(words, "LOOKS", fmt.Sprint(s.looks.Add(1)))
	file := core.File{Name: "page.html", Type: "text/html", Data: []byte(words)}
	return shell.Download{File: file, Status: "200", Landed: "https://timber.test/oak"}, nil
}

// watchNote finds a note only at the start of a line. The Worker is also shown its own report once
// the Router has passed it on, and must not take that for another note.
var watchNote = regexp.MustCompile(`(?ms)^(NOTE \[R.*?)^NOW `)

// watching runs a test once a Worker has made some calls. It reports each note that it gets.
func watching(t *testing.T, page string, calls []Answer, test func(*World, *site)) {
	s := &site{}
	s.text.Store(page)
	steps := Steps(calls...)
	worker := func(r Request) Answer {
		if note := watchNote.FindStringSubmatch(r.New); note != nil {
			return Call("report", `{"text": %q}`, note[1])
		}
		return steps(r)
	}
	more := func(db *store.DB, c *config.Live) (session.Kits, map[wake.Kind]wake.Handler) {
		watcher := &watch.Watcher{DB: db, Config: c, Get: s.get, Mask: func(s string) string { return s }}
		return session.Kits{watcher.Kit()}, map[wake.Kind]wake.Handler{wake.Watch: watcher.Look}
	}
	Run(t, Options{Worker: worker, More: more}, func(w *World) {
		w.Whisper("ann", "watch https://timber.test/oak")
		test(w, s)
	})
}

func begin(more string) []Answer {
	return []Answer{Call("watch", `{"url": "https://timber.test/oak", "every": "1h"%s}`, more)}
}

const oak = `<h1>Oak</h1><p>Price: %d</p><a href="terms%[1]d">Terms</a><footer>Visitor LOOKS</footer>`

func TestAThousandUnchangedLooksCostNoModelCall(t *testing.T) {
	watching(t, fmt.Sprintf(oak, 912), begin(""), func(w *World, s *site) {
		calls := w.Calls(core.WorkerRole, "") + w.Calls(core.RouterRole, "")
		w.Pass(500 * time.Hour)
		w.Restart()
		w.Pass(500 * time.Hour)
		Want(w, "the looks", s.looks.Load(), 1001)
		Want(w, "the model calls", w.Calls(core.WorkerRole, "")+w.Calls(core.RouterRole, ""), calls)
		s.text.Store(fmt.Sprintf(oak, 880))
		w.Pass(10 * time.Hour)
		Want(w, "the word of the change", len(w.Sent("-Price: 912")) == 1 && len(w.Sent("+Price: 880")) == 1, true)
		Want(w, "having read the web", w.Task(1).Origins.Has(core.FromWeb), true)
		Want(w, "the new link's being shown", Look(w, func(snap *store.Snapshot) bool { return snap.HasAddress(1, "timber.test/terms880") }), true)
		w.Whisper("ann", "cancel R1")
		Want(w, "the task once its watch is ended", w.Task(1).State, core.Cancelled)
	})
}

func TestAWatchOutlastsManyChangesAndKeepsQuietHours(t *testing.T) {
	watching(t, "<p>Count LOOKS</p>", begin(`, "until": "2000-01-04"`), func(w *World, _ *site) {
		w.Must(w.As("Ann", func(m *command.Member) error { return m.SetQuietHours("00:00-07:00") }))
		w.Pass(6 * time.Hour)
		Want(w, "the messages at night", len(w.Sent("")), 0)
		w.Pass(5 * 24 * time.Hour)
		Want(w, "the changes that the Worker heard of", w.Calls(core.WorkerRole, "\n  +Count"), 95)
		Want(w, "its reports of the end", len(w.Sent("reached its end")), 1)
	})
}

func TestOnlyANewEntryOfAFeedIsNews(t *testing.T) {
	for _, form := range [][2]string{
		{`<?xml version="1.0"?><rss><channel><lastBuildDate>LOOKS</lastBuildDate>%s</channel></rss>`,
			`<item><title>%s &amp; co</title><link>https://timber.test/%[1]s</link><description>Seen LOOKS times</description></item>`},
		{`<feed xmlns="http://www.w3.org/2005/Atom"><updated>LOOKS</updated>%s</feed>`,
			`<entry><id>%s</id><title>%[1]s &amp; co</title><link rel="edit" href="x"/><link href="https://timber.test/%[1]s"/></entry>`},
	} {
		feed := func(names ...string) string {
			var entries string
			for _, name := range names {
				entries += fmt.Sprintf(form[1], name)
			}
			return fmt.Sprintf(form[0], entries)
		}
		watching(t, feed("ash", "elm"), begin(""), func(w *World, s *site) {
			for _, next := range []string{feed("elm"), feed("yew", "elm", "ash")} {
				s.text.Store(next)
				w.Pass(2 * time.Hour)
			}
			Want(w, fmt.Sprint("the news being all of ", w.Sent("")), len(w.Sent("")) == 1 && len(w.Sent("new: yew & co (https://timber.test/yew)")) == 1, true)
			Want(w, "an entry that came back", len(w.Sent("ash")), 0)
		})
	}
}

func TestAnOutageIsToldOnceAndIsNoChange(t *testing.T) {
	const page = "<p>Price: 912</p><p>Now LOOKS</p>"
	watching(t, page, begin(`, "only": "Price"`), func(w *World, s *site) {
		s.text.Store("")
		w.Pass(10 * time.Hour)
		s.text.Store(page)
		w.Pass(10 * time.Hour)
		Want(w, "the messages", len(w.Sent("")) == 1 && len(w.Sent("HTTP 503")) == 1, true)
	})
}

func TestAWatchKeepsTheRulesOfAFetchAndItsOwnPace(t *testing.T) {
	calls := []Answer{
		Call("watch", `{"url": "https://timber.test/oak", "every": "1m"}`),
		Call("browse", `{}`),
		Call("watch", `{"url": "https://timber.test/?secret=1"}`),
	}
	watching(t, "<p>x</p>", calls, func(w *World, s *site) {
		Want(w, "the refusal of a look each minute", w.Calls(core.WorkerRole, "every 5 minutes at most"), 1)
		Want(w, "a made-up address after outside text", len(w.Pending()) == 1 && s.looks.Load() == 0, true)
	})
}
