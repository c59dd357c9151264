package host

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"superagent/internal/machine"
	"superagent/internal/machine/broker"
	"superagent/internal/machine/sandbox"
	"superagent/internal/machine/supervisor"
	"superagent/internal/text/charset"
)

// pass tells the broker what a running job may reach. It goes by the record, and so holds across a restart.
func (h *Host) pass(key, token string) (broker.Pass, bool) {
	r, err := record(h.opts.Dir, key)
	if err != nil {
		return broker.Pass{}, false
	}
	spec, err := r.Spec()
	if err != nil || subtle.ConstantTimeCompare([]byte(token), []byte(spec.Token)) != 1 || !r.Alive() {
		return broker.Pass{}, false
	}
	pass := h.passFor(spec)
	if r.Withdrawn() {
		lost := pass
		pass = h.passFor(supervisor.Spec{})
		pass.LostSecretHosts, pass.LostHosts = lost.BoundHosts(), h.extraHosts(spec.Command)
	}
	pass.Outside = func() error { return h.markOutside(r, spec.Command) }
	pass.Refused = func(why string) {
		h.marking.Lock()
		defer h.marking.Unlock()
		_ = r.NoteRefusal(why) // the answer to the request says it too
	}
	return pass, true
}

// passFor is what a job may reach as long as nothing is withdrawn.
func (h *Host) passFor(spec supervisor.Spec) broker.Pass {
	policy, c := h.opts.Policy, spec.Command
	pass := broker.Pass{
		Network:     slices.Concat(policy.Network, h.extraHosts(c)),
		Intranet:    policy.Intranet,
		OwnKeysOnly: c.Coder != nil,
		Secrets:     append(h.ownSecrets(c.Secrets), h.coderKeys(c)...),
	}
	if !policy.NoRegistries {
		pass.Network = append(pass.Network, machine.Registries...)
	}
	if h.opts.Relay == nil {
		pass.Secrets = append(pass.Secrets, h.opts.Secrets.Named(c.Secrets)...)
	} else {
		pass.Relayed = spec.Bindings
		pass.Relay = func(r *http.Request) (*http.Response, error) { return h.opts.Relay(c.Key, r) }
	}
	return pass
}

// extraHosts are those of a command's hosts that the policy lets the server add.
func (h *Host) extraHosts(c machine.Command) []string {
	if h.opts.Relay == nil || h.opts.Policy.ServerHosts {
		return c.Hosts
	}
	return nil
}

// Withdraw implements machine.Machine.
func (h *Host) Withdraw(_ context.Context, key string) error {
	r, err := record(h.opts.Dir, key)
	if err != nil {
		return err
	}
	defer h.broker.Recheck(key)
	if err := r.Withdraw(); err != nil {
		return fmt.Errorf("withdrawing the secrets and hosts of the job %s: %w", key, err)
	}
	return nil
}

// ownSecrets reads the values anew each time, so that a file can be changed while jobs run.
func (h *Host) ownSecrets(names []string) []machine.Secret {
	var secrets []machine.Secret
	for _, s := range h.opts.Policy.Secrets {
		if !slices.Contains(names, s.Name) {
			continue
		}
		value := os.Getenv(s.Env)
		if s.File != "" {
			data, _ := os.ReadFile(realPath(s.File)) // reported below
			value = strings.TrimSpace(charset.Text(data))
		}
		if value == "" {
			h.opts.Log.Warn("a secret of this machine is empty or unreadable, so jobs go without it", "secret", s.Name,
				"from", s.Env+s.File)
			continue
		}
		secrets = append(secrets, machine.Secret{Name: s.Name, Value: value, Hosts: s.Hosts})
	}
	return secrets
}

// connect adds to the plan what the job needs to use its pass, and returns the variables for it.
func (h *Host) connect(plan *sandbox.Plan, pass broker.Pass) ([]string, error) {
	// Programs leave loopback addresses out of the proxy, as they must to reach the job's own
	// servers. In namespaces an allowed loopback port is therefore opened inside. Elsewhere, or with
	// no port given, programs are told to use the proxy for everything.
	direct := "localhost,127.0.0.1,::1"
	for _, p := range pass.Loopbacks() {
		if plan.Kind != sandbox.Namespaces || p.Port == 0 {
			direct = ""
		} else if !slices.Contains(plan.Ports, p.Port) {
			plan.Ports = append(plan.Ports, p.Port)
		}
	}
	env := []string{"NO_PROXY=" + direct, "no_proxy=" + direct}
	bindings := pass.Bindings()
	if len(bindings) == 0 {
		return env, nil
	}
	bundle, err := h.broker.TrustBundle()
	if err != nil {
		return nil, err
	}
	plan.Rules = append(plan.Rules, sandbox.Rule{Path: bundle, Access: sandbox.Read})
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE"} {
		env = append(env, name+"="+bundle)
	}
	for _, b := range bindings {
		env = append(env, b.Name+"="+machine.Placeholder(b.Name))
	}
	return env, nil
}
