package cli

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/server/api"
)

func (c *cli) people() *cobra.Command {
	cmd := command("people", "List, add and remove people", func([]string) error {
		return get(c, "/v1/people", func(out api.People) {
			table("NAME ROLE SOURCE ACCOUNTS", "Nobody.", out.People, func(p api.Member) []any {
				return []any{p.Name, p.Role, p.Source, strings.Join(p.Accounts, ", ")}
			})
		})
	})
	var p api.Newcomer
	add := command("add NAME", "Add or change a person; `pair` then ties accounts to them", func(args []string) error {
		p.Name = args[0]
		return c.do(http.MethodPost, "/v1/people", p)
	})
	add.Flags().StringVar((*string)(&p.Role), "role", "", "member or owner; a new person is a member")
	add.Flags().StringVar(&p.Timezone, "timezone", "", "such as Europe/Berlin")
	add.Flags().BoolVar(&p.Returning, "returning", false,
		"this is the removed person of that name, who gets their private conversations back")
	cmd.AddCommand(add, command("remove NAME", "Remove a person and stop their tasks", func(args []string) error {
		return c.do(http.MethodDelete, at("/v1/people/%s", args[0]), nil)
	}))
	cmd.AddCommand(command("rename NAME NEW", "Give a person another name; all that is theirs stays theirs", func(args []string) error {
		return c.do(http.MethodPost, at("/v1/people/%s/rename", args[0]), api.Whom{Name: args[1]})
	}))
	return cmd
}

func (c *cli) pair() *cobra.Command {
	var account string
	cmd := command("pair [NAME]", "Make a one-time code that ties an account to you, or to someone else",
		func(args []string) error {
			whom := api.Whom{Name: first(args)}
			if account != "" {
				return c.do(http.MethodPost, "/v1/accounts", api.Claim{Whom: whom, Account: account})
			}
			return call(c, http.MethodPost, "/v1/pair", whom, func(out api.Code) {
				say("Within 15 minutes, send the agent this in a direct message from the account:\n\n  pair %s", out.Code)
			})
		})
	cmd.Flags().StringVar(&account, "account", "", "as an owner, tie CHANNEL:LOGIN with no code, where there are no direct messages")
	return cmd
}

func (c *cli) unpair() *cobra.Command {
	return command("unpair CHANNEL:ACCOUNT", "Untie a paired account from its person", func(args []string) error {
		return c.do(http.MethodDelete, at("/v1/pair/%s", args[0]), nil)
	})
}

func (c *cli) token() *cobra.Command {
	return command("token [NAME]", "Make a person's own API token, in place of their last", func(args []string) error {
		return call(c, http.MethodPost, "/v1/tokens", api.Whom{Name: first(args)}, func(out api.Code) { say("%s", out.Code) })
	})
}

func (c *cli) signin() *cobra.Command {
	return command("signin [NAME]", "Make a link that signs you, or someone else, in to the panel",
		func(args []string) error {
			return call(c, http.MethodPost, "/v1/signin", api.Whom{Name: first(args)}, func(out api.SignIn) {
				say("Open this within an hour. It works once.\n\n  %s", out.URL)
			})
		})
}
