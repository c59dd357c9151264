package store

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// The advisory locks. Writers on all nodes take turns under one, so that code which reads a row and
// then changes it is as right here as on SQLite, and no transaction is ever run twice.
const (
	writeLock   = `SELECT pg_advisory_xact_lock(7377, 1)`
	migrateLock = `SELECT pg_advisory_lock(7377, 2)`
)

// OpenPostgres opens or creates the tables in a PostgreSQL database.
func OpenPostgres(ctx context.Context, address string, node *Node, bucket Bucket) (*DB, error) {
	return open(8, bucket, func(db *DB) (err error) {
		settings, err := pgxpool.ParseConfig(address)
		if err != nil {
			return errors.New("database must look like postgres://USER@HOST/NAME") // the library's message may quote a password
		}
		settings.ConnConfig.ConnectTimeout = 5 * time.Second
		settings.ConnConfig.DialFunc = node.sockets.through(settings.ConnConfig.DialFunc)
		settings.ConnConfig.RuntimeParams["application_name"] = node.ID
		// A node that freezes in a transaction holds up the others for this long.
		settings.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
		db.node = node
		db.pool = stdlib.OpenDB(*settings.ConnConfig)
		node.pulse = stdlib.OpenDB(*settings.ConnConfig)
		node.pulse.SetMaxOpenConns(1)
		settings.MaxConns = 8
		node.open, node.close = context.WithCancel(context.Background())
		if node.pool, err = pgxpool.NewWithConfig(ctx, settings); err != nil {
			return err
		}
		if err := db.migratePostgres(ctx); err != nil {
			return fmt.Errorf("opening the database %s on %s: %w", settings.ConnConfig.Database, settings.ConnConfig.Host, err)
		}
		return node.pulse.PingContext(ctx)
	})
}

func (db *DB) migratePostgres(ctx context.Context) error {
	pooled, err := db.node.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	holder := pooled.Hijack()
	defer holder.Close(context.WithoutCancel(ctx)) // which lets go of the lock
	if _, err := holder.Exec(ctx, migrateLock); err != nil {
		return err
	}
	if err := migrate(ctx, db.pool, postgresSchema); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(db.River(), &rivermigrate.Config{Logger: db.node.Log})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// River is the driver through which River shares this database.
func (db *DB) River() *riverpgxv5.Driver { return riverpgxv5.New(db.node.pool) }

// natively lends fn the connection as pgx has it.
func (c *conn) natively(fn func(*pgx.Conn) error) error {
	return failure(c.raw.Raw(func(driver any) error { return fn(driver.(*stdlib.Conn).Conn()) }))
}

// renewPlans has the statements planned again each time the connection's use has doubled. A plan made while a table
// was small may use the wrong index, and so get slower with each row until autovacuum next looks at the table.
func (c *conn) renewPlans() error {
	const first = 128
	c.begun++
	if c.begun < first || bits.OnesCount(uint(c.begun)) != 1 {
		return nil
	}
	return c.run("DISCARD PLANS")
}

// beginAsNode waits for the turn to write. Nodes are expelled under the same lock, so one that has
// been given up for dead commits nothing more.
func (c *conn) beginAsNode() error {
	if err := c.natively(func(native *pgx.Conn) (err error) { c.tx, err = native.Begin(c.ctx); return err }); err != nil {
		return err
	}
	tx := newTx(c)
	tx.exec(writeLock)
	if c.db.node.joined.Load() && value[int](tx.Snapshot, `SELECT 1 FROM nodes WHERE node = ?`, c.db.node.ID) == 0 {
		tx.fail(ErrExpelled)
	}
	return tx.err
}

// Announce tells every node something once the transaction commits. A node that is reconnecting
// misses it. On SQLite there is nobody to tell.
func (tx *Tx) Announce(news string) {
	if tx.conn.db.node != nil {
		tx.exec(`SELECT pg_notify('superagent', ?)`, news)
	}
}

// Listen hands on what nodes announce, and makes Changed follow their commits, until ctx ends or the
// connection fails. It first calls ready.
func (db *DB) Listen(ctx context.Context, ready func(), hear func(news string)) error {
	listener, err := pgx.ConnectConfig(ctx, db.node.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer listener.Close(ctx)
	if _, err := listener.Exec(ctx, `LISTEN superagent`); err != nil {
		return err
	}
	for ready(); ; {
		db.signal()
		n, err := listener.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if n.Payload != "" {
			hear(n.Payload)
		}
	}
}
