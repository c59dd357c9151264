package repo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/outbox"
	"superagent/internal/store"
	"superagent/internal/store/wake"
	"superagent/internal/text"
)

// sweep removes the folders, job records, caches and mirrors that have outlived their use. Every task's
// end calls it, so it looks at most once an hour.
func (rs *Repos) sweep(ctx context.Context, _ int64) (again time.Time, err error) {
	rs.tidying.Lock()
	defer rs.tidying.Unlock()
	err = rs.forgetCommits(ctx)
	keep, pause, now := rs.Config.Load().Workers.Keep, time.Hour, time.Now()
	if keep > 0 {
		pause = min(keep, pause)
	}
	if next := rs.tidied.Add(pause); now.Before(next) {
		return next, err
	}
	rs.tidied = now
	if keep > 0 {
		var failure error
		again, failure = rs.sweepFolders(ctx, keep)
		err = errors.Join(err, failure)
	}
	cutoff := rs.staleBefore(now)
	err = errors.Join(err, rs.sweepCaches(ctx, cutoff), rs.sweepMirrors(ctx, cutoff, false))
	return wake.Earliest(again, now.Add(24*time.Hour)), err
}

func (rs *Repos) sweepFolders(ctx context.Context, keep time.Duration) (again time.Time, err error) {
	var folders []job.Folder
	if err := rs.DB.Read(ctx, func(snap *store.Snapshot) error { folders = job.Folders(snap); return nil }); err != nil {
		return again, err
	}
	for _, f := range folders {
		switch due := f.Of.Ended.Add(keep); {
		case f.Of.State.Open():
		case due.After(time.Now()):
			again = wake.Earliest(again, due)
		case f.Gone:
			err = errors.Join(err, rs.DB.Write(ctx, func(tx *store.Tx) error {
				job.FolderGone(tx, f.Folder, "that machine has been removed")
				return nil
			}))
		case !f.Kept && rs.Fleet.Online(f.Machine): // another's return brings a sweep
			if failure := rs.tidy(ctx, f); failure != nil && !errors.Is(failure, errChanged) && ctx.Err() == nil {
				rs.Log.Warn("a task's folder could not be cleaned up", "task", f.Of.ID, "machine", f.Machine, "error", failure)
			}
		}
	}
	return again, err
}

// tidy removes a task's job records, and its folder unless that holds, or may hold, the only copy of some work.
func (rs *Repos) tidy(ctx context.Context, f job.Folder) error {
	r, doubt := rs.rescue(ctx, f, true)
	_, database := errors.AsType[*store.Error](doubt)
	if database || errors.Is(doubt, machine.ErrOffline) || errors.Is(doubt, errChanged) || ctx.Err() != nil {
		return doubt
	}
	var what machine.Removal
	err := rs.DB.Read(ctx, func(snap *store.Snapshot) error {
		if now, _ := snap.Task(f.Of.ID); !now.Ended.Equal(f.Of.Ended) || now.Folder != f.Of.Folder {
			return errChanged
		}
		for _, t := range snap.Family(f.Of.ID) {
			for _, j := range snap.TaskJobs(t.ID, everything) {
				if j.Machine == f.Machine {
					what.Jobs = append(what.Jobs, j.Key, j.Key+cacheJob, j.Key+cloneJob)
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if f.Kept = doubt != nil || r.only != ""; !f.Kept {
		what.Folder = f.Of.Folder
	}
	if err := rs.Fleet.Machine(f.Machine).Remove(ctx, what); err != nil {
		return err
	}
	return rs.DB.Write(ctx, func(tx *store.Tx) error {
		if !f.Kept {
			job.FolderGone(tx, f.Folder, "it was cleaned up some time after your task ended"+r.remark())
			rs.Log.Info("a task's folder is removed", "task", f.Of.ID, "machine", f.Machine, "files kept", len(r.saved))
			return nil
		}
		tx.SaveFolder(f.Folder)
		why := r.only
		if doubt != nil {
			why = text.Line(doubt.Error(), 300)
		} else {
			rs.tell(tx, f, fmt.Sprintf("is not being cleaned up, because it holds %s. Tell me what to do with that, "+
				"or erase the task and its folder with `superagent forget %s`", r.only, f.Of.ID))
		}
		rs.Log.Warn("a task's folder is kept", "task", f.Of.ID, "machine", f.Machine, "folder", f.Of.Folder, "why", why)
		return nil
	})
}

// remark tells a Worker where its results are now.
func (r rescued) remark() string {
	if len(r.saved) == 0 {
		return ""
	}
	return fmt.Sprintf(". Your results are kept as the attachments %v", r.saved)
}

// tell gives a task's person news of its folder. Work that nobody asked for keeps quiet, unless it has spoken.
func (rs *Repos) tell(tx *store.Tx, f job.Folder, news string) {
	t, _ := tx.Task(f.Of.ID)
	unheardOf := t.Speculative && len(tx.TaskOutgoing(t.ID, 1)) == 0
	if unheardOf || t.Folder != f.Of.Folder {
		return
	}
	told := outbox.Notify(tx, rs.Config.Load(), outbox.Notice{Label: t.Label, Person: t.Person, Near: t.Thread, Task: t.ID,
		Text: fmt.Sprintf("The folder of %s (%s) on %s %s.", t.ID, t.Title, f.Machine, news)})
	tx.AddLink(told.Ref(), core.DerivedOf, t.ID.Ref())
}

// Vacate saves what it can from an on-demand machine whose task has ended, and tells the person of the
// rest. The machine costs money, so it is not kept for the sake of its folder.
func (rs *Repos) Vacate(ctx context.Context, m core.Machine) error {
	var f job.Folder
	err := rs.DB.Read(ctx, func(snap *store.Snapshot) error {
		for _, folder := range snap.TaskFolders(m.Task) {
			if folder.Machine == m.Name {
				f.Folder = folder
				f.Of, _ = snap.Task(m.Task)
			}
		}
		return nil
	})
	if err != nil || f.Of.ID == 0 {
		return err
	}
	r, doubt := rs.rescue(ctx, f, false)
	if errors.Is(doubt, errChanged) {
		return doubt
	}
	return rs.DB.Write(ctx, func(tx *store.Tx) error {
		job.FolderGone(tx, f.Folder, "that machine was stopped when your task ended"+r.remark())
		switch {
		case f.Of.State == core.Cancelled: // its person wanted no more of it
		case r.only != "":
			rs.tell(tx, f, "goes with that on-demand machine, and with it "+r.only)
		case doubt != nil:
			rs.tell(tx, f, "goes with that on-demand machine, and could not be searched for work that is nowhere else")
		}
		return nil
	})
}
