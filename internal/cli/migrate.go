package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/app"
	"superagent/internal/state/secret"
	"superagent/internal/state/secret/vault"
	"superagent/internal/store"
	"superagent/internal/store/wake"
)

func (c *cli) migrate() *cobra.Command {
	return command("migrate",
		"Copy the data folder's SQLite database into the empty PostgreSQL one that the configuration names",
		func([]string) error {
			conf, err := c.config()
			if err != nil {
				return err
			} else if conf.Database == "" {
				return errors.New(
					"first stop the server, and name the database in the configuration: `database: postgres://USER@HOST/NAME`",
				)
			}
			if _, err := os.Stat(c.data.Path(store.FileName)); err != nil {
				return fmt.Errorf("there is nothing to move: %w", err)
			}
			log := slog.New(slog.NewTextHandler(os.Stderr, nil))
			to, err := app.OpenNode(c.ctx, c.data, conf, c.getenv, log, nil)
			if err != nil {
				return err
			}
			defer to.DB.Close()
			from, err := store.Open(c.ctx, string(c.data), wake.NewLocal(log), nil)
			if err != nil {
				return err
			}
			defer from.Close()
			secrets, err := vault.Folder(c.data).Load()
			if err != nil {
				return err
			}
			shown, rows := int64(-1), int64(0)
			err = store.Copy(c.ctx, from, to.DB, store.Copying{Progress: func(done, all int64) {
				if percent := 100 * done / max(all, 1); percent != shown {
					fmt.Fprintf(os.Stderr, "\r[%-50s] %3d%% of %d rows", strings.Repeat("#", int(percent/2)), percent, all)
					shown, rows = percent, all
				}
			}, Then: func(tx *store.Tx) { secret.Seal(tx, secrets) }})
			fmt.Fprintln(os.Stderr)
			if err != nil {
				return err
			}
			say(
				"Copied and verified %d rows. %s is no longer used, "+
					"and only `forget` still changes it; delete it when you are content.",
				rows,
				c.data.Path(store.FileName),
			)
			if secrets != nil {
				say("Give every node the stored secrets' key, from %s, in %s.", c.data.Path("secrets.key"), vault.KeyVariable)
			}
			return nil
		})
}
