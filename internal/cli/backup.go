package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
)

// download saves a route's answer in a new file, which appears only once it is whole. "-" is standard output.
func (c *cli) download(route, path string) error {
	if _, err := os.Lstat(path); err == nil && path != "-" {
		return fmt.Errorf("%s exists; choose another name", path)
	}
	body, err := c.client().Open(c.ctx, http.MethodGet, route, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if path == "-" {
		_, err = io.Copy(os.Stdout, body)
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".superagent-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	size, err := io.Copy(file, body)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	say("Wrote %s (%d bytes).", path, size)
	return nil
}

func (c *cli) backup() *cobra.Command {
	return command("backup [FILE]", "Save the running server's database, configuration and skills",
		func(args []string) error {
			return c.download("/v1/backup", cmp.Or(first(args), time.Now().Format("superagent-20060102-150405.tar.gz")))
		})
}

func (c *cli) export() *cobra.Command {
	return command("export [FILE]", "Write all that you may see as JSON lines", func(args []string) error {
		return c.download("/v1/export", cmp.Or(first(args), "-"))
	})
}
