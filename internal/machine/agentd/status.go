package agentd

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gofrs/flock"

	"superagent/internal/machine"
	"superagent/internal/machine/host"
	"superagent/internal/machine/link"
	"superagent/internal/machine/sandbox"
	"superagent/internal/text"
)

// status prints the server's words only through text.Line or %q, so they cannot draw on the terminal.
func (f folder) status(last int) error {
	id, err := f.identity()
	if err != nil {
		return err
	}
	policy, err := f.policy()
	if err != nil {
		return err
	}
	list := func(items []string, none string) string { return cmp.Or(strings.Join(items, ", "), none) }
	network := slices.Concat(policy.Network, policy.Intranet)
	if !policy.NoRegistries {
		network = append(network, "package registries")
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "machine\t%s, of %s\nlink\t%s\nsandbox\t%s\n", id.Name, id.URL, f.describeLink(),
		sandbox.Probe(sandbox.Mode(policy.Sandbox)))
	fmt.Fprintf(w, "write\t%s\nread\t%s\nnetwork\t%s\npeople\t%s\nask first\t%v\n",
		list(policy.Write, "only the task's folder"), list(policy.Read, "nothing more"), list(network, "none"),
		list(policy.People, "whoever the server admits"), policy.Ask)

	fmt.Fprint(w, "\nTIME\tTASK\tSTATE\tWHAT\n")
	for _, e := range host.Journal(f.hostDir(), last) {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", e.Time.Local().Format(time.DateTime), describeTask(e.Task),
			text.Line(cmp.Or(e.State, "file"), 40), text.Line(e.What, 200))
	}
	if err := w.Flush(); err != nil {
		return err
	}
	for _, c := range host.Asking(f.hostDir()) {
		fmt.Printf("\n%s asks to run, in %q with the variables %q:\n", describeTask(c.Task), cmp.Or(c.Dir, "."), c.Env)
		for line := range strings.SplitSeq(c.Script, "\n") {
			fmt.Printf("    %q\n", line)
		}
		fmt.Printf("Answer with `agentd allow %s` (add --task for all of this task) or `agentd deny %[1]s`.\n", c.Key)
	}
	return nil
}

func describeTask(t machine.Task) string {
	return fmt.Sprintf("%s %q for %s", text.Line(t.ID, 20), text.Line(t.Title, 40),
		text.Line(cmp.Or(t.Person, "nobody named"), 40))
}

func (f folder) describeLink() string {
	var state linkState
	_ = f.readJSON(stateFile, &state) // missing until the first run
	lock := flock.New(f.path(lockFile))
	defer lock.Close()
	idle, _ := lock.TryRLock()
	switch since := state.Since.Local().Format(time.DateTime); {
	case state.Cause == link.ErrRevoked.Error():
		return "revoked by the server; get a new code and run `agentd join`"
	case idle:
		return "down, because agentd is not running; start it with `agentd run`"
	case state.Up:
		return "connected since " + since
	default:
		return fmt.Sprintf("down since %s, trying again: %s", since, text.Line(state.Cause, 300))
	}
}
