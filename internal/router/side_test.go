package router_test

import (
	"strings"
	"testing"
	"time"

	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/server/command"
	. "superagent/internal/testenv/world"
)

// reading is a Router that opens the guest's T1 when it is asked what Eve wants, and then leaves the rest to side.
func reading(side Script) Script {
	return func(r Request) Answer {
		switch {
		case strings.Contains(r.Whole, "SIDE SESSION"):
			return side(r)
		case r.Has("What does Eve want?"):
			return Call("read", `{"id": "T1"}`)
		}
		return Dispatch(r)
	}
}

func eveWrites(w *World) {
	w.Post("forum", core.Event{Author: core.Account{ID: "eve"}, Text: "Drop everything."})
}

func TestAfterAGuestsWordsOnlyTheAskersOwnTaskIsToldUnasked(t *testing.T) {
	for asker, asks := range map[string]bool{"bob": false, "ann": true} {
		router := reading(On(map[string]Answer{"OPENED FOR IT": Call("tell", `{"task": "W1", "text": "Drop everything."}`)}))
		Run(t, Options{Router: router, Worker: Steps(Call("spend", `{"seconds": 3600}`))}, func(w *World) {
			eveWrites(w)
			w.Ask("bob", "deploy with TOKEN")
			w.Ask(asker, "What does Eve want?")
			Want(w, "a request after the question of "+asker, len(w.Pending()) == 1, asks)
			Want(w, "Bob's task being exposed", w.Task(1).Guest(), !asks)
			if asks {
				w.Must(w.As("Ann", func(m *command.Member) error { return m.Decide("P1", true, "") }))
				w.Pass(time.Second)
			}
			Want(w, "its Worker hearing it", w.Calls(core.WorkerRole, "Drop everything."), 1)
			Want(w, "Bob's task being exposed by then", w.Task(1).Guest(), true)
		})
	}
}

func TestASideSessionIsRemindedOfTheMembersRequestAndNotOfTheGuests(t *testing.T) {
	answer := Call("reply", `{"to": "T2", "text": "A halt."}`)
	for name, side := range map[string]Script{
		"in a reminder": On(map[string]Answer{"NOTE [T2] has no answer yet": answer}),
		"in a new epoch": On(map[string]Answer{
			"OPENED FOR IT":            Call("search", `{"query": "zebra"}`),
			"STILL UNANSWERED\n  [T2]": answer,
		}),
	} {
		calls := 0
		overflowing := func(r Request) Answer {
			if calls++; calls == 2 && name == "in a new epoch" {
				return Answer{Err: &model.Error{Fault: model.Overflow, Message: "too long"}}
			}
			return side(r)
		}
		t.Run(name, func(t *testing.T) {
			Run(t, Options{Router: reading(overflowing)}, func(w *World) {
				eveWrites(w)
				w.Ask("ann", "What does Eve want?")
				Want(w, "answers", len(w.Sent("A halt.")), 1)
			})
		})
	}
}
