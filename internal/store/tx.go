package store

import (
	"database/sql"
	"time"

	"superagent/internal/store/wake"
)

// Tx is a transaction that writes. After a database error its writes do nothing; see Snapshot.
type Tx struct {
	*Snapshot

	wakes []Hint
	// repeats go to River even though their keys are already due.
	repeats []Hint
}

func newTx(c *conn) *Tx { return &Tx{Snapshot: &Snapshot{conn: c, Now: now(), writing: true}} }

// Wake asks for a wake-up once the transaction has committed.
func (tx *Tx) Wake(kind wake.Kind, id int64) { tx.WakeAt(kind, id, time.Time{}) }

// WakeAt is Wake for a later time.
func (tx *Tx) WakeAt(kind wake.Kind, id int64, at time.Time) {
	tx.wakes = append(tx.wakes, Hint{wake.Key{Kind: kind, ID: id}, at})
}

// Try runs fn under a savepoint. If it returns an error, panics or runs a statement that fails, its
// writes and wake-ups are undone and the transaction goes on, so that one bad tool call cannot keep a
// whole step from committing. Only a full disk or a lost transaction ends the transaction too.
func (tx *Tx) Try(fn func() error) error {
	if tx.err != nil {
		return tx.err
	}
	err, lost := tx.savepoint(func(*Tx) error { return fn() })
	if lost == nil && !Full(err) {
		tx.err = nil
	}
	tx.fail(lost)
	return err
}

// savepoint returns fn's error, and another when the whole transaction is lost.
func (tx *Tx) savepoint(fn func(*Tx) error) (err, broken error) {
	if broken = tx.conn.run("SAVEPOINT part"); broken != nil {
		return broken, broken
	}
	wakes := len(tx.wakes)
	if err = tx.guard(func() error { return fn(tx) }); err != nil {
		tx.wakes = tx.wakes[:wakes]
		if tx.conn.run("ROLLBACK TO part") != nil {
			return err, err
		}
	}
	return err, tx.conn.run("RELEASE part")
}

// exec returns the number of rows that it changed.
func (tx *Tx) exec(query string, args ...any) int64 {
	result := tx.result(query, args)
	if result == nil {
		return 0
	}
	n, err := result.RowsAffected()
	tx.fail(err)
	return n
}

// returning runs a statement that changes at most one row, and gives the one column that it returns.
func returning[T any](tx *Tx, query string, args ...any) T {
	return value[T](tx.Snapshot, query, args...)
}

// result is nil after a failure.
func (tx *Tx) result(query string, args []any) sql.Result {
	stmt, args := tx.prepare(query, args)
	if stmt == nil {
		return nil
	}
	result, err := stmt.ExecContext(tx.conn.ctx, args...)
	tx.fail(err)
	return result
}

// Fail ends the transaction, for a caller that finds an invariant broken.
func (tx *Tx) Fail(err error) { tx.fail(err) }
