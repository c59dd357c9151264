// Package agentd is the program that lends this machine to a Superagent server, within the limits of its owner's policy.
package agentd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/pflag"

	"superagent/internal/install/service"
	"superagent/internal/install/version"
	"superagent/internal/machine/host"
	"superagent/internal/machine/link"
)

const usage = `agentd lends this machine to a Superagent server.

  agentd join URL CODE [--allow DIR]... [--ask] [--insecure]   enrol this machine, then exit
  agentd run                     keep the link up and run the server's jobs
  agentd status [--last N]       show the link, the policy and what ran for which task
  agentd allow JOB [--task]      let a waiting command run, or all of its task
  agentd deny JOB                refuse a waiting command
  agentd install [--print]       write a systemd or launchd unit
  agentd version

Each takes --data DIR (default ~/.agentd). The policy is policy.yaml in that folder.
`

// Main runs the program, and exits if it fails.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err := dispatch(ctx, os.Args[1:])
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "agentd:", err)
	if errors.Is(err, link.ErrRevoked) {
		os.Exit(service.Final)
	}
	os.Exit(1)
}

func dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 || args[0] == "help" || args[0] == "--help" || args[0] == "-h" {
		fmt.Print(usage)
		return nil
	}
	if args[0] == "version" {
		fmt.Println("agentd", version.Version())
		return nil
	}
	flags := pflag.NewFlagSet(args[0], pflag.ContinueOnError)
	flags.Usage = func() { fmt.Print(usage, "\n", flags.FlagUsages()) }
	dir := flags.String("data", "", "the folder for the identity, the policy and the tasks")
	var operands int
	var do func(folder) error
	switch args[0] {
	case "join":
		var o joinOptions
		flags.StringArrayVar(&o.allow, "allow", nil, "a folder that jobs may read and change")
		flags.BoolVar(&o.ask, "ask", false, "make each command wait for your answer")
		flags.BoolVar(&o.insecure, "insecure", false, "accept http to another machine")
		operands = 2
		do = func(f folder) error { return f.join(ctx, flags.Arg(0), flags.Arg(1), o) }
	case "run":
		do = func(f folder) error { return f.run(ctx) }
	case "status":
		last := flags.Int("last", 20, "how many entries of the log to show")
		do = func(f folder) error { return f.status(*last) }
	case "allow":
		task := flags.Bool("task", false, "also allow all else that the job's task asks for")
		operands = 1
		do = func(f folder) error {
			if *task {
				return host.AllowTask.Give(f.hostDir(), flags.Arg(0))
			}
			return host.Allow.Give(f.hostDir(), flags.Arg(0))
		}
	case "deny":
		operands = 1
		do = func(f folder) error { return host.Deny.Give(f.hostDir(), flags.Arg(0)) }
	case "install":
		show := flags.Bool("print", false, "print the unit instead of writing it")
		do = func(f folder) error { return f.install(*show) }
	default:
		return fmt.Errorf("there is no command %q\n\n%s", args[0], usage)
	}
	if err := flags.Parse(args[1:]); err != nil {
		return err
	}
	if flags.NArg() != operands {
		return fmt.Errorf("%s takes %d arguments and got %d\n\n%s", args[0], operands, flags.NArg(), usage)
	}
	if *dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return fmt.Errorf("%w; pass --data", err)
		}
		*dir = filepath.Join(home, ".agentd")
	}
	path, err := filepath.Abs(*dir)
	if err != nil {
		return err
	}
	return do(folder(path))
}

func (f folder) install(show bool) error {
	if _, err := f.identity(); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	file, err := service.Unit{
		Name:        "agentd",
		Description: "Superagent machine daemon",
		Command:     []string{self, "run", "--data", string(f)},
		// Jobs then find the toolchains that this shell does.
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")},
		Log: f.path("agentd.log"),
	}.File()
	if err != nil {
		return err
	}
	if show {
		fmt.Print(file.Content)
		return nil
	}
	if err := file.Write(); err != nil {
		return err
	}
	fmt.Printf("Wrote %s. Start it with:\n  %s\n", file.Path, file.Start)
	return nil
}
