package task

import (
	"crypto/rand"
	"strings"

	"superagent/internal/core"
	"superagent/internal/store"
)

// newFolder names a task's folder. Machines outlive databases, so the ID alone could name another task's.
func newFolder(id core.TaskID) string { return id.String() + "-" + strings.ToLower(rand.Text()[:8]) }

// RenameFolder gives a task and its sub-workers a folder that exists nowhere yet. The old one can then be
// deleted whenever its machines are reached, even if the task has been resumed by then.
func RenameFolder(tx *store.Tx, root core.TaskID) {
	name := newFolder(root)
	for _, member := range tx.Family(root) {
		change(tx, member.ID, func(t *core.Task) { t.Folder = name })
	}
}
