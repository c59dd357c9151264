package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/intake/triage"
	"superagent/internal/server/api"
	hand "superagent/internal/server/command"
)

func (c *cli) settings() []*cobra.Command {
	return []*cobra.Command{
		c.setting(core.PolicySetting, "what to do unasked", "off, observe or auto"),
		c.setting(core.PromptSetting, "each role's system prompt", ""),
		c.setting(core.RuleSetting, "the mode of a CHANNEL, CHANNEL/PLACE or CHANNEL:ACCOUNT, or of `proactive`",
			"ignore, explicit or candidate; for proactive: off, observe or auto"),
		c.setting(core.ExceptionSetting, "where guests are answered without approval: CHANNEL or CHANNEL/PLACE", "on or off"),
	}
}

// changeFlags reads --text, --file and --mode.
func changeFlags(cmd *cobra.Command, texts bool, modes string) func() (hand.Change, error) {
	var words, file, mode string
	if texts {
		cmd.Flags().StringVar(&words, "text", "", "the new text")
		cmd.Flags().StringVar(&file, "file", "", "a file that holds it, or - for standard input")
	}
	if modes != "" {
		cmd.Flags().StringVar(&mode, "mode", "", modes+"; empty follows the configuration")
	}
	return func() (change hand.Change, err error) {
		if file != "" {
			words, err = datadir.ReadText(file)
		}
		if file != "" || cmd.Flags().Changed("text") {
			change.Text = new(strings.TrimSpace(words))
		}
		if cmd.Flags().Changed("mode") {
			change.Mode = new(core.Mode(mode))
		}
		return change, err
	}
}

func (c *cli) setting(kind core.SettingKind, about, modes string) *cobra.Command {
	base := "/v1/settings/" + string(kind)
	list := func(out api.Settings) {
		table("NAME VERSION MODE BY TEXT", "None.", out.Settings, func(s core.Setting) []any {
			return []any{s.Name, s.Version, cmp.Or(s.Mode, "-"), cmp.Or(s.Author, "-"), s.Text}
		})
	}
	save := func(name string, change hand.Change) error {
		return call(c, http.MethodPost, at(base+"/%s", name), change,
			func(s core.Setting) { say("The %s %s is now at version %d.", kind, s.Name, s.Version) })
	}
	cmd := command(string(kind), "List and change "+about, func([]string) error { return get(c, base, list) })

	var read func() (hand.Change, error)
	var seen int
	var set *cobra.Command
	set = command("set NAME", "Add, edit or switch one", func(args []string) error {
		change, err := read()
		if err != nil {
			return err
		} else if change == (hand.Change{}) {
			return errors.New("say what to change; see --help")
		}
		if set.Flags().Changed("if-version") {
			change.Version = &seen
		}
		return save(args[0], change)
	})
	read = changeFlags(set, kind == core.PolicySetting || kind == core.PromptSetting, modes)
	set.Flags().IntVar(&seen, "if-version", 0, "refuse if someone has changed it since this version")

	cmd.AddCommand(
		set,
		command("show NAME", "Print the version in force", func(args []string) error {
			return get(c, at(base+"/%s", args[0]),
				func(out api.Settings) { say("%s", cmp.Or(out.Settings[0].Text, string(out.Settings[0].Mode))) })
		}),
		command("history NAME", "List its versions",
			func(args []string) error { return get(c, at(base+"/%s", args[0]), list) }),
		command("rollback NAME VERSION", "Make an earlier version the newest; 0 is as shipped", func(args []string) error {
			version, err := strconv.Atoi(args[1])
			if err != nil {
				return fmt.Errorf("the version must be a number, not %q", args[1])
			}
			return save(args[0], hand.Change{Rollback: &version})
		}),
	)
	return cmd
}

func (c *cli) replay() *cobra.Command {
	var in api.Trial
	var read func() (hand.Change, error)
	cmd := command("replay [POLICY]", "Show how a changed policy would have judged past events; nothing changes",
		func(args []string) (err error) {
			if in.Change, err = read(); err != nil {
				return err
			}
			in.Name = first(args)
			if in.Name == "" && in.Change != (hand.Change{}) {
				return errors.New("name the policy that the change is for")
			}
			return call(c, http.MethodPost, "/v1/replay", in, func(out api.Replayed) {
				table("ID WAS WOULD POLICY TEXT", "Triage has judged nothing yet.", out.Triggers, func(r triage.Replayed) []any {
					now := string(r.Now.Outcome)
					if r.Now.Outcome != r.Was.Outcome {
						now += " *"
					}
					return []any{r.Trigger, r.Was.Outcome, now, r.Now.Policy, r.Text}
				})
			})
		})
	read = changeFlags(cmd, true, "off, observe or auto")
	cmd.Flags().IntVar(&in.Limit, "limit", 50, "how many past events")
	return cmd
}
