package sandbox

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"superagent/internal/machine"
)

func TestALesserSandboxIsNeverSilent(t *testing.T) {
	for _, c := range []struct {
		mode  machine.SandboxMode
		works Kind
		abi   int
		want  Kind
		note  string
	}{
		{"", Namespaces, 0, Namespaces, ""},
		{"", Landlock, 6, Landlock, "the weaker sandbox (forbidden)"},
		{"", Landlock, 4, Landlock, "can signal"},
		{machine.SandboxStrict, Landlock, 6, "", "allow user namespaces"},
		{machine.SandboxLandlock, Namespaces, 6, "", "the policy asks for Landlock"},
		{"", "", 0, "", "`sandbox: off`"},
	} {
		got := choose(
			Mode(c.mode),
			func(k Kind) error { return map[bool]error{false: errors.New("forbidden")}[k == c.works] },
			c.abi,
		)
		if got.Kind != c.want || !strings.Contains(got.Note, c.note) || (c.note == "") != (got.Note == "") {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestTheDeepestRuleDecidesAndItsWayIsPinned(t *testing.T) {
	rules := Rules{
		{"/a/b/data/task", Write},
		{"/a", Read},
		{"/a", Write},
		{"/a/b/data", Write},
		{"/a/b/data", Hidden},
		{"/a/c", Write},
		{"/z", Hidden},
	}
	for path, want := range map[string]Access{"/a/x": Write, "/ab": Hidden, "/a/b/data/db": Hidden, "/a/b/database": Write, "/a/b/data/task/x": Write} {
		if got := rules.For(path).Access; got != want {
			t.Errorf("%s: %v", path, got)
		}
	}
	if got := rules.pinned(); !slices.Equal(
		got,
		Rules{{"/a", Write}, {"/a/b", Write}, {"/a/b/data", Hidden}, {"/a/b/data/task", Write}},
	) {
		t.Error(got)
	}
}

func TestAToolchainNeverOpensTheHomeFolder(t *testing.T) {
	home := Real(t.TempDir())
	for _, dir := range []string{"bin", "pkg/tool", "sdk/go/bin", "sdk/go/pkg/tool", ".pyenv/shims", ".local/bin", ".local/share/keyrings"} {
		if err := os.MkdirAll(home+"/"+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for bin, want := range map[string]string{"": "", "/bin": "/bin", "/sdk/go/bin": "/sdk/go", "/.pyenv/shims": "/.pyenv", "/.local/bin": "/.local/bin"} {
		got := Toolchain(home+bin, home)
		if slices.Contains(got, home) || strings.ReplaceAll(strings.Join(got, " "), home, "") != want {
			t.Errorf("%s: %v", bin, got)
		}
	}
}

func TestAPolicyCanSwitchTheSandboxOff(t *testing.T) {
	if state := Probe(Mode(machine.SandboxOff)); !state.Off() {
		t.Error(state)
	}
}
