// Package cli is the superagent program: the commands that run a server, and those that talk to one over HTTP.
package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"superagent/internal/install/service"
	"superagent/internal/server/client"
)

// Main runs the program, and exits if it fails.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	pingQuietLinks(http.DefaultTransport.(*http.Transport))
	if err := root().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "superagent:", printable(err.Error()))
		if errors.Is(err, client.ErrUnreachable) {
			fmt.Fprintln(os.Stderr, "Start it with `superagent up`, or name another with --url.")
		}
		if _, ok := errors.AsType[final](err); ok {
			os.Exit(service.Final)
		}
		os.Exit(1)
	}
}

func root() *cobra.Command {
	c := &cli{}
	cmd := &cobra.Command{
		Use:               "superagent",
		Short:             "One always-on agent for your chat, GitHub, mail and calendar",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: c.prepare,
	}
	flags := cmd.PersistentFlags()
	flags.StringVar(&c.dataFlag, "data", "", "the data folder (default $SUPERAGENT_DATA or ~/.superagent)")
	flags.StringVar(&c.configFlag, "config", "",
		"the configuration (default config.yaml in the data folder, if it exists)")
	flags.StringVar(&c.urlFlag, "url", "",
		"the server to talk to (default $SUPERAGENT_URL, or the one using the data folder)")
	flags.BoolVar(&c.json, "json", false, "print JSON")
	group := func(title string, commands ...*cobra.Command) {
		cmd.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, sub := range commands {
			sub.GroupID = title
			cmd.AddCommand(sub)
		}
	}
	group("Run",
		c.up(),
		c.stop(),
		c.init(),
		c.serve(),
		c.demo(),
		c.check(),
		c.status(),
		c.migrate(),
		c.post("reload", "Read the configuration again", "/v1/reload"),
		c.post("pause [TASK]", "Stop all model calls, or one task's", "/v1/pause", "/v1/tasks/%s/pause"),
		c.post("resume [TASK]", "Go on after a pause", "/v1/resume", "/v1/tasks/%s/resume"),
	)
	group("Operate",
		c.doctor(),
		c.watchdog(),
		c.service(),
		c.backup(),
		c.restore(),
		c.skip(),
		c.export(),
	)
	group("Work",
		c.chat(),
		c.mcp(),
		c.tasks(),
		c.triggers(),
		c.reminders(),
		c.quiet(),
		c.start(),
		c.tell(),
		c.post("cancel TASK", "End a task for good", "", "/v1/tasks/%s/cancel"),
		c.post("retry TASK", "Start a task that has ended afresh", "", "/v1/tasks/%s/retry"),
		c.post("resend MESSAGE", "Send again a message that failed or may not have arrived", "", "/v1/outgoing/%s/resend"),
		c.post("dismiss MESSAGE", "Give up on such a message", "", "/v1/outgoing/%s/dismiss"),
	)
	group("Memory",
		c.show(),
		c.search(),
		c.importMail(),
		c.notes(),
		c.files(),
		c.remember(),
		c.forget(),
	)
	group("Authority",
		c.approvals(),
		c.approve(),
		c.grants(),
		c.refuse(),
		c.post("clear TASK", "Trust a task with all that it has read so far", "", "/v1/tasks/%s/clear"),
		c.lift(),
		c.why(),
		c.audit(),
		c.people(),
		c.pair(),
		c.unpair(),
		c.token(),
		c.signin(),
		c.machines(),
		c.secrets(),
		c.authorize(),
	)
	group("Behaviour", append(c.settings(), c.replay())...)
	group("Measure", c.bench(), c.eval(), versionCommand())
	return cmd
}
