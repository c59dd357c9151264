package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/model"
)

func (c *cli) check() *cobra.Command {
	return command("check", "Print what the configuration says, or name each mistake in it", func([]string) error {
		conf, err := c.config()
		if err != nil {
			return err
		}
		var out struct {
			Understood []string `json:"understood"`
		}
		note := func(format string, args ...any) {
			out.Understood = append(out.Understood, strings.Split(fmt.Sprintf(format, args...), "\n")...)
		}
		note("listen: %s\nproactive: %s\nworkers: at most %d at once", conf.Listen, conf.Proactive, conf.Workers.Max)
		for _, role := range []core.SessionRole{core.RouterRole, core.TriageRole, core.WorkerRole, core.WatchdogRole} {
			if spec := conf.Models.For(role); spec == nil {
				keys := strings.Join(model.KeyVariables(), ", ")
				note("model for %s: none; add `models`, or set one of %s", role, keys)
			} else {
				note("model for %s: %s (%s at %s, %d tokens)%s", role, spec.Name, spec.API, spec.BaseURL(),
					spec.Window(), c.unset(spec.KeyVariable()))
			}
		}
		for _, p := range conf.People {
			note("person %s: %s; accounts: %s", p.Name, p.Role, cmp.Or(strings.Join(p.Accounts, ", "), "none"))
		}
		for _, ch := range conf.Channels {
			note("channel %s: %s, mode %s, trust %s, public %t; ignores: %s", ch.Name, ch.Kind, ch.Mode, ch.Trust,
				ch.Public, cmp.Or(strings.Join(ch.Ignore, ", "), "nobody"))
		}
		for _, s := range conf.Secrets {
			note("secret %s: for %s%s", s.Name, strings.Join(s.Hosts, ", "), c.unset(s.Env))
		}
		for _, coder := range conf.HostCoders() {
			note("coder %s: runs %s", coder.Name, strings.Join(coder.Complete().Command, " "))
			for _, name := range coder.Secrets {
				if !slices.ContainsFunc(conf.Secrets, func(s config.Secret) bool { return s.Name == name }) {
					note("coder %s: %s is not under `secrets`, so it must be a stored secret or a machine's", coder.Name, name)
				}
			}
		}
		for _, s := range conf.Sources() {
			note("repository %s: %s", s.Repo, cmp.Or(s.Channel, "plain git"))
		}
		if conf.Workers.Coder != "" {
			note("tasks go to the coder %s", conf.Workers.Coder)
		}
		return c.output(out, func() { say("%s", strings.Join(out.Understood, "\n")) })
	})
}
