package cli

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/server/api"
)

func (c *cli) notes() *cobra.Command {
	var q api.NoteQuery
	cmd := command("notes", "List what is remembered", func([]string) error {
		return get(c, fmt.Sprintf("/v1/notes?limit=%d&history=%t", q.Limit, q.History), func(out api.Notes) {
			table("ID TIME KIND AUDIENCE TEXT", "Nothing is remembered yet.", out.Notes, func(n core.Note) []any {
				if n.ReplacedBy != 0 {
					n.Text = fmt.Sprintf("(replaced by %s) %s", n.ReplacedBy, n.Text)
				}
				return []any{n.ID, when(n.Created), n.Kind, n.Audience, n.Text}
			})
		})
	})
	cmd.Flags().IntVar(&q.Limit, "limit", 50, "how many")
	cmd.Flags().BoolVar(&q.History, "history", false, "include notes that were replaced")
	return cmd
}

func (c *cli) remember() *cobra.Command {
	var in api.Noted
	cmd := command("remember TEXT...", "Add a note, or correct one", func(args []string) error {
		in.Text = strings.Join(args, " ")
		return call(c, http.MethodPost, "/v1/notes", in, func(n core.Note) { say("Kept as %s.", n.ID) })
	})
	cmd.Flags().StringVar((*string)(&in.Kind), "kind", "", "fact (the default), preference, decision or instruction")
	cmd.Flags().StringVar((*string)(&in.Replaces), "replaces", "", "the note that this corrects")
	cmd.Flags().BoolVar(&in.Private, "private", false, "for your own conversations only")
	return cmd
}

func (c *cli) forget() *cobra.Command {
	var in api.Forget
	cmd := command("forget [ID]", "Erase an object's or a person's content for good", func(args []string) error {
		in.ID = core.Ref(first(args))
		if in.Confirm && !c.json {
			err := call(c, http.MethodPost, "/v1/forget", api.Forget{ID: in.ID, Person: in.Person}, sayBeyond)
			if err != nil {
				return err
			}
		}
		return call(c, http.MethodPost, "/v1/forget", in, func(out api.Forgotten) {
			what := fmt.Sprintf("objects: %d %v; transcripts cut short: %d", out.Objects, out.IDs, out.Transcripts)
			if out.Folders > 0 {
				what += fmt.Sprintf("; tasks' folders, with any work in them that was not pushed: %d", out.Folders)
			}
			if out.Erased {
				say("Erased %s.", what)
			} else {
				sayBeyond(out)
				say("Nothing is erased yet. With --yes, this erases for good %s.", what)
			}
		})
	})
	cmd.Flags().StringVar(&in.Person, "person", "", "a member's name, or CHANNEL:ACCOUNT, in place of an ID")
	cmd.Flags().BoolVar(&in.Confirm, "yes", false, "erase, rather than show what would be erased")
	return cmd
}

func sayBeyond(plan api.Forgotten) {
	if len(plan.Beyond) > 0 {
		say("Beyond its reach:\n  - %s", strings.Join(plan.Beyond, "\n  - "))
	}
}
