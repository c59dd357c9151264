package broker

import (
	"net/http"
	"net/netip"
	"slices"

	"superagent/internal/machine"
)

// Pass is what one job may reach.
type Pass struct {
	Network  []string
	Intranet []string
	Secrets  []machine.Secret  // held here
	Relayed  []machine.Binding // held by the server, which Relay reaches
	Relay    func(*http.Request) (*http.Response, error)
	// OwnKeysOnly says that the job may not log in to its secrets' hosts as anyone else.
	OwnKeysOnly bool

	// The hosts that were withdrawn from the job, so that a refusal can say so.
	LostSecretHosts, LostHosts []string

	// Outside records that the job has reached outside. The job gets no answer unless it succeeds.
	Outside func() error
	// Refused is told why a request was refused.
	Refused func(why string)
}

// route is the way by which a pass lets a job get to one target. The zero route is none.
type route struct {
	bound bool // a secret is bound to the target, so the broker makes the requests itself
	reach reach
}

func (p Pass) routeTo(target machine.HostPattern) route {
	if covers(p.BoundHosts(), target) {
		return route{bound: true}
	}
	return route{reach: p.reachTo(target)}
}

// whyNot explains that there is no route to the target.
func (p Pass) whyNot(target machine.HostPattern) refusal {
	if covers(slices.Concat(p.LostSecretHosts, p.LostHosts), target) {
		return refusal(address(target) + " is closed to this job now: its secrets and extra hosts were withdrawn, " +
			"because its task has read text that could misuse them. A new command can ask for them again")
	}
	return refusal(address(target) + " is not on this machine's allow list; its owner can add it under `network`")
}

// reached must succeed before a job hears from a target that none of its secrets is bound to.
func (p Pass) reached(target machine.HostPattern) error {
	if covers(machine.Registries, target) {
		return nil
	}
	return p.Outside()
}

// Bindings returns all the job's secrets, without values.
func (p Pass) Bindings() []machine.Binding {
	bindings := slices.Clone(p.Relayed)
	for _, s := range p.Secrets {
		bindings = append(bindings, machine.Binding{Name: s.Name, Hosts: s.Hosts})
	}
	return bindings
}

// BoundHosts returns the hosts of all the job's secrets.
func (p Pass) BoundHosts() []string {
	var hosts []string
	for _, b := range p.Bindings() {
		hosts = append(hosts, b.Hosts...)
	}
	return hosts
}

// Loopbacks returns the entries that lead to a loopback address.
func (p Pass) Loopbacks() []machine.HostPattern {
	return slices.DeleteFunc(patterns(slices.Concat(p.Network, p.Intranet, p.BoundHosts())),
		func(h machine.HostPattern) bool { return !h.Loopback() })
}

// patterns leaves out malformed entries, which allow nothing.
func patterns(hosts []string) []machine.HostPattern {
	var parsed []machine.HostPattern
	for _, host := range hosts {
		if p, err := machine.ParseHost(host); err == nil {
			parsed = append(parsed, p)
		}
	}
	return parsed
}

func covering(hosts []string, target machine.HostPattern) []machine.HostPattern {
	return slices.DeleteFunc(patterns(hosts), func(p machine.HostPattern) bool { return !p.Covers(target) })
}

func covers(hosts []string, target machine.HostPattern) bool { return len(covering(hosts, target)) > 0 }

// reach is how far inside a connection may lead. It is checked against the address that is being
// dialled, so a name cannot resolve one way for the check and another way for the connection.
type reach int

const (
	nowhere  reach = iota
	public         // the internet
	private        // also the local network and this computer
	anywhere       // also link-local addresses, where clouds keep their credentials
)

// reachTo says how far the allow list lets a connection to the target lead.
func (p Pass) reachTo(target machine.HostPattern) reach {
	most := nowhere
	for level, hosts := range map[reach][]string{public: p.Network, private: p.Intranet} {
		for _, pattern := range covering(hosts, target) {
			most = max(most, level)
			if pattern.Literal() {
				return anywhere
			}
		}
	}
	return most
}

// needs returns the reach that an address calls for.
func needs(ip netip.Addr) reach {
	ip = ip.Unmap().WithZone("")
	within := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return netip.MustParsePrefix(p).Contains(ip) })
	}
	switch {
	case within("64:ff9b::/96"): // an IPv4 address behind NAT64
		return needs(netip.AddrFrom4([4]byte(ip.AsSlice()[12:])))
	case ip.IsLoopback():
		return private
	case !ip.IsGlobalUnicast() || within("0.0.0.0/8", "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32"):
		return anywhere
	case ip.IsPrivate() || within("100.64.0.0/10", "192.0.0.0/24", "240.0.0.0/4", "64:ff9b:1::/48", "fec0::/10"):
		return private
	}
	return public
}
