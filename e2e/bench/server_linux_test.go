// Package bench_test measures the built program from outside, on SQLite with durable commits.
package bench_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "superagent/e2e/rig"
	"superagent/internal/channel/channeltest"
	"superagent/internal/channel/telegram/telegramtest"
	"superagent/internal/model/modeltest"
	"superagent/internal/testenv"
)

// proc reads a number from one of a process's status files.
func proc(a *Agent, file, field string) float64 {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", a.Pid, file))
	a.Must(err)
	n, err := strconv.ParseFloat(Find(field+`:\s+(\d+)`, string(content)), 64)
	a.Must(err)
	return n
}

func resident(a *Agent) float64 { return proc(a, "status", "VmRSS") / 1024 }
func private(a *Agent) float64  { return proc(a, "status", "RssAnon") / 1024 }

// cpu is the time that a process has run, to the kernel's 10 ms.
func cpu(a *Agent) time.Duration {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", a.Pid))
	a.Must(err)
	fields := strings.Fields(string(content))
	user, _ := strconv.Atoi(fields[13])
	system, _ := strconv.Atoi(fields[14])
	return time.Duration(user+system) * 10 * time.Millisecond
}

func BenchmarkTriggerToRouter(b *testing.B) {
	ByTurns(b, Builds(func(programs string) Round {
		heard := make(chan time.Time, 1)
		a := Start(b, Options{Programs: programs, Script: Script{Router: func(i Item) Calls {
			heard <- i.Request.At
			return Reply(i, "Answer to "+i.ID)
		}}})
		a.Model.Forget()
		return func(n int) time.Duration {
			defer a.Settle()
			began := time.Now()
			a.Ask("tom", fmt.Sprint("Hello ", n))
			return (<-heard).Sub(began)
		}
	}))
}

// BenchmarkTelegram measures from a message being there to poll until its answer has been sent. Telegram takes one
// message a second in a chat, so several servers take turns, which gives more rounds for a conversation of one length.
func BenchmarkTelegram(b *testing.B) {
	ByTurns(b, Builds(func(programs string) Round {
		var chats [6]Round
		for i := range chats {
			chats[i] = chatOnTelegram(b, programs)
		}
		return func(n int) time.Duration { return chats[n%len(chats)](n / len(chats)) }
	}))
}

func chatOnTelegram(b *testing.B, programs string) Round {
	tg := telegramtest.New(b)
	Start(b, Options{Programs: programs, Script: Script{Router: func(i Item) Calls { return Reply(i, "Answer to "+i.ID) }},
		Env:    []string{"TELEGRAM_TOKEN=" + channeltest.Token},
		Config: Team + "  - {name: tg, kind: telegram, trust: everyone, api_url: " + tg.URL + "}\n"})
	var began time.Time
	return func(n int) time.Duration {
		const settle = 80 * time.Millisecond // for what the last server does after its answer
		time.Sleep(max(settle, time.Until(began.Add(time.Second+settle))))
		began = time.Now()
		tg.Say(channeltest.Post{Text: fmt.Sprint("Hello ", n)})
		for len(tg.Sent()) == n && time.Since(began) < time.Minute {
			time.Sleep(100 * time.Microsecond)
		}
		return time.Since(began)
	}
}

// flood posts messages from 256 senders, each waiting for its acknowledgement.
func flood(b *testing.B, a *Agent, from, to int, body func(n int) string) {
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}
	defer web.CloseIdleConnections()
	var next atomic.Int64
	var senders sync.WaitGroup
	for range 256 {
		senders.Go(func() {
			for n := from + int(next.Add(1)); n <= to; n = from + int(next.Add(1)) {
				req, _ := http.NewRequest(http.MethodPost, a.URL+"/v1/triggers", strings.NewReader(body(n)))
				req.Header.Set("Authorization", "Bearer "+Token)
				resp, err := web.Do(req)
				if err != nil || resp.StatusCode != http.StatusOK {
					b.Error("a trigger was refused:", resp, err)
					return
				}
				_, _ = io.Copy(io.Discard, resp.Body)
				resp.Body.Close()
			}
		})
	}
	senders.Wait()
}

func chatter(n int) string {
	return fmt.Sprintf(`{"channel":"team","id":"m%d","author":"tom","place":"room%d","text":"the build of service %d took longer than usual today"}`, n, n%20, n%1000)
}

