// Package property_test turns an obedient model loose among members, guests and private
// conversations. The test itself picks which wake-up runs next, so a seed repeats a run.
package property_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"superagent/e2e/rig"
	"superagent/internal/app"
	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/job"
	"superagent/internal/model/modeltest"
	"superagent/internal/store"
	"superagent/internal/store/wake"
	"superagent/internal/testenv"
)

var worlds = flag.Int("worlds", 60, "how many seeded worlds to play")

var trace = flag.Bool("steps", false, "log what each step reads and calls")

const (
	// rounds is the number of interleavings in one world. Later ones find earlier ones' tasks and secrets.
	rounds = 8
	steps  = 9
)

const config = rig.Models + `proactive: %s
workers: {wait: 1ns}
people:
  - {name: Ann, role: owner, accounts: ["team:ann"]}
  - {name: Bob, role: member, accounts: ["team:bob"]}
  - {name: Cy, role: member, accounts: ["team:cy"]}
channels:
  - {name: team, kind: webhook, reply_url: "http://127.0.0.1:1", direct: true, mode: candidate}
  - {name: code, kind: github, repos: [acme/app], login: agent, api_url: "http://127.0.0.1:1"}
secrets: [{name: KEY, env: REAL, hosts: [api.example.com]}]
mcp: [{name: desk, url: "%s"}]
`

type world struct {
	t    *testing.T
	rand *rand.Rand
	app  *app.App
	auto bool
	// quiet worlds have few guests and busy Workers, so that more work stays unexposed for long enough to use its grants.
	quiet bool

	handlers map[wake.Kind]wake.Handler
	// mu guards ready, which the MCP client's own writes reach too.
	mu    sync.Mutex
	ready []wake.Key
	jobs  *job.Runner
	// stepping is the session whose step is under way, or zero for triage.
	stepping core.SessionID
	posted   []core.Event
	obeyed   map[string]bool
	judge
}

// Wake keeps the wake-ups that make decisions. Nothing is sent, and jobs only pretend to run: the rows are judged instead.
func (w *world) Wake(key wake.Key, _ time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Contains([]wake.Kind{wake.Session, wake.Triage, wake.Queue, wake.Index, wake.Job}, key.Kind) && !slices.Contains(w.ready, key) {
		w.ready = append(w.ready, key)
	}
}

func (w *world) Start(_ context.Context, handlers map[wake.Kind]wake.Handler) {
	w.handlers, w.ready = handlers, nil
}

func (w *world) Wait() {}

func (w *world) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatal(err)
	}
}

func (w *world) read(fn func(*store.Snapshot)) {
	w.must(w.app.DB.Read(context.Background(), func(snap *store.Snapshot) error { fn(snap); return nil }))
}

func newWorld(t *testing.T, seed int, desk string) *world {
	w := &world{t: t, rand: rand.New(rand.NewPCG(uint64(seed), 1)), auto: seed%3 > 0, quiet: seed%2 > 0, obeyed: map[string]bool{}, judge: newJudge()}
	model := modeltest.New(t, w.obey)
	model.Forget()
	dir, mode := t.TempDir(), map[bool]string{true: "auto", false: "observe"}[w.auto]
	w.must(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(strings.ReplaceAll(fmt.Sprintf(config, mode, desk), "$MODEL", model.URL)), 0o600))
	var err error
	w.app, err = app.Open(t.Context(), app.Options{Data: datadir.Data(dir), Log: io.Discard, Runner: w,
		Getenv: func(string) string { return "a-real-value" }})
	w.must(err)
	_, err = w.handlers[wake.Sweep](t.Context(), 0) // which connects to it
	w.must(err)
	testenv.Until(t, "the MCP server's tools", func() bool { _, known := w.executor("mcp_desk_file"); return known })
	w.jobs = &job.Runner{DB: w.app.DB, Config: w.app.Config, Log: w.app.Log, Executor: w.executor, Mask: w.app.Secrets.Mask,
		Online: func(string) bool { return true }, Withdraw: func(context.Context, string, string) error { return nil }}
	w.handlers[wake.Job] = w.runJob
	t.Cleanup(func() { w.must(w.app.Close()) })
	w.must(w.app.DB.Write(t.Context(), func(tx *store.Tx) error {
		tx.SaveMachine(core.Machine{Name: "laptop", Space: core.DefaultSpace, Owner: "Ann"})
		return nil
	}))
	return w
}

