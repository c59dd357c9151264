package host_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"superagent/internal/machine"
	"superagent/internal/machine/host"
	"superagent/internal/machine/supervisor"
	"superagent/internal/testenv"
)

var task = machine.Task{Folder: "w1", ID: "W1", Title: "Fix it", Person: "Priya"}

type rig struct {
	*host.Host
	t    testing.TB
	opts host.Options
}

func open(t testing.TB, opts host.Options) rig {
	t.Helper()
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
		t.Cleanup(func() { // a supervisor still tidies up after its job has ended
			testenv.Until(t, "the jobs' folder to go", func() bool { return host.StopAll(opts.Dir) == nil && supervisor.RemoveTree(opts.Dir) == nil })
		})
	}
	h, err := host.Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return rig{h, t, opts}
}

func (r rig) start(c machine.Command) string {
	r.t.Helper()
	if c.Key == "" {
		c.Key = rand.Text()
	}
	if c.Task.Folder == "" {
		c.Task = task
	}
	if err := r.Start(r.t.Context(), c); err != nil {
		r.t.Fatal(err)
	}
	return c.Key
}

func (r rig) output(key string) string {
	chunk, err := r.Output(r.t.Context(), key, 0, machine.MaxChunk)
	if err != nil {
		r.t.Fatal(err)
	}
	return string(chunk.Data)
}

func (r rig) finish(key string) (machine.Exit, string) {
	r.t.Helper()
	exit, err := r.Wait(r.t.Context(), key)
	if err != nil {
		r.t.Fatal(err)
	}
	return exit, r.output(key)
}

// must runs a command that has to succeed.
func (r rig) must(c machine.Command) string {
	r.t.Helper()
	exit, out := r.finish(r.start(c))
	if exit.Code != 0 {
		r.t.Fatalf("%s: %+v\n%s", c.Script, exit, out)
	}
	return out
}

func (r rig) sh(script string) string {
	r.t.Helper()
	return r.must(machine.Command{Script: script})
}

func (r rig) awaitOutput(key, want string) {
	r.t.Helper()
	testenv.Until(r.t, want, func() bool { return strings.Contains(r.output(key), want) })
}

// release lets a script go on that waits with `held`.
func (r rig) release() {
	if _, err := r.File(r.t.Context(), machine.FileOp{Task: task, Verb: machine.Write, Path: "go-on"}); err != nil {
		r.t.Fatal(err)
	}
}

const held = "echo held; until [ -e go-on ]; do sleep 0.01; done; "

func inEachMode(t *testing.T, test func(*testing.T, rig)) {
	for _, mode := range []machine.SandboxMode{machine.SandboxOn, machine.SandboxOff} {
		t.Run(string(mode), func(t *testing.T) { test(t, open(t, host.Options{Policy: machine.Policy{Sandbox: mode}})) })
	}
}

// sleeper returns a command that can be told from all others, and a count of its processes.
func sleeper() (string, func() int) {
	seconds := fmt.Sprintf("60.%d", time.Now().UnixNano())
	return "sleep " + seconds, func() (n int) {
		lines, _ := filepath.Glob("/proc/*/cmdline")
		for _, path := range lines {
			if line, _ := os.ReadFile(path); string(line) == "sleep\x00"+seconds+"\x00" {
				n++
			}
		}
		return n
	}
}

func TestOutputAndExitAreKeptAndTheServersEnvironmentIsNot(t *testing.T) {
	t.Setenv("SERVER_KEY", "hunter2")
	inEachMode(t, func(t *testing.T, r rig) {
		exit, out := r.finish(
			r.start(machine.Command{Script: `echo "a$SERVER_KEY$X"; echo b >/dev/stderr; cat; exit 3`, Env: []string{"X=1"}}),
		)
		if exit.Code != 3 || exit.Reason != "" || exit.Size != 5 || out != "a1\nb\n" {
			t.Fatalf("%+v %q", exit, out)
		}
	})
}

func TestAKeyRunsOnceThroughRacesAndRestarts(t *testing.T) {
	r := open(t, host.Options{})
	c := machine.Command{Key: "j1", Task: task, Script: "echo ran >> log; " + held + "cat log"}
	var starts sync.WaitGroup
	for range 8 {
		starts.Go(func() { r.start(c) })
	}
	starts.Wait()
	r.Close()
	r = open(t, r.opts)
	r.start(c)
	r.release()
	r.finish("j1")
	if _, out := r.finish(r.start(c)); out != "held\nran\n" {
		t.Fatalf("%q", out)
	}
}

func TestBackgroundChildrenNeitherHoldNorOutliveAJob(t *testing.T) {
	inEachMode(t, func(t *testing.T, r rig) {
		sleep, alive := sleeper()
		if out := r.sh("(" + sleep + ") & echo done"); out != "done\n" || alive() != 0 {
			t.Fatalf("%q, %d alive", out, alive())
		}
	})
}

