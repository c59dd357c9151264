package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"superagent/internal/install/datadir"
	"superagent/internal/server/preview"
	"superagent/internal/store"
)

// Listen opens the server's port, and leaves its address in the data folder for the command line.
func (a *App) Listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", cmp.Or(address, a.Config.Load().Listen))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	local := *listener.Addr().(*net.TCPAddr)
	a.base.address.Store(new("http://" + local.String()))
	if local.IP.IsUnspecified() {
		host, _ := os.Hostname()
		a.base.address.Store(new("http://" + net.JoinHostPort(host, fmt.Sprint(local.Port))))
		local.IP = net.IPv4(127, 0, 0, 1)
	}
	a.Log.Info("ready", "url", "http://"+local.String(), "data", a.base.Data)
	return listener, a.base.Data.Write(datadir.AddressFile, "http://"+local.String()+"\n")
}

// panelURL is where people reach the server.
func (b *base) panelURL() string {
	address := b.config.Load().URL
	if address == "" {
		address = b.Data.Read(datadir.AddressFile)
	}
	return strings.TrimRight(address, "/")
}

// Serve answers requests until ctx ends, and then lets those under way finish.
func (a *App) Serve(ctx context.Context, listener net.Listener) error {
	// Long polls and streams end with requests, a moment after short calls have had their answer.
	requests, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	previews := &preview.Previews{DB: a.DB, Config: a.Config, Fleet: a.Fleet, Panel: a.base.panelURL}
	server := &http.Server{
		Handler:           previews.Before(a.Mux),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		BaseContext:       func(net.Listener) context.Context { return requests },
		ErrorLog:          slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	go restWhenQuiet(requests, a.DB)
	select {
	case err := <-failed:
		return err
	case <-a.expelled():
		return errors.Join(store.ErrExpelled, server.Close())
	case <-ctx.Done():
	}
	a.Log.Info("stopping")
	defer time.AfterFunc(500*time.Millisecond, cancel).Stop()
	patience, done := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer done()
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
