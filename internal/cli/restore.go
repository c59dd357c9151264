package cli

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/app"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/state/people"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/upkeep/backup"
)

func (c *cli) restore() *cobra.Command {
	return command("restore FILE", "Put a backup in place, with every server stopped", func(args []string) (err error) {
		file := os.Stdin
		if args[0] != "-" {
			if file, err = os.Open(args[0]); err != nil {
				return err
			}
			defer file.Close()
		}
		report, err := backup.Restore(c.ctx, file, backup.Target{
			Data:         c.data,
			Config:       c.data.Config(c.configFlag),
			Load:         func(path string) (*config.Config, error) { return config.Load(path, app.Kinds, c.getenv) },
			OpenPostgres: c.openPostgres,
			Getenv:       c.getenv,
		})
		if report.Replaced != "" {
			say("What was there before is in %s; delete that when you are content.", report.Replaced)
		}
		if err != nil {
			return err
		}
		say("Restored %s. A backup holds no keys: a new host needs its own %s file.", c.data, datadir.EnvFile)
		sayCarried(report.Carried)
		for _, remark := range report.Remarks {
			say("%s", remark)
		}
		say("The server starts paused, until `superagent resume`.")
		sayPending(report.Pending, c.ownersCommands(report.Jobs))
		return nil
	})
}

// ownersCommands gives the commands of some jobs, by their IDs. It leaves out other people's private ones.
func (c *cli) ownersCommands(jobs []core.Job) map[core.Ref]string {
	var owners core.Audience
	if conf, err := c.config(); err == nil { // otherwise no private one is shown
		owners = core.Only(people.Owner(conf))
	}
	commands := map[core.Ref]string{}
	for _, j := range jobs {
		if !j.Audience.Private() || j.Audience == owners {
			commands[j.ID.Ref()] = j.Summary
		}
	}
	return commands
}

// visibleCommands asks the server for the commands of the listed jobs. It refuses those that the caller may not see.
func (c *cli) visibleCommands(p backup.Pending) map[core.Ref]string {
	commands := map[core.Ref]string{}
	for _, r := range p.Repeats {
		if letter, _ := r.ID.Split(); letter != core.JobLetter {
			continue
		}
		if j, err := client.Get[core.Job](c.ctx, c.client(), at("/v1/objects/%s", string(r.ID))); err == nil {
			commands[r.ID] = j.Summary
		}
	}
	return commands
}

func (c *cli) openPostgres(conf *config.Config) (*store.DB, error) {
	node, err := app.OpenNode(c.ctx, c.data, conf, c.getenv, slog.New(slog.NewTextHandler(os.Stderr, nil)), nil)
	if err != nil {
		return nil, err
	}
	return node.DB, nil
}

func sayCarried(carried *backup.Carried) {
	if carried == nil {
		say("There was no newer database to go by. New IDs jump ahead. Whoever and whatever was removed, revoked or " +
			"forgotten after the backup is back: do that again before you resume.")
		return
	}
	var kept []string
	if len(carried.People) > 0 {
		kept = append(kept, "the removal of "+strings.Join(carried.People, ", "))
	}
	for _, table := range slices.Sorted(maps.Keys(carried.Access)) {
		kept = append(kept, fmt.Sprintf("%s that had ended: %d", table, carried.Access[table]))
	}
	say("Carried over from the newer database: %s.",
		strings.Join(append(kept, fmt.Sprint("forgotten objects: ", carried.Forgotten)), "; "))
	if carried.LostMessages > 0 {
		say("Messages that came after the backup: %d. Any that a channel brings again is only stored.", carried.LostMessages)
	}
	if len(carried.LostTasks) > 0 {
		say("These tasks began after the backup and had not ended, so ask for them again: %v", carried.LostTasks)
	}
}

func sayPending(p backup.Pending, commands map[core.Ref]string) {
	say("Restored from a backup of %s.", when(p.Taken))
	if len(p.Skipped) > 0 {
		say("Done since, or skipped, and so not repeated: %v", p.Skipped)
	}
	if len(p.Repeats) == 0 {
		say("There is nothing that it would repeat.")
		return
	}
	say("It would repeat these, unless you drop them with `superagent skip ID...` before you resume:")
	for _, r := range p.Repeats {
		say("  %s: %s", r.ID, r.What)
		if line := commands[r.ID]; line != "" {
			say("    %s", text.Line(line, 200))
		}
	}
}

func (c *cli) skip() *cobra.Command {
	var in api.Skipping
	cmd := command("skip [ID...]", "After a restore, drop work that is already done", func(args []string) error {
		for _, id := range args {
			in.IDs = append(in.IDs, core.Ref(id))
		}
		return c.do(http.MethodPost, "/v1/skip", in)
	})
	cmd.Flags().BoolVar(&in.All, "all", false, "all that status lists")
	return cmd
}
