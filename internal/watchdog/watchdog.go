// Package watchdog watches the server from another process, through HTTP alone. Code finds faults,
// a model judges only tasks that are taking steps, and a person hears once of what does not mend.
// Its own file holds nobody's words, so nothing there outlives a `forget`.
package watchdog

import (
	"context"
	"encoding/json"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"superagent/internal/config"
	"superagent/internal/install/datadir"
	"superagent/internal/resident"
	"superagent/internal/retry"
	"superagent/internal/server/client"
	"superagent/internal/store"
)

// Folder is the Watchdog's own, inside a data folder.
const Folder = "watchdog"

// Setup is the configuration with the variables that it names.
type Setup struct {
	*config.Config
	Getenv func(string) string
}

// Watchdog watches one server.
type Watchdog struct {
	Data datadir.Data
	Log  *slog.Logger
	// Load reads the configuration. It is asked before each check, and the last good one stays.
	Load func() (Setup, error)
	// Server says where the server is now.
	Server func() client.Client
	// Child is the server, if this process runs it.
	Child *Child

	notes *notebook
	setup atomic.Pointer[Setup]
	// stoppedAt is when a server said that it was stopping on purpose, until it is heard from again.
	stoppedAt atomic.Pointer[time.Time]
}

// Run watches until ctx ends, or until the Child is stopped on purpose.
func (w *Watchdog) Run(ctx context.Context) (err error) {
	setup, err := w.Load()
	if err != nil {
		return err
	}
	w.setup.Store(&setup)
	if w.notes, err = openNotebook(ctx, w.Data.Path(Folder), w.Log); err != nil {
		return err
	}
	defer w.notes.close()
	var loops sync.WaitGroup
	defer loops.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Each has its own goroutine, so that a slow model or channel never delays a repair.
	p, r := &patrol{Watchdog: w}, &reviewer{Watchdog: w}
	p.kept = w.recall(ctx, "patrol", &p.remembered)
	r.kept = w.recall(ctx, "reviews", &r.tasks)
	loops.Go(func() { w.every(ctx, p.check) })
	loops.Go(func() { w.every(ctx, r.review) })
	loops.Go(func() { w.serveQuestions(ctx) })
	loops.Go(func() { w.restAfterStart(ctx) })
	if w.Child != nil {
		return w.Child.run(ctx, w)
	}
	<-ctx.Done()
	return nil
}

func (w *Watchdog) limits() config.Watchdog { return w.setup.Load().Watchdog }

func (w *Watchdog) every(ctx context.Context, do func(context.Context)) {
	for retry.Sleep(ctx, w.limits().Every) == nil {
		do(ctx)
	}
}

// restAfterStart gives back the memory that the start took. The checks ask for so little that the collector would wait
// for minutes.
func (w *Watchdog) restAfterStart(ctx context.Context) {
	if retry.Sleep(ctx, w.limits().Every) == nil {
		debug.FreeOSMemory()
		resident.ReleaseStartupPages()
	}
}

// kept is a value that is worked on in memory and copied to the notebook.
type kept struct {
	notes *notebook
	key   store.StateKey
	value any
}

func (w *Watchdog) recall(ctx context.Context, name string, into any) *kept {
	k := &kept{notes: w.notes, key: store.WatchdogState(name), value: into}
	if last := w.notes.load(ctx, k.key); last != "" {
		if err := json.Unmarshal([]byte(last), into); err != nil {
			w.Log.Warn("an owner may hear again of an old fault", "error", err)
		}
	}
	return k
}

func (k *kept) save(ctx context.Context) {
	b, _ := json.Marshal(k.value) // it has no field that can fail
	k.notes.save(ctx, k.key, string(b))
}

// alive reports whether the server's process answers, whatever the state of its database.
func (w *Watchdog) alive(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := client.Get[struct{}](ctx, w.Server(), "/livez")
	return err == nil
}

// callTimeout bounds a call that does not wait for news.
const callTimeout = 8 * time.Second

func get[Out any](ctx context.Context, c client.Client, path string) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return client.Get[Out](ctx, c, path)
}

func post(ctx context.Context, c client.Client, path string, in any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := client.Post[struct{}](ctx, c, path, in)
	return err
}
