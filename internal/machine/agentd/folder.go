package agentd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"

	"superagent/internal/machine"
	"superagent/internal/machine/link"
	"superagent/internal/text/yamlfile"
)

// folder is the data folder. Jobs cannot see into it, so the server can change nothing there.
type folder string

const (
	identityFile = "identity.json"
	policyFile   = "policy.yaml"
	stateFile    = "link.json"
	lockFile     = "lock"
)

func (f folder) path(name string) string { return filepath.Join(string(f), name) }
func (f folder) hostDir() string         { return f.path("host") }

func (f folder) write(name string, data []byte) error {
	if err := os.WriteFile(f.path(name+".new"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(f.path(name+".new"), f.path(name))
}

func (f folder) writeJSON(name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return f.write(name, data)
}

func (f folder) readJSON(name string, v any) error {
	data, err := os.ReadFile(f.path(name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

func (f folder) identity() (link.Identity, error) {
	var id link.Identity
	if err := f.readJSON(identityFile, &id); err != nil {
		return id, fmt.Errorf(
			"this machine has not joined a server (%w); run `agentd join URL CODE`, or name its folder with --data",
			err)
	}
	return id, nil
}

func (f folder) policy() (machine.Policy, error) {
	var p machine.Policy
	file, err := os.Open(f.path(policyFile))
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return p, err
	}
	defer file.Close()
	var d yamlfile.Decoder
	if err := d.Read(file.Name(), file, &p); err != nil {
		return p, err
	}
	if err := p.Check(); err != nil {
		return p, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return p, nil
}

type joinOptions struct {
	allow         []string
	ask, insecure bool
}

// join does all that can fail here before it spends the code.
func (f folder) join(ctx context.Context, server, code string, o joinOptions) error {
	policy, err := f.policy()
	if err != nil {
		return err
	}
	_, missing := os.Stat(f.path(policyFile))
	changed := missing != nil || (o.ask && !policy.Ask) // an unchanged file keeps its owner's comments
	policy.Ask = policy.Ask || o.ask
	for _, dir := range o.allow {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("--allow %s: there is no such folder", dir)
		}
		if dir, err = filepath.Abs(dir); err != nil {
			return err
		}
		if !slices.Contains(policy.Write, dir) {
			policy.Write, changed = append(policy.Write, dir), true
		}
	}
	text, err := yaml.Marshal(policy)
	if err := errors.Join(err, policy.Check(), os.MkdirAll(string(f), 0o700)); err != nil {
		return err
	}
	lock, err := f.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	id, err := link.Join(ctx, server, code, o.insecure)
	if err != nil {
		return err
	}
	if changed {
		const head = "# What the server's jobs may do on this machine. Restart agentd after a change.\n"
		if string(text) == "{}\n" { // keys could not be added under it
			text = nil
		}
		if err := f.write(policyFile, append([]byte(head), text...)); err != nil {
			return err
		}
	}
	if err := f.writeJSON(identityFile, id); err != nil {
		return err
	}
	_ = os.Remove(f.path(stateFile)) // it may tell of an earlier revocation
	fmt.Printf("Joined %s as %s. The policy is in %s.\nStart with `agentd run`, or for good with `agentd install`.\n",
		id.URL, id.Name, f.path(policyFile))
	return nil
}
