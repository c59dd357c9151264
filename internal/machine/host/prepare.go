package host

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
	"superagent/internal/machine/supervisor"
)

// maxScript is under what Linux takes as one argument.
const maxScript = 120 << 10

// prepare turns a command into a supervisor's instructions, or says why it is refused.
func (h *Host) prepare(c machine.Command, bindings []machine.Binding) (_ supervisor.Spec, err error) {
	if c.Coder != nil {
		if c, err = h.asCoder(c); err != nil {
			return supervisor.Spec{}, err
		}
	}
	spec := supervisor.Spec{
		Command:    c,
		Limits:     h.opts.Policy.Limits(c.Timeout, h.surroundings().memory),
		Crew:       h.crew(c.Task),
		BrokerFile: h.broker.PortFile(),
		Token:      rand.Text(),
		Bindings:   bindings,
	}
	if err := errors.Join(h.note(Entry{Task: c.Task, Key: c.Key, What: c.Script}), check(c, bindings)); err != nil {
		return spec, err
	}
	view, err := h.view(c.Task, c.Dir)
	if err != nil {
		return spec, err
	}
	dir, err := view.Resolve(c.Dir, sandbox.Read)
	if err != nil {
		return spec, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return spec, fmt.Errorf("there is no folder %s to run the command in", c.Dir)
	}
	if c.Cache != "" {
		cache := filepath.Join(h.opts.Dir, "tasks", c.Cache)
		view.Rules = append(view.Rules, sandbox.Rule{Path: cache, Access: sandbox.Read})
		c.Env = append(slices.Clone(c.Env), "SUPERAGENT_CACHE="+cache)
	}
	state := h.sandbox()
	if state.Kind == "" {
		return spec, errors.New(state.Note)
	}
	around := h.surroundings()
	plan := sandbox.Plan{
		Kind: state.Kind, Argv: []string{around.shell, "-c", c.Script}, Dir: dir,
		Rules:      slices.Concat(view.Rules, around.rules, h.etc.closed()),
		ProxyLogin: c.Key + ":" + spec.Token, Tmp: h.private(c.Task, "tmp"), Processes: spec.Limits.Processes,
	}
	if c.Coder != nil {
		if err := h.planCoder(&plan, *c.Coder); err != nil {
			return spec, err
		}
	}
	tmp := plan.Tmp
	if plan.Kind == sandbox.Namespaces {
		tmp = "/tmp" // the same folder, by a name short enough for a socket
	}
	network, err := h.connect(&plan, h.passFor(spec))
	if err != nil {
		return spec, err
	}
	caches, err := h.warm(&spec, plan.Kind)
	if err != nil {
		return spec, err
	}
	own := []string{"HOME=" + view.Home, "TMPDIR=" + tmp}
	if c.OwnTools {
		own = append(own, around.ownTools(view.Home)...)
	}
	plan.Env = lastWins(slices.Concat(around.env, caches, own, around.owners, c.Env, network))
	spec.Plan, spec.Absent = plan, view.Absent
	spec.Crew.Use()
	spec.Ask = h.asks(c.Task)
	if spec.Ask {
		h.opts.Log.Warn("a command waits for the owner's answer", "job", c.Key, "task", c.Task.ID)
	}
	return spec, nil
}

func check(c machine.Command, bindings []machine.Binding) error {
	if len(c.Script) > maxScript {
		return fmt.Errorf("a command has at most %d bytes; write it to a file and run that", maxScript)
	}
	if strings.ContainsRune(c.Script+strings.Join(c.Env, ""), 0) {
		return errors.New("a command and its variables cannot hold a NUL byte")
	}
	var errs []error
	if c.Cache != "" {
		errs = append(errs, machine.CheckName("cache", c.Cache))
	}
	if c.Warm != "" {
		errs = append(errs, machine.CheckName("cache", c.Warm))
	}
	for _, variable := range c.Env {
		if strings.Index(variable, "=") < 1 {
			errs = append(errs, fmt.Errorf("the variable %.40q must be written NAME=value", variable))
		}
	}
	for _, host := range c.Hosts {
		_, err := machine.ParseHost(host)
		errs = append(errs, err)
	}
	for _, b := range bindings {
		errs = append(errs, machine.Secret{Name: b.Name, Hosts: b.Hosts}.Check())
	}
	return errors.Join(errs...)
}

// lastWins drops a variable's earlier settings, since programs differ in which one they take.
func lastWins(env []string) []string {
	var kept []string
	seen := map[string]bool{}
	for _, variable := range slices.Backward(env) {
		if name, _, _ := strings.Cut(variable, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, variable)
		}
	}
	return kept
}
