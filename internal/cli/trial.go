package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"superagent/internal/cli/trial"
	"superagent/internal/config"
)

// configuredModels is nil when there are none.
func (c *cli) configuredModels() (*trial.Models, error) {
	conf, err := c.config()
	if err != nil || conf.Models == (config.Models{}) {
		return nil, err
	}
	return &trial.Models{Models: conf.Models, Getenv: c.getenv}, nil
}

func (c *cli) bench() *cobra.Command {
	b := trial.Bench{Progress: func(line string) { fmt.Fprintln(os.Stderr, line) }}
	var scripted bool
	var rates []int
	cmd := command("bench", "Compare four designs on one stream of messages, with your models or a scripted one",
		func([]string) (err error) {
			if !scripted {
				if b.Models, err = c.configuredModels(); err != nil {
					return err
				}
			}
			if b.Models == nil {
				b.Speed = cmp.Or(b.Speed, 30)
			}
			b.Speed = cmp.Or(b.Speed, 1)
			if b.Runs < 1 || !(b.Speed >= 1) || slices.ContainsFunc(rates, func(n int) bool { return n < 1 || n > 10_000 }) {
				return errors.New("--runs and --speed must be at least 1, and each rate from 1 to 10000")
			}
			if b.Models != nil {
				b.Progress("This calls your models some 1,500 times a run. Ctrl-C stops it, and --scripted costs nothing.")
			}
			report, err := b.Designs(c.ctx)
			for i := 0; err == nil && i < len(rates); i++ {
				var load trial.Load
				load, err = b.UnderLoad(c.ctx, rates[i])
				report.Load = append(report.Load, load)
			}
			if err != nil {
				return err
			}
			return c.print(report)
		})
	cmd.Flags().BoolVar(&scripted, "scripted", false, "use the scripted model even if others are configured")
	cmd.Flags().IntVar(&b.Runs, "runs", 5, "of each design")
	cmd.Flags().Uint64Var(&b.Seed, "seed", 1, "of the stream")
	cmd.Flags().Float64Var(&b.Speed, "speed", 0, "how much faster than life (default 30 when scripted, and otherwise 1)")
	cmd.Flags().IntSliceVar(&rates, "rates", []int{1, 10, 100, 1000}, "messages a minute, for the Router under load")
	return cmd
}

func (c *cli) eval() *cobra.Command {
	var random bool
	var coders []string
	cmd := command("eval", "Score the configured triage and Router models on labelled situations", func([]string) error {
		if len(coders) > 0 {
			return c.evalCoding(coders)
		}
		models, err := c.configuredModels()
		if random {
			chance, stop, err := trial.AtRandom(1)
			if err != nil {
				return err
			}
			defer stop()
			models = &chance
		} else if models == nil {
			return cmp.Or(err,
				errors.New("no model is configured; name one under `models`, or see what chance scores with --random"))
		}
		score, err := trial.Evaluate(c.ctx, *models)
		if err == nil {
			err = c.print(score)
		}
		if err == nil && !score.Passed {
			err = errors.New("failed: passing takes four in five of all, and half of every kind and language")
		}
		return err
	})
	cmd.Flags().StringSliceVar(&coders, "coders", nil, "instead, give small coding tasks to these coding agents; builtin is our own Worker")
	cmd.Flags().BoolVar(&random, "random", false, "score a model that answers at random")
	return cmd
}
