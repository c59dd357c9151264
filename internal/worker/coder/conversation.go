package coder

import (
	"context"
	"reflect"
	"slices"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/state/inbox"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

// conversation is a task's row, inside the transaction that changes it.
type conversation struct {
	store.Conversation
	engine *Engine
	tx     *store.Tx
	config *config.Config
	// lastJob is the agent's job as the change left it.
	lastJob core.Job
}

// The task and the job are read at each use, since most of what is done here changes them.

func (c *conversation) task() core.Task {
	t, _ := c.tx.Task(c.Task)
	return t
}

func (c *conversation) job() core.Job {
	j, _ := c.tx.Job(c.Process.Job)
	return j
}

func (c *conversation) session() core.Session {
	s, _ := c.tx.Session(c.task().Session)
	return s
}

// change applies an edit to a task's conversation, and then does whatever has become due.
func (e *Engine) change(tx *store.Tx, id core.TaskID, edit func(*conversation)) *conversation {
	c := &conversation{engine: e, tx: tx, config: e.Config.Load()}
	before, _ := tx.Conversation(id)
	c.Conversation = before
	c.Process.Turn.Running = slices.Clone(before.Process.Turn.Running) // the one list that is edited in place
	c.findJob()
	edit(c)
	c.advance()
	if !reflect.DeepEqual(before, c.Conversation) {
		tx.SaveConversation(c.Conversation)
	}
	c.lastJob = c.job()
	return c
}

// update commits a change, and gives the agent what that has left for it.
func (e *Engine) update(ctx context.Context, id core.TaskID, edit func(*conversation)) (*conversation, error) {
	c := &conversation{}
	err := e.DB.Write(ctx, func(tx *store.Tx) error {
		c = e.change(tx, id, edit)
		return nil
	})
	if err != nil {
		return c, err
	}
	return c, e.deliver(ctx, c.Conversation, c.lastJob)
}

// deliver writes a conversation's unsent input. The machine skips what it has had, so two may do this at once.
func (e *Engine) deliver(ctx context.Context, c store.Conversation, j core.Job) error {
	p := c.Process
	if p.Unsent == "" && !p.Closing {
		return nil
	}
	m, written := e.Fleet.Machine(j.Machine), p.Written
	for piece := range slices.Chunk([]byte(p.Unsent), machine.MaxChunk) {
		if _, err := m.Input(ctx, machine.Input{Key: j.Key, Offset: written, Data: piece}); err != nil {
			return nil //nolint:nilerr // The job's handler meets the same fault, and delivers this when the machine is back.
		}
		written += int64(len(piece))
	}
	if p.Closing {
		_, _ = m.Input(ctx, machine.Input{Key: j.Key, Offset: written, End: true}) // failing that, it is killed
	}
	if p.Unsent == "" {
		return nil
	}
	return e.DB.Write(ctx, func(tx *store.Tx) error {
		now, _ := tx.Conversation(c.Task)
		if sent := written - now.Process.Written; now.Process.Job == p.Job && sent > 0 {
			now.Process.Unsent, now.Process.Written = now.Process.Unsent[sent:], written
			tx.SaveConversation(now)
		}
		return nil
	})
}

// advance is the one place that decides what happens next.
func (c *conversation) advance() {
	if j := c.job(); j.State == core.JobEnded {
		c.ended(j)
	}
	if c.Process.Job == 0 {
		c.launch()
	}
	if c.Process.Job == 0 {
		return
	}
	if c.Process.Phase == store.Working {
		c.answerWaits()
		c.supervise()
		return
	}
	if !c.job().Stop {
		c.prepare()
	}
	if c.Process.Phase == store.Ready && !c.job().Stop {
		c.proceed()
	}
	c.Process.Closing = c.job().Stop && c.Process.Phase != store.Launching
}

// proceed gives an agent that is between two turns its next prompt, or stops it: a task that waits holds no process.
func (c *conversation) proceed() {
	t := c.task()
	gate := task.Gate(c.tx.Snapshot, c.config, t.ID)
	working := slices.ContainsFunc(c.otherJobs(), func(j core.Job) bool { return !j.Offline })
	switch {
	case gate.Why == task.Free: // a step is about to add to the prompt
	case c.Newest > c.Told && c.mayWork():
		c.prompt()
	case c.halted() || c.overtime() || c.Newest <= c.Told && !working:
		c.stop()
	}
}

// mayWork reports whether the agent may be set to work now. If not, it sees to it that the task is woken when it may.
func (c *conversation) mayWork() bool {
	switch t := c.task(); {
	case c.halted():
		c.wakeWith("you were held up for a while. Go on") // the gate holds only a task that has something to read
	case c.overtime():
		c.askToGoOn()
	case c.RetryAt.After(c.tx.Now):
		c.lookAgain(c.RetryAt)
	case t.State == core.Running:
		return true
	case t.State == core.Waiting && !c.tx.HasUnread(t.Session):
		task.Enqueue(c.tx, t.ID)
	}
	return false
}

func (c *conversation) halted() bool { return task.Halted(c.tx.Snapshot, c.config, c.Task) }

// otherJobs are those of our own tools that the task waits for.
func (c *conversation) otherJobs() []core.Job {
	return slices.DeleteFunc(c.tx.BusyJobs(c.task().Session), func(j core.Job) bool { return j.Tool == toolName })
}

func (c *conversation) stop() {
	if j := c.job(); j.ID != 0 && !j.Stop {
		task.StopJob(c.tx, j)
	}
}

func (c *conversation) lookAgain(at time.Time) {
	c.tx.WakeAt(wake.Session, int64(c.task().Session), at)
}

// note leaves a line for the agent's next prompt, and wakeWith sees to it that there is one.
func (c *conversation) note(line string) {
	inbox.Deliver(c.tx, c.task().Session, core.Item{Kind: core.NoteItem, Ref: c.Task.Ref(), Head: line, Quiet: true})
}

func (c *conversation) wakeWith(line string) {
	if s := c.task().Session; !c.tx.HasUnread(s) {
		inbox.Note(c.tx, s, c.Task.Ref(), "%s", line)
	}
}
