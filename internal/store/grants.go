package store

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"superagent/internal/core"
)

var grants = newTable("grants", `id space kind name task schedule person basis granter source covers created revoked`,
	func(g *core.Grant) []any {
		return []any{&g.ID, &g.Space, &g.Kind, &g.Name, &g.Task, &g.Schedule, &g.For, &g.Basis, &g.By, &g.Source, &g.Covers,
			stamp{&g.Created}, stamp{&g.Revoked}}
	})

// AddGrant stores g and sets its ID.
func (tx *Tx) AddGrant(g *core.Grant) { grants.insert(tx, g) }

// SaveGrant writes g back.
func (tx *Tx) SaveGrant(g core.Grant) { grants.update(tx, g) }

// Grant finds a grant.
func (snap *Snapshot) Grant(id core.GrantID) (core.Grant, bool) { return grants.get(snap, id) }

// TaskGrants lists those of a task's family.
func (snap *Snapshot) TaskGrants(root core.TaskID) []core.Grant {
	return slices.Clone(remembered(snap, grants.name, root, func() []core.Grant {
		return grants.all(snap, `WHERE task = ? AND schedule = 0 AND revoked = 0 ORDER BY id`, root)
	}))
}

// StandingGrants lists those that outlast a task, in all spaces.
func (snap *Snapshot) StandingGrants() []core.Grant { return snap.TaskGrants(0) }

// ScheduleGrants lists those that a schedule hands to its tasks.
func (snap *Snapshot) ScheduleGrants(id core.ScheduleID) []core.Grant {
	return grants.all(snap, `WHERE task = 0 AND schedule = ? AND revoked = 0 ORDER BY id`, id)
}

// Only a hash of an address is kept, since it may be someone's words.
func addressHash(address string) int64 {
	sum := sha256.Sum256([]byte(address))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// AddAddress records that a task's family has been shown an address.
func (tx *Tx) AddAddress(root core.TaskID, address string) {
	tx.exec(`INSERT INTO addresses (task, hash) VALUES (?, ?) ON CONFLICT DO NOTHING`, root, addressHash(address))
}

// HasAddress reports whether it has.
func (snap *Snapshot) HasAddress(root core.TaskID, address string) bool {
	return value[int](snap, `SELECT 1 FROM addresses WHERE task = ? AND hash = ?`, root, addressHash(address)) == 1
}

// DropAddresses forgets those of a task that has ended. If it resumes, it can be shown them again.
func (tx *Tx) DropAddresses(root core.TaskID) { tx.exec(`DELETE FROM addresses WHERE task = ?`, root) }
