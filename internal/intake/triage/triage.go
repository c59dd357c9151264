// Package triage judges the triggers that nobody addressed to the agent, in cheap, stateless
// batches. Each ends with a verdict, and guests' words never share a call with members'.
package triage

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/intake"
	"superagent/internal/memory"
	"superagent/internal/model"
	"superagent/internal/outbox"
	"superagent/internal/session"
	"superagent/internal/state/budget"
	"superagent/internal/state/inbox"
	"superagent/internal/state/people"
	"superagent/internal/state/setting"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

// Prompt is triage's system prompt as shipped.
//
//go:embed prompt.md
var Prompt string

const (
	// parallel calls keep up with 1,000 messages a minute at 50 tokens a second.
	parallel = 16
	// maxTries is how often one trigger is put to a model that will not judge it.
	maxTries = 3
)

// Triage is the judge.
type Triage struct {
	DB       *store.DB
	Config   *config.Live
	Settings *setting.Settings
	Log      *slog.Logger
	Model    func() model.Model

	spaces sync.Map // by wake-up ID
}

// spaceTriage is one space's triage, so that a flood in one delays no other. Its run never overlaps itself.
type spaceTriage struct {
	*Triage
	space string

	mu       sync.Mutex // guards the rest while a round's calls are under way
	tries    map[core.TriggerID]int
	failures int
	retryAt  time.Time
}

// Run is the handler of wake.Triage.
func (tr *Triage) Run(ctx context.Context, id int64) (time.Time, error) {
	if _, known := tr.spaces.Load(id); !known {
		err := tr.DB.Read(ctx, func(snap *store.Snapshot) error {
			for _, space := range snap.UndecidedSpaces() {
				tr.spaces.LoadOrStore(wake.Named(space), &spaceTriage{Triage: tr, space: space, tries: map[core.TriggerID]int{}})
			}
			return nil
		})
		if err != nil {
			return time.Time{}, err
		}
	}
	if b, ok := tr.spaces.Load(id); ok {
		return b.(*spaceTriage).run(ctx)
	}
	return time.Time{}, nil
}

func (tr *spaceTriage) run(ctx context.Context) (time.Time, error) {
	for !tr.retryAt.After(time.Now()) {
		var batches []*batch
		var until time.Time
		err := tr.DB.ReadFiles(ctx, func(snap *store.Snapshot) error {
			batches = nil
			c := tr.Config.Load()
			var spent bool
			if spent, until = budget.Spent(snap, c, budget.Work{Space: tr.space}); spent || snap.PausedBy() != "" {
				return nil
			}
			// Strangers' messages wait for their own budget, and hold up no member's.
			var unpaid core.Origins
			if spent, until = budget.Spent(snap, c, budget.Work{Space: tr.space, Speculative: true}); spent {
				unpaid = core.FromGuest
			}
			ready := slices.DeleteFunc(snap.Undecided(tr.space, unpaid, parallel*maxBatch), func(t core.Trigger) bool {
				waits := awaitsText(snap, t)
				if waits {
					until = snap.Now.Add(50 * time.Millisecond)
				}
				return waits
			})
			batches = split(c, ready, func(id core.TriggerID) bool { return tr.tries[id] > 1 })
			batches = batches[:min(len(batches), parallel)]
			prompt := tr.Settings.Prompt(snap, core.TriageRole)
			policies := tr.Settings.Policies(snap)
			for _, b := range batches {
				b.bare = tr.tries[b.triggers[0].ID] > 1
				b.render(snap, c, prompt, policies)
			}
			return nil
		})
		if err != nil || len(batches) == 0 {
			return until, err
		}
		// A round counts as one failure however many of its calls fail, or one bad moment would look like an outage.
		failures := tr.failures + 1
		var group errgroup.Group
		for _, b := range batches {
			group.Go(func() error { return tr.judge(ctx, b, failures) })
		}
		if err := group.Wait(); err != nil {
			return time.Time{}, err
		}
	}
	return tr.retryAt, nil
}

// awaitsText reports whether a file that has just come with a trigger is still being read.
func awaitsText(snap *store.Snapshot, t core.Trigger) bool {
	return t.Files > 0 && slices.ContainsFunc(snap.Attachments(t.ID.Ref()), func(a core.Attachment) bool {
		return snap.Now.Sub(a.Created) < memory.ExtractionWait && snap.Unextracted(a.ID)
	})
}

