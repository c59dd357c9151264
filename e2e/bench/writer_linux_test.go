package bench_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/model/modeltest"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

// slowBucket keeps what it is given, and takes five seconds over each object that it is asked for.
func slowBucket(b *testing.B) (url string, stored *atomic.Int64) {
	var objects sync.Map
	stored = &atomic.Int64{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			data, _ := io.ReadAll(r.Body)
			objects.Store(r.URL.Path, data)
			stored.Add(1)
			return
		}
		time.Sleep(5 * time.Second)
		data, _ := objects.Load(r.URL.Path)
		http.ServeContent(w, r, "", time.Now(), bytes.NewReader(data.([]byte)))
	}))
	b.Cleanup(server.Close)
	return server.URL, stored
}

// BenchmarkBusyWriter times triggers on their way to the Router among 100,000 others: first while nothing else goes
// on, and then while eight Workers read files from a bucket that takes five seconds and one more searches ten times a second.
func BenchmarkBusyWriter(b *testing.B) {
	const readers, samples = 8, 500
	url, stored := slowBucket(b)
	heard := make(chan time.Time, 1)
	var reads, searches atomic.Int64
	a := Start(b, Options{
		Config: Team + "proactive: off\nbudgets: {task: {tokens: 0}, day: {tokens: 0}}\ns3: {url: '" + url + "', region: here, bucket: files, after: 1ms}\n",
		Env:    []string{"AWS_ACCESS_KEY_ID=the-key-id", "AWS_SECRET_ACCESS_KEY=the-secret-key"},
		Script: Script{
			Router: func(i Item) Calls {
				if !i.Says("EVENT", "Hello") {
					return Dispatch(i)
				}
				heard <- i.Request.At
				return Reply(i, "Answer to "+i.ID)
			},
			Whole: func(r modeltest.Request) *modeltest.Reply {
				switch {
				case r.Model != "worker":
					return nil
				case Find(`(?m)^(?:TASK|YOUR TASK).*\n  (Read)`, r.Whole) != "":
					return &modeltest.Reply{Calls: Call("read", Args{"id": fmt.Sprint("A", 1+reads.Add(1)%readers)})}
				}
				time.Sleep(100 * time.Millisecond)
				return &modeltest.Reply{Calls: Call("search", Args{"query": fmt.Sprint("build of service ", searches.Add(1)%1000, " took longer")})}
			}}})
	a.Model.Forget()
	for range readers {
		a.Write(api.Posted{Author: "tom", Place: "files", Attachments: []core.File{{Name: "a.txt", Data: []byte("far away")}}}, "a file")
	}
	flood(b, a, 0, 100_000, chatter)
	for len(Get[api.Hits](a, "/v1/search?q=service&place=room0").Hits) == 0 || stored.Load() < readers || cpuIsBusy(a) {
		time.Sleep(time.Second)
	}
	// Each half has a person of its own, so that both begin with an empty transcript.
	p99 := func(author string) float64 {
		var took []time.Duration
		for n := range samples {
			began := time.Now()
			asked := a.Write(api.Posted{Author: author, Direct: true}, fmt.Sprint("Hello ", n))
			took = append(took, (<-heard).Sub(began))
			a.Await("Answer to " + string(asked))
			time.Sleep(10 * time.Millisecond)
		}
		slices.Sort(took)
		b.Logf("%s: median %s", author, took[samples/2])
		return took[samples*99/100].Seconds() * 1000
	}
	b.ReportMetric(p99("tom"), "idle-p99-ms")
	for range readers {
		a.Ask("tom", "Read the files")
	}
	a.Ask("tom", "Search on")
	testenv.Until(b, "the Workers to begin", func() bool { return reads.Load() >= readers && searches.Load() > 0 })
	b.ReportMetric(p99("priya"), "busy-p99-ms")
	b.ReportMetric(float64(reads.Load()), "reads")
	b.ReportMetric(float64(searches.Load()), "searches")
	b.ReportMetric(0, "ns/op")
}

// cpuIsBusy reports whether the server is still working, as it is while it indexes.
func cpuIsBusy(a *Agent) bool {
	before := cpu(a)
	time.Sleep(2 * time.Second)
	return cpu(a)-before > 50*time.Millisecond
}
