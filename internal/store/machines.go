package store

import (
	"slices"
	"time"

	"superagent/internal/core"
)

var machines = newTable("machines", `name space owner description labels shared task pool phase join_by`,
	func(m *core.Machine) []any {
		return []any{
			&m.Name, &m.Space, &m.Owner, &m.Description, asJSON{&m.Labels}, &m.Shared, &m.Task, &m.Pool, &m.Phase,
			stamp{&m.JoinBy},
		}
	})

// SaveMachine adds or changes a machine.
func (tx *Tx) SaveMachine(m core.Machine) { machines.upsert(tx, m) }

// Machine finds a machine other than the server's own host.
func (snap *Snapshot) Machine(name string) (core.Machine, bool) { return machines.get(snap, name) }

// Machines lists the machines other than the server's own host.
func (snap *Snapshot) Machines() []core.Machine {
	all := slices.Clone(remembered(snap, machines.name, question("all"), func() []core.Machine {
		return machines.all(snap, `ORDER BY name`)
	}))
	for i := range all {
		all[i].Labels = slices.Clone(all[i].Labels)
	}
	return all
}

// RemoveMachine deletes a machine and its credentials.
func (tx *Tx) RemoveMachine(name string) {
	tx.exec(`DELETE FROM machines WHERE name = ?`, name)
	tx.RevokeTokens(JoinCode, name)
	tx.RevokeTokens(MachineToken, name)
}

// Absence is what is known of a machine that jobs cannot reach.
type Absence struct {
	Machine string
	Since   time.Time // when a job first had to wait for it
	Removed string    // why it is gone for good
}

var absences = newTable("absences", `machine since removed`, func(a *Absence) []any {
	return []any{&a.Machine, stamp{&a.Since}, &a.Removed}
})

// Absence is empty, but for the name, for a machine that nothing has missed.
func (snap *Snapshot) Absence(machine string) Absence {
	a, _ := absences.get(snap, machine)
	a.Machine = machine
	return a
}

// SaveAbsence writes a back.
func (tx *Tx) SaveAbsence(a Absence) {
	if a.Since.IsZero() && a.Removed == "" {
		tx.exec(`DELETE FROM absences WHERE machine = ?`, a.Machine)
		return
	}
	absences.upsert(tx, a)
}