func TestStopLeavesNoChildren(t *testing.T) {
	inEachMode(t, func(t *testing.T, r rig) {
		sleep, alive := sleeper()
		key := r.start(machine.Command{Script: fmt.Sprintf("trap '' TERM; (setsid %s &); %[1]s & %[1]s", sleep)})
		testenv.Until(t, "three children", func() bool { return alive() == 3 })
		if err := r.Stop(t.Context(), key); err != nil || alive() != 0 {
			t.Fatalf("%v, %d alive", err, alive())
		}
		if exit, _ := r.finish(key); exit.Code != 137 || !strings.Contains(exit.Reason, "stopped") {
			t.Fatalf("%+v", exit)
		}
	})
}

func TestAKeyStoppedEarlyNeverStarts(t *testing.T) {
	r := open(t, host.Options{})
	if err := r.Stop(t.Context(), "j1"); err != nil {
		t.Fatal(err)
	}
	if exit, out := r.finish(r.start(machine.Command{Key: "j1", Script: "echo ran"})); exit.Code != -1 || out != "" {
		t.Fatalf("%+v %q", exit, out)
	}
}

func TestAStartThatIsCutShortRunsNothingAndLeavesTheKeyFree(t *testing.T) {
	r := open(t, host.Options{})
	record := supervisor.Record(filepath.Join(r.opts.Dir, "jobs", "j1"))
	cut := make(chan struct{})
	go func() {
		defer close(cut)
		// Its files are closed, as they would be by the death of the process.
		_ = record.Start(r.Supervisor(), nil, func() (supervisor.Spec, error) { runtime.Goexit(); return supervisor.Spec{}, nil })
	}()
	<-cut
	if err := record.Await(); err != nil || record.Taken() {
		t.Fatalf("the supervisor that got no spec took the key: %+v, %v", record.Exit(), err)
	}
	if exit, out := r.finish(r.start(machine.Command{Key: "j1", Script: "echo ran"})); exit.Code != 0 || out != "ran\n" {
		t.Fatalf("%+v %q", exit, out)
	}
}

func TestASupervisorThatIsReplacedIsNoLongerUsed(t *testing.T) {
	for name, replace := range map[string]func(path string) error{
		"by another file": func(path string) error {
			return errors.Join(os.WriteFile(path+".new", nil, 0o700), os.Rename(path+".new", path))
		},
		"in place":   func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)) },
		"by nothing": os.Remove,
	} {
		path := filepath.Join(t.TempDir(), "agentd")
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
		r := open(t, host.Options{Supervisor: path})
		before := r.Supervisor()
		if err := replace(path); err != nil || before != path || r.Supervisor() == path {
			t.Errorf("replaced %s: it was %s and is %s; %v", name, before, r.Supervisor(), err)
		}
	}
}

func TestADeadSupervisorMeansALostJobThatIsNotRunAgain(t *testing.T) {
	r := open(t, host.Options{})
	sleep, alive := sleeper()
	c := machine.Command{Key: "j1", Script: "echo began; " + sleep}
	r.awaitOutput(r.start(c), "began")
	claim, _ := os.ReadFile(filepath.Join(r.opts.Dir, "jobs", "j1", "claim"))
	pid, err := strconv.Atoi(string(claim))
	if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("the claim %q names no supervisor", claim)
	}
	if exit, out := r.finish(r.start(c)); exit.Code != -1 || !strings.HasPrefix(exit.Reason, "lost") || out != "began\n" {
		t.Fatalf("%+v %q", exit, out)
	}
	testenv.Until(t, "the command to die too", func() bool { return alive() == 0 })
}

func TestLimitsAndRefusalsSayWhy(t *testing.T) {
	r := open(t, host.Options{Policy: machine.Policy{MaxOutputMB: 1, MaxProcesses: 5, People: []string{"priya"}}})
	for want, c := range map[string]machine.Command{
		"timed out":             {Script: "sleep 60", Timeout: 20 * time.Millisecond},
		"more than 1 MB":        {Script: "yes"},
		"more than 5 processes": {Script: "for i in 1 2 3 4 5 6 7 8; do sleep 60 & done; wait"},
		"no tasks from":         {Script: "true", Task: machine.Task{Folder: "w2", Person: "Sam"}},
		"outside the folders":   {Script: "true", Dir: ".."},
		"there is no folder":    {Script: "true", Dir: "missing"},
		"letters, digits":       {Script: "true", Task: machine.Task{Folder: "../w1", Person: "Priya"}},
	} {
		if exit, _ := r.finish(r.start(c)); exit.Code == 0 || !strings.Contains(exit.Reason, want) || exit.Size > 1<<20 {
			t.Errorf("want %q, got %+v", want, exit)
		}
	}
}

func TestRemoveSparesRunningJobs(t *testing.T) {
	r := open(t, host.Options{})
	r.must(machine.Command{Key: "old", Script: "mkdir -p ro/x; chmod 500 ro; echo old"})
	r.awaitOutput(r.start(machine.Command{Key: "new", Script: held}), "held")
	if err := r.Remove(
		t.Context(),
		machine.Removal{Jobs: []string{"old", "new"}},
	); err != nil || r.output("old") != "" ||
		r.output("new") == "" {
		t.Fatalf("%v %q %q", err, r.output("old"), r.output("new"))
	}
	r.release()
	r.finish("new")
	if err := r.Remove(t.Context(), machine.Removal{Folder: task.Folder}); err != nil || r.sh("ls") != "" {
		t.Fatalf("%v %q", err, r.sh("ls"))
	}
}
