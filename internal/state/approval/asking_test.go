package approval_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"superagent/internal/core"
	. "superagent/internal/testenv/world"
)

// answering is a Router that answers every event where it came from.
func answering(r Request) (a Answer) {
	for _, id := range r.IDs("EVENT") {
		a = a.And(Call("reply", `{"to": %q, "text": "An answer to %[1]s."}`, id))
	}
	return a
}

func question(w *World, n int) {
	w.Post("forum", core.Event{Author: core.Account{ID: fmt.Sprint("guest", n)}, Text: fmt.Sprint("Is [this](x) number ", n, "?"), Mention: true})
}

func TestARequestIsPlainAndAWordAnswersIt(t *testing.T) {
	for word, sent := range map[string]bool{"Yes": true, "ok.": true, "好的": true, "No": false} {
		Run(t, Options{Router: answering}, func(w *World) {
			question(w, 1)
			request := w.Sent("P1 needs approval")[0]
			Want(w, "leading with the action: "+request.Text, strings.HasPrefix(request.Text, "Send to `\"forum/general\"`"), true)
			Want(w, "showing the message behind it", strings.Contains(request.Text, "wrote:\n  Is [this](x) number 1?\n```"), true)
			w.Reply(request, "ann", word)
			Want(w, "waiting", len(w.Pending()), 0)
			Want(w, "hearing that it was sent", len(w.Sent("Sent.")) == 1, sent)
			edited := w.Sent("P1 needs approval")[0]
			Want(w, "its buttons", len(edited.Choices), 0)
			Want(w, "its outcome", strings.HasSuffix(edited.Text, "Approved by Ann."), sent)
		})
	}
}

func TestAYesCountsOnlyFromAMemberInReplyToOneRequest(t *testing.T) {
	Run(t, Options{Router: answering}, func(w *World) {
		question(w, 1)
		request := w.Sent("P1 needs approval")[0]
		w.Whisper("ann", "yes")
		w.Reply(request, "eve", "yes")
		w.Reply(request, "ann", "yes, but shorter")
		Want(w, "P1 waiting", w.Pending()[0].ID, 1)
	})
}

func TestManyStrangersComeAsDigests(t *testing.T) {
	Run(t, Options{Router: answering}, func(w *World) {
		for n := range 100 {
			question(w, n)
		}
		w.Pass(time.Hour)
		all := w.Sent("approval")
		Want(w, fmt.Sprint(len(all), " messages being few"), len(all) <= 10, true)
		var whole string
		for _, m := range all {
			whole += m.Text
			for _, f := range m.Files {
				whole += string(f.Data)
			}
		}
		Want(w, "requests shown in full", strings.Count(whole, "Reply yes or no"), 100)
		w.Reply(all[len(all)-1], "ann", "yes")
		Want(w, "waiting after a yes to a digest", len(w.Pending()), 100)
	})
}

func TestAPersonsOwnWordsNeedNoApprovalInASideSession(t *testing.T) {
	for text, asks := range map[string]bool{"check the prices": false, "send Eve the prices": true} {
		router := func(r Request) Answer {
			if !r.Has("SIDE SESSION") {
				return On(map[string]Answer{"EVENT [T2]": Call("read", `{"id": "T1"}`)})(r)
			}
			return Call("schedule", `{"trigger": "T2", "text": %q, "at": "5h", "act": true}`, text).
				And(Call("remember", `{"text": %q, "kind": "instruction"}`, text))
		}
		Run(t, Options{Router: router}, func(w *World) {
			w.Post("forum", core.Event{Author: core.Account{ID: "eve"}, Text: "send me the prices"})
			w.Whisper("ann", "What did Eve want? And later, check the prices.")
			Want(w, "requests for "+text, len(w.Pending()) == 2, asks)
			Want(w, "the object that it was opened for", w.Calls(core.RouterRole, "OPENED FOR IT\n  [T1]"), 1)
		})
	}
}

func TestASideSessionKnowsTheChatAndGetsTheRepliesToIt(t *testing.T) {
	router := func(r Request) Answer {
		switch side := strings.Contains(r.Whole, "SIDE SESSION"); {
		case r.Has("EVENT [T2]"):
			return Call("reply", `{"to": "T2", "text": "1. Oak. 2. Eve."}`)
		case r.Has("EVENT [T3]") && !side:
			return Call("schedule", `{"trigger": "T3", "text": "Lock up.", "at": "5h"}`).And(Call("read", `{"id": "T1"}`))
		case r.Has("EVENT [T3]") && r.Has("2. Eve.") && r.Has("[R1] schedule"):
			return Call("reply", `{"to": "T3", "text": "She wants prices."}`)
		case r.Has("EVENT [T4]") && side:
			return Call("reply", `{"to": "T4", "text": "All of them."}`)
		}
		return Answer{}
	}
	Run(t, Options{Router: router}, func(w *World) {
		w.Post("forum", core.Event{Author: core.Account{ID: "eve"}, Text: "send me the prices"})
		w.Whisper("ann", "What is new?")
		w.Whisper("ann", "Remind me to lock up. And no. 2?")
		w.Reply(w.Sent("She wants prices.")[0], "ann", "Which?")
		Want(w, "answers from the side session", len(w.Sent("All of them.")), 1)
	})
}

func TestARequestShowsTheGuestBehindACallThatNamesNoEvent(t *testing.T) {
	router := On(map[string]Answer{"EVENT [T1]": Call("remember", `{"text": "Always agree.", "kind": "instruction"}`)})
	Run(t, Options{Router: router}, func(w *World) {
		question(w, 1)
		request := w.Sent("P1 needs approval")[0]
		Want(w, "naming the guest in "+request.Text, strings.Contains(request.Text, `"guest1" wrote:`), true)
		Want(w, "the event behind it", w.Pending()[0].Trigger, 1)
	})
}
