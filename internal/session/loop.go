// Package session is the one loop that every role runs. A step reads the inbox, calls the model
// once, and commits the answer with its tools' effects in one transaction. Until that commit
// nothing has happened, so a step may be killed anywhere and run again by any process.
package session

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/model"
	"superagent/internal/state/inbox"
	"superagent/internal/state/setting"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

// Role is what makes a session a Router or a Worker.
type Role struct {
	Tools func() []Tool
	// Opening renders, from the database, what a new epoch must know. Folded says that earlier turns
	// have just been taken away.
	Opening func(v *memory.View, s core.Session, folded bool) string
	// Mandate renders a TASK item.
	Mandate func(v *memory.View, t core.Task) string
	// MaxSteps ends a turn that goes on and on. Zero is no limit.
	MaxSteps int
	// EndTurn runs in the commit of a turn's last step. It may deliver a reminder, which opens another;
	// items that still need an answer stay in the turn for it.
	EndTurn func(tx *store.Tx, c *Call)
	// Abandon runs when the provider refuses even a fresh transcript, with the items in the turn.
	Abandon func(tx *store.Tx, c *Call, why string)
}

// offered lists the tools that a model may call.
func (r Role) offered() []Tool {
	return slices.DeleteFunc(slices.Clone(r.Tools()), func(t Tool) bool { return t.Internal })
}

// Loop is the engine that calls a model with our own tools.
type Loop struct {
	DB       *store.DB
	Config   *config.Live
	Settings *setting.Settings
	Log      *slog.Logger
	Models   func(core.SessionRole) model.Model
	Roles    map[core.SessionRole]Role
	// Powers lists what a task can be granted.
	Powers func(*memory.View) []core.Power
	// Coder gives the engine that a name means, when a person asks for it. Without it there is only this one.
	Coder func(c *Call, name, person string) (string, error)
}

// Step implements Engine.
func (l *Loop) Step(ctx context.Context, gated core.Session) (time.Time, error) {
	var p *prepared
	var notBefore time.Time
	err := l.DB.ReadFiles(ctx, func(snap *store.Snapshot) error {
		c := l.newCall(snap, gated.ID)
		p, notBefore = nil, readyAt(c)
		if c.Session.Version != gated.Version || !inbox.HasWork(snap, c.Session) {
			notBefore = snap.Now // it has changed since the gate looked, so the gate must look again
		} else if notBefore.IsZero() {
			p = l.prepare(c)
		}
		return nil
	})
	if err != nil || p == nil {
		return notBefore, err
	}

	began := time.Now()
	answer, failure := l.Models(gated.Role).Complete(ctx, p.request)
	paid := &Paid{DB: l.DB, Config: l.Config, Log: l.Log, Who: "the session " + gated.ID.String(),
		Work: p.work, Answer: answer, Took: time.Since(began)}
	p.request = model.Request{} // it may be large, and the answer may have to wait for the writer
	calls := l.load(ctx, gated.ID, p.tools, answer)
	if ctx.Err() != nil {
		return time.Time{}, paid.Abandon(ctx)
	}

	return time.Time{}, paid.Commit(ctx, func(tx *store.Tx) {
		c := l.newCall(tx.Snapshot, gated.ID)
		switch {
		case c.Session.Version != gated.Version: // cancelled, or its history changed, meanwhile
		case failure != nil:
			l.failed(tx, c, p, failure)
		default:
			l.commit(tx, c, p, answer, calls)
		}
		// What arrived during the step has woken the session by itself, but may have had no room in it.
		if s, _ := tx.Session(gated.ID); inbox.HasWork(tx.Snapshot, s) {
			tx.Wake(wake.Session, int64(s.ID))
		}
	})
}

// readyAt is when the session's next request can be built, or zero for now.
func readyAt(c *Call) time.Time {
	now := c.Snap.Now
	if until := awaitsJobs(c); until.After(now) {
		return until
	}
	if c.Snap.AwaitsExtraction(c.Session.ID, now.Add(-memory.ExtractionWait)) {
		return now.Add(20 * time.Millisecond)
	}
	if c.Session.RetryAt.After(now) {
		return c.Session.RetryAt
	}
	return time.Time{}
}
