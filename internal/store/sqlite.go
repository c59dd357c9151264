package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"superagent/internal/store/wake"
)

// FileName is the SQLite file in the data folder.
const FileName = "superagent.db"

// Open opens or creates the SQLite database in dir and holds the folder's lock until Close. The
// bucket may be nil.
func Open(ctx context.Context, dir string, waker wake.Waker, bucket Bucket) (*DB, error) {
	return open(4, bucket, func(db *DB) (err error) {
		if db.lock, err = LockFolder(ctx, dir); err != nil {
			return err
		}
		db.waker = waker
		return db.openSQLite(ctx, filepath.Join(dir, FileName), "WAL", "FULL")
	})
}

// OpenState is Open for a database that holds nothing but State, as the Watchdog's does. It makes that one table, since
// SQLite keeps every table's definition in memory, and leaves alone any others that the file has.
func OpenState(ctx context.Context, dir string) (*DB, error) {
	return open(1, nil, func(db *DB) (err error) {
		if db.lock, err = LockFolder(ctx, dir); err != nil {
			return err
		}
		if db.pool, err = connectSQLite(filepath.Join(dir, FileName), "WAL", "FULL"); err != nil {
			return err
		}
		_, err = db.pool.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS state (
			owner TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner, key))`)
		if err != nil {
			return fmt.Errorf("opening %s: %w", filepath.Join(dir, FileName), err)
		}
		return nil
	})
}

// OpenFile opens or creates a SQLite file that no server uses, such as a backup's, and brings it to this
// version's format. It takes no lock, and its wake-ups go nowhere.
func OpenFile(ctx context.Context, path string) (*DB, error) {
	return open(2, nil, func(db *DB) error { return db.openSQLite(ctx, path, "WAL", "FULL") })
}

func connectSQLite(path, journal, synchronous string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// SQLite would let everyone read a new file, and the folder may have been made that way too.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	_ = file.Close() // nothing was written
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: url.Values{"_pragma": {
		"busy_timeout(5000)", "journal_mode(" + journal + ")", "synchronous(" + synchronous + ")", "secure_delete(ON)",
		"temp_store(MEMORY)", "journal_size_limit(16777216)",
	}}.Encode()}
	// A commit need not wait for the file's time stamps, as in every Linux distribution's SQLite. macOS has no such call.
	_, _ = sqlite.Fdatasync(true)
	return sql.Open("sqlite", dsn.String())
}

func (db *DB) openSQLite(ctx context.Context, path, journal, synchronous string) (err error) {
	if db.pool, err = connectSQLite(path, journal, synchronous); err != nil {
		return err
	}
	if err := migrate(ctx, db.pool, sqliteSchema); err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	// Migrations fill the page cache, and the driver keeps for good the most memory that it has ever needed at once.
	if _, err := db.pool.ExecContext(ctx, "PRAGMA shrink_memory"); err != nil {
		return err
	}
	return db.loadFloors(ctx)
}

// Shrink gives back the memory that a burst of work has left with SQLite: every reader but the one used last, and the
// pages in the caches, which the kernel has too. PostgreSQL keeps that memory itself, and is slow to connect to.
func (db *DB) Shrink(ctx context.Context) error {
	if db.node != nil {
		return nil
	}
	db.pool.SetMaxIdleConns(0)
	db.readers.closeAllBut(1)
	emptyCache := func(snap *Snapshot) error { return snap.conn.run("PRAGMA shrink_memory") }
	return errors.Join(db.Read(ctx, emptyCache),
		db.queue(ctx, db.alone, &write{quiet: true, fn: func(tx *Tx) error { return emptyCache(tx.Snapshot) }}))
}
