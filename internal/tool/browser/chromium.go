package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/text"
)

// longestIdle is short, since a browser is large and quick to start again.
const longestIdle = 15 * time.Minute

// launchScript first says, as a message of its own, what only the job knows. The profile is in the job's own
// memory where there is such a place, so that no command can plant a page or an extension in it. Chromium's own
// sandbox cannot be built inside ours.
const launchScript = `set -f
IFS=:
for name in $NAMES; do
  program=$(command -v "$name") && [ -x "$program" ] && [ "${program#/snap/}" = "$program" ] && break
  program=
done
[ -n "$program" ] || { echo "$MISSING" >&2; exit 127; }
unset IFS
printf '%s\n%s\n%s\0' "$HTTP_PROXY" "$PWD" "$HOME"
HOME=$(mktemp -d /dev/shm/browser.XXXXXX 2>/dev/null || mktemp -d)
[ -n "$UNCONFINED" ] && [ "$(id -u)" != 0 ] || FLAGS="$FLAGS --no-sandbox"
TMPDIR=$HOME exec "$program" $FLAGS --user-data-dir="$HOME/profile" --proxy-server="${HTTP_PROXY#*@}" about:blank \
  3<&0 4>&1 </dev/null >&2`

// nowhere takes the calls that Chromium makes to its maker whatever it is told. No browser connects to port 1.
const nowhere = "http://127.0.0.1:1"

var flags = []string{
	"--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run", "--no-default-browser-check", "--mute-audio",
	"--hide-scrollbars", "--disk-cache-size=50000000", "--password-store=basic", "--use-mock-keychain", "--disable-quic",
	"--disable-site-isolation-trials", // so that frames can be read through their page
	// A request of Chromium's own would count as the task having read outside text.
	"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-default-apps",
	"--disable-extensions", "--disable-component-extensions-with-background-pages", "--disable-breakpad",
	"--disable-domain-reliability", "--disable-client-side-phishing-detection", "--no-pings",
	"--disable-features=NetworkTimeServiceQuerying,OptimizationHints,AutofillServerCommunication,Translate,MediaRouter," +
		"HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PreconnectToSearch,AimEnabled,BackForwardCache",
	"--gaia-url=" + nowhere, "--gcm-checkin-url=" + nowhere, "--component-updater=url-source=" + nowhere,
}

func reachOf(browser core.Job) reach {
	var w work
	if json.Unmarshal([]byte(browser.Args), &w) != nil || w.Serve == nil {
		return reach{}
	}
	return *w.Serve
}

// command starts the browser that a job stands for.
func (k kit) command(r job.Run, browser core.Job) machine.Command {
	to, chosen := reachOf(browser), strings.Join(flags, " ")
	if !to.Own {
		chosen += " --proxy-bypass-list=<-loopback>" // the proxy knows nothing of the task's own servers
	}
	c := machine.Command{Key: browser.Key, Task: r.For(), Script: launchScript, Piped: true, Service: true,
		Idle: min(longestIdle, k.fleet.Config.Load().Workers.Idle),
		Env:  []string{"NAMES=" + strings.Join(machine.Browsers, ":"), "FLAGS=" + chosen, "MISSING=" + machine.NoBrowser}}
	if !to.Own || browser.Privilege == core.Privileged {
		c.Hosts = to.Hosts
	}
	if k.fleet.Info(r.Machine).Sandbox.Off() {
		c.Env = append(c.Env, "UNCONFINED=1")
	}
	return c
}

// serve stays for as long as the browser does. Its end wakes nobody, since the next step says so or starts another.
func (k kit) serve(ctx context.Context, r job.Run) (job.Outcome, error) {
	m := k.fleet.Machine(r.Machine)
	if err := m.Start(ctx, k.command(r, r.Job)); err != nil {
		return job.Outcome{}, err
	}
	_, err := m.Wait(ctx, r.Key)
	return job.Outcome{Head: "was a browser, which has closed", Quiet: true}, err
}

func (k kit) stop(ctx context.Context, r job.Run) error {
	return k.fleet.Machine(r.Machine).Stop(ctx, r.Key)
}

// whyClosed explains that a browser's stream has ended.
func (k kit) whyClosed(ctx context.Context, r job.Run, key string) error {
	const shown = 600
	m := k.fleet.Machine(r.Machine)
	exit, err := m.Wait(ctx, key)
	if err != nil {
		return err
	}
	if exit.Reason != "" {
		return errors.New("the browser has closed: " + exit.Reason)
	}
	last, err := m.Output(ctx, key, max(exit.Size-shown, 0), shown)
	if err != nil {
		return err
	}
	return fmt.Errorf("the browser ended with code %d. %s\n%s", exit.Code, k.fleet.Info(r.Machine).Sandbox.Loopback(),
		text.Valid(string(last.Data)))
}

// surroundings is the launch script's message.
type surroundings struct {
	proxy        *url.URL
	folder, home string
	size         int64
}

// readSurroundings waits for all of the message, which a shell writes a line at a time.
func readSurroundings(ctx context.Context, m machine.Machine, key string) (in surroundings, err error) {
	const longest = 16 << 10
	var read string
	for !strings.Contains(read, "\x00") && len(read) < longest {
		more, err := m.Stdout(ctx, key, int64(len(read)), longest)
		if err != nil {
			return in, err
		} else if len(more.Data) == 0 {
			return in, errClosed
		}
		read += string(more.Data)
	}
	message, _, whole := strings.Cut(read, "\x00")
	lines := strings.Split(message, "\n")
	if !whole || len(lines) != 3 {
		return in, errors.New("the browser's launch script printed something unexpected")
	}
	in = surroundings{folder: lines[1], home: lines[2], size: int64(len(message) + 1)}
	in.proxy, err = url.Parse(lines[0])
	return in, err
}
