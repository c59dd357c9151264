package approval_test

import (
	"strings"
	"testing"
	"time"

	"superagent/internal/channel/local"
	"superagent/internal/core"
	"superagent/internal/store"
	. "superagent/internal/testenv/world"
)

func TestAWordInTheBuiltInChatAnswersOnlyARequestThatItCannotMistake(t *testing.T) {
	const (
		request = `{"to": "forum:eve", "text": "Hello, Eve."}`
		another = `{"to": "forum:mal", "text": "Hello, Mal."}`
		remark  = `{"to": "Ann", "text": "On it."}`
		asking  = `{"to": "Ann", "text": "Anything else?", "question": true}`
	)
	for name, c := range map[string]struct {
		replies []string
		after   time.Duration
		waiting int
		hinted  bool
	}{
		"alone":                     {[]string{request}, 0, 0, false},
		"after a remark":            {[]string{remark, request}, time.Minute, 0, false},
		"a moment after a remark":   {[]string{remark, request}, 0, 1, true},
		"after a question":          {[]string{asking, request}, time.Minute, 1, true},
		"after another request":     {[]string{another, request}, time.Minute, 2, true},
		"when it is no longer last": {[]string{request, asking}, time.Minute, 1, false},
	} {
		t.Run(name, func(t *testing.T) {
			router := func(r Request) (a Answer) {
				if r.Has("Greet them") {
					for _, args := range c.replies {
						a = a.And(Call("reply", "%s", args))
					}
				}
				return a
			}
			Run(t, Options{Router: router}, func(w *World) {
				say := func(words string) { w.Post(core.LocalChannel, local.Event("Ann", words, nil)) }
				say("Greet them")
				w.Pass(c.after)
				say("yes")
				Want(w, "requests waiting", len(w.Pending()), c.waiting)
				last := Look(w, func(snap *store.Snapshot) []core.Outgoing { return snap.PlaceOutgoing(core.LocalChannel, "Ann", 0, 1) })
				Want(w, "a hint, in "+last[0].Text, strings.Contains(last[0].Text, "I cannot be sure"), c.hinted)
			})
		})
	}
}
