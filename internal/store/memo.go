package store

import (
	"regexp"
	"strings"
)

// memo holds what a transaction has read, by table and key. One step asks for the same few rows many times, and on
// PostgreSQL each question is a round trip during which every other writer waits.
//
// It cannot go stale: a transaction sees no other's changes, each of its own statements empties what is held of the
// table that it changes, and no change to one table changes another.
type memo map[string]map[any]any

// maxRemembered bounds the answers held for one table, for the transactions that go through all of its rows.
const maxRemembered = 64

// remembered gives what read gave for a key earlier in the transaction, or calls it. read must depend on the one table
// alone, and two different questions about a table must have different keys. All callers get the same answer, so
// whoever hands one on must copy its slices and pointers.
func remembered[T any](snap *Snapshot, table string, key any, read func() T) T {
	held := snap.conn.memo[table]
	if answer, ok := held[key]; ok && snap.err == nil {
		return answer.(T)
	}
	answer := read()
	if snap.err != nil {
		return answer
	}
	if held == nil || len(held) == maxRemembered {
		held = map[any]any{}
		snap.conn.memo[table] = held
	}
	held[key] = answer
	return answer
}

// question is a key that no row has.
type question string

// recall is get through the memo.
func (t *table[T]) recall(snap *Snapshot, key any) (T, bool) {
	return rememberedRow(snap, t.name, key, func() (T, bool) { return t.get(snap, key) })
}

// held gives a row only if recall has it already.
func (t *table[T]) held(snap *Snapshot, key any) (T, bool) {
	f, _ := snap.conn.memo[t.name][key].(found[T])
	return f.row, f.ok && snap.err == nil
}

type found[T any] struct {
	row T
	ok  bool
}

// rememberedRow is remembered for a row that may not be there.
func rememberedRow[T any](snap *Snapshot, table string, key any, read func() (T, bool)) (T, bool) {
	f := remembered(snap, table, key, func() (f found[T]) {
		f.row, f.ok = read()
		return f
	})
	return f.row, f.ok
}

// anyTable is what a statement changes when its first words do not say.
const anyTable = "*"

var changingTable = regexp.MustCompile(`^(?:INSERT INTO|UPDATE|DELETE FROM) ([a-z_]+)\s`)

// changedBy names the table that a statement changes, or gives "" for one that only reads.
func changedBy(query string) string {
	if strings.HasPrefix(query, "SELECT ") || strings.HasPrefix(query, "SAVEPOINT ") || strings.HasPrefix(query, "RELEASE ") {
		return ""
	}
	if match := changingTable.FindStringSubmatch(query); match != nil {
		return match[1]
	}
	return anyTable // which includes the beginning and the end of a transaction
}

func (m memo) forget(table string) {
	if table == anyTable {
		clear(m)
	}
	delete(m, table)
}

// hasRows spares many questions about a table that is nearly always empty.
func (snap *Snapshot) hasRows(table string) bool {
	return remembered(snap, table, question("any"), func() bool { return value[int](snap, `SELECT 1 FROM `+table+` LIMIT 1`) == 1 })
}
