package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"superagent/internal/app"
	"superagent/internal/cli/demo"
	"superagent/internal/install/datadir"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
)

func (c *cli) demo() *cobra.Command {
	var listen string
	var speed float64
	cmd := command("demo", "Watch a scripted team's morning in the panel, with no key and no account",
		func([]string) error {
			if !(speed >= 0.1 && speed <= 100) {
				return errors.New("--speed must be between 0.1 and 100")
			}
			return playDemo(c.ctx, listen, speed)
		})
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "HOST:PORT; port 0 takes a free one")
	cmd.Flags().Float64Var(&speed, "speed", 1, "how fast the morning passes")
	return cmd
}

// playDemo uses a folder of its own, and none of the caller's settings or keys.
func playDemo(ctx context.Context, listen string, speed float64) error {
	stage, err := demo.Open(speed)
	if err != nil {
		return err
	}
	defer stage.Close()
	dir, err := os.MkdirTemp("", "superagent-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := datadir.Data(dir).Write(datadir.ConfigFile, stage.Config); err != nil {
		return err
	}
	opts := app.Options{Data: datadir.Data(dir), Log: os.Stderr, Level: slog.LevelWarn, Banner: demo.Banner,
		Getenv: func(string) string { return "" }}
	return serveWhile(ctx, opts, []string{listen}, func(server client.Client) error {
		defer endTasks(context.WithoutCancel(ctx), server)
		link, err := client.Post[api.SignIn](ctx, server, "/v1/signin", nil)
		if err != nil {
			return err
		}
		say("%s\nOpen this link, and you are Priya:\n\n  %s\n\nCtrl-C ends the demo and deletes its data.", demo.Banner, link.URL)
		if err := stage.Play(ctx, server); err != nil {
			return err
		}
		<-ctx.Done()
		return nil
	})
}

// endTasks cancels what is open and waits a moment for its jobs to die, since they would outlive the server.
func endTasks(ctx context.Context, server client.Client) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for {
		all, _ := client.Get[api.Tasks](ctx, server, "/v1/tasks?limit=1000")
		for _, t := range all.Tasks {
			if t.State.Open() {
				_, _ = client.Post[api.None](ctx, server, "/v1/tasks/"+t.ID.String()+"/cancel", nil) // it may just have ended
			}
		}
		if status, err := client.Get[api.Status](ctx, server, "/v1/status"); err != nil || status.Backlog.Jobs == 0 {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}
