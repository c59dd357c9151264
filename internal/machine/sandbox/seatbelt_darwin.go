package sandbox

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"superagent/internal/text"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// seatbeltBase allows what any program needs. It leaves out the services behind the keychain, the
// pasteboard, Apple events and the opening of applications.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata pseudo-tty ipc-posix-sem ipc-posix-shm sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.notification_center"
  "com.apple.system.logger" "com.apple.bsd.dirhelper" "com.apple.trustd.agent"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data file-ioctl (literal "/dev/null" "/dev/zero" "/dev/ptmx" "/dev/dtracehelper") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

// Probe finds the sandbox that the mode gets here.
func Probe(mode Mode) State {
	if mode == modeOff {
		return switchedOff
	}
	if !exists(sandboxExec) {
		return State{
			Note: "no sandbox is available on this machine, since " + sandboxExec + " is missing. To run jobs with none, write `sandbox: off` in the machine's policy",
		}
	}
	note := "on macOS, jobs can reach every server on this machine's loopback, " +
		"and a process that detaches itself outlives its job"
	if said, err := tryGit(); err != nil {
		note += fmt.Sprintf(". Apple's git fails in the sandbox (%v: %s); "+
			"run `sudo xcodebuild -license`, or install another git", err, text.Line(string(said), 200))
	}
	return State{Seatbelt, note}
}

// tryGit runs Apple's git as a job would, since it needs more of the system than other programs do.
// It does nothing on a Mac with no developer tools, where that git would open a dialog to install them.
func tryGit() ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if exec.CommandContext(ctx, "/usr/bin/xcode-select", "-p").Run() != nil {
		return nil, nil
	}
	argv := confined(System(), []string{"/usr/bin/git", "--version"})
	git := exec.CommandContext(ctx, argv[0], argv[1:]...)
	git.Dir, git.Env = "/", []string{"PATH=/usr/bin:/bin"}
	return git.CombinedOutput()
}

func startConfined(p Plan, streams Streams) (*Tree, error) {
	p.Argv = confined(p.Rules, p.Argv)
	return startPlain(p, streams)
}

// confined puts a command under sandbox-exec. In a profile the last match wins, and paths go in as
// parameters, so that none needs quoting.
func confined(rules Rules, command []string) []string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	argv := []string{sandboxExec}
	for i, r := range rules.pinned() {
		argv = append(argv, "-D", fmt.Sprintf("P%d=%s", i, r.Path))
		under := fmt.Sprintf(`(subpath (param "P%d"))`, i)
		switch r.Access {
		case Hidden:
			fmt.Fprintf(&profile, "(deny file-read* file-write* %s)\n", under)
		case Read:
			fmt.Fprintf(&profile, "(allow file-read* %s)\n(deny file-write* %[1]s)\n", under)
		case Write:
			fmt.Fprintf(&profile,
				"(allow file-read* file-write* %s)\n(deny file-write-unlink (literal (param \"P%d\")))\n", under, i)
		}
	}
	profile.WriteString("(allow file-read-metadata)\n") // or no path through a hidden folder would resolve
	return slices.Concat(argv, []string{"-p", profile.String()}, command)
}
