package broker

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync"
	"syscall"
	"time"

	"superagent/internal/machine"
)

// refusal is an error of policy rather than of the network.
type refusal string

func (r refusal) Error() string { return string(r) }

func (r reach) dial(ctx context.Context, network, address string) (net.Conn, error) {
	d := net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); err != nil || needs(to.Addr()) > r {
			return refusal(
				fmt.Sprintf(
					"%s leads to a private address; the machine's owner can list it under `intranet`, or by its address",
					address),
			)
		}
		return nil
	}}
	return d.DialContext(ctx, network, address)
}

// transports has one pool for each reach, so that no job inherits a connection it could not make.
var transports = sync.OnceValue(func() map[reach]*http.Transport {
	pools := map[reach]*http.Transport{}
	for _, r := range []reach{public, private, anywhere} {
		pools[r] = &http.Transport{DialContext: r.dial, ForceAttemptHTTP2: true, IdleConnTimeout: 30 * time.Second,
			TLSHandshakeTimeout: 30 * time.Second, MaxResponseHeaderBytes: 1 << 20}
	}
	return pools
})

// targetOf returns the one host and port that a URL names.
func targetOf(u *url.URL) (machine.HostPattern, error) {
	target, err := machine.ParseHost(u.Host)
	if target.Port == 0 {
		target.Port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	}
	if err != nil || target.Wild() || target.Port == 0 {
		return target, refusal(fmt.Sprintf("%.200q is not a host and port", u.Host))
	}
	return target, nil
}

func address(target machine.HostPattern) string {
	return net.JoinHostPort(target.Name, strconv.Itoa(target.Port))
}
