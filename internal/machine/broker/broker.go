// Package broker is the proxy through which jobs reach the network. It lets a job connect only to
// the hosts on its pass, and puts a secret's value into a request only when the secret is bound to
// the host that the request is going to. It reads TLS traffic for those hosts alone.
package broker

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Broker listens on a loopback port, to which the supervisors forward their jobs' connections.
type Broker struct {
	dir       string
	pass      func(key, token string) (Pass, bool)
	log       *slog.Logger
	server    *http.Server
	stop      context.CancelFunc
	authority func() (*authority, error)

	mu     sync.Mutex // held from reading a pass until its visit is listed, so that Recheck misses none
	visits map[*visit]bool
}

// Open starts a broker that keeps its port and its certificate authority in dir. It asks pass about
// the job behind each request.
func Open(dir string, pass func(key, token string) (Pass, bool), log *slog.Logger) (*Broker, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("opening the jobs' proxy: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	b := &Broker{dir: dir, pass: pass, log: log, stop: stop, visits: map[*visit]bool{}}
	b.authority = sync.OnceValues(func() (*authority, error) { return loadAuthority(dir) })
	b.server = b.newServer(ctx, b.serve)
	b.server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	// Removing the old file first spares the flush that ext4 makes when a file is replaced.
	_ = os.Remove(b.PortFile())
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(b.PortFile(), []byte(port), 0o600)); err != nil {
		stop()
		listener.Close()
		return nil, fmt.Errorf("recording the port of the jobs' proxy: %w", err)
	}
	go b.server.Serve(listener) //nolint:errcheck // It ends with Close.
	return b, nil
}

func (b *Broker) newServer(ctx context.Context, handle http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           handle,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          slog.NewLogLogger(b.log.Handler(), slog.LevelDebug),
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
}

// PortFile is where supervisors look up the broker's port.
func (b *Broker) PortFile() string { return filepath.Join(b.dir, "port") }

// Close ends all connections. Jobs' new ones wait for the next broker.
func (b *Broker) Close() error {
	_ = os.Remove(b.PortFile()) // so that none goes to whoever gets the port next
	b.stop()
	return b.server.Close()
}

