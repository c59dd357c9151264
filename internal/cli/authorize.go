package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"superagent/internal/channel/oauth"
	"superagent/internal/config"
	"superagent/internal/install/datadir"
)

func (c *cli) authorize() *cobra.Command {
	return command("authorize CHANNEL", "Let a mail or calendar channel use a Google or Microsoft account",
		func(args []string) error {
			conf, err := c.config()
			if err != nil {
				return err
			}
			ch, ok := conf.Channel(args[0])
			access := accessOf(ch)
			switch {
			case !ok:
				return fmt.Errorf("no channel is named %q", args[0])
			case access.Settings == nil || access.Scopes[access.Provider] == nil:
				return fmt.Errorf(
					"%s must be an email channel whose oauth.provider is google or microsoft, or a calendar whose is google",
					ch.Name)
			case c.unset(access.ClientSecretEnv) != "":
				return fmt.Errorf("%s is not set: put the OAuth client's secret in it", access.ClientSecretEnv)
			}
			var scopes []string
			for _, other := range conf.Channels { // one token serves every channel that names its variable
				if a := accessOf(other); a.Settings != nil && a.RefreshTokenEnv == access.RefreshTokenEnv {
					scopes = append(scopes, a.Scopes[access.Provider]...)
				}
			}
			slices.Sort(scopes)
			token, err := access.Grant(c.ctx, slices.Compact(scopes), c.getenv(access.ClientSecretEnv),
				terminalBrowser())
			if err == nil {
				err = c.saveKeys(map[string]string{access.RefreshTokenEnv: token})
			}
			if err == nil {
				say("Wrote %s in %s. A running server takes it up with `superagent reload`.", access.RefreshTokenEnv,
					c.data.Path(datadir.EnvFile))
			}
			return err
		})
}

func accessOf(ch config.Channel) oauth.Access {
	if account, ok := ch.Settings.(oauth.Account); ok {
		return account.Access()
	}
	return oauth.Access{}
}

// terminalBrowser has the person at this terminal open an address.
func terminalBrowser() oauth.Browser {
	return oauth.Browser{Pasted: os.Stdin, Open: func(address string) {
		say("Open this, and allow access:\n\n  %s\n\n"+
			"A browser on another machine ends on a page that does not load. Paste that page's address here.", address)
	}}
}
