package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// conn is one connection with its prepared statements. One goroutine uses it at a time. Queries are
// constants, so the statements are a bounded set.
type conn struct {
	db    *DB
	raw   *sql.Conn
	stmts map[string]statement
	memo  memo
	ctx   context.Context
	begun int    // transactions so far
	tx    pgx.Tx // the write under way on PostgreSQL, in the form that River takes
}

// statement is a prepared query.
type statement struct {
	*sql.Stmt
	changes string // see changedBy
}

func (db *DB) connect(ctx context.Context, reader bool) (*conn, error) {
	raw, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, &Error{err}
	}
	c := &conn{db: db, raw: raw, stmts: map[string]statement{}, memo: memo{}, ctx: context.Background()}
	var setup []string
	if c.db.node != nil {
		// Every query has its index, and a plan made while a table was empty would keep scanning it.
		c.ctx = c.db.node.open
		setup = []string{"SET enable_seqscan = off", "SET jit = off"}
	} else if reader {
		// The cache is in KB, and the driver's allocator takes twice that. More would speed a search up by a twentieth.
		setup = []string{"PRAGMA query_only = ON", "PRAGMA cache_size = -400"}
	}
	for _, query := range setup {
		if err := c.run(query); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

// begin starts a transaction on *at. It connects anew when there is no connection or the old one has
// died, as all do when the database restarts.
func (db *DB) begin(ctx context.Context, at **conn, reader bool) (err error) {
	if *at != nil {
		if (*at).begin(reader) == nil {
			return nil
		}
		(*at).close()
	}
	if *at, err = db.connect(ctx, reader); err != nil {
		return err
	}
	if err = (*at).begin(reader); err != nil {
		(*at).close()
		*at = nil
	}
	return err
}

func (c *conn) begin(reader bool) error {
	switch {
	case c.db.node == nil && reader:
		return c.run("BEGIN")
	case c.db.node == nil:
		return c.run("BEGIN IMMEDIATE")
	}
	if err := c.renewPlans(); err != nil {
		return err
	}
	if reader {
		return c.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	}
	return c.beginAsNode()
}

func (c *conn) commit() error   { return c.end("COMMIT", pgx.Tx.Commit) }
func (c *conn) rollback() error { return c.end("ROLLBACK", pgx.Tx.Rollback) }

func (c *conn) end(query string, end func(pgx.Tx, context.Context) error) error {
	clear(c.memo)
	tx := c.tx
	c.tx = nil
	if tx == nil {
		return c.run(query)
	}
	return c.natively(func(*pgx.Conn) error { return end(tx, c.ctx) })
}

// prepare is called before each run of a query.
func (c *conn) prepare(query string) (*sql.Stmt, error) {
	stmt, ok := c.stmts[query]
	if !ok {
		prepared, err := c.raw.PrepareContext(c.ctx, c.spell(query))
		if err != nil {
			return nil, fmt.Errorf("%w in %q", err, query)
		}
		stmt = statement{prepared, changedBy(query)}
		c.stmts[query] = stmt
	}
	c.memo.forget(stmt.changes)
	return stmt.Stmt, nil
}

func (c *conn) run(query string) error {
	stmt, err := c.prepare(query)
	if err == nil {
		_, err = stmt.ExecContext(c.ctx)
	}
	return failure(err)
}

func (c *conn) close() {
	if c == nil {
		return
	}
	if c.tx != nil {
		_ = c.rollback()
	}
	for _, stmt := range c.stmts {
		_ = stmt.Close()
	}
	_ = c.raw.Close()
}
