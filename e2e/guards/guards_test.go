// Package guards_test shows that the property test can fail: it runs it without one guard at a time, and requires a
// broken rule to be found. The product is built once, from a copy of its source in which each guard has a switch.
package guards_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"superagent/internal/testenv"
)

var remove = flag.Bool("remove", false, "run the property test without each guard, which takes minutes")

func TestRemovingAnyGuardFailsThePropertyTest(t *testing.T) {
	if !*remove {
		t.Skip("this takes minutes, and runs with -remove, as in .ci/long")
	}
	program := buildWithSwitches(t)
	for _, g := range guards {
		t.Run(g.name, func(t *testing.T) {
			out, _ := play(program, g.name, "")
			_, failure, _ := strings.Cut(out, "--- FAIL: TestNoOrderGetsBeyondTheRules/")
			if !strings.Contains(failure, "judge_test.go") && !strings.Contains(failure, "grants_test.go") {
				t.Fatalf("no broken rule was found:\n%.2000s", out)
			}
			seed, _, _ := strings.Cut(failure, " ")
			if out, err := play(program, "", "/^"+seed+"$"); err != nil {
				t.Fatalf("%s fails with every guard in place too:\n%.2000s", seed, out)
			}
			t.Logf("%.200s", failure)
		})
	}
}

// play runs the worlds that match a pattern, without one guard or with all, until one fails.
func play(program, without, pattern string) (string, error) {
	run := exec.Command(program, "-test.failfast", "-test.timeout=1h", "-test.run", pattern, "-worlds", "1000")
	run.Dir, run.Env = filepath.Join(testenv.Root(), "e2e", "property"), append(os.Environ(), "REMOVED_GUARD="+without)
	out, err := run.CombinedOutput()
	return string(out), err
}

// buildWithSwitches builds the property test so that the variable REMOVED_GUARD names a guard to go without.
func buildWithSwitches(t *testing.T) (program string) {
	sources := map[string]string{}
	for _, g := range guards {
		path := filepath.Join(testenv.Root(), "internal", g.file)
		if sources[path] == "" {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			sources[path] = string(source)
		}
		if n := strings.Count(sources[path], g.code); n != 1 {
			t.Fatalf("%s holds %q %d times; bring the list of guards up to date", g.file, g.code, n)
		}
		switched := strings.NewReplacer("REMOVED", fmt.Sprintf("(removedGuard == %q)", g.name), "CODE", g.code).Replace(g.switched)
		sources[path] = strings.Replace(sources[path], g.code, switched, 1)
		dir := filepath.Dir(path)
		sources[filepath.Join(dir, "removed.go")] = "package " + filepath.Base(dir) + `; import "os"; var removedGuard = os.Getenv("REMOVED_GUARD")`
	}
	program = filepath.Join(t.TempDir(), "property.test")
	build := exec.Command("go", "test", "-c", "-o", program, "-overlay", writeOverlay(t, sources), "-vet=off", "./e2e/property")
	build.Dir = testenv.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return program
}

// writeOverlay writes the file that makes the go command read these sources in place of those at their paths.
func writeOverlay(t *testing.T, sources map[string]string) string {
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = write(fmt.Sprint(len(replace), ".go"), []byte(source))
	}
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", overlay)
}
