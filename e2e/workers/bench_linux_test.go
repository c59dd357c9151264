package workers_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	. "superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/testenv"
)

// BenchmarkGigabyteThroughTheServer has a job print 1 GB and fail, and the Worker then search all of
// it over the link. It reports how far each process's peak lies above its size before.
func BenchmarkGigabyteThroughTheServer(b *testing.B) {
	for b.Loop() {
		a := Start(b, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls {
			switch {
			case i.Kind == "TASK":
				return Call("start", Args{"machine": "laptop", "command": "yes $(seq 100) | head -c 1G; echo; echo error: the needle; exit 1"})
			case strings.Contains(i.Head, "exit 1"):
				return Call("check_job", Args{"job": i.ID, "pattern": "needle"})
			case i.Says("JOB", "the needle"):
				return Done("Found it.")
			}
			return nil
		}}})
		l := lend(b, a)
		server, daemon := testenv.Megabytes(b, a.Pid, "VmRSS"), testenv.Megabytes(b, l.pid, "VmRSS")
		a.Ask("priya", "print a lot")
		if !testenv.Wait(func() bool { return len(a.Sent("Found it.")) > 0 }, 8*time.Minute) {
			b.Fatal("the search did not end")
		}
		b.ReportMetric(daemon, "MB-agentd-idle")
		b.ReportMetric(testenv.Megabytes(b, a.Pid, "VmHWM")-server, "MB-server-rise")
		b.ReportMetric(testenv.Megabytes(b, l.pid, "VmHWM")-daemon, "MB-agentd-rise")
	}
}

// BenchmarkCommandThroughTheServer reports the median time from a job's record to its end, less that
// of a bare shell. Unlike the host package's benchmark, it counts the start of the real program as
// supervisor, the database and the link.
func BenchmarkCommandThroughTheServer(b *testing.B) {
	for _, machine := range []string{"host", "laptop"} {
		b.Run(machine, func(b *testing.B) {
			ByTurns(b, Builds(func(programs string) Round { return commandOn(b, programs, machine) }))
		})
	}
}

func commandOn(b *testing.B, programs, machine string) Round {
	a := Start(b, Options{Programs: programs, Script: Script{Router: Dispatch, Worker: func(i Item) Calls {
		if i.Kind == "TASK" {
			return Call("start", Args{"machine": machine, "command": "true"})
		}
		return Done(i.ID + " ran.")
	}}})
	a.Model.Forget()
	lend(b, a)
	return func(n int) time.Duration {
		began := time.Now()
		a.Must(exec.Command("bash", "-c", "true").Run())
		bare, id := time.Since(began), fmt.Sprint("J", n+1)
		a.Ask("priya", "run it as "+id)
		a.Await(id + " ran.")
		a.Settle()
		j := Get[core.Job](a, "/v1/objects/"+id)
		return j.Ended.Sub(j.Created) - bare
	}
}

// BenchmarkTaskOnACoder reports the median time from a task's start to its end, on a coding agent that runs one
// command and calls one of our tools. The agent does little else, so this is at least all that we add.
func BenchmarkTaskOnACoder(b *testing.B) {
	for _, engine := range []string{"fake", "fake@laptop"} {
		b.Run(engine, func(b *testing.B) {
			entry := "coders: [" + fakeCoderEntry("fake", "") + "]\n"
			a := Start(b, Options{Script: Script{Router: Dispatch}, Config: entry + "workers: {coder: " + engine + "}\n" + Team})
			lend(b, a).obey(b, a, entry)
			var took []time.Duration
			for b.Loop() {
				id := fmt.Sprint("W", len(took)+1)
				a.Ask("priya", `@@ run true; tool search {"query": "x"}; say `+id+" ran.")
				a.Await(id + " ran.")
				t := a.Task(core.Ref(id), core.Done)
				took = append(took, t.Ended.Sub(t.Created))
				noProcess(b, a)
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "ms-a-task")
		})
	}
}
