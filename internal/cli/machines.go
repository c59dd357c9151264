package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/job/fleet"
	"superagent/internal/server/api"
)

func (c *cli) machines() *cobra.Command {
	cmd := command("machines", "List, add and revoke machines", func([]string) error {
		return get(c, "/v1/machines", func(out api.Machines) {
			table("NAME ONLINE OWNER LABELS DESCRIPTION", "No machines.", out.Machines, func(m fleet.Status) []any {
				return []any{m.Name, m.Online, m.Owner, strings.Join(m.Labels, ","), m.Description}
			})
		})
	})
	var in api.Invitation
	add := command("add NAME", "Make the code with which a machine of yours joins", func(args []string) error {
		in.Name = args[0]
		return call(c, http.MethodPost, "/v1/machines", in, func(out api.Code) {
			say(
				"Within an hour, run this on the machine, with the address at which it reaches the server:\n\n  agentd join %s %s",
				c.client().URL, out.Code)
		})
	})
	add.Flags().StringVar(&in.Description, "description", "", "what Workers should know of it")
	add.Flags().StringSliceVar(&in.Labels, "label", nil, "such as android or intranet")
	add.Flags().StringVar(&in.Space, "space", "", "the space whose tasks may use it (default your home)")
	add.Flags().BoolVar(&in.Shared, "shared", false, "let every member's tasks use it without your approval")
	cmd.AddCommand(add, command("revoke NAME", "Remove a machine and drop its link", func(args []string) error {
		return c.do(http.MethodDelete, at("/v1/machines/%s", args[0]), nil)
	}))
	return cmd
}
