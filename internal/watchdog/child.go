package watchdog

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"superagent/internal/install/service"
	"superagent/internal/retry"
	"superagent/internal/server/telemetry"
	"superagent/internal/text"
)

// Child is a server that the Watchdog starts and replaces. It prints its URL once it is ready, and
// stops when its standard input closes, so it never outlives its Watchdog.
type Child struct {
	// Command makes the process. url is the last one's, or "".
	Command func(url string) *exec.Cmd
	Output  io.Writer
	// Ready is called when the first one is.
	Ready func()

	mu      sync.Mutex
	process *os.Process
	url     string
	began   time.Time // when the newest was started
	since   time.Time // when the one that runs became ready, or zero
	deaths  int       // in a row, none after a settled run
	cause   string    // of the last
}

// crashLoop is how many deaths in a row are worth a person's attention at once.
const crashLoop = 3

// URL is where the server listens, or "" before the first is ready.
func (c *Child) URL() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.url
}

// Signal passes a signal on to the server.
func (c *Child) Signal(s os.Signal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil {
		_ = c.process.Signal(s) // it may just have ended
	}
}

// trouble counts the deaths since a server last ran for the time settled.
func (c *Child) trouble(settled time.Duration) (deaths int, cause string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.since.IsZero() && time.Since(c.since) > settled {
		c.deaths, c.cause = 0, ""
	}
	return c.deaths, c.cause
}

// starting reports whether a server is on its way up, and has not yet taken too long over it.
func (c *Child) starting(patience time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.since.IsZero() && time.Since(c.began) < patience
}

func (c *Child) run(ctx context.Context, w *Watchdog) error {
	for {
		err := c.once(ctx, w)
		if err == nil || ctx.Err() != nil {
			w.Log.Info("the server was stopped on purpose, so the Watchdog ends too")
			return nil
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == service.Final && c.URL() == "" {
			return errors.New("the server could not start")
		}
		c.mu.Lock()
		c.deaths++
		c.cause = err.Error()
		c.since = time.Time{}
		wait := retry.Backoff(c.deaths, w.limits().Every/20, 12*w.limits().Every)
		c.mu.Unlock()
		w.Log.Error("the server died, and will be replaced", "cause", err, "in", wait)
		if retry.Sleep(ctx, wait) != nil {
			return nil
		}
	}
}

// once runs one server to its end. A deliberate stop is no error.
func (c *Child) once(ctx context.Context, w *Watchdog) error {
	cmd, said := c.Command(c.URL()), &telemetry.Tail{}
	cmd.Stderr = io.MultiWriter(said, c.Output)
	cmd.WaitDelay = time.Second
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.process, c.began = cmd.Process, time.Now()
	c.mu.Unlock()
	w.Log.Info("started the server", "pid", cmd.Process.Pid)

	running, ended := context.WithCancel(context.WithoutCancel(ctx))
	ready := make(chan struct{})
	frozen := make(chan bool, 1)
	go func() {
		if url, err := bufio.NewReader(out).ReadString('\n'); err == nil {
			first := c.became(strings.TrimSpace(url))
			close(ready)
			if first {
				c.Ready()
			}
		}
	}()
	go func() { frozen <- guard(running, w, cmd.Process, ready) }()
	defer context.AfterFunc(ctx, func() {
		_ = lifeline.Close()
		if retry.Sleep(running, 20*time.Second) == nil {
			_ = cmd.Process.Kill()
		}
	})()
	err = cmd.Wait()
	ended()
	_, complaint, complained := strings.Cut("\n"+text.Tail(said.String(), 2000), "\nsuperagent: ")
	switch {
	case <-frozen:
		return errors.New("it was frozen")
	case cmd.ProcessState.Success() || w.stoppedAt.Load() != nil && cmd.ProcessState.ExitCode() == 1:
		return nil
	case complained:
		return fmt.Errorf("%s (%w)", text.Line(complaint, 300), err)
	}
	return err
}

func (c *Child) became(url string) (first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first = c.url == ""
	c.url = url
	c.since = time.Now()
	return first
}

// guard kills a server that does not answer. It counts missed checks and not time, so that a laptop's
// sleep is no freeze.
func guard(running context.Context, w *Watchdog, server *os.Process, ready <-chan struct{}) (killed bool) {
	for missed, starting := time.Duration(0), true; ; {
		l := w.limits()
		next, limit := time.Now().Add(l.Every), l.Frozen
		select {
		case <-ready:
			if starting {
				missed, starting = 0, false
			}
			if w.alive(running, l.Every) {
				missed = -l.Every
			}
		default:
			limit *= 20 // an upgrade of a large database takes its time
		}
		if running.Err() != nil {
			return false
		}
		if missed += l.Every; missed >= limit {
			_ = server.Signal(syscall.SIGQUIT) // which leaves its stacks in the log, if it can
			_ = retry.Sleep(running, time.Second)
			_ = server.Kill()
			return true
		}
		_ = retry.Sleep(running, time.Until(next))
	}
}
