package cli

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/server/api"
	"superagent/internal/text"
)

func (c *cli) approvals() *cobra.Command {
	return command("approvals", "List what waits for approval, as it would be sent or run", func([]string) error {
		return get(c, "/v1/approvals", func(out api.Approvals) {
			for _, a := range out.Approvals {
				say("%s, until %s: %s\n%s\n", a.ID, when(a.Expires), a.Reason, text.Indent(a.Action+"\n\n"+a.Draft))
			}
			if len(out.Approvals) == 0 {
				say("Nothing waits for approval.")
			}
		})
	})
}

func (c *cli) decide(id string, grant bool, words string) error {
	return call(c, http.MethodPost, at("/v1/approvals/%s", id), api.Decision{Approve: &grant, Text: words},
		func(a core.Approval) {
			say("%s is %s.", a.ID, a.State)
		})
}

func (c *cli) approve() *cobra.Command {
	var words, file string
	var cmd *cobra.Command
	cmd = command("approve ID [always]", "Grant an approval, with your own text in place of its draft if you like",
		func(args []string) (err error) {
			if len(args) > 1 && (args[1] != "always" || words+file != "") {
				return errors.New("only `always` can follow the ID, and it takes no text")
			} else if len(args) > 1 {
				return c.do(http.MethodPost, at("/v1/approvals/%s", args[0]), api.Decision{Approve: new(true), Always: true})
			}
			if file != "" {
				if words, err = datadir.ReadText(file); err != nil {
					return err
				}
			}
			if words = strings.TrimSpace(words); words == "" && (cmd.Flags().Changed("text") || cmd.Flags().Changed("file")) {
				return errors.New("your text is empty; to approve the draft as it is, leave out --text and --file")
			}
			return c.decide(args[0], true, words)
		})
	cmd.Flags().StringVar(&words, "text", "", "the text to send instead")
	cmd.Flags().StringVar(&file, "file", "", "a file that holds it, or - for standard input")
	return cmd
}

func (c *cli) refuse() *cobra.Command {
	return command("refuse ID [REASON...]", "Refuse an approval", func(args []string) error {
		return c.decide(args[0], false, strings.Join(args[1:], " "))
	})
}

func (c *cli) grants() *cobra.Command {
	cmd := command("grants", "List and revoke the standing grants that `approve ID always` made", func([]string) error {
		return get(c, "/v1/grants", func(out api.Grants) {
			table("ID SINCE BY FOR GRANTS", "No standing grants.", out.Grants, func(g core.Grant) []any {
				return []any{g.ID, when(g.Created), g.By, cmp.Or(g.For, "everyone"), g.Power.String()}
			})
		})
	})
	cmd.AddCommand(command("revoke ID", "End a standing grant", func(args []string) error {
		return c.do(http.MethodDelete, at("/v1/grants/%s", args[0]), nil)
	}))
	return cmd
}
