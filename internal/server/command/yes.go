package command

import (
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/store"
)

// requestAnswered is the approval that a plain yes or no may answer, or 0, and whether it can mean nothing else.
func requestAnswered(snap *store.Snapshot, t core.Trigger) (_ core.ApprovalID, certain bool) {
	if t.Channel == core.LocalChannel && t.Parent == "" {
		return lastRequest(snap, t)
	}
	return requestAbove(snap, t), true
}

const (
	// chatLookBack is how many of the agent's messages a person may still have in mind.
	chatLookBack = 20
	// timeToRead is how long a request must have stood before a word counts as its answer, if the word could have
	// been typed for the message before it.
	timeToRead = 5 * time.Second
)

// lastRequest is the open request that ends the built-in chat, which has no replies.
func lastRequest(snap *store.Snapshot, t core.Trigger) (_ core.ApprovalID, certain bool) {
	var wrote time.Time
	if before := snap.PlaceTriggers(t, 1); len(before) > 0 {
		wrote = before[0].Received
	}
	waits := func(o core.Outgoing) bool {
		a, _ := snap.Approval(o.Approval)
		return a.State == core.Pending
	}
	ours := snap.PlaceOutgoing(t.Channel, t.Place, 0, chatLookBack)
	if len(ours) == 0 || !waits(ours[0]) || ours[0].Created.Before(wrote) {
		return 0, false
	}
	justCame := t.Received.Sub(ours[0].Created) < timeToRead
	rival := func(o core.Outgoing) bool {
		unanswered := !o.Created.Before(wrote)
		return waits(o) || (unanswered && (o.Question || justCame))
	}
	return ours[0].Approval, !slices.ContainsFunc(ours[1:], rival)
}

// yesOrNo gives the verb that a message of one plain word means, or "".
func yesOrNo(message string) string {
	words := strings.Fields(strings.ToLower(message))
	if len(words) == 2 && strings.HasPrefix(words[0], "@") {
		words = words[1:]
	}
	switch strings.TrimRight(strings.Join(words, " "), ".!。！") {
	case "yes", "ok", "okay", "yes please", "yes, please", "是", "好", "好的", "可以", "同意":
		return "approve"
	case "no", "no thanks", "no, thanks", "不", "不要", "不行":
		return "refuse"
	}
	return ""
}

// requestAbove is the approval whose request a message replies to, or 0. In some chats every message of a thread
// replies to its first, so a request that began one counts only until the agent has asked something else there.
func requestAbove(snap *store.Snapshot, t core.Trigger) core.ApprovalID {
	letter, n := t.Parent.Split()
	if letter != core.OutgoingLetter {
		return 0
	}
	o, _ := snap.Outgoing(core.OutgoingID(n))
	h, _ := snap.Thread(o.Thread)
	first, _ := snap.OutgoingByMessage(h.Channel, h.Place, h.Key)
	spokeSince := slices.ContainsFunc(snap.ThreadOutgoing(h.ID, 20), func(later core.Outgoing) bool {
		return later.ID > o.ID && (later.Approval != 0 || later.Session != 0)
	})
	if first.ID == o.ID && spokeSince {
		return 0
	}
	return o.Approval
}
