package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"superagent/internal/core"
)

// conn is one connection with its prepared statements. One goroutine uses it at a time. Queries are
// constants, so the statements are a bounded set.
type conn struct {
	db    *DB
	raw   *sql.Conn
	stmts map[string]*sql.Stmt
	memo  memo
	ctx   context.Context
	tx    pgx.Tx // the write under way on PostgreSQL, in the form that River takes
}

// memo is what a transaction has read of things that intake asks for with each trigger. Whatever changes one of
// them, or undoes a change, empties it.
type memo struct {
	settings map[[2]string]core.Setting
	// anyHeard says whether a restore has left events to pass over, or is nil.
	anyHeard *bool
}

func (db *DB) connect(ctx context.Context, reader bool) (*conn, error) {
	raw, err := db.pool.Conn(ctx)
	if err != nil {
		return nil, &Error{err}
	}
	c := &conn{db: db, raw: raw, stmts: map[string]*sql.Stmt{}, ctx: context.Background()}
	var setup []string
	if c.db.node != nil {
		// Every query has its index, and a plan made while a table was empty would keep scanning it.
		c.ctx = c.db.node.open
		setup = []string{"SET enable_seqscan = off", "SET jit = off"}
	} else if reader {
		setup = []string{"PRAGMA query_only = ON", "PRAGMA cache_size = -1000"}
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
	c.memo = memo{}
	switch {
	case c.db.node == nil && reader:
		return c.run("BEGIN")
	case c.db.node == nil:
		return c.run("BEGIN IMMEDIATE")
	case reader:
		return c.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
	}
	return c.beginAsNode()
}

func (c *conn) commit() error   { return c.end("COMMIT", pgx.Tx.Commit) }
func (c *conn) rollback() error { return c.end("ROLLBACK", pgx.Tx.Rollback) }

func (c *conn) end(query string, end func(pgx.Tx, context.Context) error) error {
	tx := c.tx
	c.tx = nil
	if tx == nil {
		return c.run(query)
	}
	return c.natively(func(*pgx.Conn) error { return end(tx, c.ctx) })
}

func (c *conn) prepare(query string) (*sql.Stmt, error) {
	if stmt := c.stmts[query]; stmt != nil {
		return stmt, nil
	}
	// SQLite plans a statement anew for each value bound to a bare LIMIT.
	spelled := strings.ReplaceAll(query, "LIMIT ?", "LIMIT ? + 0")
	if c.db.node != nil {
		spelled = numbered(query)
	}
	stmt, err := c.raw.PrepareContext(c.ctx, spelled)
	if err != nil {
		return nil, fmt.Errorf("%w in %q", err, query)
	}
	c.stmts[query] = stmt
	return stmt, nil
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
