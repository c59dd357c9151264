package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/store"
	"superagent/internal/watchdog"
)

func (c *cli) up() *cobra.Command {
	var flags serveFlags
	var quiet bool
	cmd := command("up", "Run the server under its Watchdog, and print a link to the panel", func([]string) error {
		level, err := flags.logLevel()
		if err != nil {
			return err
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		lock, err := store.LockFolder(c.ctx, string(c.data))
		if err != nil {
			return err
		}
		token, err := c.data.Token(c.getenv)
		if err = errors.Join(err, lock.Close()); err != nil {
			return err
		}
		c.markRunning()
		w, out := c.newWatchdog(level)
		w.Server = func() client.Client { return client.Client{URL: w.Child.URL(), Token: token} }
		w.Child = &watchdog.Child{Output: out, Command: func(url string) *exec.Cmd {
			listen := flags.listen
			if host, unchosen := strings.CutSuffix(listen, ":0"); unchosen && url != "" {
				listen = host + url[strings.LastIndex(url, ":"):] // the same port again
			}
			return exec.Command(self, "serve", "--watched", "--data", string(c.data), "--config", c.configFlag,
				"--listen", listen, "--log", flags.level, fmt.Sprint("--json=", c.json))
		}, Ready: func() {
			if !quiet {
				c.welcome(w)
			}
		}}
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		go func() {
			for s := range hangups {
				w.Child.Signal(s)
			}
		}()
		return w.Run(c.ctx)
	})
	flags.add(cmd)
	cmd.Flags().BoolVar(&quiet, "no-link", false, "print no sign-in link, as where the output is kept")
	return cmd
}

func (c *cli) welcome(w *watchdog.Watchdog) {
	link, err := client.Post[api.SignIn](c.ctx, w.Server(), "/v1/signin", nil)
	if err != nil {
		w.Log.Warn("could not make a sign-in link; `superagent signin` tries again", "error", err)
		return
	}
	say("\nSuperagent is up. Open its panel within an hour (`superagent signin` makes another link):\n\n  %s\n", link.URL)
	if setup, err := c.setup(); err == nil && setup.Models.For(core.RouterRole) == nil {
		say("It has no model yet. The panel asks for a key, or for a model of your own.")
	}
	say("Ctrl-C or `superagent stop` stops it.\n")
}
