package shell

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/job/fleet"
	"superagent/internal/machine"
	"superagent/internal/memory"
	"superagent/internal/session"
	"superagent/internal/state/grant"
	"superagent/internal/store"
	"superagent/internal/text"
)

// reach is what jobs on one machine can be given, and what they have anyway.
type reach struct {
	secrets []machine.Binding
	// allowed is its allow list.
	allowed []string
}

func (sh shell) reachOf(snap *store.Snapshot, t core.Task, name string) reach {
	r := reach{secrets: sh.Fleet.SecretsOn(t.Space, name)}
	if core.IsHost(name) {
		r.allowed = sh.Fleet.Config.Load().Host.AllowList()
		return r
	}
	for _, m := range sh.Fleet.List(snap, t.Space) {
		if m.Name == name {
			r.allowed = m.Info.Network
		}
	}
	return r
}

// powers lists the secrets of the server and of a space's machines. It does without Fleet.List, whose first call
// tries the sandbox out, and would keep the Router's first answer waiting.
func (sh shell) powers(v *memory.View) (all []core.Power) {
	for _, m := range append([]core.Machine{{Name: core.HostMachine, Space: v.Space}}, v.Snap.Machines()...) {
		if m.Space != v.Space {
			continue
		}
		for _, s := range sh.Fleet.SecretsOn(v.Space, m.Name) {
			if !slices.Contains(all, secret(s.Name)) {
				all = append(all, secret(s.Name))
			}
		}
	}
	return all
}

func secret(name string) core.Power { return core.Power{Kind: core.SecretPower, Name: name} }

// covers reports whether any of some patterns includes a host. One with no port stands for the web's.
func covers(patterns []string, target machine.HostPattern) bool {
	target.Port = cmp.Or(target.Port, 443)
	return slices.ContainsFunc(patterns, func(host string) bool {
		pattern, err := machine.ParseHost(host)
		return err == nil && pattern.Covers(target)
	})
}

// powers lists the secrets and hosts that a command needs. It asks for a secret by $NAME or in `secrets`. One
// that it only mentions, as a program that reads its environment does, it gets if that takes no approval.
func (a startArgs) powers(c *session.Call, r reach) (all []core.Power, _ error) {
	open := slices.Clone(r.allowed)
	var names []string
	for _, s := range r.secrets {
		names = append(names, s.Name)
		expands := text.HasWord(strings.NewReplacer("${", " _", "$", " _").Replace(a.Command), "_"+s.Name)
		mentions := text.HasWord(a.Command, s.Name) && c.MayUse(secret(s.Name))
		if (expands || mentions || slices.Contains(a.Secrets, s.Name)) && !slices.Contains(all, secret(s.Name)) {
			all, open = append(all, secret(s.Name)), append(open, s.Hosts...)
		}
	}
	for _, name := range a.Secrets {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no secret is named %.60q there; there are %q", name, names)
		}
	}
	hosts, err := HostPowers(a.Hosts, open)
	return append(all, hosts...), err
}

// Allowed is a machine's allow list.
func Allowed(machines *fleet.Fleet, snap *store.Snapshot, t core.Task, name string) []string {
	return shell{machines}.reachOf(snap, t, name).allowed
}

// Listed reports whether an allow list has a host and port.
func Listed(allowed []string, host string) bool {
	target, err := machine.ParseHost(host)
	return err == nil && covers(allowed, target)
}

// HostPowers lists the powers that it takes to reach some hosts, where others are open anyway.
func HostPowers(hosts, open []string) (all []core.Power, _ error) {
	for _, host := range hosts {
		pattern, err := machine.ParseHost(host)
		switch {
		case err != nil:
			return nil, err
		case pattern.Literal(): // on an allow list, an address also opens loopback and private networks
			return nil, fmt.Errorf("hosts takes names; only the machine's owner can allow the address %s", host)
		case !covers(open, pattern):
			all = append(all, grant.Host(pattern.Name))
		}
	}
	return all, nil
}

// held names the secrets among a job's powers.
func (r reach) held(powers []core.Power) (names []string) {
	for _, s := range r.secrets {
		if slices.ContainsFunc(powers, func(p core.Power) bool { return p.Kind == core.EveryPower }) {
			names = append(names, s.Name)
		}
	}
	for _, p := range powers {
		if p.Kind == core.SecretPower {
			names = append(names, p.Name)
		}
	}
	return names
}

// lacking tells a Worker of each secret that its command went without, and may have needed.
func (r reach) lacking(command machine.Command, o job.Outcome, grants []core.Grant) (hints string) {
	for _, s := range r.secrets {
		granted := slices.ContainsFunc(grants, func(g core.Grant) bool { return g.Power == secret(s.Name) })
		aboutHost := slices.ContainsFunc(s.Hosts, func(host string) bool {
			return mentionsHost(o.Text, host) || (o.Code != 0 && mentionsHost(command.Script, host))
		})
		missed := aboutHost || (o.Code != 0 && (granted || text.HasWord(o.Text, s.Name)))
		if !missed || slices.Contains(command.Secrets, s.Name) {
			continue
		}
		hints += fmt.Sprintf("\n[It ran without $%s. If it needs that, run it with secrets: [%[1]q]", s.Name)
		if !granted {
			hints += ", for which a member may be asked"
		}
		hints += ".]"
	}
	return hints
}

// mentionsHost reports whether a text names a host at a port that its pattern covers. A name with no port stands for
// the web's, and curl writes "HOST port 8080".
func mentionsHost(words, host string) bool {
	pattern, err := machine.ParseHost(host)
	if err != nil {
		return false
	}
	mention := regexp.MustCompile(regexp.QuoteMeta(strings.TrimPrefix(pattern.Name, "*.")) + `\]?(?:(?::| port )(\d+))?`)
	coversPort := func(port int) bool { return pattern.Covers(machine.HostPattern{Name: pattern.Name, Port: port}) }
	return slices.ContainsFunc(mention.FindAllStringSubmatch(words, -1), func(match []string) bool {
		if port, err := strconv.Atoi(match[1]); err == nil {
			return coversPort(port)
		}
		return coversPort(80) || coversPort(443)
	})
}
