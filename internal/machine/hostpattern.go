package machine

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// HostPattern is one entry of an allow list, or of the hosts that a secret is bound to.
type HostPattern struct {
	Name string // in lower case: a name, *.name, * or an address
	Port int    // 0 means 80 and 443 for a name, and every port for an address
}

// ParseHost reads a host with or without a port.
func ParseHost(s string) (HostPattern, error) {
	if ip, err := netip.ParseAddr(strings.Trim(s, "[]")); err == nil {
		return HostPattern{Name: ip.Unmap().String()}, nil
	}
	if ip, err := netip.ParseAddrPort(s); err == nil && ip.Port() != 0 {
		return HostPattern{Name: ip.Addr().Unmap().String(), Port: int(ip.Port())}, nil
	}
	name, digits, hasPort := strings.Cut(strings.ToLower(s), ":")
	name = strings.TrimSuffix(name, ".")
	port, err := strconv.ParseUint(digits, 10, 16)
	bare := strings.TrimPrefix(name, "*.")
	if (hasPort && (err != nil || port == 0)) || (name != "*" && (bare == "" || !madeOf(bare, "-._"))) {
		return HostPattern{}, fmt.Errorf(
			"%.200q is not a host; write it like example.com, *.example.com or 10.0.0.5:8080, with no scheme or path",
			s)
	}
	return HostPattern{Name: name, Port: int(port)}, nil
}

// Literal reports whether the pattern says by itself which address it leads to.
func (p HostPattern) Literal() bool {
	_, err := netip.ParseAddr(p.Name)
	return err == nil || p.Name == "localhost"
}

// Loopback reports whether the pattern names the computer itself.
func (p HostPattern) Loopback() bool {
	return p.Name == "localhost" || p.Name == "127.0.0.1" || p.Name == "::1"
}

// Wild reports whether the pattern stands for many names.
func (p HostPattern) Wild() bool { return strings.HasPrefix(p.Name, "*") }

// Covers reports whether the pattern includes the target, which is one host and one port.
func (p HostPattern) Covers(target HostPattern) bool {
	anyWebPort := p.Port == 0 && (p.Literal() || target.Port == 80 || target.Port == 443)
	if p.Port != target.Port && !anyWebPort {
		return false
	}
	if p.Wild() {
		return strings.HasSuffix(target.Name, p.Name[1:])
	}
	return p.Name == target.Name || (p.Loopback() && target.Loopback())
}
