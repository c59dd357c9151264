package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"superagent/internal/app"
	"superagent/internal/channel"
	"superagent/internal/cli/setup"
	"superagent/internal/config"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	hand "superagent/internal/server/command"
)

// offerPairing ends `init` by tying the person's chat account to them. Until then they are a guest there.
// The configuration is written by now, so a failure only leaves this step to do.
func (c *cli) offerPairing(w *setup.Wizard, running bool) {
	written, err := c.setup()
	isChat := func(ch config.Channel) bool {
		return ch.Traits.Threading == channel.ByRoom && ch.Traits.Calendar == nil
	}
	if err != nil || !slices.ContainsFunc(written.Channels, isChat) {
		return
	}
	const later = "While the server runs, `superagent pair` ties your chat account to you."
	asking := context.AfterFunc(c.ctx, func() { os.Exit(130) }) // a read does not end with the context
	agreed := w.Confirm("Tell it now which chat account is yours")
	asking()
	if !agreed {
		say(later)
		return
	}
	if running {
		err = c.awaitPairing(c.client())
	} else {
		// Only a server hears the chat. On another port than its own, it misses only a chat that sends webhooks.
		opts := app.Options{Data: c.data, Config: c.configFlag, Log: io.Discard}
		err = serveWhile(c.ctx, opts, []string{"", "127.0.0.1:0"}, c.awaitPairing)
	}
	if err != nil {
		say("Not paired: %v. "+later, err)
		return
	}
	say("Paired. Once it runs, try writing to it: brief me every morning at 7:30.")
}

func (c *cli) awaitPairing(server client.Client) error {
	code, err := client.Post[api.Code](c.ctx, server, "/v1/pair", api.Whom{})
	if err != nil {
		return err
	}
	say("\nSend it this in a direct message. I wait for 15 minutes, or until you press Ctrl-C.\n\n  pair %s\n", code.Code)
	paired := c.await(hand.PairLife, func() bool {
		status, _ := client.Get[api.Status](c.ctx, server, "/v1/status") // a failed look is made again
		all, _ := client.Get[api.People](c.ctx, server, "/v1/people")
		return slices.ContainsFunc(all.People, func(p api.Member) bool { return p.Name == status.Person && len(p.Accounts) > 0 })
	})
	if !paired {
		return errors.New("the code did not arrive")
	}
	c.await(5*time.Second, func() bool { // for the confirmation to go out
		status, _ := client.Get[api.Status](c.ctx, server, "/v1/status")
		return status.Backlog.Messages == 0
	})
	return nil
}
