// Package rig runs the real program for tests, against a scripted model and a chat that records
// what it is sent.
package rig

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"superagent/internal/install/datadir"
	"superagent/internal/model/modeltest"
	"superagent/internal/server/client"
	"superagent/internal/store/storetest"
	"superagent/internal/testenv"
)

// Token is the owner's.
const Token = "owner-token-for-tests"

// Models is the start of every configuration that has no `models` of its own.
const Models = `models:
  triage: {api: openai, url: "$MODEL", name: triage}
  router: {api: openai, url: "$MODEL", name: router}
  worker: {api: openai, url: "$MODEL", name: worker}
  watchdog: {api: openai, url: "$MODEL", name: watchdog}
`

// Team is the default configuration. It ends inside `channels`, so that a test can add more.
const Team = `people:
  - {name: Priya, role: owner, accounts: ["team:priya"]}
  - {name: Tom, role: member, accounts: ["team:tom"]}
channels:
  - {name: team, kind: webhook, reply_url: "$SINK", direct: true, mode: candidate, ignore: [build-bot]}
`

// Options describe an agent.
type Options struct {
	Script
	// Config is YAML in which $MODEL and $SINK stand for those servers. Empty means Team.
	Config string
	Env    []string
	// Command is the subcommand and its flags. Empty means serve.
	Command []string
	// Database is a PostgreSQL URL, for a node.
	Database string
	// Stopped leaves the first start to Restart.
	Stopped bool
	// Programs is the folder of another build to run. Empty means this checkout's.
	Programs string
}

// Agent is a running server.
type Agent struct {
	client.Client
	*Sink
	Model *modeltest.Server
	Data  string
	// URL is the server's own, and stays the same across restarts.
	URL string
	Pid int

	t    testing.TB
	opts Options
	cmd  *exec.Cmd
	log  string
}

// Start starts an agent that ends with the test. A request that the model rejects fails the test.
func Start(t testing.TB, opts Options) *Agent {
	t.Helper()
	if server := os.Getenv(PostgresVariable); server != "" && opts.Database == "" {
		opts.Database = storetest.Database(t, server)
	}
	if opts.Database != "" {
		opts.Env = append(opts.Env, "SUPERAGENT_VAULT_KEY="+vaultKey())
	}
	dir := t.TempDir()
	a := &Agent{t: t, opts: opts, Sink: NewSink(t), Model: modeltest.New(t, opts.answer), Data: filepath.Join(dir, "data"), log: filepath.Join(dir, "log")}
	a.Must(os.Mkdir(a.Data, 0o700))
	a.Configure(cmp.Or(opts.Config, Team))
	t.Cleanup(a.finish)
	if !opts.Stopped {
		a.Restart()
	}
	return a
}

// Must ends the test on an error.
func (a *Agent) Must(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

// Configure writes the configuration, for the next start or reload.
func (a *Agent) Configure(config string) {
	if !strings.Contains("\n"+config, "\nmodels:") {
		config = Models + config
	}
	if a.opts.Database != "" {
		config += "\ndatabase: " + a.opts.Database + "\n"
	}
	config = strings.NewReplacer("$MODEL", a.Model.URL, "$ANTHROPIC", a.Model.AnthropicURL, "$SINK", a.Sink.URL).Replace(config)
	a.Must(os.WriteFile(filepath.Join(a.Data, "config.yaml"), []byte(config), 0o600))
}

// Program is the path of superagent or agentd, of the build that this agent runs.
func (a *Agent) Program(name string) string {
	if a.opts.Programs != "" {
		return filepath.Join(a.opts.Programs, name)
	}
	return Binary(a.t, name)
}

// Command is the program with this agent's data folder and token, and no model key of the caller's.
func (a *Agent) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.Program("superagent"), args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "SUPERAGENT_DATA=" + a.Data, "SUPERAGENT_TOKEN=" + Token}, a.opts.Env...)
	return cmd
}

