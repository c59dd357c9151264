package watchdog

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"time"

	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

//go:embed review.md
var reviewPrompt string

const (
	// leastSteps is how many steps a task must take to be judged again. One that waits takes none.
	leastSteps = 3
	// stuckAt is how many failures of one command make code alone call a task stuck.
	stuckAt = 6
)

var measures = [...]command.Measure{command.Nudge, command.Restart, command.Escalate}

// watched is what is known of a running task.
type watched struct {
	Looked  time.Time
	Steps   int64
	Strikes int // the looks in a row at which it did not move
}

func (t watched) due(a store.Activity, every time.Duration, now time.Time) bool {
	return t.Strikes < len(measures) && a.Steps-t.Steps >= leastSteps && now.Sub(t.Looked) >= every
}

// reviewer judges the tasks that are active.
type reviewer struct {
	*Watchdog
	tasks map[core.TaskID]*watched
	kept  *kept
}

type judgement struct {
	State  string `json:"state" jsonschema:"moving, stuck or drifting"`
	Reason string `json:"reason"`
}

// complete reports whether it names one of the states, with a reason if that is a bad one.
func (j judgement) complete() bool {
	bad := j.State == "stuck" || j.State == "drifting"
	return j.State == "moving" || (bad && j.Reason != "")
}

func (r *reviewer) review(ctx context.Context) {
	active, err := get[api.Activities](ctx, r.Server(), "/v1/watchdog/tasks")
	if err != nil || active.Held {
		return // the patrol says what is wrong with the server
	}
	defer r.kept.save(ctx)
	before := r.tasks
	r.tasks = map[core.TaskID]*watched{}
	for _, a := range active.Tasks {
		r.tasks[a.Task] = before[a.Task]
		if r.tasks[a.Task] == nil {
			r.tasks[a.Task] = &watched{Looked: time.Now(), Steps: max(a.Steps-1, 0)}
		}
	}
	for _, a := range active.Tasks {
		t := r.tasks[a.Task]
		if !t.due(a, r.limits().Review, time.Now()) {
			continue
		}
		err := r.look(ctx, a.Task, t)
		t.Looked, t.Steps = time.Now(), a.Steps
		if err != nil && ctx.Err() == nil {
			r.Log.Warn("could not judge a task", "task", a.Task, "error", err)
		}
		r.kept.save(ctx)
	}
}

func (r *reviewer) look(ctx context.Context, id core.TaskID, t *watched) error {
	path := "/v1/watchdog/tasks/" + id.String()
	d, err := get[command.TaskReview](ctx, r.Server(), path)
	if err != nil {
		return err
	}
	j, err := r.judge(ctx, d)
	if err != nil {
		return err
	} else if j.State == "moving" {
		t.Strikes = 0
		return nil
	}
	measure := measures[t.Strikes]
	r.Log.Warn("a task does not move", "task", id, "state", j.State, "measure", measure)
	if err = post(ctx, r.Server(), path, command.Remedy{Measure: measure, Reason: j.Reason, Guest: d.Guest}); err == nil {
		t.Strikes++
	}
	return err
}

// judge gives each task a model call of its own, so that no task's words reach another. A task that
// may not be read is judged by its count of repeats alone.
func (r *reviewer) judge(ctx context.Context, d command.TaskReview) (j judgement, err error) {
	if d.Text == "" && d.Repeats >= stuckAt {
		return judgement{State: "stuck"}, nil
	} else if d.Text == "" {
		return judgement{State: "moving"}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, command.Thinking)
	defer cancel()
	turn, err := r.think(ctx, r.setup.Load(), model.Request{
		System: reviewPrompt,
		Turns:  []model.Turn{{Speaker: model.User, Text: d.Text}},
		Tools:  []model.Tool{describe[judgement]("judge", "Say how the task is doing.")},
	})
	if err != nil {
		return j, err
	}
	if len(turn.Calls) == 0 || json.Unmarshal([]byte(turn.Calls[0].Args), &j) != nil || !j.complete() {
		return j, errors.New("the model gave no judgement")
	}
	return j, nil
}
