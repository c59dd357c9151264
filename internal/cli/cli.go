package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"superagent/internal/app"
	"superagent/internal/config"
	"superagent/internal/install/datadir"
	"superagent/internal/retry"
	"superagent/internal/server/client"
	"superagent/internal/watchdog"
)

// cli is what every command shares.
type cli struct {
	dataFlag, configFlag, urlFlag string
	json                          bool

	ctx    context.Context
	data   datadir.Data
	getenv func(string) string
}

func (c *cli) prepare(cmd *cobra.Command, _ []string) (err error) {
	if c.data, err = datadir.Find(c.dataFlag); err != nil {
		return err
	}
	c.ctx = cmd.Context()
	if c.getenv, err = c.data.Env(); err != nil {
		return err
	}
	if address := c.client().URL; !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		return fmt.Errorf("the server's address must start with http:// or https://, unlike %q", address)
	}
	return nil
}

func (c *cli) client() client.Client {
	return client.Client{
		URL: cmp.Or(c.urlFlag, c.getenv("SUPERAGENT_URL"), c.data.Read(datadir.AddressFile),
			"http://"+config.DefaultListen),
		Token: cmp.Or(c.getenv("SUPERAGENT_TOKEN"), c.data.Read(datadir.TokenFile)),
	}
}

// command makes a command whose arguments are as its usage line says: NAME, [NAME] or NAME...
func command(use, short string, run func(args []string) error) *cobra.Command {
	least, most := 0, 0
	for _, word := range strings.Fields(use)[1:] {
		most++
		if word[0] != '[' {
			least++
		}
		if strings.Contains(word, "...") {
			most = 1 << 20
		}
	}
	return &cobra.Command{Use: use, Short: short, RunE: func(_ *cobra.Command, args []string) error { return run(args) },
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > most {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return nil
		}}
}

// first is an optional argument.
func first(args []string) string { return strings.Join(args[:min(len(args), 1)], "") }

func (c *cli) config() (*config.Config, error) {
	return config.Load(c.data.Config(c.configFlag), app.Kinds, c.getenv)
}

func (c *cli) unset(variable string) string {
	if variable != "" && c.getenv(variable) == "" {
		return "; " + variable + " is not set here"
	}
	return ""
}

func (c *cli) setup() (s watchdog.Setup, err error) {
	if s.Getenv, err = c.data.Env(); err == nil {
		s.Config, err = config.Load(c.data.Config(c.configFlag), app.Kinds, s.Getenv)
	}
	return s, err
}

// await reports whether something came to hold within some time.
func (c *cli) await(patience time.Duration, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(c.ctx, patience)
	defer cancel()
	for !holds() {
		if retry.Sleep(ctx, 200*time.Millisecond) != nil {
			return false
		}
	}
	return true
}
