package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/store"
	"superagent/internal/watchdog"
)

// newWatchdog gives a Watchdog, and where its log goes.
func (c *cli) newWatchdog(level slog.Level) (*watchdog.Watchdog, io.Writer) {
	out := &watchdog.LogFile{Data: c.data, Copy: os.Stderr}
	var handler slog.Handler = slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})
	if c.json {
		handler = slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level})
	}
	return &watchdog.Watchdog{
		Data:   c.data,
		Log:    slog.New(handler).With("from", "watchdog"),
		Load:   c.setup,
		Server: c.client,
	}, out
}

func (c *cli) watchdog() *cobra.Command {
	cmd := command("watchdog", "Watch a server that runs elsewhere; `up` has its own Watchdog", func([]string) error {
		w, _ := c.newWatchdog(slog.LevelInfo)
		if c.client().Token == "" {
			return errors.New("put the server's token in SUPERAGENT_TOKEN, and its address in --url")
		}
		w.Log.Info("watching", "url", c.client().URL)
		return w.Run(c.ctx)
	})
	cmd.AddCommand(
		command("ask QUESTION...", "Ask the Watchdog why something failed, or to change a setting",
			func(args []string) error {
				answer, err := c.askWatchdog(strings.Join(args, " "))
				if err != nil {
					return err
				}
				return c.output(api.Text{Text: answer}, func() { say("%s", answer) })
			}),
	)
	return cmd
}

// askWatchdog hands the question to the running Watchdog. With the server down there is no way to
// that, so this process answers from the same log.
func (c *cli) askWatchdog(question string) (string, error) {
	ctx, cancel := context.WithTimeout(c.ctx, 10*time.Second)
	defer cancel()
	q, err := client.Post[store.Question](ctx, c.client(), "/v1/watchdog/question", api.Text{Text: question})
	refusal, refused := errors.AsType[*api.Error](err)
	if (refused && refusal.Status >= http.StatusInternalServerError) || errors.Is(err, client.ErrUnreachable) {
		fmt.Fprintln(os.Stderr, printable(fmt.Sprintf("Answering from the log, since %v.", err)))
		w, _ := c.newWatchdog(slog.LevelWarn)
		return w.Answer(c.ctx, c.client(), question)
	}
	for id := q.ID; err == nil && q.Answer == ""; {
		if q, err = awaitAnswer[store.Question](c, "/v1/watchdog/question?wait=5"); q.ID != id {
			return "", cmp.Or(err, errors.New("you have asked something else since"))
		}
	}
	return q.Answer, err
}
