package session

import (
	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/outbox"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
)

// failed records a model call that gave no answer. The inbox is as it was, so nothing is lost. A request
// that the provider rejects is never sent again as it is: first the transcript is folded, then the
// fresh request is shrunk, and then the turn is given up.
func (l *Loop) failed(tx *store.Tx, c *Call, p *prepared, err error) {
	fault := model.FaultOf(err)
	if fault == model.Refused {
		l.refused(tx, c, p, err)
		return
	}
	s := c.Session
	s.Failures++
	l.Log.Warn("a model call failed", "session", s.ID, "role", s.Role, "failures", s.Failures, "error", err)
	tooLarge := fault == model.Overflow
	rejected := tooLarge || fault == model.Invalid
	shrunk := s.Failures > maxShrink
	// A session that has never had an answer more likely has a wrong configuration than a wrong request.
	workedBefore := s.Epoch != 0
	switch {
	case rejected && !p.fresh:
		s.Fold = true
	case tooLarge && !shrunk: // prepare takes less of everything after each failure
	case tooLarge || (rejected && shrunk && workedBefore):
		if tooLarge && c.Task.ID == 0 { // a task's failure names its own cause
			outbox.Alert(tx, c.Config, windowTooSmall, "The Router's model has no room for even my shortest request: "+
				err.Error()+"\nGive it a larger window, or choose another model.")
		}
		l.abandon(tx, c, p, err.Error())
		return
	default:
		s.RetryAt = ModelFailed(tx, c.Config, s.Role, s.Failures, err)
	}
	tx.SaveSession(s)
}

func (l *Loop) abandon(tx *store.Tx, c *Call, p *prepared, why string) {
	for _, item := range p.items {
		item.State = core.InTurn
		tx.SaveItem(item)
	}
	c.Session.Due, c.Session.Failures = false, 0
	c.Session.Fold = true
	tx.SaveSession(c.Session)
	l.Roles[c.Session.Role].Abandon(tx, c, why)
	for _, item := range c.TurnItems() {
		inbox.Finish(tx, item)
	}
}
