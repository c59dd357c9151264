package store

import (
	"context"
	"fmt"
	"time"
)

// maxBatch bounds how long the first write of a batch waits for the others.
const maxBatch = 256

type write struct {
	fn    func(*Tx) error
	tx    *Tx
	err   error
	quiet bool // it changes nothing, so nobody need look again
	done  chan struct{}
}

// Write runs fn in a transaction and returns once that is on disk. If fn or the database fails,
// nothing of it is kept. fn must not use the network or call Write.
//
// Writes that queue up behind a commit share the next one, each under its own savepoint: the disk
// flush is most of a write's cost.
func (db *DB) Write(ctx context.Context, fn func(*Tx) error) error {
	return db.queue(ctx, db.writes, &write{fn: fn})
}

// WriteAlone is Write in a transaction that it shares with nobody, for work that changes many pages.
// That needs no savepoint, for which SQLite would keep a copy of every one of them in memory.
func (db *DB) WriteAlone(ctx context.Context, fn func(*Tx) error) error {
	return db.queue(ctx, db.alone, &write{fn: fn})
}

func (db *DB) queue(ctx context.Context, line chan<- *write, w *write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.done = make(chan struct{})
	select {
	case line <- w:
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return ErrClosed
	}
	select {
	case <-w.done:
		return w.err
	case <-db.closed:
		select {
		case <-w.done:
			return w.err
		default:
			return ErrClosed
		}
	}
}

func (db *DB) writeLoop() {
	// Connecting takes a moment, which the rest of the start can use. If it fails, the first write tries again.
	c, _ := db.connect(context.Background(), false)
	defer close(db.closed)
	defer func() { c.close() }()
	var lookForRoom <-chan time.Time
	for {
		if lookForRoom == nil && db.fullSince.Load() != nil {
			lookForRoom = time.After(roomPause)
		}
		select {
		case <-db.closing:
			return
		case <-lookForRoom:
			lookForRoom = nil
			db.tryRoom(&c)
		case w := <-db.writes:
			db.transact(&c, w, db.share)
		case w := <-db.alone:
			db.transact(&c, w, runAlone)
		}
	}
}

func runAlone(c *conn, w *write) ([]*write, error) {
	w.tx = newTx(c)
	return []*write{w}, w.tx.guard(func() error { return w.fn(w.tx) })
}

// transact commits the writes that run carries out, starting with first.
func (db *DB) transact(c **conn, first *write, run func(*conn, *write) ([]*write, error)) {
	db.writing.Lock()
	batch := []*write{first}
	err := db.begin(context.Background(), c, false)
	if err == nil {
		if batch, err = run(*c, first); err == nil {
			err = (*c).commitBatch(batch)
		}
		if err != nil {
			_ = (*c).rollback() // the database has often rolled back by itself
		}
	}
	db.writing.Unlock()
	db.finish(batch, err)
}

func (db *DB) share(c *conn, first *write) ([]*write, error) {
	batch := []*write{first}
	for i := 0; i < len(batch); i++ {
		w := batch[i]
		w.tx = newTx(c)
		var broken error
		if w.err, broken = w.tx.savepoint(w.fn); broken != nil {
			return batch, broken
		}
		if len(batch) < maxBatch {
			select {
			case next := <-db.writes:
				batch = append(batch, next)
			default:
			}
		}
	}
	return batch, nil
}

func (c *conn) commitBatch(batch []*write) error {
	if c.db.node != nil {
		if err := c.carry(batch); err != nil {
			return err
		}
	}
	return c.commit()
}

func (db *DB) finish(batch []*write, err error) {
	for _, w := range batch {
		if err != nil {
			w.err = fmt.Errorf("writing to the database: %w", err)
		} else if w.err == nil && db.waker != nil {
			for _, hint := range w.tx.wakes {
				db.waker.Wake(hint.Key, hint.At)
			}
		}
		if Full(w.err) {
			db.fullSince.CompareAndSwap(nil, new(now()))
		}
		close(w.done)
	}
	if len(batch) > 1 || !batch[0].quiet {
		db.signal()
	}
}
