package cli

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/server/api"
)

func (c *cli) show() *cobra.Command {
	var part memory.Range
	cmd := command("show ID", "Show any object, such as T12 or W3", func(args []string) error {
		path := at("/v1/objects/%s", args[0])
		if !c.json {
			path += "/text?" + url.Values{
				"offset":  {fmt.Sprint(part.Offset)},
				"lines":   {part.Lines},
				"pattern": {part.Pattern},
			}.Encode()
		}
		return get(c, path, func(out api.Text) { say("%s", strings.TrimRight(out.Text, "\n")) })
	})
	cmd.Flags().IntVar(&part.Offset, "offset", 0, "where to go on after a cut")
	cmd.Flags().StringVar(&part.Lines, "lines", "", "only these lines, such as 120-180")
	cmd.Flags().StringVar(&part.Pattern, "pattern", "", "only the lines that match this regular expression")
	return cmd
}

func (c *cli) search() *cobra.Command {
	var limit int
	var f memory.Filter
	cmd := command("search [TEXT...]", "Search all that you may see", func(args []string) error {
		query := url.Values{"q": {strings.Join(args, " ")}, "limit": {fmt.Sprint(limit)},
			"person": {f.Person}, "place": {f.Place}, "after": {f.After}, "before": {f.Before}}
		return get(c, "/v1/search?"+query.Encode(), func(out api.Hits) {
			table("ID TIME FROM TEXT", "Nothing matches.", out.Hits,
				func(h api.Hit) []any { return []any{h.ID, when(h.Time), h.Author, h.Text} })
		})
	})
	cmd.Flags().IntVar(&limit, "limit", 10, "how many")
	cmd.Flags().StringVar(&f.Person, "person", "", "who wrote it: a name or an account")
	cmd.Flags().StringVar(&f.Place, "place", "", "a channel, a room or CHANNEL/ROOM")
	cmd.Flags().StringVar(&f.After, "after", "", "from this day on, as 2026-01-31")
	cmd.Flags().StringVar(&f.Before, "before", "", "up to the start of this day")
	return cmd
}

func (c *cli) files() *cobra.Command {
	return command("files", "List the files that your tasks have kept for you", func([]string) error {
		return get(c, "/v1/files", func(out api.Files) {
			table("ID TIME BYTES NAME", "Your folder is empty.", out.Files,
				func(a core.Attachment) []any { return []any{a.ID, when(a.Created), a.Size, a.Name} })
		})
	})
}
