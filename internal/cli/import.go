package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"superagent/internal/channel"
)

func (c *cli) importMail() *cobra.Command {
	var name string
	cmd := command("import FILE...", "Store .eml and mbox files as history", func(paths []string) error {
		failed := 0
		for _, path := range paths {
			if err := c.importFile(name, path); err != nil && len(paths) == 1 {
				return fmt.Errorf("%s: %w", path, err)
			} else if err != nil {
				failed++
				fmt.Fprintln(os.Stderr, printable(path+": "+err.Error()))
			}
		}
		if failed > 0 {
			return fmt.Errorf("%d of %d files were not imported", failed, len(paths))
		}
		return nil
	})
	cmd.Flags().StringVar(&name, "channel", "mail", "the email channel")
	return cmd
}

func (c *cli) importFile(name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("it is a folder; name the files in it, as in %s/*", path)
	}
	body, err := c.client().Open(c.ctx, http.MethodPost, "/v1/import?channel="+url.QueryEscape(name), file)
	if err != nil {
		return err
	}
	defer body.Close()
	var done channel.Imported
	if err := json.NewDecoder(body).Decode(&done); err != nil {
		return err
	}
	return c.output(done, func() {
		say("%s: mails stored: %d", path, len(done.IDs))
		for _, why := range done.Skipped {
			say("  skipped %s", why)
		}
	})
}
