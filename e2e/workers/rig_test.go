// Package workers_test drives a Worker's tools through the real server, with real git and a real agentd.
package workers_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "superagent/e2e/rig"
	"superagent/internal/channel/github/githubtest"
	"superagent/internal/core"
	"superagent/internal/machine/host"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

// hand is a Worker that the test plays call by call. Between calls it waits for an answer to a question.
type hand struct {
	*Agent
	t     *testing.T
	steps int
	// direct says that the task was asked for in a direct message.
	direct bool
	// say has Priya write in the task's thread.
	say    func(words string)
	laptop *laptop

	mu   sync.Mutex
	next Calls
}

// resumed is what a test tells a finished task, to go on playing its Worker.
const resumed = "one more thing"

// manual starts an agent with one task, from Priya.
func manual(t *testing.T, opts Options) *hand {
	h := &hand{t: t}
	h.say = func(words string) { h.Write(api.Posted{Author: "priya", ReplyTo: "root", Direct: h.direct}, words) }
	opts.Router = Dispatch
	opts.Worker = func(i Item) Calls {
		h.mu.Lock()
		defer h.mu.Unlock()
		switch {
		case i.Kind == "TASK", i.Says("NOTE", resumed):
			return Call("look_again", Args{"text": "later", "at": "24h"})
		case i.Says("EVENT", "next step"):
			return h.next
		}
		return nil
	}
	h.Agent = Start(t, opts)
	return h
}

func (h *hand) begin() *hand {
	h.Write(api.Posted{Author: "priya", ID: "root", Mention: true}, "please help")
	h.Task("W1", core.Waiting)
	return h
}

// do makes calls, and returns all that the Worker read until some words came.
func (h *hand) do(calls Calls, words string) string {
	h.t.Helper()
	return h.after(func() { h.give(calls) }, words)
}

// give has the Worker make calls.
func (h *hand) give(calls Calls) {
	h.mu.Lock()
	h.next = calls
	h.mu.Unlock()
	h.steps++ // one text, sent again and again, would count as a loop
	h.say(fmt.Sprint("next step ", h.steps))
}

func (h *hand) after(act func(), words string) (read string) {
	h.t.Helper()
	h.Settle()
	before := len(h.Requests("worker", ""))
	act()
	testenv.Until(h.t, "the Worker to read "+words, func() bool {
		read = ""
		for _, r := range h.Requests("worker", "")[before:] {
			read += r.Fresh + "\n"
		}
		return strings.Contains(read, words)
	})
	return read
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if absent, ok := strings.CutPrefix(want, "!"); ok == strings.Contains(text, absent) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// app is a repository whose add subtracts.
var app = map[string]string{
	"add.sh":    "echo $(($1 - $2))\n",
	"test.sh":   `[ "$(sh add.sh 2 3)" = 5 ] && echo PASS || { echo "FAIL: 2+3"; exit 1; }` + "\n",
	"AGENTS.md": "Run sh test.sh before every commit.\n",
}

// forge is a GitHub that hosts some files, and the options of an agent that uses it.
func forge(t *testing.T, files map[string]string, config string) (*githubtest.Server, Options) {
	gh := githubtest.New(t, "acme/app")
	gh.Host(files)
	return gh, Options{Env: []string{"GITHUB_TOKEN=" + githubtest.Token, "HOOK=" + githubtest.Secret},
		Config: config + strings.Replace(Team, `"team:priya"`, `"team:priya", "code:priya-gh"`, 1) +
			"  - {name: code, kind: github, repos: [acme/app], login: acme-agent, webhook_secret_env: HOOK, api_url: " + gh.URL + "}\n"}
}

func commitID(text string) string { return Find(`commit ([0-9a-f]{12}) `, text) }

// laptop is a real agentd, whose link passes through a cable that can be pulled.
type laptop struct {
	program string
	data    string
	pid     int
	kill    func()

	mu     sync.Mutex
	pulled bool
	conns  []net.Conn
}

func lend(t testing.TB, a *Agent) *laptop {
	l := &laptop{program: a.Program("agentd"), data: filepath.Join(t.TempDir(), "agentd")}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	a.Must(err)
	go l.carry(listener, strings.TrimPrefix(a.URL, "http://"))
	code := Post[api.Code](a, "/v1/machines", api.Invitation{Name: "laptop", Description: "has the emulator", Labels: []string{"android"}}).Code
	if out, err := l.agentd("join", "http://"+listener.Addr().String(), code).CombinedOutput(); err != nil {
		t.Fatalf("agentd join: %v\n%s", err, out)
	}
	l.kill = func() {}
	l.restart(t)
	t.Cleanup(func() {
		l.kill()
		_, _ = listener.Close(), host.StopAll(filepath.Join(l.data, "host"))
	})
	testenv.Until(t, "the laptop to connect", func() bool { return online(a, "laptop") })
	return l
}

// restart kills agentd, if it runs, and starts it again.
func (l *laptop) restart(t testing.TB) {
	l.kill()
	run := l.agentd("run")
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	l.pid = run.Process.Pid
	l.kill = func() { _, _ = run.Process.Kill(), run.Wait() }
}

func online(a *Agent, name string) bool {
	for _, m := range Get[api.Machines](a, "/v1/machines").Machines {
		if m.Name == name {
			return m.Online
		}
	}
	return false
}

func (l *laptop) agentd(args ...string) *exec.Cmd {
	return exec.Command(l.program, append(args, "--data", l.data)...)
}

func (l *laptop) carry(listener net.Listener, server string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", server)
		if err != nil {
			near.Close()
			continue
		}
		l.mu.Lock()
		l.conns = append(l.conns, near, far)
		l.cut()
		l.mu.Unlock()
		for _, ends := range [][2]net.Conn{{near, far}, {far, near}} {
			go func() {
				_, _ = io.Copy(ends[0], ends[1])
				ends[0].Close()
			}()
		}
	}
}

// cut needs mu.
func (l *laptop) cut() {
	if l.pulled {
		for _, c := range l.conns {
			c.Close()
		}
		l.conns = nil
	}
}

func (l *laptop) pull(out bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pulled = out
	l.cut()
}

// folder is where a task's files are on the laptop.
func (l *laptop) folder(task core.Task) string {
	return filepath.Join(l.data, "host", "tasks", task.Folder)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// held is a command that says it has begun and then waits for a file, "go", in its folder.
const held = `echo began >>began; until [ -e go ]; do sleep 0.05; done`

func release(t *testing.T, dir string) {
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func join(calls ...Calls) Calls { return slices.Concat(calls...) }
