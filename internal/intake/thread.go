package intake

import (
	"cmp"

	"superagent/internal/authority"
	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/store"
	"superagent/internal/text"
)

// maxAncestors bounds the look-ups that one mail's References can cause.
const maxAncestors = 50

// thread finds or opens an event's thread, and finds what it replies to or edits.
func thread(tx *store.Tx, ch config.Channel, e core.Event, l core.Label, guests bool) (_ core.Thread, _ core.Ref, opened bool) {
	parent, joins := parentOf(tx.Snapshot, ch, e)
	h, found := tx.Thread(joins)
	if rebound(e, parent) {
		return h, parent, false
	}
	key := cmp.Or(e.Thread, e.Root, e.Message, e.Key)
	if !found || (e.Thread != "" && h.Account == "") {
		h, found = tx.ThreadByKey(ch.Name, e.Place.Key, key)
	}
	before := h
	if !found {
		h = core.Thread{Label: l, Channel: ch.Name, Place: e.Place.Key, Key: key}
	}
	if h.Space != l.Space { // its place has moved
		h.Label, h.Title = l, ""
	}
	if e.Place.Direct && h.Place == e.Place.Key && h.Audience.Person() != "" && l.Audience.Person() != "" {
		h.Audience = l.Audience // the account has been paired, and nobody has joined
	}
	if wider := widen(h.Label, l); wider != h.Audience {
		h.Audience, h.Title = wider, "" // the title was said to fewer people
	}
	if h.Account != "" && h.Audience == l.Audience {
		h.Account, h.Place = "", e.Place.Key // now we know where that conversation is
	}
	if e.Subject != "" && h.Title == "" && (authority.Viewer{Space: h.Space, Audience: h.Audience}).Sees(l) {
		// Only the event that opens an issue proves who wrote its title.
		unproven := ch.Traits.Threading == channel.ByIssue && e.Kind != core.Opened
		h.Title = text.Line(e.Subject, 300)
		h.Origins = core.GuestIf(l.Guest() || unproven)
	}
	h.GuestsRead = h.GuestsRead || guests
	h.PlaceName = cmp.Or(e.Place.Name, h.PlaceName)
	if h.Route == "" && e.Automatic == "" && ch.Traits.Threading != channel.ByIssue {
		h.Route = e.Route
	}
	if !found {
		tx.AddThread(&h)
	} else if h != before {
		tx.SaveThread(h)
	}
	for _, alias := range e.Aliases {
		tx.AddAlias(alias, h.ID)
	}
	return h, parent, !found
}

// rebound reports whether an event is a machine's answer to our message. It brings no new reader to
// the thread, and may quote what we wrote there.
func rebound(e core.Event, parent core.Ref) bool {
	letter, _ := parent.Split()
	return letter == core.OutgoingLetter && (e.Kind == core.Bounce || e.Automatic != "")
}

// widen keeps a thread's audience true when someone outside it turns out to be there.
func widen(thread, event core.Label) core.Audience {
	switch {
	case thread.Audience == event.Audience || thread.Audience == core.Public:
		return thread.Audience
	case event.Audience.Open():
		return event.Audience
	case thread.Audience.Private():
		return core.Members
	}
	return thread.Audience
}

func parentOf(snap *store.Snapshot, ch config.Channel, e core.Event) (core.Ref, core.ThreadID) {
	place := e.Place.Key
	letter := ch.Traits.Threading == channel.ByMailChain
	if letter {
		place = "" // a chain of mail runs across correspondents
	}
	messages := append([]string{e.ReplyTo}, e.Ancestors[:min(len(e.Ancestors), maxAncestors)]...)
	if e.Kind == core.Edit || e.Kind == core.Deletion {
		messages = append([]string{e.Message}, messages...)
	}
	for _, message := range messages {
		if message == "" {
			continue
		}
		if o, ok := snap.OutgoingByMessage(ch.Name, place, message); ok {
			return o.ID.Ref(), o.Thread
		}
		if letter { // a bounce can come before the send has returned
			if o, ok := snap.OutgoingInDoubt(message); ok {
				return o.ID.Ref(), o.Thread
			}
		}
		t, ok := snap.TriggerByMessage(ch.Name, e.Place.Key, message)
		if !ok && letter {
			t, ok = snap.TriggerByMail(ch.Name, message)
		}
		if ok {
			return t.ID.Ref(), t.Thread
		}
	}
	return "", 0
}
