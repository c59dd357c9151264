package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine/ondemand"
	"superagent/internal/outbox"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

// Sweep drops the links of revoked machines, and has each on-demand machine looked at. They are tended apart, since their commands are slow.
func (f *Fleet) Sweep(ctx context.Context, _ int64) (time.Time, error) {
	var made []core.Machine
	var gone []string
	err := f.DB.Read(ctx, func(snap *store.Snapshot) error {
		gone = slices.DeleteFunc(slices.Collect(maps.Keys(f.Hub.Linked())), func(name string) bool { return !job.Gone(snap, name) })
		made = slices.DeleteFunc(snap.Machines(), func(m core.Machine) bool { return m.Pool == "" })
		return nil
	})
	if err == nil {
		for _, name := range gone {
			f.Hub.Disconnect(name)
		}
	}
	if err != nil || len(made) == 0 {
		return time.Time{}, err
	}
	return time.Time{}, f.DB.Write(ctx, func(tx *store.Tx) error {
		for _, m := range made {
			tx.Wake(wake.Machines, int64(m.Task))
		}
		return nil
	})
}

// instance is an on-demand machine and all that decides its next step.
type instance struct {
	core.Machine
	wanted bool // its task is open
	busy   bool // it has jobs
}

// Tend is the handler of wake.Machines: it starts and removes one task's on-demand machines.
func (f *Fleet) Tend(ctx context.Context, task int64) (again time.Time, err error) {
	var all []instance
	err = f.DB.Read(ctx, func(snap *store.Snapshot) error {
		t, _ := snap.Task(core.TaskID(task))
		for _, m := range snap.Machines() {
			if m.Pool != "" && m.Task == t.ID {
				all = append(all, instance{m, t.State.Open(), len(snap.LiveJobsOn(m.Name)) > 0})
			}
		}
		return nil
	})
	for _, m := range all {
		next, failure := f.tend(ctx, m)
		err = errors.Join(err, failure)
		again = wake.Earliest(again, next)
	}
	return again, err
}

func (f *Fleet) tend(ctx context.Context, m instance) (again time.Time, err error) {
	pool, configured := f.Config.Load().Pool(m.Pool)
	switch online := f.Online(m.Name); {
	case !m.wanted && m.busy && online: // its jobs are being killed, and their ends bring a sweep
		return again, nil
	case !m.wanted:
		if err := f.Vacate(ctx, m.Machine); err != nil {
			return again, err
		}
		return again, f.remove(ctx, m, "its task ended")
	case m.Phase == core.Revoked:
		return again, f.remove(ctx, m, "it was revoked. Your next command there starts another, with none of its files")
	case m.Phase == core.Joined:
		return again, nil
	case online:
		return again, f.setPhase(ctx, m, core.Joined, time.Time{})
	case !configured:
		return again, f.remove(ctx, m, "its kind is no longer configured")
	case m.Phase != core.Joining:
		return f.start(ctx, m, pool)
	case time.Now().Before(m.JoinBy):
		return m.JoinBy, nil
	}
	return again, f.remove(ctx, m, "it was started but did not join in time")
}

// setPhase leaves alone a machine that was revoked meanwhile.
func (f *Fleet) setPhase(ctx context.Context, m instance, phase core.Phase, joinBy time.Time) error {
	return f.DB.Write(ctx, func(tx *store.Tx) error {
		if now, ok := tx.Machine(m.Name); ok && now.Phase != core.Revoked {
			now.Phase, now.JoinBy = phase, joinBy
			tx.SaveMachine(now)
		}
		return nil
	})
}

func (f *Fleet) start(ctx context.Context, m instance, pool config.Pool) (deadline time.Time, err error) {
	made := ondemand.Instance{Name: m.Name, URL: cmp.Or(f.Config.Load().URL, f.URL())}
	if made.URL == "" {
		return time.Now().Add(100 * time.Millisecond), nil // the server is not listening yet
	}
	if m.Phase == core.Starting {
		_ = ondemand.Down(ctx, pool.OnDemand, made) // a crash may have left half a machine, or none
	}
	m.Phase = core.Starting
	err = f.DB.Write(ctx, func(tx *store.Tx) (err error) {
		made.Code, err = Invite(tx, m.Machine)
		return err
	})
	if err != nil {
		return deadline, err
	}
	if err := ondemand.Up(ctx, pool.OnDemand, made); ctx.Err() != nil {
		return deadline, nil
	} else if err != nil {
		return deadline, f.remove(ctx, m, err.Error())
	}
	deadline = time.Now().Add(pool.Limit())
	return deadline, f.setPhase(ctx, m, core.Joining, deadline)
}

// remove stops a machine and fails what waits for it. A machine that may still be running costs
// money, so the owner hears of one that would not stop.
func (f *Fleet) remove(ctx context.Context, m instance, why string) error {
	var stuck error
	if pool, ok := f.Config.Load().Pool(m.Pool); !ok && m.Phase != "" {
		stuck = fmt.Errorf("%s is no longer under on_demand", m.Pool)
	} else if m.Phase != "" {
		stuck = ondemand.Down(ctx, pool.OnDemand, ondemand.Instance{Name: m.Name, URL: cmp.Or(f.Config.Load().URL, f.URL())})
	}
	defer f.Hub.Disconnect(m.Name)
	return f.DB.Write(ctx, func(tx *store.Tx) error {
		if stuck != nil {
			outbox.Notify(tx, f.Config.Load(), outbox.Notice{
				Text: fmt.Sprintf("The on-demand machine %s may still be running; remove it by hand. %v", m.Name, stuck),
			})
		}
		if m.wanted {
			job.Removed(tx, m.Name, why)
		}
		forget(tx, m.Name)
		return nil
	})
}
