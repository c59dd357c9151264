// Package wake carries hints that some row needs looking at. Rows are the truth, so a wake-up may
// come twice or early; what it guarantees is that a handler starts after each hint, and that one
// key's handler never runs twice at once.
package wake

import (
	"context"
	"fmt"
	"hash/fnv"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"superagent/internal/retry"
)

// Kind selects a handler.
type Kind string

// The kinds, and what their keys' IDs number.
const (
	Session Kind = "session" // a session
	Outbox  Kind = "outbox"  // a thread
	Ack     Kind = "ack"     // a trigger to acknowledge
	Job     Kind = "job"     // a job to carry out
	Stop    Kind = "stop"    // a job to kill
	Plan    Kind = "plan"    // a task whose plan may be worth a message by now
	Triage  Kind = "triage"  // a space, by Named
	Queue   Kind = "queue"   // tasks that want a slot
	Clock   Kind = "clock"   // schedules and expiries
	Watch   Kind = "watch"   // a schedule whose page is to be looked at
	Agenda  Kind = "agenda"  // meetings that start soon
	Index   Kind = "index"   // text that search has not seen
	Extract Kind = "extract" // attachments whose text has not been taken out
	Embed   Kind = "embed"   // documents that have no vector
	Retain  Kind = "retain"  // data that is older than its retention setting
	Sweep   Kind = "sweep"   // folders, machines and data that have outlived their use
	Pulls   Kind = "pulls"   // tasks' open pull requests, which may have fallen behind

	Backup   Kind = "backup"   // the scheduled backup
	Offload  Kind = "offload"  // attachments to move to a bucket, or delete there
	Channel  Kind = "channel"  // a channel to listen to, by Named
	Machines Kind = "machines" // a task whose on-demand machines may need starting or removing
)

// Key names one thing to look at.
type Key struct {
	Kind Kind
	ID   int64
}

// Named is the ID of a key for something that has only a name.
func Named(name string) int64 {
	sum := fnv.New64a()
	sum.Write([]byte(name))
	return int64(sum.Sum64() >> 1)
}

// Waker is the seam: wake this, now (a zero time) or at that time.
type Waker interface {
	Wake(key Key, at time.Time)
}

// Runner is a Waker that runs the handlers.
type Runner interface {
	Waker
	// Start begins to run handlers, until ctx ends. Wait returns when the last has.
	Start(ctx context.Context, handlers map[Kind]Handler)
	Wait()
}

// Handler looks at one key's rows and returns when to look again, or zero for only when woken.
// After an error it runs again with back-off.
type Handler func(ctx context.Context, id int64) (again time.Time, err error)

// Local is the Waker of a single process: a goroutine for each busy key and a timer for each
// sleeping one. An idle key costs nothing.
type Local struct {
	log *slog.Logger
	wg  sync.WaitGroup

	mu       sync.Mutex
	ctx      context.Context // nil until Start
	handlers map[Kind]Handler
	slots    map[Key]*slot
}

type slot struct {
	busy, again bool
	timer       *time.Timer
	at          time.Time
	failures    int
}

// NewLocal returns a Local that holds its wake-ups until Start.
func NewLocal(log *slog.Logger) *Local {
	return &Local{log: log, slots: map[Key]*slot{}}
}

// Start begins to run handlers, until ctx ends.
func (l *Local) Start(ctx context.Context, handlers map[Kind]Handler) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ctx, l.handlers = ctx, handlers
	for key, s := range l.slots {
		if s.again {
			l.launch(key, s)
		}
	}
}

// Wait returns when every handler has, after the context given to Start has ended.
func (l *Local) Wait() {
	l.mu.Lock()
	for _, s := range l.slots {
		if s.timer != nil {
			s.timer.Stop()
		}
	}
	l.mu.Unlock()
	l.wg.Wait()
}

// Wake implements Waker.
func (l *Local) Wake(key Key, at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.slots[key]
	if s == nil {
		s = &slot{}
		l.slots[key] = s
	}
	l.arm(key, s, at)
}

// arm and launch need l.mu.
func (l *Local) arm(key Key, s *slot, at time.Time) {
	wait := time.Until(at)
	if wait <= 0 {
		s.again = true
		l.launch(key, s)
		return
	}
	if s.timer != nil {
		if !at.Before(s.at) {
			return // the earlier run will name this time again
		}
		s.timer.Stop()
	}
	// Timers stand still while a laptop sleeps, so a long wait is taken in pieces.
	s.at = at
	s.timer = time.AfterFunc(min(wait, 5*time.Minute), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.slots[key] == s && s.at.Equal(at) {
			s.timer = nil
			l.arm(key, s, at)
		}
	})
}

func (l *Local) launch(key Key, s *slot) {
	if s.busy || l.ctx == nil || l.ctx.Err() != nil {
		return
	}
	s.busy, s.again = true, false
	l.wg.Go(func() {
		at, err := Run(l.ctx, l.handlers, key)
		l.mu.Lock()
		defer l.mu.Unlock()
		s.busy = false
		if l.ctx.Err() != nil {
			return
		}
		if err == nil {
			s.failures = 0
		} else {
			s.failures++
			at = time.Now().Add(retry.Backoff(s.failures, 250*time.Millisecond, time.Minute))
			l.log.Error("background work failed and will be retried", "kind", key.Kind, "id", key.ID, "error", err)
		}
		if s.again {
			l.launch(key, s)
		} else if !at.IsZero() {
			l.arm(key, s, at)
		} else if s.timer == nil {
			delete(l.slots, key)
		}
	})
}

// Run runs a key's handler. It keeps one poisoned row from taking every other session down with it.
func Run(ctx context.Context, handlers map[Kind]Handler, key Key) (at time.Time, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	if handle := handlers[key.Kind]; handle != nil {
		growStack(0)
		return handle(ctx, key.ID)
	}
	return time.Time{}, nil
}

// Earliest is the earlier of two times at which to look again. A zero time means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// growStack has a new goroutine's stack grow at once, while there is next to nothing on it to copy. Every handler
// reads the database, whose calls go deep, and growing step by step down there takes longer than a query.
//
//go:noinline
func growStack(i int) byte {
	var room [20 << 10]byte
	return room[i]
}
