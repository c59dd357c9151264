package router_test

import (
	"strings"
	"testing"

	"superagent/internal/core"
	. "superagent/internal/testenv/world"
)

func TestEachRequestAndResultIsToldOnce(t *testing.T) {
	hello := Call("reply", `{"to": "T1", "text": "Hello."}`)
	start := Call("start_task", `{"trigger": "T1", "title": "Work", "brief": ""}`)
	retell := func(words string) Answer { return Call("reply", `{"to": "T1", "text": %q}`, words) }
	for _, c := range []struct {
		name   string
		router map[string]Answer
		hears  string
	}{
		{"an answer", map[string]Answer{"EVENT": hello}, "Hello."},
		{"the same answer twice", map[string]Answer{"EVENT": hello.And(hello)}, "Hello."},
		{"an answer after a reminder", map[string]Answer{"has no answer yet": hello}, "Hello."},
		{"no answer at all", nil, "Something went wrong"},
		{"a result in its own words", map[string]Answer{"EVENT": start, "REPORT": retell("It is 42.")}, "It is 42."},
		{"a result told twice", map[string]Answer{"EVENT": start, "REPORT": retell("It is 42.").And(retell("So: 42."))}, "It is 42."},
		{"a result left untold", map[string]Answer{"EVENT": start}, "The result."},
	} {
		t.Run(c.name, func(t *testing.T) {
			Run(t, Options{Router: On(c.router), Worker: On(map[string]Answer{"TASK [": Done("The result.")})}, func(w *World) {
				w.Ask("ann", "hello")
				Want(w, "messages", len(w.Sent("")), 1)
				Want(w, "messages with the right words", len(w.Sent(c.hears)), 1)
			})
		})
	}
}

func TestARequestForApprovalIsItsAskersAnswer(t *testing.T) {
	side := On(map[string]Answer{"OPENED FOR IT": Call("reply", `{"to": "T1", "text": "We will not."}`)})
	Run(t, Options{Router: reading(side)}, func(w *World) {
		eveWrites(w)
		w.Ask("ann", "What does Eve want? Tell her no.")
		Want(w, "reminders", w.Calls(core.RouterRole, "has no answer yet"), 0)
		Want(w, "messages", len(w.Sent("")), 1)
		Want(w, "requests", len(w.Sent("P1 needs approval")), 1)
	})
}

func TestARequestForApprovalShowsTheTaskTheMessageAndTheReport(t *testing.T) {
	router := func(r Request) Answer {
		if r.Has("REPORT [") {
			return Call("reply", `{"to": "T1", "text": "We have a fix."}`)
		}
		return Dispatch(r)
	}
	Run(t, Options{Config: "proactive: auto\n", Router: router, Worker: Steps(Done("It was the cache."))}, func(w *World) {
		w.Post("forum", core.Event{Author: core.Account{ID: "eve"}, Text: "It crashes.", Mention: true})
		request := w.Sent("P1 needs approval")[0].Text
		for _, part := range []string{"We have a fix.", "The task W1", "It crashes.", "It was the cache."} {
			Want(w, part+" being in "+request, strings.Contains(request, part), true)
		}
	})
}
