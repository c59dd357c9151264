package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
	"superagent/internal/machine/supervisor"
	"superagent/internal/text"
)

// Program is a piped job that serves this process, as an MCP server does, on a Host and under a policy
// of its own. Unlike other jobs it ends when this process does. Its variables are never on disk, and
// what passes to and from it is erased once it has been read. Its home folder lasts from run to run.
type Program struct {
	host   *Host
	key    string
	record supervisor.Record
	argv   []string
	pipe   *machine.Pipe
	close  func() error

	mu    sync.Mutex
	final *Report // once the record is gone
}

// Report is what is known of a Program's troubles.
type Report struct {
	Stderr  string   // the end of it
	Ending  string   // how it ended, if it has
	Refused string   // why its last refused request was
	Hidden  []string // those of its arguments that are files, and that the sandbox keeps from it
	// Confined says that it runs in a sandbox.
	Confined bool
}

var programTask = machine.Task{Folder: "program"}

// StartProgram runs a command with the variables in env. Only one may run from a folder at a time.
func StartProgram(opts Options, argv, env []string) (*Program, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, err
	}
	path = filepath.Join(realPath(filepath.Dir(absolute(path))), filepath.Base(path))
	opts.Policy.Read = slices.Concat(opts.Policy.Read, sandbox.Installed(path, realPath("~")))
	h, err := Open(opts)
	if err != nil {
		return nil, err
	}
	p := &Program{host: h, key: strings.ToLower(rand.Text()), argv: slices.Concat([]string{path}, argv[1:])}
	p.record, _ = record(h.opts.Dir, p.key) // the key is valid
	if !p.sees(path) {
		p.argv[0] = sandbox.Real(path) // it is a link in a folder that is not the program's
	}
	lifeline, err := p.start(env)
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	p.pipe = machine.OpenPipe(context.Background(), func() machine.Machine { return h }, p.key, machine.Position{})
	p.close = sync.OnceValue(func() error { return p.end(lifeline) })
	return p, nil
}

// start returns our end of the lifeline.
func (p *Program) start(env []string) (*os.File, error) {
	for _, left := range records(p.host.opts.Dir) { // by a process that was killed
		if err := errors.Join(left.Stop(), left.Await(), os.RemoveAll(string(left))); err != nil {
			return nil, err
		}
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	if p.host.Sandbox().Kind == sandbox.None {
		env = slices.Concat([]string{"HOME=" + absolute("~"), "NO_PROXY=*", "no_proxy=*"}, env)
	}
	err = p.record.Start(p.host.Supervisor(), theirs, func() (supervisor.Spec, error) { return p.prepare(env) })
	if err != nil {
		ours.Close()
		return nil, err
	}
	go json.NewEncoder(ours).Encode(lastWins(env)) //nolint:errcheck // If no supervisor reads it, the record says why.
	return ours, nil
}

func (p *Program) prepare(private []string) (supervisor.Spec, error) {
	spec, err := p.host.prepare(machine.Command{Key: p.key, Task: programTask, Piped: true}, nil)
	if err != nil {
		return spec, err
	}
	plan := &spec.Plan
	plan.Argv = p.argv
	plan.Env = slices.DeleteFunc(plan.Env, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(private, func(other string) bool { return strings.HasPrefix(other, name+"=") })
	})
	switch plan.Kind {
	case sandbox.None:
		plan.Dir = absolute(".")
	case sandbox.Namespaces:
		err = p.openNames(plan)
	}
	return spec, err
}

// openNames lets the program connect to each host that its policy names exactly, through the broker all
// the same. Database drivers know no proxy, and nor does fetch in Node before version 22.21.
func (p *Program) openNames(plan *sandbox.Plan) error {
	const most = 100 // their doors must fit in one message
	policy := p.host.opts.Policy
	hosts := "127.0.0.1 localhost\n::1 localhost\n"
	var names []string
	for _, entry := range slices.Concat(policy.Network, policy.Intranet) {
		host, _ := machine.ParseHost(entry) // the policy has been checked
		if host.Wild() || host.Literal() || len(plan.Names) >= 2*most {
			continue
		}
		if !slices.Contains(names, host.Name) {
			names = append(names, host.Name)
			hosts += fmt.Sprintf("127.1.0.%d %s\n", len(names), host.Name)
		}
		ports := []int{host.Port}
		if host.Port == 0 {
			ports = []int{80, 443}
		}
		for _, port := range ports {
			name := sandbox.Name{Target: fmt.Sprint(host.Name, ":", port), Port: port,
				Address: [4]byte{127, 1, 0, byte(slices.Index(names, host.Name) + 1)}}
			if !slices.Contains(plan.Names, name) {
				plan.Names = append(plan.Names, name)
			}
		}
	}
	plan.HostsFile = filepath.Join(string(p.record), "hosts")
	return os.WriteFile(plan.HostsFile, []byte(hosts), 0o600)
}

// sees reports whether the sandbox shows a path to the program.
func (p *Program) sees(path string) bool {
	rules := slices.Concat(p.host.policyRules(), p.host.surroundings().rules, p.host.etc.closed())
	return p.host.Sandbox().Kind == sandbox.None || rules.For(path).Access != sandbox.Hidden
}

func (p *Program) Write(data []byte) (int, error) { return p.pipe.Write(data) }

func (p *Program) Read(into []byte) (int, error) {
	n, err := p.pipe.Read(into)
	if n > 0 {
		to := p.pipe.Position().Read
		_ = p.record.EraseStdout(to-int64(n), to) // failing that, it goes with the record
	}
	return n, err
}

// Close ends the program's input, gives it a second to end by itself, and kills it.
func (p *Program) Close() error { return p.close() }

func (p *Program) end(lifeline *os.File) error {
	_ = p.pipe.Close() // it fails if the program never began
	grace, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = p.host.Wait(grace, p.key)
	report := p.Report()
	p.mu.Lock()
	p.final = &report
	p.mu.Unlock()
	return errors.Join(lifeline.Close(), p.record.Await(), os.RemoveAll(string(p.record)), p.host.Close())
}

// Report says what is known now, or was when the program was closed.
func (p *Program) Report() Report {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.final != nil {
		return *p.final
	}
	const tail = 600
	sized, _ := p.record.Output(0, 0) // with no output there is less to say
	last, _ := p.record.Output(max(0, sized.Size-tail), tail)
	report := Report{Stderr: strings.TrimSpace(text.Valid(string(last.Data))), Refused: last.Refused,
		Confined: p.host.Sandbox().Kind != sandbox.None}
	if !p.record.Alive() {
		exit := p.record.Exit()
		report.Ending = cmp.Or(exit.Reason, fmt.Sprint("it ended with code ", exit.Code))
	}
	for _, arg := range p.argv[1:] {
		if _, value, isOption := strings.Cut(arg, "="); isOption {
			arg = value
		}
		if _, err := os.Stat(arg); err == nil && report.Confined && !p.sees(realPath(arg)) {
			report.Hidden = append(report.Hidden, absolute(arg))
		}
	}
	return report
}
