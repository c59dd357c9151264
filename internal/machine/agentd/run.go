package agentd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"superagent/internal/machine"
	"superagent/internal/machine/host"
	"superagent/internal/machine/link"
	"superagent/internal/resident"
)

// linkState is what the daemon leaves for `agentd status`.
type linkState struct {
	Up    bool      `json:"up"`
	Since time.Time `json:"since"`
	Cause string    `json:"cause,omitempty"`
}

func (f folder) lock() (*flock.Flock, error) {
	lock := flock.New(f.path(lockFile))
	// `agentd status` holds it for an instant.
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("agentd is already running on %s; stop it first", f)
	}
	return lock, err
}

func (f folder) run(ctx context.Context) error {
	debug.SetGCPercent(50) // under 1 MB is in use, and by default 4 MB of garbage would gather beside it
	id, err := f.identity()
	if err != nil {
		return err
	}
	policy, err := f.policy()
	if err != nil {
		return err
	}
	lock, err := f.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	local, err := host.Open(
		host.Options{Dir: f.hostDir(), Policy: policy, Hide: []string{string(f)}, Log: log, Relay: id.Relay},
	)
	if err != nil {
		return err
	}
	defer local.Close()

	info := link.Info{OS: runtime.GOOS, Arch: runtime.GOARCH, Write: policy.Write, Read: policy.Read,
		Network: slices.Concat(policy.Network, policy.Intranet), Sandbox: local.Sandbox(), Ask: policy.Ask,
		Secrets: policy.Bindings(), Tools: local.Tools(), Coders: machine.CoderNames(policy.Coders)}
	var state linkState
	afterStart := sync.OnceFunc(resident.ReleaseStartupPages)
	onState := func(down error) {
		next := linkState{Up: down == nil, Since: state.Since}
		if next.Up != state.Up || state.Since.IsZero() {
			next.Since = time.Now()
		}
		if down != nil {
			next.Cause = down.Error()
		}
		if next == state {
			return
		}
		state = next
		log.Info("link", "up", state.Up, "server", id.URL, "machine", id.Name, "cause", state.Cause)
		if err := f.writeJSON(stateFile, state); err != nil {
			log.Warn("recording the link's state", "error", err)
		}
		if state.Up {
			afterStart()
		}
	}
	onState(errors.New("dialling"))
	if err := (link.Agent{Identity: id, Local: local, Info: info, OnState: onState}).Run(ctx); err != nil {
		return errors.Join(
			fmt.Errorf("%w, so its jobs are stopped; to use it again, get a new code and run `agentd join`", err),
			host.StopAll(f.hostDir()),
		)
	}
	return nil
}
