package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/server/api"
)

func (c *cli) status() *cobra.Command {
	return command("status", "Show what is running and what is wrong", func([]string) error {
		return get(c, "/v1/status", func(s api.Status) {
			say("Tasks: %d running, %d queued, %d waiting. Approvals: %d. Proactive: %s.", s.Running, s.Queued,
				s.Waiting, s.Approvals, s.Proactive)
			if s.PausedBy != "" {
				say("Paused by %s; `superagent resume` goes on.", s.PausedBy)
			}
			if s.Restored != nil {
				sayPending(*s.Restored, c.visibleCommands(*s.Restored))
			}
			if s.Nodes != nil {
				say("Nodes: %s.", strings.Join(s.Nodes, ", "))
			}
			for _, ch := range s.Channels {
				say("Channel %s (%s): %s", ch.Name, ch.Kind, cmp.Or(ch.Problem, ch.Progress, "well"))
			}
			for _, i := range s.Incidents {
				say("Since %s: %s", when(i.Since), i.Text)
			}
			for _, o := range s.Undelivered {
				say("Message %s, %s: %s", o.ID, o.State, o.Error)
			}
		})
	})
}

func (c *cli) tasks() *cobra.Command {
	var limit int
	cmd := command("tasks [STATE]", "List tasks, newest first", func(args []string) error {
		return get(c, fmt.Sprintf("/v1/tasks?limit=%d&state=%s", limit, url.QueryEscape(first(args))), func(out api.Tasks) {
			table("ID STATE STARTED FOR TOKENS COST TITLE", "No tasks.", out.Tasks, func(t api.ListedTask) []any {
				state := string(t.State)
				if t.Awaits != "" {
					state += " for " + t.Awaits.Phrase()
				}
				cost := fmt.Sprintf("%.2f", t.Cost)
				if t.Cost == 0 && t.Tokens > 0 {
					cost = "-" // its model has no price, which is not to say that it is free
				}
				return []any{t.ID, state, when(t.Created), t.Person, t.Tokens, cost, t.Title}
			})
		})
	})
	cmd.Flags().IntVar(&limit, "limit", 30, "how many")
	return cmd
}

func (c *cli) triggers() *cobra.Command {
	var limit int
	cmd := command("triggers [OUTCOME]",
		"List events with their verdicts; `observed` shows what would have been started", func(args []string) error {
			return get(c, fmt.Sprintf("/v1/triggers?limit=%d&outcome=%s", limit, url.QueryEscape(first(args))),
				func(out api.Triggers) {
					table("ID TIME FROM VERDICT TEXT", "No triggers.", out.Triggers, func(t core.Trigger) []any {
						verdict := "undecided"
						if t.Verdict != nil {
							verdict = fmt.Sprintf("%s: %.50s", t.Verdict.Outcome, t.Verdict.Reason)
						}
						return []any{t.ID, when(t.Time), t.Channel + ":" + t.Author, verdict, cmp.Or(t.Subject, t.Words())}
					})
				})
		})
	cmd.Flags().IntVar(&limit, "limit", 30, "how many")
	return cmd
}

func (c *cli) start() *cobra.Command {
	return command("start TRIGGER", "Start work on an event that was observed or dropped", func(args []string) error {
		return call(c, http.MethodPost, at("/v1/triggers/%s/start", args[0]), nil,
			func(t core.Task) { say("Started %s.", t.ID) })
	})
}

func (c *cli) tell() *cobra.Command {
	return command("tell TASK TEXT...", "Send a task a note", func(args []string) error {
		return c.do(http.MethodPost, at("/v1/tasks/%s/tell", args[0]), api.Text{Text: strings.Join(args[1:], " ")})
	})
}

func (c *cli) lift() *cobra.Command {
	return command("lift BUDGET", "Allow a budget's amount once more: today, speculative, or a task's ID",
		func(args []string) error {
			return c.do(http.MethodPost, "/v1/lift", api.Budget{Name: args[0]})
		})
}
