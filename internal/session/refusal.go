package session

import (
	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/outbox"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
)

// A provider that declines a request does not say which words it minds. Each refusal in a row leaves out more,
// until a request passes or only one thing can be the cause. A request that fails changes nothing, so the
// transcript is given up only if it was the cause.
const (
	oneItemBare    = 1 // the next item alone, with no context
	withoutHistory = 2 // the same, in a new epoch with no digest
)

// refused records a declined request.
func (l *Loop) refused(tx *store.Tx, c *Call, p *prepared, err error) {
	s := c.Session
	s.Refusals++
	if s.Refusals <= withoutHistory {
		tx.SaveSession(s)
		return
	}
	withheld := false
	for i, r := range s.Results {
		withheld = withheld || r.Text != memory.Declined
		s.Results[i].Text = memory.Declined
	}
	// A Worker's results are the likelier cause, so they go first. A Router's are our own words.
	resultsAlone := withheld && c.Task.ID != 0
	for _, item := range p.items {
		if item.Kind == core.JobItem || !resultsAlone {
			withheld = l.withhold(tx, c, item) || withheld
		}
	}
	s.Refusals = 0
	c.Session = s
	if withheld {
		tx.SaveSession(s)
	} else {
		l.abandon(tx, c, p, err.Error())
	}
}

// withhold keeps an item's words out of all later context, and reports whether it had any.
func (l *Loop) withhold(tx *store.Tx, c *Call, item core.Item) bool {
	t, _ := tx.Trigger(item.Trigger)
	switch {
	case item.Kind == core.TaskItem:
		tx.Decline(t.ID.Ref())
		return false
	case item.Kind == core.EventItem:
		tx.Decline(t.ID.Ref())
		inbox.Finish(tx, item)
		if t.Request() {
			outbox.Answer(tx, t, "My model's provider declined to read this message, so I cannot answer it. Other words may get through.")
		}
		return true
	case item.Kind == core.ReportItem && c.Task.ID == 0:
		tx.Decline(item.Ref)
		return false // code passes it on as it is
	case item.Body == "" || item.Body == memory.Declined:
		return false
	}
	for _, file := range item.Files {
		tx.Decline(file.Ref())
	}
	if item.Kind == core.JobItem {
		tx.Decline(item.Ref)
	}
	item.Body, item.Files = memory.Declined, nil
	tx.SaveItem(item)
	return true
}