// judge makes one call and records what came of it. If it fails, it is the given failure in a row.
func (tr *spaceTriage) judge(ctx context.Context, b *batch, failures int) error {
	began := time.Now()
	b.request.Patience = session.Patience(failures - 1)
	answer, failure := tr.Model().Complete(ctx, b.request)
	paid := &session.Paid{DB: tr.DB, Config: tr.Config, Log: tr.Log, Who: "triage in the space " + tr.space,
		Work: budget.Work{Space: tr.space, Role: core.TriageRole, Speculative: b.label.Guest()}, Answer: answer, Took: time.Since(began)}
	if ctx.Err() != nil {
		return cmp.Or(paid.Abandon(ctx), ctx.Err())
	}
	outage := failure != nil && !model.FaultOf(failure).OfRequest()
	var retryAt time.Time
	var unjudged []core.TriggerID
	err := paid.Commit(ctx, func(tx *store.Tx) {
		if outage {
			retryAt = session.ModelFailed(tx, tr.Config.Load(), core.TriageRole, failures, failure)
			return
		}
		unjudged = tr.record(tx, b, answer, failure)
	})

	tr.mu.Lock()
	defer tr.mu.Unlock()
	if outage {
		tr.Log.Warn("a model call failed", "role", core.TriageRole, "error", failure)
		tr.failures, tr.retryAt = failures, retryAt
	} else if failure == nil {
		tr.failures = 0
	}
	for _, t := range b.triggers {
		if slices.Contains(unjudged, t.ID) {
			tr.tries[t.ID]++
		} else if !outage {
			delete(tr.tries, t.ID)
		}
	}
	return cmp.Or(err, ctx.Err())
}

// record gives each trigger of a batch its verdict, and returns those that are to be put to the model again.
func (tr *spaceTriage) record(tx *store.Tx, b *batch, answer model.Answer, failure error) (unjudged []core.TriggerID) {
	c := tr.Config.Load()
	if failure == nil {
		session.ModelWorked(tx, c, core.TriageRole, answer)
	}
	judged := judgements(answer)
	policies := b.holding(c, tr.Settings.Policies(tx.Snapshot))
	agent := tr.Settings.Proactivity(tx.Snapshot)
	closed := false // the incident about missing verdicts, since giveUp last opened it
	for _, t := range b.triggers {
		now, _ := tx.Trigger(t.ID)
		j, ok := judged[t.ID]
		switch {
		case now.Verdict != nil: // a person got there first
		case ok:
			if !closed {
				tx.CloseIncident(session.NoVerdicts)
				closed = true
			}
			conclude(tx, c, t, j, apply(tx, t, j, verdict(t, j, policies, agent)))
		case tr.tried(t.ID)+1 < maxTries:
			unjudged = append(unjudged, t.ID)
		case model.FaultOf(failure) == model.Refused:
			tx.Decline(t.ID.Ref())
			declined := core.Verdict{Outcome: core.Dropped, By: core.ByRule, Reason: "the model's provider declined to read it"}
			conclude(tx, c, t, j, toDigest(t, declined))
		default:
			conclude(tx, c, t, j, toDigest(t, giveUp(tx, c, failure)))
			closed = false
		}
	}
	return unjudged
}

func (tr *spaceTriage) tried(id core.TriggerID) int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.tries[id]
}

func giveUp(tx *store.Tx, c *config.Config, failure error) core.Verdict {
	why := fmt.Sprintf("the triage model gave no verdict in %d tries", maxTries)
	outbox.Alert(tx, c, session.NoVerdicts,
		fmt.Sprintf("A message was dropped because %s (%v). If this goes on, choose a model that can call tools.",
			why, cmp.Or(failure, errors.New("it did not call its tool"))))
	return core.Verdict{Outcome: core.Dropped, By: core.ByRule, Reason: why}
}

// apply sends a judged trigger on and returns its final verdict.
func apply(tx *store.Tx, t core.Trigger, j Judgement, v core.Verdict) core.Verdict {
	// A task may have taken the thread while the model was thinking.
	if passed := intake.PassThrough(tx, t); passed != nil {
		return *passed
	}
	if letter, n := core.Ref(j.Task).Split(); letter == core.TaskLetter {
		if work, ok := tx.Task(core.TaskID(n)); ok && linkable(tx.Snapshot, work, t) {
			task.Deliver(tx, work.ID, inbox.Event(t))
			if !t.Guest() && work.Audience == t.Audience {
				tx.Subscribe(work.ID, t.Thread)
			}
			inbox.Seen(tx, t.Label, t.ID.Ref(), "passed to "+work.ID.String(), 0)
			v.Outcome = core.Passed
			v.Reason = fmt.Sprintf("linked to %s: %s", work.ID, v.Reason)
			return v
		}
	}
	if v.Outcome == core.Routed {
		inbox.RouteWith(tx, t, "not addressed to you; admitted by the policy "+cmp.Or(v.Policy, setting.Unnamed.Name),
			v.Reason, t.Origins)
	}
	return v
}

// linkable requires that each side may see the other, so that a link carries no word across audiences.
func linkable(snap *store.Snapshot, work core.Task, t core.Trigger) bool {
	return work.Parent == 0 && task.Takes(snap, work, t) == nil && people.Viewer(snap, work.Label).Sees(t.Label) &&
		people.Viewer(snap, inbox.RouterLabel(t.Label)).Sees(work.Label)
}
