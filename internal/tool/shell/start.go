package shell

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/session"
	"superagent/internal/state/grant"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
)

type startArgs struct {
	Command string   `json:"command"`
	Machine string   `json:"machine,omitempty"`
	Dir     string   `json:"dir,omitempty"`
	Timeout int      `json:"timeout,omitempty" jsonschema:"seconds"`
	Hosts   []string `json:"hosts,omitempty" jsonschema:"hosts to reach besides the package registries"`
	Secrets []string `json:"secrets,omitempty" jsonschema:"those that it needs and does not name as $NAME"`
	Service bool     `json:"service,omitempty" jsonschema:"a server to leave running; your other commands reach it on localhost"`
}

func (sh shell) startTool() session.Tool {
	return session.Outside("start", "Run a shell command. Alone, it answers when it ends; beside other work, a slow one goes on as a job. "+
		"It waits for the file tools before it, and those after it wait for it.",
		sh.planStart, sh.run, job.Options{Origins: core.FromMember, Repeatable: true, Stop: sh.stop, Tail: sh.tail})
}

// Execute runs a command, or waits for the run that its key has begun, and cuts its output to size.
func Execute(ctx context.Context, m machine.Machine, command machine.Command) (job.Outcome, error) {
	if err := m.Start(ctx, command); err != nil {
		return job.Outcome{}, err
	}
	exit, err := m.Wait(ctx, command.Key)
	if err != nil {
		return job.Outcome{}, err
	}
	o := job.Outcome{
		Head:  fmt.Sprintf("exit %d after %s", exit.Code, exit.Took.Round(100*time.Millisecond)),
		Code:  exit.Code,
		Size:  exit.Size,
		Quiet: exit.Idle,
	}
	o.Origins = downloaded(exit.Outside)
	if exit.Size > 0 {
		o.Text, err = digest(ctx, m, command.Key, exit)
	}
	if exit.Hint != "" {
		o.Text += "\n[" + text.Line(exit.Hint, 600) + "]"
	}
	if exit.Reason != "" {
		o.Head += ", " + text.Line(exit.Reason, 600)
	} else if exit.Code != 0 && exit.Refused != "" {
		o.Head += ", after a refused request: " + text.Line(exit.Refused, 600)
	}
	return o, err
}

func (sh shell) stop(ctx context.Context, r job.Run) error {
	return sh.Fleet.Machine(r.Machine).Stop(ctx, r.Key)
}

func ownJob(c *session.Call, id core.JobID) (core.Job, error) {
	j, _ := c.Snap.Job(id)
	if j.Task != c.Task.ID {
		return j, fmt.Errorf("%s is not one of your jobs", id)
	}
	return j, nil
}

var stopTool = session.Define("stop", "Kill a job and all that it started.", func(c *session.Call, a struct {
	Job core.JobID `json:"job"`
}) (session.Plan, error) {
	j, err := ownJob(c, a.Job)
	return session.Inside(func(tx *store.Tx) (session.Result, error) {
		if j.State == core.JobEnded {
			return session.Show(fmt.Sprintf("%s had already ended.", j.ID))
		}
		task.StopJob(tx, j)
		return session.Result{Job: j.ID, Wait: c.Config.Workers.Wait, Text: fmt.Sprintf("%s is being stopped.", j.ID)}, nil
	}), err
})

func (sh shell) planStart(c *session.Call, a startArgs, launch session.Launch[startArgs]) (session.Plan, error) {
	if strings.TrimSpace(a.Command) == "" {
		return session.Plan{}, errors.New("the command is empty")
	}
	name, action, err := On(c, a.Machine)
	if err != nil {
		return session.Plan{}, err
	}
	powers, err := a.powers(c, sh.reachOf(c.Snap, c.Task, name))
	plan := session.Plan{Needs: session.Needs(action), Draft: a.Command, DraftKey: "command", Summary: "Run this on " + name}
	if a.Dir != "" {
		plan.Summary += fmt.Sprintf(", in %q", a.Dir)
	}
	for _, p := range powers {
		plan.Needs = append(plan.Needs, authority.Action{Verb: authority.Use, Power: p})
	}
	// What else the command gets may change while its request waits, so only what it asks for is summarised.
	for _, asked := range slices.Concat(a.Secrets, a.Hosts) {
		plan.Summary += fmt.Sprintf(", with %q", asked)
	}
	how := session.Start{Machine: name, Summary: a.Command, Wait: c.Config.Workers.Wait, Powers: powers, Privileged: true,
		Long:      true,
		Otherwise: "Still running, as %s. Its end will arrive by itself."}
	if a.Service {
		plan.Summary += ", and leave it running"
		err = errors.Join(err, sh.asService(c, &how))
	}
	plan.Do = func(tx *store.Tx) (session.Result, error) { return launch(tx, a, how), nil }
	return plan, err
}

func (sh shell) run(ctx context.Context, r job.Run, a startArgs) (job.Outcome, error) {
	var reach reach
	var grants []core.Grant
	var warm string
	if err := sh.Fleet.DB.Read(ctx, func(snap *store.Snapshot) error {
		reach, grants = sh.reachOf(snap, r.Of, r.Machine), grant.Of(snap, r.Of)
		warm = cacheFor(snap, r, a)
		return nil
	}); err != nil {
		return job.Outcome{}, err
	}
	command := machine.Command{Key: r.Key, Task: r.For(), Script: a.Command, Dir: a.Dir, Warm: warm, OwnTools: true,
		Timeout: time.Duration(min(a.Timeout, 1<<30)) * time.Second}
	if a.Service {
		command.Service, command.Idle = true, sh.Fleet.Config.Load().Workers.Idle
	}
	if r.Privilege == core.Privileged {
		command.Secrets, command.Hosts = reach.held(r.Powers), a.Hosts
	}
	o, err := Execute(ctx, sh.Fleet.Machine(r.Machine), command)
	if err == nil {
		o.Origins |= sh.downloading(ctx, r)
	}
	o.Text += reach.lacking(command, o, grants)
	return o, err
}

// downloaded is the origin that a job's traffic adds to what it prints or leaves in the folder.
func downloaded(outside bool) core.Origins {
	if outside {
		return core.FromWeb
	}
	return 0
}

// downloading is that origin for the task's other jobs, which are still running and may have written what this one read.
func (sh shell) downloading(ctx context.Context, r job.Run) core.Origins {
	others := true
	_ = sh.Fleet.DB.Read(ctx, func(snap *store.Snapshot) error { // without an answer, the machine is asked
		others = snap.CountFamilyJobs(r.Of.Family()) > 1
		return nil
	})
	return downloaded(others && Downloading(ctx, sh.Fleet.Machine(r.Machine), r.For()))
}

// Downloading reports whether a job of the task has reached outside, and has not yet been reported as ended. A machine
// says so with every file operation, even one that fails.
func Downloading(ctx context.Context, m machine.Machine, t machine.Task) bool {
	listed, _ := m.File(ctx, machine.FileOp{Task: t, Verb: machine.ReadLines, Path: ".", Limit: 1})
	return listed.Outside
}