func (b *Broker) serve(w http.ResponseWriter, r *http.Request) {
	login := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	key, token, _ := login.BasicAuth()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r = r.WithContext(ctx)
	target, err := targetOf(r.URL)
	v := &visit{broker: b, key: key, token: token, target: target, conn: ctx.Value(connKey{}).(net.Conn), cancel: cancel}
	if !b.admit(v) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="superagent"`)
		http.Error(w, "superagent: use the whole address in the job's HTTPS_PROXY variable", http.StatusProxyAuthRequired)
		return
	}
	defer b.leave(v)
	tunnels, closed := r.Method == http.MethodConnect, v.route == route{}
	switch {
	case err != nil:
		v.fail(w, r, err)
	case closed && tunnels && covers(v.pass.LostSecretHosts, target):
		// Programs hide the answer to a CONNECT. This job trusts our certificates, so it can be told inside.
		v.pass.Refused(string(v.pass.whyNot(target)))
		v.intercept(w, r)
	case closed:
		v.fail(w, r, v.pass.whyNot(target))
	case v.route.bound && tunnels:
		v.intercept(w, r)
	case v.route.bound:
		v.forward(w, r, *r.URL, v.pass.send)
	case tunnels:
		v.tunnel(w, r)
	default:
		// The job's own context leaves out the proxy's hook for 1xx answers, which would pass before the record.
		v.forward(w, r, *r.URL, func(out *http.Request) (*http.Response, error) { return v.send(out.WithContext(ctx)) })
	}
}

// send makes a request that carries no secret. Any error but one of dialling may quote the host, and so
// counts as its answer.
func (v *visit) send(r *http.Request) (*http.Response, error) {
	response, err := transports()[v.route.reach].RoundTrip(r)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, err
	}
	if unrecorded := v.pass.reached(v.target); unrecorded != nil {
		if err == nil {
			response.Body.Close()
		}
		return nil, unrecorded
	}
	return response, err
}

func (v *visit) fail(w http.ResponseWriter, _ *http.Request, err error) {
	status := http.StatusBadGateway
	if why, ok := errors.AsType[refusal](err); ok {
		status, err = http.StatusForbidden, why
		v.broker.log.Info("a job was refused a host", "job", v.key, "host", address(v.target))
		v.pass.Refused(string(why))
	}
	http.Error(w, "superagent: "+err.Error(), status)
}

type sender func(*http.Request) (*http.Response, error)

func (s sender) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func (v *visit) forward(w http.ResponseWriter, r *http.Request, to url.URL, send sender) {
	// Or the first bytes of the answer would close the request's body under the transport.
	_ = http.NewResponseController(w).EnableFullDuplex()
	proxy := httputil.ReverseProxy{
		// The job's own Host header is dropped: behind a shared address it would choose another site.
		Rewrite:   func(p *httputil.ProxyRequest) { p.Out.URL, p.Out.Host = &to, "" },
		Transport: send, FlushInterval: -1, ErrorHandler: v.fail, ErrorLog: v.broker.server.ErrorLog,
	}
	proxy.ServeHTTP(w, r)
}

// jobConn is a connection taken over from the HTTP server, with what that had read ahead.
type jobConn struct {
	net.Conn
	ahead *bufio.Reader
}

func (c jobConn) Read(p []byte) (int, error) { return c.ahead.Read(p) }

func accept(w http.ResponseWriter) (jobConn, error) {
	conn, buffers, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return jobConn{}, err
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // the first read reports a broken connection
	// Reading on through the server's buffer would cancel its request at any timeout, and a server on
	// this connection sets one after each answer.
	ahead, _ := buffers.Peek(buffers.Reader.Buffered())
	return jobConn{conn, bufio.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(ahead)), conn))}, nil
}

func (v *visit) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := v.route.reach.dial(r.Context(), "tcp", address(v.target))
	if err != nil {
		v.fail(w, r, err)
		return
	}
	defer server.Close()
	if err := v.pass.reached(v.target); err != nil {
		v.fail(w, r, err)
		return
	}
	job, err := accept(w)
	if err != nil {
		return
	}
	defer job.Close()
	defer context.AfterFunc(r.Context(), func() { server.Close() })()
	go func() {
		_, _ = io.Copy(server, job)
		// The job may be done sending and still want an answer, or it may be gone.
		_ = server.(*net.TCPConn).CloseWrite()
		_ = server.SetReadDeadline(time.Now().Add(10 * time.Minute))
	}()
	_, _ = io.Copy(job, server)
}

// intercept plays the target to the job, with or without TLS, to see the requests in a tunnel.
func (v *visit) intercept(w http.ResponseWriter, r *http.Request) {
	b, target := v.broker, v.target
	bound := covering(v.pass.BoundHosts(), target)
	if target.Loopback() && len(bound) > 0 && bound[0].Loopback() {
		target.Name = bound[0].Name // the one that the server's certificate is for
	}
	job, err := accept(w)
	if err != nil {
		return
	}
	defer job.Close()
	defer context.AfterFunc(r.Context(), func() { job.Close() })()
	const tlsHandshake = 0x16
	conn := net.Conn(job)
	scheme := "http"
	host := strings.TrimSuffix(address(target), ":80")
	if first, _ := job.ahead.Peek(1); slices.Equal(first, []byte{tlsHandshake}) {
		scheme = "https"
		host = strings.TrimSuffix(address(target), ":443")
		conn = tls.Server(job,
			&tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return b.certificate(target) }})
	}
	server := b.newServer(r.Context(), func(w http.ResponseWriter, r *http.Request) {
		pass, _ := b.pass(v.key, v.token) // an empty pass sends nothing
		if !pass.routeTo(target).bound {
			v.fail(w, r, pass.whyNot(target))
			return
		}
		to := url.URL{Scheme: scheme, Host: host, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
		v.forward(w, r, to, pass.send)
	})
	only := make(oneConn, 1)
	only <- conn
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed || state == http.StateHijacked {
			close(only)
		}
	}
	_ = server.Serve(only)
}

// oneConn is a listener that yields what is in the channel.
type oneConn chan net.Conn

func (l oneConn) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (oneConn) Close() error   { return nil }
func (oneConn) Addr() net.Addr { return &net.TCPAddr{} }
