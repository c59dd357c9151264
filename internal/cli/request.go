package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"superagent/internal/server/client"
)

// call makes a request and prints its answer: as it came under --json, and otherwise by show.
func call[Out any](c *cli, method, path string, in any, show func(Out)) error {
	raw, err := client.Call[json.RawMessage](c.ctx, c.client(), method, path, in)
	if err != nil {
		return err
	}
	if c.json {
		_, err = fmt.Printf("%s\n", raw)
		return err
	}
	var out Out
	if err = json.Unmarshal(raw, &out); err == nil {
		show(out)
	}
	return err
}

func get[Out any](c *cli, path string, show func(Out)) error {
	return call(c, http.MethodGet, path, nil, show)
}

// do makes a request whose answer says nothing more than that it worked.
func (c *cli) do(method, path string, in any) error {
	return call(c, method, path, in, func(struct{}) { fmt.Println("Done.") })
}

// post is a command that posts nothing to one of its paths: the first with no argument, the second with one.
func (c *cli) post(use, short string, paths ...string) *cobra.Command {
	return command(use, short, func(args []string) error {
		if len(args) == 0 {
			return c.do(http.MethodPost, paths[0], nil)
		}
		return c.do(http.MethodPost, at(paths[1], args[0]), nil)
	})
}

// at puts a person's argument in a path.
func at(pattern, arg string) string { return fmt.Sprintf(pattern, url.PathEscape(arg)) }
