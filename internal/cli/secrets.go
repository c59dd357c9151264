package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/install/datadir"
	"superagent/internal/machine"
	"superagent/internal/server/api"
)

func (c *cli) secrets() *cobra.Command {
	cmd := command("secrets", "List, store and remove the credentials that jobs use unseen", func([]string) error {
		return get(c, "/v1/secrets", func(out api.Secrets) {
			table("NAME HOSTS", "No secrets.", out.Secrets,
				func(s machine.Secret) []any { return []any{s.Name, strings.Join(s.Hosts, ", ")} })
		})
	})
	cmd.AddCommand(
		command("set NAME HOST...", "Store the value on standard input, bound to these hosts", func(args []string) error {
			value, err := datadir.ReadText("-")
			if err != nil {
				return err
			}
			return c.do(http.MethodPost, "/v1/secrets",
				machine.Secret{Name: args[0], Value: strings.TrimSpace(value), Hosts: args[1:]})
		}),
		command("remove NAME", "Remove a stored secret", func(args []string) error {
			return c.do(http.MethodDelete, at("/v1/secrets/%s", args[0]), nil)
		}))
	return cmd
}
