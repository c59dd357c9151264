package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"superagent/internal/app"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/retry"
	"superagent/internal/session"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
)

// Design is a way to arrange sessions. All run on the same loop, where tools never block, a backlog
// goes into one call, and several jobs can run at once.
type Design string

// The designs.
const (
	Ours       Design = "ours"
	NoPassing  Design = "ours, no pass-through"
	Alone      Design = "one session"
	Delegating Design = "one session, delegating"
)

var designs = []Design{Ours, NoPassing, Alone, Delegating}

const alonePrompt = `You are an always-on assistant in a team's chat, and you do all work yourself. Items start with a head; indented text under it is quoted.
EVENT is a message. Ignore chatter. Take up what is asked of you, and faults that nobody has in hand. Follow-ups need no answer; when work is called off, stop its job.
Jobs run side by side, and each one's end arrives by itself as JOB, so start all that can be started and then end your turn. Handle all new items in one answer.
Only reply reaches people. When work is finished, reply to the message that asked for it, in at most 100 words.`

const workName = "work"

type workArgs struct {
	Item int `json:"item"`
}

// workTool is all the work there is. Like `start`, it answers its own call when it is quick.
func workTool(requests []request, speed float64) session.Tool {
	plan := func(c *session.Call, a workArgs, launch session.Launch[workArgs]) (session.Plan, error) {
		return session.Inside(func(tx *store.Tx) (session.Result, error) {
			return launch(tx, a, session.Start{Summary: fmt.Sprint("work item ", a.Item), Wait: c.Config.Workers.Wait,
				Otherwise: "Still running, as %s. Its end will arrive by itself."}), nil
		}), nil
	}
	done := make([]atomic.Int64, len(requests))
	run := func(ctx context.Context, _ job.Run, a workArgs) (job.Outcome, error) {
		if a.Item < 0 || a.Item >= len(requests) {
			return job.Outcome{}, fmt.Errorf("there is no work item %d", a.Item)
		}
		r := requests[a.Item]
		step := min(int(done[a.Item].Load()), len(r.steps)-1)
		if err := retry.Sleep(ctx, scaled(r.steps[step], 1/speed)); err != nil {
			return job.Outcome{}, err
		}
		done[a.Item].Store(int64(step + 1))
		next := "Call work again."
		if step == len(r.steps)-1 {
			next = "It is finished. Tell the person its result code, " + r.code
		}
		return job.Outcome{
			Text: fmt.Sprintf("Step %d of %d of work item %d is done. %s\n%s", step+1, len(r.steps), a.Item, next,
				strings.Repeat("ok   one more line of what the step printed\n", 30)),
		}, nil
	}
	return session.Outside(workName, "Do the next step of a work item. This is the only way to do one.",
		plan, run, job.Options{Origins: core.FromMember, Unordered: true})
}

func scaled(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

func only(tools []session.Tool, names ...string) []session.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t session.Tool) bool { return !slices.Contains(names, t.Name) })
}

func (d Design) options(requests []request, speed float64, wired func(*app.App)) app.Options {
	return app.Options{
		Kits: session.Kits{{Worker: session.Always(workTool(requests, speed))}},
		Amend: func(c *config.Config) {
			c.Workers.Wait = scaled(c.Workers.Wait, 1/speed)
			if d == Alone || d == Delegating {
				c.Models.Router = c.Models.For(core.WorkerRole)
			}
		},
		Wired: func(a *app.App) {
			router := a.Loop.Roles[core.RouterRole]
			worker := a.Loop.Roles[core.WorkerRole]
			working := only(worker.Tools(), "stop", "read", "search", workName)
			alone := append(only(router.Tools(), "reply", "remember", "schedule", "unschedule"), working...)
			working = append(only(worker.Tools(), "report", "subscribe", "unsubscribe", "hand_back", "remember"), working...)
			worker.Tools = func() []session.Tool { return working }
			if d == Alone {
				router.Tools = func() []session.Tool { return alone }
				router.MaxSteps = 0
			}
			a.Loop.Roles[core.RouterRole] = router
			a.Loop.Roles[core.WorkerRole] = worker
			a.Intake.Command = func(tx *store.Tx, t core.Trigger, _ core.Place) bool {
				straight := d == Alone || d == Delegating || d == NoPassing && len(tx.Subscribers(t.Thread)) > 0
				if straight {
					inbox.Route(tx, t, "")
				}
				return straight
			}
			wired(a)
		},
	}
}

// prompt is what a design's one session is told, where that is not the Router's own prompt.
func (d Design) prompt(router string) string {
	switch d {
	case Alone:
		return alonePrompt
	case Ours:
		return router
	}
	router += "\nWorkers hear nothing from their threads: pass on with tell what concerns a task."
	if d == Delegating {
		router += " You get every message. Ignore chatter, and start a task for a fault that nobody has in hand."
	}
	return router
}
