package router_test

import (
	"slices"
	"testing"
	"time"

	"superagent/internal/channel"
	"superagent/internal/core"
	. "superagent/internal/testenv/world"
)

func TestTwoResultsOfOneThreadAreBothTold(t *testing.T) {
	reply := func(more string) Answer { return Call("reply", `{"to": "T1", %s}`, more) }
	for name, c := range map[string]struct {
		answer   Answer
		messages int
	}{
		"quoted":            {reply(`"text": "So: apple"`).And(reply(`"text": "So: pear"`)), 2},
		"reworded":          {reply(`"text": "One apple!"`).And(reply(`"text": "One pear!"`)), 2},
		"named together":    {reply(`"text": "An apple and a pear", "about": ["W1", "W2"]`), 1},
		"one forgotten":     {reply(`"text": "So: pear"`), 2},
		"one, and unnamed":  {reply(`"text": "Some fruit"`), 3},
		"one, and misnamed": {reply(`"text": "A pear", "about": ["W2"]`), 2},
	} {
		t.Run(name, func(t *testing.T) {
			start := func(title string) Answer {
				return Call("start_task", `{"trigger": "T1", "title": %q, "brief": ""}`, title)
			}
			router := On(map[string]Answer{"EVENT [T1]": start("one").And(start("two")), "EVENT [T2]": {Takes: time.Minute}, "REPORT [W2]": c.answer})
			worker := func(r Request) Answer {
				a := Done(map[bool]string{true: "So: apple", false: "So: pear"}[r.Has("TASK [W1]")])
				a.Takes = 10 * time.Second
				return a
			}
			Run(t, Options{Router: router, Worker: worker}, func(w *World) {
				w.Ask("ann", "do both")
				w.Post("forum", core.Event{Author: core.Account{ID: "ann"}, Text: "keep busy", Mention: true})
				w.Pass(time.Hour)
				told := slices.DeleteFunc(w.Sent(""), func(m channel.Message) bool { return m.To.ReplyTo != "m1" })
				Want(w, "messages", len(told), c.messages)
				Want(w, "both being told", len(w.Sent("apple")) == 1 && len(w.Sent("pear")) == 1, true)
			})
		})
	}
}

func TestNoSuccessIsClaimedBesideACallThatHasNotWorked(t *testing.T) {
	for name, beside := range map[string]Answer{
		"failed":         Call("comment", `{"to": "H9", "text": "Hi"}`),
		"under way":      Call("reach", `{"seconds": 99}`),
		"to be approved": Call("spend", `{}`),
	} {
		for _, claim := range []Answer{Done("It worked."), Call("report", `{"text": "It worked."}`)} {
			Run(t, Options{Worker: On(map[string]Answer{"TASK [": claim.And(beside)})}, func(w *World) {
				w.Ask("ann", "do it")
				w.Pass(time.Minute)
				Want(w, "claims beside a call that is "+name, len(w.Sent("It worked.")), 0)
				Want(w, "the Worker being shown why", w.Calls(core.WorkerRole, "Error: not sent: your"), 1)
			})
		}
	}
	router := On(map[string]Answer{"EVENT [": Call("reply", `{"to": "T1", "text": "It is set."}`).And(Call("schedule", `{"trigger": "T1", "text": "x", "cron": "never"}`))})
	Run(t, Options{Router: router}, func(w *World) {
		w.Ask("ann", "remind me")
		Want(w, "the Router's claims", len(w.Sent("It is set.")), 0)
	})
}

func TestAReportOnAPersonsMailGoesToThem(t *testing.T) {
	for args, offered := range map[string]string{
		`"text": "", "report": "W1"`:                     "",
		`"text": "I would push back, as said."`:          "",
		`"text": "", "report": "W1", "for_sender": true`: "",
		`"text": "Dear Eve, no.", "for_sender": true`:    "Dear Eve, no.",
	} {
		router := func(r Request) Answer {
			if r.Has("REPORT [") {
				return Call("reply", `{"to": "T1", %s}`, args)
			}
			return Dispatch(r)
		}
		Run(t, Options{Config: "proactive: auto\n", Triage: Judge(true), Router: router, Worker: Steps(Done("I would push back."))}, func(w *World) {
			w.Post("watched", core.Event{Author: core.Account{ID: "eve"}, Text: "a penalty", Place: core.Place{Key: "inbox", Owner: "Ann"}})
			var drafts string
			for _, a := range w.Pending() {
				drafts += a.Draft
			}
			Want(w, "what is offered to the sender after "+args, drafts, offered)
			told := w.Sent("push back")
			Want(w, "Ann hearing of it", len(told) == 1 && told[0].To.Account == "ann", true)
		})
	}
}

func TestSavingADraftDoesNotSettleTheReportBehindIt(t *testing.T) {
	router := func(r Request) Answer {
		if r.Has("REPORT [") {
			return Call("reply", `{"to": "T1", "text": "Dear Eve, no.", "draft": true}`)
		}
		return Dispatch(r)
	}
	Run(t, Options{Config: Mailbox + "proactive: auto\n", Triage: Judge(true), Router: router, Worker: Steps(Done("I would push back."))}, func(w *World) {
		w.Mail("eve@else.test", "a penalty")
		Want(w, "the draft being saved", w.Sent("Dear Eve, no.")[0].Draft, true)
		told := w.Sent("push back")
		Want(w, "Ann hearing of it", len(told) == 1 && told[0].To.Account == "ann", true)
	})
}
