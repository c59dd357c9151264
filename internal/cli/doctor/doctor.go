// Package doctor tries what an installation depends on, for real, and names the remedy for what fails.
// It takes no event from a channel and sends no message.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"superagent/internal/install/datadir"
	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
)

// Grade is how a check came out.
type Grade string

// The grades.
const (
	Well    Grade = "ok"
	Warning Grade = "warning"
	Failed  Grade = "failed"
)

// Finding is the outcome of one check. Unless it is well, its text holds the remedy.
type Finding struct {
	Check string `json:"check"`
	Grade Grade  `json:"grade"`
	Text  string `json:"text"`
}

// Of is a check that is well unless err says otherwise.
func Of(check, well string, err error) Finding {
	if err != nil {
		return Finding{check, Failed, err.Error()}
	}
	return Finding{check, Well, well}
}

// Sandbox builds one.
func Sandbox(mode machine.SandboxMode) Finding {
	state := sandbox.Probe(sandbox.Mode(mode))
	f := Finding{"sandbox", Well, state.String()}
	if state.Kind == "" {
		f.Grade = Failed
	} else if state.Note != "" {
		f.Grade = Warning
	}
	return f
}

// Browser looks for the Chromium that Workers would drive. They can do much without it.
func Browser() Finding {
	for _, name := range machine.Browsers {
		if path, err := exec.LookPath(name); err == nil && !strings.HasPrefix(path, "/snap/") {
			return Finding{"browser", Well, "Workers drive " + path}
		}
	}
	return Finding{"browser", Warning, machine.NoBrowser}
}

// Disk writes a file in the data folder, and looks at the room left.
func Disk(data datadir.Data, leastMB int64) Finding {
	const name = "doctor"
	if err := errors.Join(data.Write(name, "ok\n"), os.RemoveAll(data.Path(name))); err != nil {
		return Finding{
			"disk",
			Failed,
			fmt.Sprintf("%v; make room or give this user the folder, or choose another with --data", err),
		}
	}
	free := data.Free() >> 20
	if free < leastMB {
		return Finding{
			"disk",
			Failed,
			fmt.Sprintf("only %d MB are free under %s; make room, or shorten workers.keep and retention", free, data),
		}
	}
	return Finding{"disk", Well, fmt.Sprintf("%d MB are free under %s", free, data)}
}

// maxSkew is well inside the minute that GitHub's and the five that Slack's signatures allow.
const maxSkew = 30 * time.Second

// Clock compares this host's with the date in a server's answer.
func Clock(ctx context.Context, url string) Finding {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	unknown := Finding{"clock", Warning, "no model's server told the time; check by hand that this host keeps it by NTP"}
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, url, nil)
	if err != nil {
		return unknown
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return unknown
	}
	defer resp.Body.Close()
	theirs, err := http.ParseTime(resp.Header.Get("Date"))
	if err != nil {
		return unknown
	}
	if skew := time.Since(theirs).Abs().Round(time.Second); skew > maxSkew {
		return Finding{
			"clock",
			Failed,
			fmt.Sprintf(
				"it is %s off from that of %s, which breaks signatures and schedules; switch NTP on (`timedatectl set-ntp true`)",
				skew, req.URL.Host),
		}
	}
	return Finding{"clock", Well, "it agrees with that of " + req.URL.Host}
}
