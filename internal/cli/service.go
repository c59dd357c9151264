package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/install/datadir"
	"superagent/internal/install/service"
)

func (c *cli) service() *cobra.Command {
	var show bool
	install := command("install", "Write the systemd or launchd unit that keeps `up` running", func([]string) error {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		if strings.Contains(self, "/go-build") {
			return errors.New("`go run` keeps this program only for a while; run `go install ./cmd/...`, and then the installed superagent")
		}
		words := []string{self, "up", "--no-link", "--data", string(c.data)}
		if c.configFlag != "" {
			path, err := filepath.Abs(c.configFlag)
			if err != nil {
				return err
			}
			words = append(words, "--config", path)
		}
		// The Watchdog keeps a log of bounded size, so launchd is given none to grow.
		file, err := service.Unit{Name: "superagent", Description: "Superagent", Command: words, Stoppable: true,
			Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}}.File()
		if err != nil {
			return err
		} else if show {
			fmt.Print(file.Content)
			return nil
		} else if err := file.Write(); err != nil {
			return err
		}
		say("Wrote %s. A service does not see this shell's variables, so keep keys in %s. Start it with:\n  %s",
			file.Path, c.data.Path(datadir.EnvFile), file.Start)
		return nil
	})
	install.Flags().BoolVar(&show, "print", false, "print the unit, and write nothing")
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Run at boot",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(install)
	return cmd
}
