package store

import (
	"context"
	"errors"
	"sync"
)

// Read runs fn on one consistent snapshot.
func (db *DB) Read(ctx context.Context, fn func(*Snapshot) error) (err error) {
	select {
	case db.readers.turns <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return ErrClosed
	}
	c := db.readers.take()
	defer func() { db.readers.giveBack(c) }()
	if err := db.begin(ctx, &c, true); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.rollback()) }()
	snap := &Snapshot{conn: c, Now: now()}
	return snap.guard(func() error { return fn(snap) })
}

// readers are the connections that only read. The one used last is used next: each has its own copy of the schema
// and of every statement, so no more are opened than reads have needed at once.
type readers struct {
	turns chan struct{} // holds one entry for each read under way

	mu   sync.Mutex
	idle []*conn
}

// take gives nil if no connection is idle.
func (r *readers) take() (c *conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		c, r.idle = r.idle[last], r.idle[:last]
	}
	return c
}

// giveBack ends a turn. The connection is nil if it failed.
func (r *readers) giveBack(c *conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c != nil {
		r.idle = append(r.idle, c)
	}
	<-r.turns
}

func (r *readers) closeAllBut(keep int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.idle) > keep {
		r.idle[0].close()
		r.idle = r.idle[1:]
	}
}

// close waits for the reads under way, and lets no other begin.
func (r *readers) close() {
	for range cap(r.turns) {
		r.turns <- struct{}{}
	}
	r.closeAllBut(0)
}
