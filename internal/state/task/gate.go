package task

import (
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/retry"
	"superagent/internal/state/budget"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

// Reason says why a task takes no step now.
type Reason int

// The reasons, in the order in which Gate looks for them.
const (
	Free        Reason = iota // it may take a step
	Gone                      // it has ended, or never was
	Idle                      // it has nothing to read
	AgentPaused               // `resume` wakes every session that has work
	OverBudget
	Paused     // by a person
	Unattended // it has had its share of turns with no person in them
	Repeating  // it has gone round in a circle, even after being told
	Gathering  // only guests have written, and their messages are read together
	NoSlot
)

// Hold is Gate's answer.
type Hold struct {
	Why Reason
	// Until is when the hold ends by itself, if it does.
	Until time.Time
	// Move says that the task's state does not fit the hold yet, and Reschedule must be called.
	Move bool
}

// Gate says whether a task may take a step. It stands before every engine, so that none can spend
// past a budget, work through a pause or run without a slot.
func Gate(snap *store.Snapshot, c *config.Config, id core.TaskID) Hold {
	t, _ := snap.Task(id)
	s, _ := snap.Session(t.Session)
	switch {
	case !t.State.Open():
		return Hold{Why: Gone}
	case !inbox.HasWork(snap, s):
		return Hold{Why: Idle}
	}
	switch hold := halt(snap, c, t, s); {
	case hold.Why != Free:
		return hold
	case unattended(snap, c, s):
		return Hold{Why: Unattended, Move: t.Awaits != core.ForPerson}
	case s.Loops > 1 && !memberIsNext(snap, s):
		return Hold{Why: Repeating, Move: t.Awaits != core.ForPerson}
	case outsiders.Next(s.Woken).After(snap.Now) && !s.Due && snap.OnlyOutsidersWait(s.ID):
		return Hold{Why: Gathering, Until: outsiders.Next(s.Woken)}
	case t.State != core.Running:
		return Hold{Why: NoSlot, Move: t.State == core.Waiting}
	}
	return Hold{Why: Free}
}

// halt is the part of the gate that holds a task even in the middle of a turn.
func halt(snap *store.Snapshot, c *config.Config, t core.Task, s core.Session) Hold {
	if snap.PausedBy() != "" {
		return Hold{Why: AgentPaused}
	}
	work := budget.WorkOf(snap, s)
	switch spent, until := budget.Spent(snap, c, work); {
	case spent:
		return Hold{Why: OverBudget, Until: until, Move: t.Awaits != core.ForBudget}
	case work.Task.Paused:
		return Hold{Why: Paused, Move: t.Awaits != core.ForPerson}
	}
	return Hold{Why: Free}
}

// unattended is never true in the middle of a turn, nor when a member's words are next.
func unattended(snap *store.Snapshot, c *config.Config, s core.Session) bool {
	limit := c.Limits.UnattendedTurns
	if limit == 0 || s.Unattended < limit || s.Due {
		return false
	}
	return !memberIsNext(snap, s)
}

func memberIsNext(snap *store.Snapshot, s core.Session) bool {
	next := snap.UnreadItems(s.ID, 1)
	return len(next) > 0 && next[0].FromMember
}

// outsiders bounds how often guests and apps alone can have a Worker's model called.
var outsiders = retry.Allowance{Burst: 5, Every: 2 * time.Minute}

// Woken counts a step that only they have caused. The caller saves the session.
func Woken(snap *store.Snapshot, s *core.Session) {
	if !s.Due && snap.OnlyOutsidersWait(s.ID) {
		s.Woken = outsiders.Take(s.Woken, snap.Now)
	}
}

// Reschedule makes a task's state fit its hold: a held task leaves its slot, and a waiting one that has
// work joins the queue. It asks Gate again, since anything may have happened since the caller did.
func Reschedule(tx *store.Tx, c *config.Config, id core.TaskID) {
	t, _ := tx.Task(id)
	hold := Gate(tx.Snapshot, c, id)
	hasNoOneToAsk := t.Speculative || t.Parent != 0
	switch {
	case !hold.Move:
		tx.Wake(wake.Session, int64(t.Session))
	case hold.Why == NoSlot:
		Enqueue(tx, id)
		Admit(tx, c)
	case hold.Why == OverBudget:
		Wait(tx, id, core.ForBudget)
	case hold.Why == Paused:
		Wait(tx, id, core.ForPerson)
	case hold.Why == Repeating && hasNoOneToAsk:
		Fail(tx, id, "It made the same call again and again, with the same result.")
	case hold.Why == Repeating:
		Wait(tx, id, core.ForPerson)
		Tell(tx, id, Report{State: "stopped", Text: "It keeps making the same call with the same result, so I have stopped it. " +
			"How should it go on?"})
	case hasNoOneToAsk:
		Fail(tx, id, "It went on for too many turns with no word from a person.")
	default:
		Wait(tx, id, core.ForPerson)
		Tell(tx, id, Report{State: "stopped", Text: "It has gone many turns with no word from a person. Should it go on?"})
	}
}

// Attend starts a task's count of unattended turns afresh. A member who asks for a watch has asked for each
// turn that a change causes, and the task's budget bounds those.
func Attend(tx *store.Tx, id core.TaskID) {
	t, _ := tx.Task(id)
	s, _ := tx.Session(t.Session)
	s.Unattended = 0
	tx.SaveSession(s)
}

// Halted reports whether a task must not work at all: it or the whole agent is paused, or a budget is spent. It is for
// an engine that acts between its steps, where Gate is not asked.
func Halted(snap *store.Snapshot, c *config.Config, id core.TaskID) bool {
	t, _ := snap.Task(id)
	s, _ := snap.Session(t.Session)
	return halt(snap, c, t, s).Why != Free
}
