// Package cluster makes a server one of several nodes on a PostgreSQL database. River carries the
// wake-ups. Nodes say each second that they are alive, and the living take over what a silent one held.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/retry"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

const beat = time.Second

// Options describe a node.
type Options struct {
	Database string
	Name     string
	Steps    int // model calls under way at once
	Log      *slog.Logger
	Bucket   store.Bucket // or nil
}

// Node runs the wake-ups that River brings it.
type Node struct {
	Options
	Hooks
	DB *store.DB

	self     *store.Node
	river    *river.Client[pgx.Tx]
	handlers map[wake.Kind]wake.Handler
	// running ends when the node begins to stop, and alive once its steps have drained.
	running, alive context.Context
	expelled       chan struct{}
	expel          func()
	die            context.CancelFunc
	loops          sync.WaitGroup
	view           view
}

// Open opens the database.
func Open(ctx context.Context, opts Options) (_ *Node, err error) {
	n := &Node{Options: opts, expelled: make(chan struct{})}
	n.alive, n.die = context.WithCancel(context.WithoutCancel(ctx))
	n.expel = sync.OnceFunc(func() { close(n.expelled); n.die() })
	n.self = &store.Node{
		Peer:  store.Peer{ID: "superagent-" + strings.ToLower(rand.Text()[:16]), Name: opts.Name, Secret: rand.Text()},
		Log:   quiet(opts.Log),
		Carry: n.carry,
	}
	if n.DB, err = store.OpenPostgres(ctx, opts.Database, n.self, opts.Bucket); err != nil {
		return nil, err
	}
	if n.river, err = n.newRiver(); err == nil {
		err = n.checkName(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, n.DB.Close())
	}
	return n, nil
}

// checkName refuses the name of a node that still beats: the two would replace each other for ever.
func (n *Node) checkName(ctx context.Context) error {
	first, err := n.DB.Namesake(ctx)
	for seen, began := first, time.Now(); err == nil && seen != 0 && time.Since(began) < store.Lease/2; {
		if err = retry.Sleep(ctx, beat/10); err == nil {
			seen, err = n.DB.Namesake(ctx)
		}
		if seen-first > beat.Milliseconds()*3/2 { // a killed node's last beat may still have been on its way
			return fmt.Errorf(
				"a node named %s is already running; if this data folder is a copy of its own, delete the file %q in the copy",
				n.Name, datadir.NodeFile)
		}
	}
	return err
}

// Start joins the other nodes and begins to run handlers, until ctx ends.
func (n *Node) Start(ctx context.Context, handlers map[wake.Kind]wake.Handler, hooks Hooks) {
	n.running = ctx
	n.handlers = handlers
	n.Hooks = hooks
	n.loops.Go(func() {
		if n.insist(func() error { return n.DB.Join(n.alive) }) != nil {
			return
		}
		n.loops.Go(n.listen)
		n.loops.Go(n.work)
		n.loops.Go(n.arrive)
		n.watch()
	})
}

// arrive wakes the jobs that wait for this node's host, once the others can reach it. A node that
// looked any earlier found it offline.
func (n *Node) arrive() {
	for n.Address() == "" {
		if retry.Sleep(n.alive, beat/100) != nil {
			return
		}
	}
	if n.insist(n.Publish) != nil {
		return
	}
	_ = n.write(func(tx *store.Tx) {
		for _, j := range tx.LiveJobsOn(core.HostOf(n.Name)) {
			tx.Wake(wake.Job, int64(j.ID))
		}
	})
}

// Wait returns when the node has drained and left, after the context given to Start has ended.
func (n *Node) Wait() {
	if n.running == nil {
		n.die()
		return
	}
	defer time.AfterFunc(drain, n.die).Stop()
	n.loops.Wait()
	patience, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	left := make(chan error, 1)
	go func() { left <- n.DB.Leave(patience) }()
	select {
	case <-left: // if it failed, the others take over when the lease ends
	case <-patience.Done():
	}
}

// Expelled is closed when the others have given this node up for dead. It must then be opened anew.
func (n *Node) Expelled() <-chan struct{} { return n.expelled }

// insist repeats something that needs the database until it works, or the node ends.
func (n *Node) insist(do func() error) error {
	for failures := 1; ; failures++ {
		err := do()
		if errors.Is(err, store.ErrExpelled) {
			n.expel()
		}
		if err == nil || retry.Sleep(n.alive, retry.Backoff(failures, 100*time.Millisecond, beat)) != nil {
			return err
		}
		if failures == 3 {
			n.Log.Warn("waiting for the database", "error", err)
		}
	}
}

// watch beats, and expels silent nodes. It judges only after half a lease of beats of its own: when
// the database has been away, every node looks silent.
func (n *Node) watch() {
	steady := time.Now()
	last := time.Now()
	lapsed := false
	var pause time.Duration
	for ok := true; ok; ok = retry.Sleep(n.alive, pause) == nil {
		err := n.Publish()
		var quietest store.Peer
		if err == nil {
			quietest, err = n.refresh()
		}
		pause = untilNextLook(quietest.Silence)
		if errors.Is(err, store.ErrExpelled) {
			n.expel()
		}
		if err != nil || time.Since(last) > store.Lease/2 {
			steady, lapsed = time.Now(), true
		}
		last = time.Now()
		if err != nil {
			continue
		}
		if lapsed { // River may have handed us jobs whose answer was lost
			lapsed = false
			n.loops.Go(func() { _ = n.insist(func() error { return n.repeat(n.alive, time.Minute) }) })
		}
		if quietest.Silence > store.Lease && time.Since(steady) > store.Lease/2 {
			n.loops.Go(func() {
				if n.DB.Expel(n.alive, quietest.ID) == nil {
					n.Log.Warn("took over the work of a silent node", "node", quietest.ID)
				}
			})
		}
	}
}

// untilNextLook is a beat, or less if the lease of a node that has been silent for so long ends sooner.
func untilNextLook(silence time.Duration) time.Duration {
	if silence > store.Lease {
		return beat
	}
	return min(beat, store.Lease-silence+time.Millisecond)
}

func (n *Node) listen() {
	_ = n.insist(func() error { return n.DB.Listen(n.alive, func() { n.Hear("") }, n.Hear) })
}

// quiet leaves out a library's account of its ordinary work.
func quiet(log *slog.Logger) *slog.Logger { return slog.New(warnings{log.Handler()}) }

type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
