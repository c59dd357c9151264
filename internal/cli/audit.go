package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/text"
)

func (c *cli) why() *cobra.Command {
	return command("why ID", "Trace an effect back to the person and the words that allowed it",
		func(args []string) error {
			return get(c, at("/v1/objects/%s/why", args[0]), func(out api.Why) {
				for _, cause := range out.Chain {
					if cause.ID == "" {
						say("  <- %s", text.Line(cause.What, 500))
					} else {
						say("%s (%s) %s", cause.ID, when(cause.Time), text.Line(cause.What, 500))
					}
					if cause.Words != "" {
						say("%s", text.Indent(text.Indent(cause.Words)))
					}
				}
			})
		})
}

func (c *cli) audit() *cobra.Command {
	var limit int
	cmd := command("audit", "List who changed people, issued secrets, paused or lifted, newest first",
		func([]string) error {
			return get(c, fmt.Sprintf("/v1/audit?limit=%d", limit), func(out api.Audit) {
				table("TIME BY ACTION", "Nothing yet.", out.Lines,
					func(a core.Audit) []any { return []any{when(a.Time), a.Person, a.Action} })
			})
		})
	cmd.Flags().IntVar(&limit, "limit", 30, "how many")
	return cmd
}
