// Package task is a task's life: its start, its place in the queue, what it has read, and its end. No
// other package changes a task. However one ends, its jobs die, its sub-workers end with it, and
// nothing that was addressed to it is lost.
package task

import (
	"cmp"
	"time"

	"superagent/internal/core"
	"superagent/internal/state/inbox"
	"superagent/internal/store"
	"superagent/internal/store/wake"
	"superagent/internal/text"
)

// Start records a task with its session and puts it in the queue. The caller gives the label,
// mandate and title. A sub-worker shares its parent's folder and exposure.
func Start(tx *store.Tx, t core.Task) core.Task {
	t.Title = text.Line(text.Valid(t.Title), 200)
	t.Brief = text.Valid(t.Brief)
	t.State, t.Created = core.Queued, tx.Now
	t.Began = t.Origins
	t.ReadPrivate = t.Audience.Private()
	t.Priority = core.Asked
	if parent, ok := tx.Task(t.Parent); ok {
		t.Root = parent.Family()
		t.Depth = parent.Depth + 1
		t.Folder = parent.Folder
		t.Label = parent.Label
		t.ReadPrivate, t.ReadBeyond = parent.ReadPrivate, parent.ReadBeyond
		t.Began, t.Cleared = parent.Began, parent.Cleared
		t.Priority = core.FollowUp
	}
	if t.Speculative {
		t.Priority = core.Background
	}
	tx.AddTask(&t)
	s := core.Session{Label: t.Label, Role: core.WorkerRole, Key: "worker " + t.ID.String(), Task: t.ID}
	tx.AddSession(&s)
	t.Session = s.ID
	t.Folder = cmp.Or(t.Folder, newFolder(t.ID))
	tx.SaveTask(t)
	tx.AddLink(t.ID.Ref(), core.DerivedOf, t.Trigger.Ref())
	inbox.Deliver(tx, s.ID, core.Item{Kind: core.TaskItem, Ref: t.ID.Ref(), Trigger: t.Trigger, FromMember: true})
	if t.Parent == 0 {
		tx.Subscribe(t.ID, t.Thread)
		tx.Reindex(t.ID.Ref())
		inbox.Seen(tx, t.Label, t.ID.Ref(), "started for "+t.Trigger.String(), t.Starter)
	}
	tx.Wake(wake.Queue, 0)
	return t
}

// Deliver gives a task an item. A member's words answer its question, end its silence and, if it had
// finished, resume it with its context. The caller has checked Takes.
func Deliver(tx *store.Tx, id core.TaskID, item core.Item) {
	t, _ := tx.Task(id)
	if item.Trigger != 0 {
		tx.AddLink(item.Trigger.Ref(), core.Concerns, id.Ref())
	}
	if item.FromMember && !t.State.Open() {
		recallEnds(tx, t)
		tx.ResumeCheckouts(t.ID)
		keepResult(tx, t)
	}
	inbox.Deliver(tx, t.Session, item)
	if !item.FromMember {
		return
	}
	change(tx, id, func(t *core.Task) {
		t.Speculative, t.Question = false, ""
		t.Spoke = time.Time{}
		if !t.State.Open() {
			t.Ended = time.Time{}
			t.Result, t.Plan = "", ""
			t.PutAside = false
			t.Resumed = item.Trigger
		}
	})
	if t.State != core.Running {
		Enqueue(tx, id)
	}
}

// Takes says why a task cannot be given more, if it cannot. The trigger may be zero.
func Takes(snap *store.Snapshot, t core.Task, from core.Trigger) error {
	_, member := snap.Person(t.Person)
	switch {
	case t.State == core.Cancelled || !member:
		return core.Invalidf("%s was cancelled for good; start a new task if the work is wanted again", t.ID)
	case !t.State.Open() && (from.Person == "" || t.Parent != 0):
		return core.Invalidf("%s has ended, and only a member's message resumes it", t.ID)
	case from.ID != 0 && snap.Linked(from.ID.Ref(), core.HandedBack, t.ID.Ref()):
		return core.Invalidf("%s handed %s back; answer it yourself or start another task", t.ID, from.ID)
	}
	return nil
}

// SetQuestion records what a task has asked and has no answer to. An empty one means that it has its answer.
func SetQuestion(tx *store.Tx, id core.TaskID, question string, files ...core.AttachmentID) {
	change(tx, id, func(t *core.Task) { t.Question = question })
	if question != "" {
		tx.AddExchange(core.Exchange{Task: id, Kind: core.QuestionAsked, Time: tx.Now, Files: files})
	}
}

// keepResult records the result that a task is about to lose.
func keepResult(tx *store.Tx, t core.Task) {
	tx.AddExchange(core.Exchange{Task: t.ID, Kind: core.EarlierResult, Time: cmp.Or(t.Ended, tx.Now), Text: t.Result})
}

// replaceResult is for a task that is open, and may have given a result already.
func replaceResult(tx *store.Tx, t *core.Task, result string) {
	if t.Result != "" && t.Result != result {
		keepResult(tx, *t)
	}
	t.Result = result
}

// SetResult records the result of a task that stays open to follow its threads.
func SetResult(tx *store.Tx, id core.TaskID, result string) {
	closePlan(tx, change(tx, id, func(t *core.Task) { replaceResult(tx, t, result) }), true)
	tx.Reindex(id.Ref())
}

// SetPaused keeps a task and its sub-workers from taking another step, or lets them go on. Their jobs run
// on. A step under way is fenced, since it must not act in a folder that a person is taking over.
func SetPaused(tx *store.Tx, root core.TaskID, paused bool) {
	change(tx, root, func(t *core.Task) { t.Paused = paused })
	for _, member := range tx.Family(root) {
		if paused {
			inbox.Fence(tx, member.Session)
		} else {
			tx.Wake(wake.Session, int64(member.Session))
		}
	}
}

// PutAside records that a person has dealt with a task's failure.
func PutAside(tx *store.Tx, id core.TaskID) { change(tx, id, func(t *core.Task) { t.PutAside = true }) }

// Erase takes the words out of a task that has ended, and out of its records.
func Erase(tx *store.Tx, id core.TaskID) {
	change(tx, id, func(t *core.Task) {
		t.Title = store.Forgotten
		t.Brief = ""
		t.Question = ""
		t.Plan = ""
		t.Result = ""
	})
	tx.EraseTaskRecords(id)
}

// HandOver puts all of one person's tasks and schedules in another's name.
func HandOver(tx *store.Tx, from, to string) { tx.HandOver(from, to) }
