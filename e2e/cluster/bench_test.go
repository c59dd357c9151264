package cluster_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	. "superagent/e2e/rig"
	"superagent/internal/model/modeltest"
	"superagent/internal/server/api"
	"superagent/internal/store/storetest"
	"superagent/internal/testenv"
)

// BenchmarkNodes has 100 spaces each ask for 3 tasks. A model call takes a second, and a node makes 8 at once.
func BenchmarkNodes(b *testing.B) {
	const spaces, each = 100, 3
	config := Team + "node: {steps: 8}\nworkers: {max: 1000}\nspaces:\n"
	for s := range spaces {
		config += fmt.Sprintf("  - {name: s%d, places: [team/room%[1]d], people: [Tom]}\n", s)
	}
	for n := 1; n <= 3; n++ {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var calls atomic.Int64
			all := nodes(b, storetest.Start(b, true), n, Options{Config: config, Script: Script{Router: Dispatch, Worker: func(i Item) Calls { return Done("Done " + i.ID) },
				Whole: func(modeltest.Request) *modeltest.Reply { calls.Add(1); time.Sleep(time.Second); return nil }}})
			began := time.Now()
			for i := range spaces * each {
				all[i%n].Write(api.Posted{Author: "tom", Mention: true, Place: fmt.Sprint("room", i/each)}, "Work")
			}
			testenv.Wait(func() bool { return len(all[0].Sent("Done")) == spaces*each }, 10*time.Minute)
			took := time.Since(began).Seconds()
			b.ReportMetric(spaces*each/took, "tasks/s")
			b.ReportMetric(float64(calls.Load())/took, "calls/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkEventCost times chatter and whole tasks on one node with a model that takes no time.
func BenchmarkEventCost(b *testing.B) {
	for name, count := range map[string]int{"chatter": 5000, "task": 500} {
		b.Run(name, func(b *testing.B) {
			a := nodes(b, storetest.Start(b, true), 1, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls { return Done("Done " + i.ID) }}})[0]
			a.Model.Forget()
			began := time.Now()
			for n := range count {
				a.Write(api.Posted{Author: "tom", Mention: name == "task"}, fmt.Sprint("build ", n, " took longer than usual today"))
			}
			a.Settle()
			b.ReportMetric(time.Since(began).Seconds()*1000/float64(count), "ms/event")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkTakeover times a killed node's model call being made by another.
func BenchmarkTakeover(b *testing.B) {
	var calls atomic.Int64
	first := nodes(b, storetest.Start(b, true), 1, Options{Script: Script{Router: func(i Item) Calls {
		if calls.Add(1) == 1 {
			<-b.Context().Done()
		}
		return Reply(i, "Taken over.")
	}}})[0]
	first.Ask("tom", "Hello")
	first.Heard("router", "Hello")
	first.Node().Restart()
	first.Kill()
	began := time.Now()
	first.Await("Taken over.")
	b.ReportMetric(time.Since(began).Seconds(), "s")
	b.ReportMetric(0, "ns/op")
}
