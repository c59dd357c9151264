// Package host is the computer that this process runs on, as a machine. The server and agentd both
// use it, so jobs, files and the owner's policy work alike everywhere. All that it knows of a job
// is on disk: it may be closed or killed at any moment and opened again.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"superagent/internal/machine"
	"superagent/internal/machine/broker"
	"superagent/internal/machine/files"
	"superagent/internal/machine/sandbox"
	"superagent/internal/machine/supervisor"
)

// Options configure a Host.
type Options struct {
	Dir     string // holds the tasks' folders and the jobs' records
	Policy  machine.Policy
	Hide    []string        // what jobs must not see even inside an allowed folder; Dir is always hidden
	Secrets machine.Secrets // those that Command.Secrets may name
	Log     *slog.Logger

	// Supervisor names a lighter program of the same build to supervise jobs. Empty means this one.
	Supervisor string

	// Relay is set on a machine other than the server's own host. It sends a job's request to the
	// server, which holds the secrets. Such a machine also keeps a journal for its owner.
	Relay func(key string, r *http.Request) (*http.Response, error)
}

// Host implements machine.Machine.
type Host struct {
	opts   Options
	closed chan struct{}
	close  func() error
	broker *broker.Broker

	supervisorAtOpen os.FileInfo // nil if there was none

	// Found out at first use, so that opening costs nothing.
	sandbox      func() sandbox.State
	programs     func() surroundings // the part that says which programs there are
	surroundings func() surroundings
	policyRules  func() sandbox.Rules
	lent         func() []files.Layer
	clones       clones
	etc          systemFolder

	marking sync.Mutex // orders the writes of what the broker has seen

	caching   sync.Mutex // orders the making of caches, and guards the two maps, which go by a cache's name
	measuring map[string]bool
	measured  map[string]time.Time

	tunnels tunnels

	mu      sync.Mutex
	watches map[string]*watch // by key
}

var _ machine.Machine = (*Host)(nil)

// Open prepares the folder. Jobs that were started from it before are found as they are.
func Open(opts Options) (*Host, error) {
	if err := opts.Policy.Check(); err != nil {
		return nil, fmt.Errorf("the machine's policy: %w", err)
	}
	dir, err := filepath.Abs(opts.Dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("making the folder for jobs: %w", err)
	}
	opts.Dir = sandbox.Real(dir)
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	h := &Host{opts: opts, closed: make(chan struct{}), watches: map[string]*watch{},
		measuring: map[string]bool{}, measured: map[string]time.Time{}, etc: systemFolder{path: "/etc"}}
	h.supervisorAtOpen, _ = os.Stat(opts.Supervisor)
	h.programs = sync.OnceValue(h.findPrograms)
	h.surroundings = sync.OnceValue(h.survey)
	h.policyRules = sync.OnceValue(h.resolvePolicy)
	h.lent = sync.OnceValue(h.lentFromHome)
	h.sandbox = sync.OnceValue(func() sandbox.State {
		state := sandbox.Probe(sandbox.Mode(opts.Policy.Sandbox))
		if state.Note != "" {
			opts.Log.Warn("jobs do not get the full sandbox", "sandbox", state.String())
		}
		return state
	})
	if h.broker, err = broker.Open(filepath.Join(opts.Dir, "broker"), h.pass, opts.Log); err != nil {
		return nil, err
	}
	h.close = sync.OnceValue(func() error {
		close(h.closed)
		h.stopListening()
		return h.broker.Close()
	})
	return h, nil
}

// Sandbox says how jobs are confined here. The first call tries it out, which takes a few milliseconds.
func (h *Host) Sandbox() sandbox.State { return h.sandbox() }

// Tools names the well-known programs that jobs find on their PATH here.
func (h *Host) Tools() []string { return h.programs().tools }

// Close leaves jobs running. Calls of Wait end with machine.ErrOffline.
func (h *Host) Close() error { return h.close() }

func record(dir, key string) (supervisor.Record, error) {
	return supervisor.Record(filepath.Join(dir, "jobs", key)), machine.CheckName("job's key", key)
}

// Start implements machine.Machine. A command that the policy refuses is no error here: it is a job
// whose Exit gives the reason.
func (h *Host) Start(_ context.Context, c machine.Command) error {
	return h.StartBound(c, h.opts.Secrets.Bindings(c.Secrets))
}

// StartBound is Start for a machine that knows of the server's secrets only where they may go.
func (h *Host) StartBound(c machine.Command, bindings []machine.Binding) error {
	r, err := record(h.opts.Dir, c.Key)
	if err != nil {
		return err
	}
	if err := r.Start(h.Supervisor(), nil, func() (supervisor.Spec, error) { return h.prepare(c, bindings) }); err != nil {
		return fmt.Errorf("starting the job %s: %w", c.Key, err)
	}
	if c.Warm != "" && machine.CheckName("cache", c.Warm) == nil {
		go func() {
			<-h.watch(c.Key, r).done
			h.boundSoon(c.Warm)
		}()
	}
	return nil
}

