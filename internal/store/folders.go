package store

import (
	"superagent/internal/core"
	"superagent/internal/store/wake"
)

// Folder is a task's folder on one machine, from its first job there until it is removed.
type Folder struct {
	Task    core.TaskID // the top of its family
	Machine string
	// Kept says that it holds work that is nowhere else, and that no job has run there since that was found.
	Kept bool
}

var folders = newTable("folders", `task machine kept`, func(f *Folder) []any { return []any{&f.Task, &f.Machine, &f.Kept} })

// SaveFolder records a folder.
func (tx *Tx) SaveFolder(f Folder) {
	tx.exec(`INSERT INTO folders (task, machine, kept) VALUES (?, ?, ?)
		ON CONFLICT (task, machine) DO UPDATE SET kept = excluded.kept`, f.Task, f.Machine, f.Kept)
}

// RemoveFolder records that a folder no longer exists, and so none of the checkouts in it. A checkout
// knows a node's host only as "host".
func (tx *Tx) RemoveFolder(f Folder) {
	tx.exec(`DELETE FROM folders WHERE task = ? AND machine = ?`, f.Task, f.Machine)
	tx.exec(`DELETE FROM checkouts WHERE task = ? AND (machine = ? OR ? AND machine = ?)`,
		f.Task, f.Machine, core.IsHost(f.Machine), core.HostMachine)
}

// Folders lists them all.
func (snap *Snapshot) Folders() []Folder {
	return folders.all(snap, `ORDER BY task, machine`)
}

// TaskFolders lists the folders of one task's family.
func (snap *Snapshot) TaskFolders(family core.TaskID) []Folder {
	return folders.all(snap, `WHERE task = ? ORDER BY machine`, family)
}

// Host is the machine that "host" means for a task. Among nodes that is the one which first ran a
// job for it, since its folder is there.
func (tx *Tx) Host(family core.TaskID) string {
	node := tx.conn.db.node
	if node == nil {
		return core.HostMachine
	}
	tx.exec(`INSERT INTO task_hosts (task, machine) VALUES (?, ?) ON CONFLICT DO NOTHING`, family, core.HostOf(node.Name))
	return value[string](tx.Snapshot, `SELECT machine FROM task_hosts WHERE task = ?`, family)
}

// LeaveHost lets the tasks whose folders were on a node's host start afresh on another.
func (tx *Tx) LeaveHost(name string) bool {
	return tx.exec(`DELETE FROM task_hosts WHERE machine = ?`, name) > 0
}

// DoomedFolder is the folder of a forgotten task, which its machine has yet to delete.
type DoomedFolder struct {
	Machine string // or InMirrors
	Folder  string
	Task    core.TaskID
}

// InMirrors stands for the server's mirrors, which hold a task's commits under the name of its folder.
const InMirrors = ""

// DoomFolder records one.
func (tx *Tx) DoomFolder(d DoomedFolder) {
	tx.exec(`INSERT INTO doomed_folders (machine, folder, task) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`,
		d.Machine, d.Folder, d.Task)
	tx.Wake(wake.Retain, 0)
	tx.Wake(wake.Sweep, 0)
}

// DoomedFolders lists them all.
func (snap *Snapshot) DoomedFolders() []DoomedFolder {
	return rows(snap, func(d *DoomedFolder) []any { return []any{&d.Machine, &d.Folder, &d.Task} },
		`SELECT machine, folder, task FROM doomed_folders ORDER BY task, machine`)
}

// FolderDeleted records that one no longer exists.
func (tx *Tx) FolderDeleted(d DoomedFolder) {
	tx.exec(`DELETE FROM doomed_folders WHERE machine = ? AND folder = ?`, d.Machine, d.Folder)
}