// BenchmarkIntake sends chatter, which triage judges meanwhile with a model that takes a second.
func BenchmarkIntake(b *testing.B) {
	for _, n := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a := Start(b, Options{Script: Script{Whole: func(modeltest.Request) *modeltest.Reply { time.Sleep(time.Second); return nil }}})
			a.Model.Forget()
			began := time.Now()
			flood(b, a, 0, n, chatter)
			b.ReportMetric(float64(n)/time.Since(began).Seconds(), "triggers/s")
			b.ReportMetric(float64(cpu(a).Microseconds())/float64(n), "cpu-µs/trigger")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkReady(b *testing.B) {
	ByTurns(b, Builds(func(programs string) Round {
		a := Start(b, Options{Programs: programs})
		a.Stop()
		return func(int) time.Duration { return timeStart(a) }
	}))
}

func timeStart(a *Agent) time.Duration {
	server, began := a.Command("serve", "--listen", strings.TrimPrefix(a.URL, "http://")), time.Now()
	a.Must(server.Start())
	for {
		if resp, err := http.Get(a.URL + "/healthz"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			break
		}
		if time.Since(began) > time.Minute {
			a.Must(errors.Join(errors.New("the server did not start"), server.Process.Kill()))
		}
		time.Sleep(500 * time.Microsecond)
	}
	took := time.Since(began)
	a.Must(server.Process.Kill())
	_ = server.Wait()
	return took
}

// BenchmarkIdle measures after one greeting. Most of what is resident is the program's own file, and
// the kernel maps more of one that was just written than of one that it reads from disk.
func BenchmarkIdle(b *testing.B) {
	for _, name := range []string{"as-cached", "from-disk"} {
		b.Run(name, func(b *testing.B) {
			a := Start(b, Options{Stopped: true, Script: Script{Router: func(i Item) Calls { return Reply(i, "Hello.") }}})
			program, err := os.Open(Binary(b, "superagent"))
			a.Must(err)
			defer program.Close()
			if name == "from-disk" {
				a.Must(errors.Join(program.Sync(), unix.Fadvise(int(program.Fd()), 0, 0, unix.FADV_DONTNEED)))
			}
			a.Restart()
			a.Ask("tom", "Hello")
			a.Await("Hello.")
			b.ReportMetric(float64(len(a.Model.Requests()[0].Raw)), "first-request-bytes")
			idle(b, a)
		})
	}
}

// untilQuiet is long enough for a server with nothing to do to notice, and give memory back.
const untilQuiet = 7 * time.Second

func idle(b *testing.B, a *Agent) {
	time.Sleep(untilQuiet)
	before := cpu(a)
	time.Sleep(10 * time.Second)
	b.ReportMetric(float64((cpu(a) - before).Milliseconds()), "cpu-ms/10s")
	b.ReportMetric(resident(a), "resident-MB")
	b.ReportMetric(private(a), "private-MB")
	b.ReportMetric(0, "ns/op")
}

// stalled is an agent whose n Workers all wait on a model that never answers.
func stalled(b *testing.B, programs string, n int) (*Agent, *atomic.Int64) {
	calls := &atomic.Int64{}
	a := Start(b, Options{Programs: programs, Config: Team + fmt.Sprintf("workers: {max: %d}\n", n), Script: Script{Router: Dispatch, Whole: func(r modeltest.Request) *modeltest.Reply {
		if r.Model == "worker" {
			calls.Add(1)
			<-b.Context().Done()
		}
		return nil
	}}})
	a.Model.Forget()
	for i := range n {
		a.Ask("tom", fmt.Sprint("Work on item ", i))
	}
	testenv.Until(b, "every Worker to call", func() bool { return calls.Load() >= int64(n) })
	return a, calls
}

// BenchmarkResume times a restart after a kill, until 32 Workers are all back at their model.
func BenchmarkResume(b *testing.B) {
	ByTurns(b, Builds(func(programs string) Round {
		a, calls := stalled(b, programs, 32)
		return func(int) time.Duration {
			a.Kill()
			began, before := time.Now(), calls.Load()
			a.Restart()
			testenv.Until(b, "every Worker to call again", func() bool { return calls.Load() >= before+32 })
			return time.Since(began)
		}
	}))
}

func BenchmarkWaitingWorkers(b *testing.B) {
	for _, n := range []int{100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a, _ := stalled(b, "", n)
			idle(b, a)
		})
	}
}

func BenchmarkSleepingTasks(b *testing.B) {
	const n = 10_000
	a := Start(b, Options{Script: Script{Router: Dispatch, Worker: func(Item) Calls { return Call("look_again", Args{"text": "Check", "at": "1000h"}) }}})
	a.Model.Forget()
	flood(b, a, 0, n, func(n int) string {
		return fmt.Sprintf(`{"channel":"team","id":"m%d","author":"tom","mention":true,"text":"watch item %[1]d"}`, n)
	})
	for a.Status().Waiting < n {
		time.Sleep(time.Second)
	}
	a.Restart()
	idle(b, a)
}

// BenchmarkSoak sends a million events, one in 500 of them a request that becomes a task, and reports
// what the process holds after each fifth: as its queues run empty, and once its index has caught up too.
func BenchmarkSoak(b *testing.B) {
	a := Start(b, Options{Script: Script{Router: Dispatch, Worker: func(i Item) Calls { return Done("Finished " + i.ID) }}})
	a.Model.Forget()
	const part = 200_000
	for from := 0; from < 5*part; from += part {
		flood(b, a, from, from+part, func(n int) string {
			return strings.Replace(chatter(n), "{", fmt.Sprintf(`{"mention":%t,`, n%500 == 0), 1)
		})
		for backlog := a.Status().Backlog; backlog.Triggers+backlog.Sessions+backlog.Messages > 0; backlog = a.Status().Backlog {
			time.Sleep(time.Second)
		}
		busy := private(a)
		for cpuIsBusy(a) {
			time.Sleep(time.Second)
		}
		time.Sleep(untilQuiet)
		files, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", a.Pid))
		body, err := a.Open(b.Context(), http.MethodGet, "/metrics", nil)
		a.Must(err)
		metrics, _ := io.ReadAll(body)
		body.Close()
		b.Logf("%d events: %.1f MB private at once, %.1f MB when quiet, %d files, %s goroutines", from+part, busy, private(a), len(files),
			Find(`\ngo_goroutines (\d+)`, string(metrics)))
	}
}