// Supervisor is the program that supervises jobs. It runs outside the sandbox, so it is never a file
// that they can change. On Linux, nor is it one that an upgrade has put there since, which may read a spec differently.
func (h *Host) Supervisor() string {
	path := h.opts.Supervisor
	now, err := os.Stat(path)
	unchanged := err == nil && os.SameFile(now, h.supervisorAtOpen) && now.ModTime().Equal(h.supervisorAtOpen.ModTime())
	if !unchanged || h.policyRules().For(sandbox.Real(path)).Access == sandbox.Write {
		return sandbox.Self()
	}
	return path
}

// Wait implements machine.Machine. A key that was never started counts as lost.
func (h *Host) Wait(ctx context.Context, key string) (machine.Exit, error) {
	r, err := record(h.opts.Dir, key)
	if err != nil {
		return machine.Exit{}, err
	}
	w := h.watch(key, r)
	select {
	case <-w.done:
		return h.conclude(r), w.err
	case <-h.closed:
		return machine.Exit{}, machine.ErrOffline
	case <-ctx.Done():
		return machine.Exit{}, ctx.Err()
	}
}

// conclude reports a job's end, with what the sandbox may have had to do with it.
func (h *Host) conclude(r supervisor.Record) machine.Exit {
	exit := h.report(r)
	if exit.Code <= 0 || exit.Reason != "" {
		return exit
	}
	if spec, err := r.Spec(); err == nil {
		const searched = 8 << 10
		last, _ := r.Output(max(exit.Size-searched, 0), searched) // with no output there is no hint
		if spec.Cache.Shared != "" {
			spec.Plan.Rules = append(spec.Plan.Rules, sandbox.Rule{Path: spec.Cache.Shared, Access: sandbox.Write})
		}
		exit.Hint = spec.Plan.Explain(string(last.Data))
	}
	return exit
}

// Stop implements machine.Machine. It returns when the job's processes are gone.
func (h *Host) Stop(ctx context.Context, key string) error {
	r, err := record(h.opts.Dir, key)
	if err != nil {
		return err
	}
	if err := r.Stop(); err != nil {
		return fmt.Errorf("stopping the job %s: %w", key, err)
	}
	_, err = h.Wait(ctx, key)
	return err
}

// Output implements machine.Machine.
func (h *Host) Output(_ context.Context, key string, offset int64, limit int) (machine.Chunk, error) {
	r, err := record(h.opts.Dir, key)
	if err != nil {
		return machine.Chunk{}, err
	}
	return r.Output(offset, limit)
}

// File implements machine.Machine.
func (h *Host) File(ctx context.Context, op machine.FileOp) (machine.FileResult, error) {
	view, err := h.view(op.Task, op.Path)
	if err != nil {
		return machine.FileResult{}, err
	}
	h.crew(op.Task).Use()
	h.showCaches(&view, op.Task)
	if op.Verb == machine.Grep {
		view.OwnersIgnores = h.surroundings().ignores
	}
	// A job may make its first download during the operation, or be reported as ended.
	before := h.reachedOutside(op.Task)
	result, err := h.operate(ctx, view, op)
	result.Outside = before || h.reachedOutside(op.Task)
	return result, err
}

func (h *Host) operate(ctx context.Context, view files.View, op machine.FileOp) (machine.FileResult, error) {
	// The path is resolved as the operation will resolve it: under /tmp, a lent folder and the task's own overlap.
	if path, err := view.Resolve(op.Path, sandbox.Read); err == nil && view.Rules[:ownFolders].For(path).Access != sandbox.Hidden {
		return view.Do(ctx, op)
	}
	if h.asks(op.Task) {
		return machine.FileResult{}, errors.New(
			"this machine's owner is asked first, so files outside the task's folder are open only to commands, " +
				"until the owner allows the whole task",
		)
	}
	result, err := view.Do(ctx, op)
	if err == nil && op.Offset == 0 {
		err = h.note(Entry{Task: op.Task, What: string(op.Verb) + " " + op.Path})
	}
	return result, err
}

// Remove implements machine.Machine. It leaves the records of jobs that are still running.
func (h *Host) Remove(_ context.Context, what machine.Removal) error {
	var errs []error
	for _, key := range what.Jobs {
		r, err := record(h.opts.Dir, key)
		if err == nil && !r.Alive() {
			h.report(r) // nobody will wait for it now
			err = supervisor.RemoveTree(string(r))
		}
		errs = append(errs, err)
	}
	if what.Folder != "" {
		if err := machine.CheckName("task folder", what.Folder); err != nil {
			return err
		}
		for _, kind := range []string{"tasks", "private"} {
			errs = append(errs, supervisor.RemoveTree(filepath.Join(h.opts.Dir, kind, what.Folder)))
		}
	}
	return errors.Join(errs...)
}
