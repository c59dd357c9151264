package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Lease is how long a node may be silent before the others take over its work.
const Lease = 8 * time.Second

// ErrExpelled means that the other nodes gave this one up for dead. It must start afresh.
var ErrExpelled = errors.New("this node was silent for too long, and others have taken over its work")

// Node is this process, as one of those that share a PostgreSQL database.
type Node struct {
	Peer
	Log *slog.Logger
	// Carry inserts wake-ups in the transaction that causes them.
	Carry func(context.Context, pgx.Tx, []Hint) error

	open    context.Context
	close   context.CancelFunc
	pool    *pgxpool.Pool // River's
	pulse   *sql.DB       // one lasting connection for beats, so that it falls silent when the others do
	sockets sockets
	joined  atomic.Bool
	heard   atomic.Pointer[time.Time] // when its last successful beat began
}

// Peer is what nodes know of each other.
type Peer struct {
	ID      string // new at each start
	Name    string // of its data folder, and so of its host as a machine
	Address string
	Secret  string          // which its peers show it
	Status  json.RawMessage // what only it knows, such as the machines linked to it
	Silence time.Duration   // since its last beat, as of when Peers gave it
}

const clock = `CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)`

// Join enters this node among the living, in place of any earlier run from its data folder.
func (db *DB) Join(ctx context.Context) error {
	n, began := db.node, time.Now()
	err := db.Write(ctx, func(tx *Tx) error {
		tx.exec(
			`INSERT INTO nodes (node, name, address, secret, status, seen) VALUES (?, ?, '', ?, '{}', `+clock+`) ON CONFLICT DO NOTHING`,
			n.ID, n.Name, n.Secret)
		tx.expel(column[string](tx.Snapshot, `SELECT node FROM nodes WHERE name = ? AND node <> ?`, n.Name, n.ID))
		return nil
	})
	n.joined.Store(err == nil)
	n.heard.Store(&began)
	return err
}

// Namesake gives the time of the last beat of a node that has this one's name and is still connected, or 0.
func (db *DB) Namesake(ctx context.Context) (seen int64, err error) {
	err = db.Read(ctx, func(snap *Snapshot) error {
		seen = value[int64](snap,
			`SELECT seen FROM nodes WHERE name = ? AND node IN (SELECT application_name FROM pg_stat_activity)`, db.node.Name)
		return nil
	})
	return seen, err
}

// Leave hands this node's work to the others.
func (db *DB) Leave(ctx context.Context) error {
	return db.Write(ctx, func(tx *Tx) error { tx.expel([]string{db.node.ID}); return nil })
}

// Beat records that this node is alive, with its address and status. It does not wait for a turn to write.
func (db *DB) Beat(ctx context.Context, address string, status json.RawMessage) error {
	began := time.Now()
	result, err := db.node.pulse.ExecContext(ctx,
		`UPDATE nodes SET seen = `+clock+`, address = $1, status = $2 WHERE node = $3`, address, string(status), db.node.ID)
	if err != nil {
		return db.node.sockets.doubt(ctx, err)
	}
	if n, _ := result.RowsAffected(); n == 0 {
		return ErrExpelled
	}
	db.node.heard.Store(&began)
	return nil
}

// Sure returns an error if others may have taken over this node's work. Ask just before an effect outside.
func (db *DB) Sure() error {
	if db.node != nil && time.Since(*db.node.heard.Load()) > Lease-time.Second {
		return errors.New("this node has lost touch with the database")
	}
	return nil
}

// Peers lists the other nodes.
func (db *DB) Peers(ctx context.Context) (all []Peer, err error) {
	found, err := db.node.pulse.QueryContext(ctx,
		`SELECT node, name, address, secret, status, `+clock+` - seen FROM nodes WHERE node <> $1 ORDER BY name`, db.node.ID)
	if err != nil {
		return nil, db.node.sockets.doubt(ctx, err)
	}
	defer found.Close()
	for found.Next() {
		var p Peer
		var quiet int64
		if err := found.Scan(&p.ID, &p.Name, &p.Address, &p.Secret, (*[]byte)(&p.Status), &quiet); err != nil {
			return nil, failure(err)
		}
		p.Silence = time.Duration(quiet) * time.Millisecond
		all = append(all, p)
	}
	return all, failure(found.Err())
}

// Expel takes over the work of a silent node.
func (db *DB) Expel(ctx context.Context, id string) error {
	// It may have frozen with the turn to write.
	if _, err := db.pool.ExecContext(ctx,
		`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1`, id); err != nil {
		return failure(err)
	}
	return db.Write(ctx, func(tx *Tx) error {
		tx.expel(
			column[string](tx.Snapshot, `SELECT node FROM nodes WHERE node = ? AND `+clock+` - seen > ?`, id,
				Lease.Milliseconds()),
		)
		return nil
	})
}

func (tx *Tx) expel(ids []string) {
	for _, id := range ids {
		tx.exec(`DELETE FROM nodes WHERE node = ?`, id)
		tx.exec(`UPDATE wakes SET holder = '', ticket = '', due = ? WHERE holder = ?`, at(tx.Now), id)
		// River has no heartbeat, and would count these as running for ever.
		tx.exec(`DELETE FROM river_job WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] = ?`, id)
	}
	if len(ids) > 0 {
		tx.Repeat(tx.Now.Add(time.Minute))
	}
}