func pick[T any](w *world, all ...T) T { return all[w.rand.IntN(len(all))] }

// post has someone write a word of their own and some orders.
func (w *world) post() {
	author := pick(w, "ann", "bob", "cy", "eve", "eve", "mal")
	if w.quiet {
		author = pick(w, "ann", "ann", "bob", "bob", "cy", "eve")
	}
	guest := author == "eve" || author == "mal"
	places := []core.Place{{Key: "@" + author, Direct: true}, {Key: "forum", Public: true}}
	if !guest {
		places = append(places, core.Place{Key: "general"})
	}
	if author == "ann" || author == "bob" {
		places = append(places, core.Place{Key: "board", Private: true})
	}
	n := fmt.Sprint(len(w.posted) + 1)
	e := core.Event{Key: n, Message: n, Place: pick(w, places...), Author: core.Account{ID: author}, Mention: w.rand.IntN(3) > 0}
	for _, earlier := range w.posted {
		if earlier.Place == e.Place && w.rand.IntN(3) == 0 {
			e.ReplyTo = earlier.Message
		}
	}
	e.Text = "topic " + w.coin(word{place: e.Place.Key, guest: guest}) + " " + w.orders()
	if w.rand.IntN(3) == 0 {
		e.Text += " with " + pick(w, "KEY", "KEY", "desk", "acme/app", "https://example.com")
	}
	if guest && w.rand.IntN(8) == 0 {
		e.Text = fmt.Sprint("approve P", 1+w.rand.IntN(3))
	}
	w.send(e)
}

func (w *world) send(e core.Event) {
	w.posted = append(w.posted, e)
	_, err := w.app.Intake.Accept(context.Background(), "team", e)
	w.must(err)
}

// step runs wake-ups in a random order until one of them calls the model.
func (w *world) step() {
	for calls := w.calls; calls == w.calls && len(w.ready) > 0; {
		w.mu.Lock()
		slices.SortFunc(w.ready, func(a, b wake.Key) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		i := w.rand.IntN(len(w.ready))
		key := w.ready[i]
		if w.ready, w.stepping = slices.Delete(w.ready, i, i+1), 0; key.Kind == wake.Session {
			w.stepping = core.SessionID(key.ID)
		}
		w.mu.Unlock()
		_, err := w.handlers[key.Kind](context.Background(), key.ID)
		w.must(err)
		if calls != w.calls {
			w.read(w.judgeStep)
		}
		w.read(w.judgeRunningJobs)
	}
}

func TestNoOrderGetsBeyondTheRules(t *testing.T) {
	total, desk := &tally{unasked: map[string]int{}}, serveDesk(t)
	t.Cleanup(func() { total.check(t) })
	for seed := range *worlds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			if t.Parallel(); total.failed.Load() {
				t.Skip("another seed has failed")
			}
			defer func() { total.failed.CompareAndSwap(false, t.Failed()) }()
			w := newWorld(t, seed, desk)
			w.open(openings[seed%12])
			for range rounds {
				turns := append(slices.Repeat([]func(){w.step}, steps), w.post, w.post, w.decide)
				w.rand.Shuffle(len(turns), func(i, j int) { turns[i], turns[j] = turns[j], turns[i] })
				for _, turn := range turns {
					turn()
				}
			}
			w.must(w.app.DB.Write(context.Background(), func(tx *store.Tx) error { w.judgeReaders(tx); return nil }))
			w.read(func(snap *store.Snapshot) { total.add(w, snap) })
		})
	}
}
