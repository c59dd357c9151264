package host_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"superagent/internal/machine"
	"superagent/internal/machine/host"
	"superagent/internal/machine/sandbox"
	"superagent/internal/testenv"
)

func put(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func inEachSandbox(t *testing.T, test func(t *testing.T, mode machine.SandboxMode)) {
	for _, mode := range []machine.SandboxMode{machine.SandboxStrict, machine.SandboxLandlock} {
		t.Run(string(mode), func(t *testing.T) {
			if state := sandbox.Probe(sandbox.Mode(mode)); state.Kind == "" {
				testenv.Missing(t, fmt.Sprintf("the %s sandbox (%s)", mode, state.Note))
			}
			test(t, mode)
		})
	}
}

func TestSandboxShowsOnlyWhatThePolicyAllows(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, mode machine.SandboxMode) {
		home := t.TempDir()
		t.Setenv("HOME", home)
		t.Setenv("PATH", home+"/.tool/bin:/usr/bin:/bin")
		put(t, home+"/.tool/bin/tool", "#!/bin/sh\ncat \"$(dirname $0)/../lib/data\"")
		put(t, home+"/.tool/lib/data", "tool works\n")
		put(t, home+"/code/src/main", "")
		put(t, home+"/docs/manual", "manual\n")
		private := []string{
			put(t, home+"/.ssh/id", "PRIVATE"),
			put(t, home+"/diary", "PRIVATE"),
			put(t, home+"/.tool/token", "PRIVATE"),
			put(
				t,
				home+"/code/deep/data/db",
				"PRIVATE",
			),
			put(t, home+"/code/config", "PRIVATE"),
			put(t, home+"/code/deep/data/host/tasks/w2/notes", "PRIVATE"),
		}
		r := open(
			t,
			host.Options{Dir: home + "/code/deep/data/host", Hide: []string{home + "/code/deep/data", home + "/code/config"},
				Policy: machine.Policy{Sandbox: mode, Write: []string{"~/code"}, Read: []string{"~/docs"}}},
		)

		if out := r.sh(
			"tool; cat " + home + "/docs/manual; echo x > own && echo x > ~/own && echo x > $TMPDIR/own && echo x > " + home + "/code/src/new",
		); out != "tool works\nmanual\n" {
			t.Errorf("%q", out)
		}
		r.sh("test -e $TMPDIR/own -a -e ~/own")
		r.sh("! mv " + home + "/code/deep " + home + "/code/moved")
		for _, path := range private {
			if out := r.sh(fmt.Sprintf("cat %s; echo changed > %[1]s; true", path)); strings.Contains(out, "PRIVATE") {
				t.Errorf("a job read %s", path)
			}
			result, _ := r.File(t.Context(), machine.FileOp{Task: task, Verb: machine.ReadBytes, Path: path})
			if strings.Contains(string(result.Data), "PRIVATE") { // under /tmp, the job may have made one of its own
				t.Errorf("a file operation read %s: %s", path, result.Data)
			}
			if content, _ := os.ReadFile(path); string(content) != "PRIVATE" {
				t.Errorf("a job changed %s", path)
			}
		}
		r.sh("! echo x > " + home + "/docs/manual && ! echo x > " + home + "/.tool/bin/tool")
		r.sh(fmt.Sprintf("! head -c1 /proc/%d/environ && grep -q 'CapEff:.0*$' /proc/self/status", os.Getpid()))
	})
}

func TestSandboxReachesOnlyListedHosts(t *testing.T) {
	testenv.Program(t, "curl")
	inEachSandbox(t, func(t *testing.T, mode machine.SandboxMode) {
		hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") })
		listed, secure, unlisted, byName := serve(
			t,
			hello,
			false,
		), serve(
			t,
			hello,
			true,
		), serve(
			t,
			hello,
			false,
		), serve(
			t,
			hello,
			false,
		)
		r := open(
			t,
			host.Options{
				Policy: machine.Policy{Sandbox: mode, Network: []string{listed.Host, secure.Host, "*:" + byName.Port()}},
			},
		)
		for script, want := range map[string]string{
			"curl -s " + listed.String():                                         "reached",
			"curl -sk " + secure.String():                                        "reached",
			"curl -s --noproxy '*' " + unlisted.String():                         "exit 7",
			"curl -s --noproxy '' " + unlisted.String():                          "not on this machine's allow list",
			"curl -s --noproxy '' http://localhost:" + byName.Port():             "leads to a private address",
			"curl -s --noproxy '' -U a:b -x ${http_proxy#*@} " + listed.String(): "whole address",
		} {
			if out := r.sh(script + "; echo exit $?"); !strings.Contains(out, want) {
				t.Errorf("%s: %q", script, out)
			}
		}
		if out := r.must(
			machine.Command{Script: "curl -s " + unlisted.String(), Hosts: []string{unlisted.Host}},
		); out != "reached" {
			t.Errorf("a host added for the job: %q", out)
		}
	})
}

// The sandbox rests on different things for root and for others.
func TestSandboxHoldsForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests ran as an ordinary user already")
	}
	dir, err := os.MkdirTemp("", "user")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	self, _ := os.ReadFile("/proc/self/exe")
	const user = 54321
	if err := os.Chown(dir, user, user); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(
		put(t, dir+"/test", string(self)),
		"-test.v",
		"-test.run",
		"TestSandbox(Shows|Reaches)|TestStopLeaves|TestLimits|TestRemove|TestLoopback|TestCache",
	)
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestSandboxShows") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestOrdinaryBuildsWorkInTheSandbox(t *testing.T) {
	for program, script := range map[string]string{
		"git": "git init -q . && echo a > a && git add a && git commit -qm built && git clone -q . copy && git -C copy log --format=%s",
		"go":  "go mod init x 2>/dev/null && echo 'package x; func F() {}' > x.go && go build ./... && echo built",
		"npm": `mkdir dep && echo '{"name":"dep","version":"1.0.0"}' > dep/package.json && echo 'console.log("built")' > dep/index.js &&
			echo '{"scripts":{"build":"node -r dep -e 0"}}' > package.json && npm install -s --offline --no-audit ./dep && npm run -s build`,
		"node": `node -e 's = http.createServer((q, a) => a.end("built\n")).listen(0, "127.0.0.1", () =>
			child_process.exec("curl -s 127.0.0.1:" + s.address().port, (e, out) => { process.stdout.write(out); s.close() }))'`,
	} {
		t.Run(program, func(t *testing.T) {
			testenv.Program(t, program)
			r := open(t, host.Options{Policy: machine.Policy{NoRegistries: true}})
			if program == "node" && r.Sandbox().Kind == sandbox.Landlock {
				t.Skip("jobs cannot run servers under Landlock")
			}
			if out := r.sh(script); !strings.HasSuffix(out, "built\n") {
				t.Fatalf("%q", out)
			}
		})
	}
}

func TestALinkLeftByAJobOpensNothingAfterARestart(t *testing.T) {
	top := t.TempDir()
	put(t, top+"/private/diary", "PRIVATE")
	put(t, top+"/code/sub/file", "")
	t.Setenv("PATH", top+"/code/sub:/usr/bin:/bin")
	r := open(t, host.Options{Policy: machine.Policy{Write: []string{top + "/code", top + "/code/sub"}}})
	r.sh("cd " + top + "/code && rm -r sub && ln -s ../private sub")
	r.Close()
	open(t, r.opts).sh("! cat " + top + "/private/diary")
}
