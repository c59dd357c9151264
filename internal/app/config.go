package app

import (
	"context"
	"sync/atomic"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/outbox"
	"superagent/internal/server/command"
	"superagent/internal/session"
	"superagent/internal/state/budget"
	"superagent/internal/state/people"
	"superagent/internal/store"
)

// source is where the configuration and the variables that it names come from.
type source struct {
	Options
	env atomic.Pointer[func(string) string]
}

func (s *source) getenv(name string) string { return (*s.env.Load())(name) }

// configPath is the configuration's file, or "" if there is none.
func (s *source) configPath() string { return s.Data.Config(s.Config) }

// load reads the env file and the configuration. It changes nothing unless both are right.
func (s *source) load() (*config.Config, error) {
	getenv, err := s.Data.Env()
	if err != nil {
		return nil, err
	}
	if s.Getenv != nil {
		getenv = s.Getenv
	}
	c, err := config.Load(s.configPath(), Kinds, getenv)
	if err == nil {
		s.env.Store(&getenv)
		if s.Amend != nil {
			s.Amend(c)
		}
	}
	return c, err
}

func (a *App) reload(ctx context.Context) error {
	a.reloading.Lock()
	defer a.reloading.Unlock()
	c, err := a.base.load()
	if err != nil {
		return core.Invalidf("the old configuration stays in force:\n%w", err)
	}
	a.Config.Store(c)
	a.Log.Info("reloaded the configuration")
	if keys := a.Config.AwaitingRestart(); len(keys) > 0 {
		a.Log.Warn("some changes take effect only when the server is started again", "keys", keys)
	}
	return a.apply(context.WithoutCancel(ctx))
}

// apply makes models, people and channels follow the configuration in force, and wakes all that waits.
func (a *App) apply(ctx context.Context) error {
	c := a.Config.Load()
	for _, problem := range a.base.models.open(c, a.Secrets.Getenv, a.base.Data) {
		a.Log.Warn("triggers will wait for a model", "problem", problem)
	}
	// People first: a channel's first event must already know its author.
	err := a.DB.Write(ctx, func(tx *store.Tx) error {
		for _, name := range people.Sync(tx, c, func(name string) { command.Dismiss(tx, name) }) {
			outbox.Notify(tx, c, outbox.Notice{Personal: true, Text: name + " has none of the accounts of the earlier " + name +
				", and so starts afresh. If it is the same person, list one of their earlier accounts too."})
		}
		a.base.noteToken(tx, c)
		session.ModelsConfigured(tx, c)
		budget.Review(tx, c)
		tx.WakePending()
		return nil
	})
	if err != nil {
		return err
	}
	a.Channels.Apply(a.base.running, a.Intake)
	return a.DB.Write(ctx, func(tx *store.Tx) error {
		a.Channels.Wake(tx)
		if a.base.node != nil {
			job.Removed(tx, core.HostOf(a.base.node.Name), "")
		}
		return nil
	})
}
