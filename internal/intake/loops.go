package intake

import (
	"fmt"
	"slices"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/outbox"
	"superagent/internal/store"
)

// loopGap is the longest pause between two rounds of a loop.
const loopGap = 10 * time.Minute

// looping says why a message from a member's account is taken for a program that answers the agent, or is "". It
// goes by the service's mark or by one text repeated, so a member's distinct messages are never held back.
func looping(tx *store.Tx, c *config.Config, t core.Trigger) string {
	rounds := c.Limits.UnattendedTurns
	if t.Person == "" || t.Kind != core.Message || rounds == 0 {
		return ""
	}
	alike := func(o core.Trigger) bool { return o.Words() == t.Words() && t.Files == 0 }
	reason := fmt.Sprintf("it has answered me with the same text %d times in a row", rounds)
	if t.Bot || t.Automatic != "" {
		alike = func(o core.Trigger) bool { return o.Bot || o.Automatic != "" }
		reason = fmt.Sprintf("a program has answered me from it %d times in a row", rounds)
	}
	key := fmt.Sprint("loop ", t.Channel, " ", t.Account)
	if inARow(tx.Snapshot, t, 1, alike) == nil {
		tx.CloseIncident(key)
		return ""
	}
	run := inARow(tx.Snapshot, t, rounds, alike)
	if run == nil || !inTurns(tx.Snapshot, t, run) {
		return ""
	}
	// The program may answer this notice too, and that is then ignored like the rest.
	outbox.Alert(tx, c, key, fmt.Sprintf("I have stopped answering %s's account on %s, because %s. Any other message from it ends that.",
		t.Person, t.Channel, reason))
	return "a loop: " + reason
}

// inTurns reports whether the agent wrote between most of a run's messages. A burst is no loop.
func inTurns(snap *store.Snapshot, t core.Trigger, run []core.Trigger) bool {
	ours := snap.PlaceOutgoing(t.Channel, t.Place, 0, 2*len(run))
	turns := 0
	later := t
	for _, earlier := range run {
		between := func(o core.Outgoing) bool {
			return !o.Created.Before(earlier.Received) && !o.Created.After(later.Received)
		}
		cutOff := earlier.Verdict != nil && earlier.Verdict.Outcome == core.Ignored
		if cutOff || slices.ContainsFunc(ours, between) {
			turns++
		}
		later = earlier
	}
	return 10*turns >= 9*len(run)
}

// inARow gives the last n messages from members before t in its place, newest first, if they were alike and came
// in quick succession.
func inARow(snap *store.Snapshot, t core.Trigger, n int, alike func(core.Trigger) bool) []core.Trigger {
	earlier := slices.DeleteFunc(snap.PlaceTriggers(t, 2*n), func(o core.Trigger) bool { return o.Person == "" })
	if len(earlier) < n {
		return nil
	}
	later := t
	for _, o := range earlier[:n] {
		if !alike(o) || later.Received.Sub(o.Received) > loopGap {
			return nil
		}
		later = o
	}
	return earlier[:n]
}
