package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"superagent/internal/app"
	"superagent/internal/install/datadir"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/store"
)

// serveFlags are those of serve and up.
type serveFlags struct {
	listen, level string
	watched       bool
}

func (f *serveFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.listen, "listen", "", "HOST:PORT (default the configuration's, or 127.0.0.1:7377)")
	cmd.Flags().StringVar(&f.level, "log", "info", "the least level to log: debug, info, warn or error")
}

func (f *serveFlags) logLevel() (level slog.Level, err error) {
	if level.UnmarshalText([]byte(f.level)) != nil {
		err = errors.New("--log must be debug, info, warn or error")
	}
	return level, err
}

// final marks an error that starting again would only repeat.
type final struct{ error }

func (c *cli) serve() *cobra.Command {
	var flags serveFlags
	cmd := command("serve", "Run the server", func([]string) error {
		opts := app.Options{Data: c.data, Config: c.configFlag, Log: os.Stderr, JSON: c.json}
		var err error
		if opts.Level, err = flags.logLevel(); err != nil {
			return err
		}
		if flags.watched {
			var stop context.CancelFunc
			c.ctx, stop = context.WithCancel(c.ctx)
			go func() { _, _ = io.Copy(io.Discard, os.Stdin); stop() }()
		}
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		for {
			if err := c.serveOnce(opts, &flags, hangups); !errors.Is(err, store.ErrExpelled) {
				return err
			}
		}
	})
	flags.add(cmd)
	cmd.Flags().BoolVar(&flags.watched, "watched", false, "print the URL when ready, and stop when standard input closes")
	cmd.Flags().Lookup("watched").Hidden = true
	return cmd
}

// serveOnce runs a server until it is stopped or, as a node, must join the others afresh.
func (c *cli) serveOnce(opts app.Options, flags *serveFlags, hangups <-chan os.Signal) (err error) {
	a, err := app.Open(c.ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	if !flags.watched {
		c.markRunning()
	}
	listener, err := a.Listen(flags.listen)
	if err != nil && flags.watched {
		return final{err}
	} else if err != nil {
		return err
	}
	if flags.watched {
		fmt.Println(c.data.Read(datadir.AddressFile))
	}
	flags.listen = listener.Addr().String() // the same port again, even if it was left to the system
	ended := make(chan error, 1)
	go func() { ended <- a.Serve(c.ctx, listener) }()
	for {
		select {
		case err := <-ended:
			if errors.Is(err, store.ErrExpelled) {
				a.Server.Log.Warn("joining afresh", "because", err)
			}
			return err
		case <-hangups:
			if err := a.Reload(c.ctx); err != nil {
				a.Server.Log.Error("could not reload", "error", err)
			}
		}
	}
}

// serveWhile runs a server in this process for as long as fn does, on the first of some addresses that is free.
// The server outlasts ctx, so that fn can still tidy up after Ctrl-C.
func serveWhile(ctx context.Context, opts app.Options, addresses []string, fn func(client.Client) error) (err error) {
	a, err := app.Open(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	var listener net.Listener
	for _, address := range addresses {
		if listener, err = a.Listen(address); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() { ended <- a.Serve(serving, listener) }()
	err = fn(client.Client{URL: opts.Data.Read(datadir.AddressFile), Token: a.Token})
	stop()
	return errors.Join(err, <-ended)
}

func (c *cli) reload() *cobra.Command {
	return command("reload", "Read the configuration again", func([]string) error {
		return call(c, http.MethodPost, "/v1/reload", nil, func(out api.Reloaded) {
			if len(out.Restart) == 0 {
				say("Done.")
				return
			}
			say("Done, except for %s: that takes effect when the server is stopped and started.", strings.Join(out.Restart, ", "))
		})
	})
}
