package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"superagent/internal/cli/doctor"
	"superagent/internal/core"
	"superagent/internal/intake/connections"
	"superagent/internal/model"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/tool/websearch"
	"superagent/internal/watchdog"
)

func (c *cli) doctor() *cobra.Command {
	return command("doctor",
		"Try the models, channels, repositories, sandbox, browser, disk and clock, and name each remedy",
		func([]string) error {
			setup, err := c.setup()
			checks := []func() doctor.Finding{
				func() doctor.Finding { return doctor.Of("configuration", "it has no mistakes", err) },
			}
			if err == nil {
				checks = slices.Concat(checks, c.modelChecks(setup), c.coderChecks(setup.Config, setup.Getenv), c.serverChecks(setup), []func() doctor.Finding{
					func() doctor.Finding { return doctor.Sandbox(setup.Host.Sandbox) },
					doctor.Browser,
					func() doctor.Finding { return doctor.Disk(c.data, setup.Watchdog.DiskMB) },
				})
			}
			if err == nil && setup.WebSearch.API != "" {
				checks = append(checks, func() doctor.Finding {
					_, err := websearch.Search(c.ctx, setup.WebSearch, setup.Getenv, "weather", 1)
					return doctor.Of("web search", "it answers", err)
				})
			}
			var out struct {
				Findings []doctor.Finding `json:"findings"`
			}
			out.Findings = make([]doctor.Finding, len(checks))
			var running sync.WaitGroup
			for i, check := range checks {
				running.Go(func() { out.Findings[i] = check() })
			}
			running.Wait()
			err = c.output(out, func() {
				for _, f := range out.Findings {
					say("%-8s%s: %s", f.Grade, f.Check, f.Text)
				}
			})
			if slices.ContainsFunc(out.Findings, func(f doctor.Finding) bool { return f.Grade == doctor.Failed }) {
				return errors.New("something needs mending")
			}
			return err
		})
}

func (c *cli) modelChecks(setup watchdog.Setup) (checks []func() doctor.Finding) {
	var specs []*model.Spec
	roles := map[*model.Spec][]string{}
	for _, role := range []core.SessionRole{core.RouterRole, core.TriageRole, core.WorkerRole, core.WatchdogRole} {
		for spec, as := setup.Models.For(role), string(role); spec != nil; spec, as = spec.Fallback, "fallback of "+as {
			roles[spec] = append(roles[spec], as)
			if len(roles[spec]) == 1 {
				specs = append(specs, spec)
			}
		}
	}
	for _, spec := range specs {
		checks = append(checks, func() doctor.Finding {
			check := fmt.Sprintf("model %s (%s)", spec.Name, strings.Join(roles[spec], ", "))
			return doctor.Model(c.ctx, check, *spec, setup.Getenv)
		})
	}
	if specs == nil {
		return append(checks, func() doctor.Finding {
			keys := strings.Join(model.KeyVariables(), ", ")
			return doctor.Of("model", "", errors.New("there is none; give one in the panel, run `superagent init`, or set one of "+keys))
		})
	}
	return append(checks, func() doctor.Finding { return doctor.Clock(c.ctx, specs[0].BaseURL()) })
}

// serverChecks takes a running server's word for its channels, since a second connection would disturb its own.
func (c *cli) serverChecks(setup watchdog.Setup) (checks []func() doctor.Finding) {
	found := func(check string, grade doctor.Grade, words string) {
		checks = append(checks, func() doctor.Finding { return doctor.Finding{Check: check, Grade: grade, Text: words} })
	}
	ctx, cancel := context.WithTimeout(c.ctx, 10*time.Second)
	defer cancel()
	v, err := client.Get[api.Vitals](ctx, c.client(), "/v1/watchdog/vitals")
	switch {
	case errors.Is(err, client.ErrUnreachable):
		found("server", doctor.Warning, "it is not running; start it with `superagent up`")
	case err != nil:
		found("server", doctor.Failed, err.Error())
	default:
		found("server", doctor.Well, "it answers, and its database takes writes")
	}
	for _, ch := range setup.Channels {
		if i := slices.IndexFunc(v.Channels, func(h connections.Health) bool { return h.Name == ch.Name }); i < 0 {
			checks = append(checks, func() doctor.Finding { return doctor.Channel(c.ctx, ch, setup.Getenv) })
		} else if problem := v.Channels[i].Problem; problem != "" {
			found("channel "+ch.Name, doctor.Failed, problem)
		} else {
			found("channel "+ch.Name, doctor.Well, "the server has no problem with it")
		}
	}
	tools, _ := client.Get[api.ToolServers](ctx, c.client(), "/v1/mcp") // the check of the server has said why not
	for _, s := range tools.Servers {
		checks = append(checks, func() doctor.Finding { return mcpFinding(s) })
	}
	for _, s := range setup.Sources() {
		if s.Channel == "" {
			checks = append(checks, func() doctor.Finding { return doctor.Repo(c.ctx, s.Repo, setup.Repos[s.Repo], setup.Getenv) })
		}
	}
	to := watchdog.Reachable(setup, v.Owners)
	grade := doctor.Well
	if to == "" {
		grade = doctor.Warning
	}
	found("alerts", grade,
		"with the server down they go to "+cmp.Or(to, "the log alone; pair an owner's chat account, or set watchdog.alert"))
	return checks
}
