// Package store holds all state and all SQL. A write is durable when Write returns, and its
// wake-ups fire only after that.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"superagent/internal/store/wake"
)

// DB is an open database.
type DB struct {
	bucket  Bucket // or nil
	pool    *sql.DB
	lock    *flock.Flock
	waker   wake.Waker // on SQLite
	node    *Node      // on PostgreSQL
	readers readers

	floors map[string]int64 // by table; after the start, only the writer uses it

	writes  chan *write
	alone   chan *write
	closing chan struct{}
	closed  chan struct{}
	writing sync.Mutex // held for each commit, and by Scrub

	fullSince atomic.Pointer[time.Time] // while the disk refuses writes

	mu      sync.Mutex
	changed chan struct{}
}

// open makes a DB around the pool that connect gives it, for so many reads at once.
func open(atOnce int, bucket Bucket, connect func(*DB) error) (*DB, error) {
	db := &DB{
		bucket:  bucket,
		readers: readers{turns: make(chan struct{}, atOnce)},
		writes:  make(chan *write, maxBatch),
		alone:   make(chan *write),
		closing: make(chan struct{}),
		closed:  make(chan struct{}),
	}
	if err := connect(db); err != nil {
		_ = db.release()
		return nil, err
	}
	go db.writeLoop()
	return db, nil
}

// LockFolder keeps every other server out of a data folder, until it is unlocked.
func LockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data folder: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	// A server that was just killed may need a moment to let go.
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	held, err := lock.TryLockContext(patience, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another server is using the data folder %s: stop it, or give this one its own --data", dir)
	} else if !held {
		return nil, fmt.Errorf("locking the data folder: %w", err)
	}
	return lock, nil
}

// Close waits for the write under way and releases the data folder.
func (db *DB) Close() error {
	close(db.closing)
	if db.node != nil {
		db.node.close() // a cut-off node's statements might never return
	}
	<-db.closed
	db.readers.close()
	return db.release()
}

func (db *DB) release() (err error) {
	if db.pool != nil {
		err = db.pool.Close()
	}
	if db.node != nil && db.node.pool != nil {
		db.node.pool.Close()
		err = errors.Join(err, db.node.pulse.Close())
	}
	if db.lock != nil {
		err = errors.Join(err, db.lock.Unlock())
	}
	return err
}

// Changed returns a channel that is closed by the next commit.
func (db *DB) Changed() <-chan struct{} {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.changed == nil {
		db.changed = make(chan struct{})
	}
	return db.changed
}

func (db *DB) signal() {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.changed != nil {
		close(db.changed)
		db.changed = nil
	}
}

// ErrClosed means that the server is shutting down.
var ErrClosed = errors.New("the database is closed")

// now has the precision that is stored, so that a time reads back as it was written.
func now() time.Time { return time.UnixMilli(time.Now().UnixMilli()) }