// Run runs a command of the command line, and returns what it printed.
func (a *Agent) Run(args ...string) string {
	a.t.Helper()
	out, err := a.Command(args...).CombinedOutput()
	if err != nil {
		a.t.Fatalf("superagent %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// Refused runs a command that must fail and say why.
func (a *Agent) Refused(why string, args ...string) {
	a.t.Helper()
	if out, err := a.Command(args...).CombinedOutput(); err == nil || !strings.Contains(string(out), why) {
		a.t.Fatalf("superagent %s was not refused with %q: %v\n%s", strings.Join(args, " "), why, err, out)
	}
}

// Restart kills the server if it runs, and starts it again.
func (a *Agent) Restart() {
	a.t.Helper()
	a.Kill()
	log, err := os.OpenFile(a.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	a.Must(err)
	defer log.Close()
	data, args := datadir.Data(a.Data), a.opts.Command
	if args == nil {
		args = []string{"serve"}
	}
	_ = os.Remove(data.Path(datadir.AddressFile))
	a.cmd = a.Command(append(args, "--listen", cmp.Or(strings.TrimPrefix(a.URL, "http://"), "127.0.0.1:0"))...)
	a.cmd.Stdout, a.cmd.Stderr = log, log
	from := len(a.Log())
	a.Must(a.cmd.Start())
	testenv.Until(a.t, "the server to start", func() bool {
		if strings.Contains("\n"+a.Log()[from:], "\nsuperagent: ") {
			a.t.Fatal("the server did not start")
		}
		address := data.Read(datadir.AddressFile)
		a.URL = cmp.Or(address, a.URL)
		return address != ""
	})
	a.Client, a.Pid = client.Client{URL: a.URL, Token: Token}, a.cmd.Process.Pid
}

// Kill ends the server as a crash would.
func (a *Agent) Kill() { _ = a.signal(syscall.SIGKILL) }

// Stop ends the server cleanly.
func (a *Agent) Stop() { a.t.Helper(); a.Must(a.signal(syscall.SIGTERM)) }

// Wait waits for the program to end by itself, and well.
func (a *Agent) Wait() { a.t.Helper(); a.Must(a.signal(0)) }

func (a *Agent) signal(s syscall.Signal) error {
	cmd := a.cmd
	if a.cmd = nil; cmd == nil || cmd.Process == nil {
		return nil
	}
	_, _ = cmd.Process.Signal(s), cmd.Process.Signal(syscall.SIGCONT) // a test may have frozen it
	return cmd.Wait()
}

// Log is all that the server has logged.
func (a *Agent) Log() string {
	b, _ := os.ReadFile(a.log)
	return string(b)
}

func (a *Agent) finish() {
	if a.t.Failed() {
		a.dump()
	}
	if a.cmd != nil {
		a.endJobs()
	}
	if err := a.signal(syscall.SIGTERM); err != nil {
		a.t.Errorf("the server did not stop cleanly: %v", err)
	}
	for _, why := range a.Model.Rejected() {
		if !strings.Contains(why, "context") && !strings.Contains(why, "too long") { // an overflow is for the product to get over
			a.t.Errorf("the model rejected a request: %s", why)
		}
	}
	if log := a.Log(); strings.Contains(log, "panic") {
		a.t.Errorf("the server panicked:\n%s", log)
	}
}

func (a *Agent) dump() {
	var b bytes.Buffer
	requests := a.Model.Requests()
	for _, r := range requests[max(len(requests)-12, 0):] {
		b.WriteString("--- to " + r.Model + "\n" + r.Fresh[:min(len(r.Fresh), 1500)] + "\n")
	}
	sent := a.Sent("")
	for _, m := range sent[max(len(sent)-12, 0):] {
		b.WriteString("--- sent to " + m.Place + m.To + ": " + m.Text + "\n")
	}
	log := a.Log()
	a.t.Logf("the last requests and messages:\n%s--- the log\n%s", b.String(), log[max(len(log)-3000, 0):])
}
