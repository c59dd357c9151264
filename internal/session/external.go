package session

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/model"
	"superagent/internal/state/inbox"
	"superagent/internal/state/task"
	"superagent/internal/store"
)

// This file lends the loop's parts to an engine that has a model and a transcript of its own. What that engine
// is shown counts as read, and its calls are judged, exactly as the loop's are.

// externalRoom is how many bytes of items one prompt holds.
const externalRoom = 64_000

// Prompt is a step with no model call. It renders the inbox as the next turn of the transcript, and runs
// taken in the commit. A turn that opens an epoch begins with the preface.
func (l *Loop) Prompt(ctx context.Context, gated core.Session, preface string, taken func(*store.Tx, Prompted)) (time.Time, error) {
	var p *prepared
	var notBefore time.Time
	err := l.DB.ReadFiles(ctx, func(snap *store.Snapshot) error {
		c := l.newCall(snap, gated.ID)
		p, notBefore = nil, readyAt(c)
		if notBefore.IsZero() {
			p = l.preparePrompt(c, preface)
		}
		return nil
	})
	if err != nil || p == nil {
		return notBefore, err
	}
	return time.Time{}, l.DB.Write(ctx, func(tx *store.Tx) error {
		defer inbox.Fence(tx, gated.ID)
		c := l.newCall(tx.Snapshot, gated.ID)
		if c.Session.Version != gated.Version {
			return nil
		}
		task.Woken(tx.Snapshot, &c.Session)
		if p.fresh {
			beginEpoch(tx, c, p)
		}
		turn := tx.AddTurn(c.Session.Epoch, p.turn)
		takeItems(tx, p.items, turn)
		attended := countTurn(&c.Session, p.items)
		if attended {
			c.Session.Loops, c.Session.Recent = 0, nil
		}
		c.Session.Fold = false
		tx.SaveSession(c.Session)
		c.recordReading(tx, p.reading, turn)
		c.heed(tx, p.items)
		taken(tx, Prompted{Turn: turn, Fresh: p.fresh, Attended: attended})
		return nil
	})
}

// Prompted is a turn that Prompt has added.
type Prompted struct {
	Turn     core.TurnID
	Fresh    bool // it opens an epoch
	Attended bool // it holds a member's words
}

func (l *Loop) preparePrompt(c *Call, preface string) *prepared {
	s := c.Session
	p := &prepared{fresh: s.Epoch == 0 || s.Fold}
	c.Shelter()
	var b strings.Builder
	if p.fresh {
		c.View.Epoch = 0
		b.WriteString(preface + "\n" + l.Roles[s.Role].Opening(c.View, s, s.Epoch != 0) + digest(c, maxDigest))
	}
	b.WriteString(c.View.Standing())
	b.WriteString(l.drain(c, p, append(c.Snap.QuietItems(s.ID), c.Snap.UnreadItems(s.ID, maxItems)...), externalRoom))
	p.turn = model.Turn{Speaker: model.User, Text: b.String() + "NOW " + memory.Stamp(c.Snap.Now, c.View.Zone), Images: c.View.Images}
	p.noteReading(c)
	return p
}

// ExternalTools lists the Worker's tools that a coding agent lacks.
func (l *Loop) ExternalTools() []Tool {
	return slices.DeleteFunc(l.Roles[core.WorkerRole].offered(), func(t Tool) bool { return t.Common })
}

// Answer is what a call gives to a model.
type Answer struct {
	core.CallResult
	Images []model.Image
}

// Ready readies a call to one of the ExternalTools, which may be slow, and gives the function that makes it.
func (l *Loop) Ready(ctx context.Context, id core.SessionID, name string, args json.RawMessage) func(*store.Tx) Answer {
	call := pending{Call: model.Call{Name: name, Args: string(args)}}
	call.plan, call.err = l.planner(ctx, id, l.ExternalTools(), call.Call)
	return func(tx *store.Tx) Answer {
		result, err := l.invoke(tx, id, call, tx.LastTurn(id))
		return Answer{CallResult: callResult("", result, err, tx.Now)}
	}
}

// TakeJob takes the news of a job's end out of the inbox, as the answer to the call that waits for it.
func (l *Loop) TakeJob(tx *store.Tx, id core.SessionID, job core.JobID) (Answer, bool) {
	item, ended := tx.JobItem(id, job)
	if !ended {
		return Answer{}, false
	}
	c := l.newCall(tx.Snapshot, id)
	c.Shelter()
	p := &prepared{items: []core.Item{item}}
	answer := Answer{CallResult: core.CallResult{Text: l.render(c, item), Failed: item.Failed}}
	answer.Images = c.View.Images
	p.noteReading(c)
	inbox.Finish(tx, item)
	c.recordReading(tx, p.reading, tx.LastTurn(id))
	return answer, true
}

// Allows reports whether a call by code would go ahead with no approval.
func (l *Loop) Allows(snap *store.Snapshot, s core.Session, name string, args any) bool {
	plan, err := l.plannerInWrite(s.Role, name)
	if err != nil {
		return false
	}
	_, decision, err := l.newCall(snap, s.ID).judge(plan, string(Marshal(args)))
	return err == nil && decision.Outcome == authority.Allow
}

// Record adds to the transcript a call that the engine has made by itself, with its result. It reports whether
// the engine has just been found to go round in a circle.
func Record(tx *store.Tx, id core.SessionID, call model.Call, result model.Result) (circling bool) {
	s, _ := tx.Session(id)
	made := model.Turn{Speaker: model.Assistant, Calls: []model.Call{call}}
	answered := model.Turn{Speaker: model.User, Results: []model.Result{result}}
	tx.AddTurn(s.Epoch, made)
	tx.AddTurn(s.Epoch, answered)
	before := s.Loops
	watchForLoops(tx, &s, answered, nil, made)
	s.Version++ // by which the Watchdog sees that it moves
	tx.SaveSession(s)
	return s.Loops > before
}
