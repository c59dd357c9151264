package job

import (
	"fmt"
	"slices"
	"superagent/internal/core"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
)

// Folder is a task's folder on one machine, with what decides whether it can go.
type Folder struct {
	store.Folder
	Of   core.Task
	Gone bool // its machine no longer belongs
}

// Folders lists them all.
func Folders(snap *store.Snapshot) (all []Folder) {
	for _, f := range snap.Folders() {
		t, _ := snap.Task(f.Task)
		all = append(all, Folder{Folder: f, Of: t, Gone: Gone(snap, f.Machine)})
	}
	return all
}

// FolderGone records that a task's folder no longer exists, and leaves a line that its Worker reads if
// it ever runs again. Otherwise it would go on from a transcript full of files that are not there.
func FolderGone(tx *store.Tx, f store.Folder, why string) {
	tx.RemoveFolder(f)
	t, _ := tx.Task(f.Task)
	if t.State == core.Cancelled {
		return
	}
	inbox.Deliver(tx, t.Session, core.Item{Kind: core.NoteItem, Ref: t.ID.Ref(), Quiet: true, Head: fmt.Sprintf(
		"your folder on %s is gone, with its checkouts, and your next command there starts in an empty one: %s", ShownName(f.Machine), why)})
}

// ShownName is a machine as a Worker names it. Every node's own host is just "host".
func ShownName(machine string) string {
	if core.IsHost(machine) {
		return core.HostMachine
	}
	return machine
}

// CheckoutsOn lists those of a task's checkouts that are on a job's machine. One in the task's folder is recorded
// under the machine's ShownName, and a person's own clone under its real one.
func CheckoutsOn(snap *store.Snapshot, t core.Task, machine string) []store.Checkout {
	return slices.DeleteFunc(snap.Checkouts(t.Family()), func(c store.Checkout) bool {
		return c.Machine != machine && c.Machine != ShownName(machine)
	})
}
