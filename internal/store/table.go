package store

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"superagent/internal/core"
)

// table maps a struct to a row. fields gives a pointer for each column, in the order of columns,
// and serves for both reading and writing. The first column is the key.
type table[T any] struct {
	name   string
	fields func(*T) []any
	// selectSQL ends before its WHERE.
	selectSQL, getSQL, insertSQL, returningSQL, updateSQL, addSQL, upsertSQL string
}

func newTable[T any](name, columns string, fields func(*T) []any) *table[T] {
	all := strings.Fields(columns)
	key, rest := all[0], all[1:]
	list := strings.Join(rest, ", ")
	marks := strings.Repeat(", ?", len(rest))[2:]
	t := &table[T]{name: name, fields: fields}
	t.selectSQL = "SELECT " + key + ", " + list + " FROM " + name + " "
	t.getSQL = t.selectSQL + "WHERE " + key + " = ?"
	t.insertSQL = "INSERT INTO " + name + " (" + list + ") VALUES (" + marks + ")"
	t.returningSQL = t.insertSQL + " RETURNING " + key
	t.updateSQL = "UPDATE " + name + " SET (" + list + ") = (" + marks + ") WHERE " + key + " = ?"
	t.addSQL = "INSERT INTO " + name + " (" + key + ", " + list + ") VALUES (?, " + marks + ")"
	t.upsertSQL = t.addSQL + " ON CONFLICT (" + key +
		") DO UPDATE SET (" + list + ") = (excluded." + strings.Join(rest, ", excluded.") + ")"
	return t
}

func (t *table[T]) get(snap *Snapshot, key any) (row T, ok bool) {
	ok = !reflect.ValueOf(key).IsZero() && snap.one(t.getSQL, []any{key}, t.fields(&row)...)
	return row, ok
}

func (t *table[T]) first(snap *Snapshot, clause string, args ...any) (row T, ok bool) {
	ok = snap.one(t.selectSQL+clause+" LIMIT 1", args, t.fields(&row)...)
	return row, ok
}

func (t *table[T]) all(snap *Snapshot, clause string, args ...any) []T {
	return rows(snap, t.fields, t.selectSQL+clause, args...)
}

// insert lets the database choose the key, and sets it in row.
func (t *table[T]) insert(tx *Tx, row *T) {
	f := t.fields(row)
	if tx.conn.db.node != nil {
		tx.one(t.returningSQL, f[1:], f[0])
	} else if id := tx.skipsTo(t.name); id != 0 {
		reflect.ValueOf(f[0]).Elem().SetInt(id)
		tx.exec(t.addSQL, f...)
	} else if result := tx.result(t.insertSQL, f[1:]); result != nil { // SQLite builds a table for each RETURNING
		id, err := result.LastInsertId()
		tx.fail(err)
		reflect.ValueOf(f[0]).Elem().SetInt(id)
	}
}

// update fails if there is no such row, which is what saving the result of a failed look-up comes to.
func (t *table[T]) update(tx *Tx, row T) {
	f := t.fields(&row)
	if tx.exec(t.updateSQL, append(f[1:], f[0])...) == 0 {
		tx.fail(fmt.Errorf("updating %s: there is no row %v", t.name, reflect.ValueOf(f[0]).Elem()))
	}
}

// add inserts a row that brings its own key.
func (t *table[T]) add(tx *Tx, row T) { tx.exec(t.addSQL, t.fields(&row)...) }

func (t *table[T]) upsert(tx *Tx, row T) { tx.exec(t.upsertSQL, t.fields(&row)...) }

// stamp stores a time as Unix milliseconds, and the zero time as 0.
type stamp struct{ t *time.Time }

func at(t time.Time) stamp { return stamp{&t} }

func (s stamp) Value() (driver.Value, error) {
	if s.t.IsZero() {
		return int64(0), nil
	}
	return s.t.UnixMilli(), nil
}

// The times that read back: from 2 January of the year 1 to 30 December 9999. JSON can write only a
// year of four digits, and these have one in every zone. Without the bound, one mail with a wild date
// would break every list that shows it.
const (
	firstStamp = -62135510400000
	lastStamp  = 253402128000000
)

func (s stamp) Scan(src any) error {
	*s.t = time.Time{}
	if ms, _ := src.(int64); ms != 0 {
		*s.t = time.UnixMilli(min(max(ms, firstStamp), lastStamp))
	}
	return nil
}

// asJSON stores what v points to as JSON text. Every step reads its whole transcript so, hence the faster decoder.
type asJSON struct{ v any }

func (j asJSON) Value() (driver.Value, error) {
	b, err := json.Marshal(j.v)
	return string(b), err
}

func (j asJSON) Scan(src any) error {
	s, ok := src.(string)
	if !ok {
		return fmt.Errorf("%w: expected JSON text, found %T", ErrDamaged, src)
	}
	if err := fastjson.Unmarshal([]byte(s), j.v); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return nil
}

// before turns "no cursor" into one above every ID.
func before[N ~int64](cursor N) int64 {
	if cursor == 0 {
		return 1 << 62
	}
	return int64(cursor)
}

// stated stores origins, and refuses a row that states none.
type stated struct{ origins *core.Origins }

func (s stated) Value() (driver.Value, error) {
	if *s.origins == 0 {
		return nil, errors.New("the row does not say whose words it holds")
	}
	return int64(*s.origins), nil
}

func (s stated) Scan(src any) error {
	n, _ := src.(int64)
	*s.origins = core.Origins(n)
	return nil
}
