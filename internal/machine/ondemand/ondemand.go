// Package ondemand runs the owner's commands that bring up a machine for one task and remove it
// afterwards. Names and codes reach them as variables, never as part of the command's text.
package ondemand

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"superagent/internal/machine"
	"superagent/internal/text"
)

// Instance is one on-demand machine.
type Instance struct {
	Name string
	URL  string // of the server, as the machine sees it
	Code string // for agentd join; Down needs none
}

// Up runs the start command. The machine may join some time after it returns.
func Up(ctx context.Context, s machine.OnDemand, m Instance) error {
	return run(ctx, s, "start", s.Start, m)
}

// Down runs the stop command.
func Down(ctx context.Context, s machine.OnDemand, m Instance) error {
	return run(ctx, s, "stop", s.Stop, m)
}

func run(ctx context.Context, s machine.OnDemand, verb, script string, m Instance) error {
	// Unlike a pipe, a file can go on being written by what the command leaves running.
	output, err := os.CreateTemp("", "superagent-"+verb)
	if err != nil {
		return fmt.Errorf("preparing the %s command of the machine %s: %w", verb, m.Name, err)
	}
	defer output.Close()
	_ = os.Remove(output.Name()) // at worst a small file stays

	limit := s.Limit()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not return within %v", limit))
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script)
	cmd.Env = append(os.Environ(), "SUPERAGENT_URL="+m.URL, "SUPERAGENT_CODE="+m.Code, "SUPERAGENT_MACHINE="+m.Name)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err = cmd.Run(); err == nil {
		return nil
	}
	size, _ := output.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(output, max(0, size-4000), 4000))
	said := text.Tail(machine.NewMasker(m.Code).Mask(text.Valid(string(tail))), 2000)
	return fmt.Errorf("the %s command of the machine %s failed: %w\n%s", verb, m.Name, cmp.Or(context.Cause(ctx), err),
		text.Indent(said))
}
