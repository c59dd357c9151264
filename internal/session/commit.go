package session

import (
	"cmp"
	"slices"
	"time"

	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/state/inbox"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
)

// commit records a step: both turns, the items read, and what the tools did.
func (l *Loop) commit(tx *store.Tx, c *Call, p *prepared, answer model.Answer, calls []pending) {
	if c.Task.ID != 0 {
		task.Woken(tx.Snapshot, &c.Session)
		watchForLoops(tx, &c.Session, p.turn, p.items, answer.Turn)
	}
	if p.fresh {
		beginEpoch(tx, c, p)
	}
	asked := tx.AddTurn(c.Session.Epoch, p.turn)
	answered := tx.AddTurn(c.Session.Epoch, answer.Turn)
	takeItems(tx, p.items, asked)
	countStep(tx, c, p, answer)
	c.recordReading(tx, p.reading, asked) // before the calls, which were made after reading it
	c.heed(tx, p.items)

	results, due := l.runCalls(tx, c.Session.ID, calls, answered)
	l.Log.Debug("step", "session", c.Session.ID, "role", c.Session.Role, "items", len(p.items), "calls", len(results),
		"tokens", c.Session.Tokens)
	l.finishStep(tx, l.newCall(tx.Snapshot, c.Session.ID), answer, results, due) // the tools may have changed the session
}

// beginEpoch opens an epoch. It starts with a digest of the last, and so with that one's origins.
func beginEpoch(tx *store.Tx, c *Call, p *prepared) {
	last, _ := tx.Epoch(c.Session.Epoch)
	epoch := core.Epoch{
		Session:     c.Session.ID,
		Fingerprint: p.fingerprint,
		Origins:     c.Session.Origins | last.Origins,
		Created:     tx.Now,
	}
	tx.AddEpoch(&epoch)
	c.Session.Epoch = epoch.ID
	if c.Session.Fold && c.Task.ID == 0 {
		tx.CloseIncident(windowTooSmall)
	}
}

// takeItems marks items as read in a turn.
func takeItems(tx *store.Tx, items []core.Item, turn core.TurnID) {
	for _, item := range items {
		item.State, item.Turn = core.InTurn, turn
		// A moved event has now shown the guest's words that it was moved for. From here on, a reminder or a new
		// epoch must name the member's request, or the model would be told to answer the guest.
		if item.Kind == core.EventItem {
			item.Ref = item.Trigger.Ref()
		}
		if item.Kind == core.SeenItem || item.Kind == core.JobItem {
			item.State = core.Handled
		}
		tx.SaveItem(item)
	}
}

// countTurn counts the turns that have no person in them, and reports whether this one has.
func countTurn(s *core.Session, items []core.Item) (attended bool) {
	attended = slices.ContainsFunc(items, func(i core.Item) bool { return i.FromMember })
	if attended {
		s.Unattended, s.Reminded = 0, false
	} else if !s.Due {
		s.Unattended++
	}
	return attended
}

// countStep moves the session's counters on, and forgets its failures.
func countStep(tx *store.Tx, c *Call, p *prepared, answer model.Answer) {
	s := &c.Session
	countTurn(s, p.items)
	ModelWorked(tx, c.Config, s.Role, answer)
	s.Version++
	s.Steps++
	s.Fold = false
	s.Failures, s.Refusals = 0, 0
	s.RetryAt = time.Time{}
	s.Tokens = cmp.Or(answer.Usage.Total(), p.estimate+tokens(answer.Turn))
	tx.SaveSession(*s)
}

// runCalls gives each call its result, and reports whether the model must read any of them.
func (l *Loop) runCalls(tx *store.Tx, id core.SessionID, calls []pending, turn core.TurnID,
) (results []core.CallResult, due bool) {
	results = make([]core.CallResult, len(calls))
	var beside Beside
	for _, claims := range []bool{false, true} {
		for i, call := range calls {
			if call.claims != claims {
				continue
			}
			call.beside = beside
			result, err := l.invoke(tx, id, call, turn)
			results[i] = callResult(call.ID, result, err, tx.Now)
			toRead := result.Read || result.Job != 0 || (result.aside && len(calls) == 1)
			due = due || err != nil || (toRead && !result.last)
			if call.acts {
				beside.add(tx.Snapshot, call.Name, result, err)
			}
		}
	}
	return results, due
}

func callResult(id string, result Result, err error, now time.Time) core.CallResult {
	if err != nil {
		return core.CallResult{Call: id, Failed: true, Text: "Error: " + text.Line(err.Error(), 2000)}
	}
	r := core.CallResult{Call: id, Text: cmp.Or(result.Text, "Done."), Job: result.Job, Patient: result.Patient}
	r.Mute = result.mute || (r.Job == 0 && !result.Read)
	if r.Job != 0 {
		r.Until, r.Wait, r.Long = now.Add(result.Wait), result.Wait, result.long
	}
	return r
}

// Beside names, by their tools, the other calls of an answer that have not simply worked. A model writes them
// all at once, so it claims success before it can know.
type Beside struct {
	Failed string
	// Unfinished waits for an approval, or for a service's answer.
	Unfinished string
}

func (b *Beside) add(snap *store.Snapshot, tool string, result Result, err error) {
	j, launched := snap.Job(result.Job)
	switch {
	case err != nil:
		b.Failed = tool
	case result.asked, launched && j.Machine == "" && !j.Stop:
		b.Unfinished = tool
	}
}

// finishStep stores the results for the next step or, if the model has nothing to read, ends the turn.
func (l *Loop) finishStep(tx *store.Tx, c *Call, answer model.Answer, results []core.CallResult, due bool) {
	s, role := &c.Session, l.Roles[c.Session.Role]
	ended := c.Task.ID != 0 && !c.Task.State.Open()
	outOfSteps := role.MaxSteps != 0 && s.Steps >= role.MaxSteps
	s.Results = results
	s.Due = due && !ended && !outOfSteps
	if !s.Due {
		s.Steps = 0
	}
	thoughtTooLong := answer.Cut && len(results) == 0 && !s.Reminded && !ended
	s.Reminded = s.Reminded || thoughtTooLong
	tx.SaveSession(*s)
	switch {
	case s.Due || ended:
	case thoughtTooLong:
		inbox.Note(tx, s.ID, s.ID.Ref(), "your answer reached the output limit before any tool call; think less and act")
	default:
		role.EndTurn(tx, c)
		for _, item := range c.TurnItems() {
			if !item.NeedsAnswer {
				inbox.Finish(tx, item)
			}
		}
	}
}
