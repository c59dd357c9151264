package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
)

// run starts the command and stays until it has ended and its output is saved.
func (r Record) run(spec Spec, doors *doorman, bell <-chan struct{}) machine.Exit {
	// With its claim on disk, not even a power cut lets the command run again. The sandbox is started meanwhile.
	claimed := make(chan error, 1)
	go func() { claimed <- syncFolder(string(r)) }()
	j := &running{Record: r, spec: spec, moreInput: make(chan struct{}, 1), trouble: make(chan string, 6)}
	if spec.Attached {
		private, err := j.attach()
		if err != nil {
			return neverRan(err)
		}
		spec.Plan.Env = append(spec.Plan.Env, private...)
	}
	streams, err := j.openStreams()
	if err != nil {
		return neverRan(err)
	}
	signals := make(chan os.Signal, 1)
	var kills int64
	spec.Plan.Meanwhile = func(plan *sandbox.Plan) error {
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		j.disk = newDiskMeter(j.metered(), spec.Limits.Disk)
		plan.MaxAllocation = j.disk.mostAtOnce()
		kills = sandbox.OutOfMemoryKills()
		return <-claimed
	}
	defer j.releaseCache()
	began := time.Now()
	tree, leave, err := j.start(spec.Plan, streams)
	for _, f := range []*os.File{streams.In, streams.Out, streams.Err} {
		f.Close()
	}
	if err != nil {
		return neverRan(err)
	}
	doors.open(tree)
	exit := j.oversee(tree, bell, signals)
	doors.close()
	leave()
	j.drain()
	exit.Took = time.Since(began)
	exit.Size = r.size(outputFile)
	if reason, _ := j.uproot(); reason != "" {
		exit.Reason = reason
	}
	if exit.Reason == "" {
		exit.Reason = j.lateReason(exit.Code != 0 && sandbox.OutOfMemoryKills() > kills)
	}
	return exit
}

// metered are the job's rules, and the other folders in which it takes disk: what it prints does too.
func (j *running) metered() sandbox.Rules {
	rules := slices.Clone(j.spec.Plan.Rules)
	for _, folder := range []string{string(j.Record), j.spec.Cache.Shared, j.spec.Cache.Changes} {
		if folder != "" {
			rules = append(rules, sandbox.Rule{Path: folder, Access: sandbox.Write})
		}
	}
	return rules
}

// lateReason names a limit that the job met, though it ended before it could be killed for that.
func (j *running) lateReason(outOfMemory bool) string {
	if len(j.trouble) > 0 {
		return <-j.trouble
	}
	if outOfMemory {
		return reasonOutOfMemory
	}
	reason, _ := j.disk.check()
	return reason
}

// running is a job while its command runs.
type running struct {
	Record
	spec      Spec
	disk      *diskMeter
	moreInput chan struct{}
	trouble   chan string // reasons for which the job must end; its outputs, patrols and lifeline give one each
	outputs   []*os.File  // our ends of the command's stdout and stderr
	saving    sync.WaitGroup

	cacheLocks []*os.File
}

// attach returns the variables that come by the lifeline, and has the job end when that does.
func (j *running) attach() (env []string, err error) {
	syscall.CloseOnExec(lifelineFD)
	lifeline := os.NewFile(lifelineFD, "lifeline")
	if err := json.NewDecoder(lifeline).Decode(&env); err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		j.trouble <- "stopped, since the process that it served has gone"
	}()
	return env, nil
}

// openStreams returns the command's ends. They are pipes, since a command that was given a file
// itself could truncate it with "> /dev/stderr".
func (j *running) openStreams() (s sandbox.Streams, err error) {
	if s.Err, err = j.save(outputFile); err != nil {
		return s, err
	}
	if !j.spec.Command.Piped {
		s.Out = s.Err
		s.In, err = os.Open(os.DevNull)
		return s, err
	}
	if s.Out, err = j.save(stdoutFile); err != nil {
		return s, err
	}
	var stdin *os.File
	if s.In, stdin, err = os.Pipe(); err == nil {
		go j.feed(stdin)
	}
	return s, err
}

// save returns a pipe whose bytes go to a file of the record.
func (j *running) save(name string) (*os.File, error) {
	file, err := os.OpenFile(j.path(name), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	from, to, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	output := io.Writer(file)
	if name == stdoutFile {
		output = announcer{file, j.Record}
	}
	j.outputs = append(j.outputs, from)
	j.saving.Go(func() {
		if reason := keep(output, from, j.spec.Limits.Output); reason != "" {
			j.trouble <- reason
		}
	})
	return to, nil
}

// oversee returns when the tree is dead, and kills it for the first reason that comes up.
func (j *running) oversee(tree *sandbox.Tree, bell <-chan struct{}, signals <-chan os.Signal) (exit machine.Exit) {
	kill := func(reason string) {
		if exit.Reason == "" {
			exit.Reason = reason
			tree.Kill()
		}
	}
	ended := make(chan int)
	go func() { ended <- tree.Wait() }()
	limits := j.spec.Limits
	timeout := time.After(limits.Time)
	var idle <-chan time.Time
	mayIdle := j.spec.Command.Idle
	if mayIdle > 0 {
		idle = time.After(mayIdle)
	}
	done := make(chan struct{})
	defer close(done)
	j.disk.unnamed = tree.Unnamed
	go patrol(census(tree, limits), j.trouble, done)
	if len(j.spec.Absent) > 0 {
		go patrol(j.uproot, j.trouble, done)
	}
	go patrol(j.disk.check, j.trouble, done) // apart, since a walk of the folders may be slow
	for {
		select {
		case exit.Code = <-ended:
			return exit
		case reason := <-j.trouble:
			kill(reason)
		case <-bell:
			select {
			case j.moreInput <- struct{}{}:
			default:
			}
			if j.has(stopMark) {
				kill(reasonStopped)
			}
		case <-idle:
			if left := mayIdle - j.spec.Crew.idleFor(); left > 0 {
				idle = time.After(left)
				continue
			}
			exit.Idle = exit.Reason == ""
			kill(fmt.Sprintf("stopped, since nothing had used it for %v; start it again if you need it", mayIdle))
		case <-signals:
			kill("stopped by a signal on the machine, which may be shutting down")
		case <-timeout:
			kill(fmt.Sprintf("timed out after %v; do less in one command, or allow more time", limits.Time))
		}
	}
}

// drain waits for the last of the output. The tree is dead, so the pipes end at once, unless one was
// passed to an outsider.
func (j *running) drain() {
	time.AfterFunc(2*time.Second, func() {
		for _, f := range j.outputs {
			f.Close()
		}
	})
	j.saving.Wait()
}

// keep copies the output to disk. It returns the reason, if any, for which the job must end.
func keep(output io.Writer, from io.Reader, limit int64) string {
	if _, err := io.Copy(output, io.LimitReader(from, limit)); err != nil && !errors.Is(err, os.ErrClosed) {
		return "killed because its output could not be saved: " + err.Error()
	}
	if n, _ := from.Read(make([]byte, 1)); n > 0 {
		return fmt.Sprintf("killed for printing more than %d MB; filter the output or send it to a file", limit>>20)
	}
	return ""
}
