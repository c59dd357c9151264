// Package internal_test holds the rules on what may import what.
package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"superagent/internal/testenv"
)

// tiers lists the top folders, lowest first.
var tiers = [][]string{
	{"core", "authority", "text", "retry", "resident", "install"},
	{"channel", "forge", "model", "machine"},
	{"config", "store"},
	{"state", "outbox"},
	{"memory"},
	{"intake", "session", "job"},
	{"tool"},
	{"router", "worker", "upkeep"},
	{"server"},
	{"app", "cli", "watchdog"},
}

// adapterUsers are the exceptions to the rule that only the programs import an adapter.
var adapterUsers = map[string][]string{
	"job/fleet":    {"machine/"},
	"tool/repo":    {"forge/git"},
	"worker/coder": {"machine/bridge"},
	"tool/a2a":     {"channel/a2a"},
	"server":       {"channel/local", "channel/webhook", "channel/a2a"},
}

const prefix = "superagent/internal/"

func top(path string) string { return strings.Split(path, "/")[0] }

func tierOf(path string) int {
	return slices.IndexFunc(tiers, func(tier []string) bool { return slices.Contains(tier, top(path)) })
}

// forTests reports whether only tests may import a package. Those stand outside the tiers.
func forTests(path string) bool { return top(path) == "testenv" || strings.HasSuffix(path, "test") }

func mayUseAdapter(user, adapter string) bool {
	if top(user) == "app" || top(user) == "cli" || tierOf(user) == 1 {
		return true
	}
	allowed := slices.Concat(adapterUsers[user], adapterUsers[top(user)])
	return slices.ContainsFunc(allowed, func(start string) bool { return strings.HasPrefix(adapter, start) })
}

// broken says which rule an import breaks, or is "".
func broken(from, to string) string {
	kit := to == "channel/chatkit" || to == "channel/forgekit" || to == "channel/markup" // these know no service
	adapter := tierOf(to) == 1 && to != top(to) && !kit
	switch {
	case forTests(to):
		return "it is for tests alone"
	case tierOf(to) > tierOf(from):
		return "it is in a higher tier"
	case tierOf(from) == 1 && tierOf(to) == 1 && top(from) != top(to) && (adapter || top(to) != "forge"):
		return "an adapter knows only its own seam, and a channel that of a forge"
	case adapter && !mayUseAdapter(from, to):
		return "only app and cli choose adapters"
	}
	return ""
}

func TestImportsKeepToTheTiers(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{len .GoFiles}} {{join .Imports " "}}`, "./internal/...", "./cmd/...")
	list.Dir = testenv.Root()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	programs := map[string]string{"superagent/cmd/superagent": prefix + "cli", "superagent/cmd/agentd": prefix + "machine/agentd"}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		path, files, imports := fields[0], fields[1], fields[2:]
		from, internal := strings.CutPrefix(path, prefix)
		switch {
		case files == "0" || forTests(from):
			continue
		case !internal:
			if files != "1" || !slices.Equal(imports, []string{programs[path]}) {
				t.Errorf("%s must hold only main, but has %s files and imports %v", path, files, imports)
			}
			continue
		case tierOf(from) < 0:
			t.Errorf("%s is in no tier", from)
		}
		for _, imported := range imports {
			if imported == "database/sql" && top(from) != "store" {
				t.Errorf("%s imports database/sql, and only store holds SQL", from)
			}
			if to, ours := strings.CutPrefix(imported, prefix); ours && broken(from, to) != "" {
				t.Errorf("%s may not import %s: %s", from, to, broken(from, to))
			}
		}
	}
}

// The sandbox is built in an initialiser, in a new start of the program for each command. Go would run one that
// needs any part of net only after nearly every library's.
func TestTheSandboxNeedsNothingOfNet(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", prefix+"machine/sandbox").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(out)) {
		if top(path) == "net" {
			t.Errorf("it imports %s", path)
		}
	}
}
