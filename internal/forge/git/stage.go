package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"

	"superagent/internal/core"
	"superagent/internal/text"
)

// StagedRefs starts the refs of the commits that Stage has taken in.
const StagedRefs = "refs/staged/"

// Stage takes in a task's commits, and describes all that no branch has yet. The description is the
// mirror's own, since a job can make its machine say anything.
func (m *Mirror) Stage(ctx context.Context, folder, sha string, pack []byte) (stat string, patch []byte, err error) {
	if !IsSHA(sha) {
		return "", nil, fmt.Errorf("%.100q is not a commit's ID", sha)
	}
	if err := m.Pipe(ctx, bytes.NewReader(pack), io.Discard, "index-pack", "--stdin", "--strict"); err != nil {
		return "", nil, err
	}
	if _, err := m.Run(ctx, "update-ref", StagedRefs+folder+"/"+sha, sha+"^{commit}"); err != nil {
		return "", nil, err
	}
	fresh := []string{"--reverse", sha, "--not", "--branches", "--"}
	diff := &capped{left: core.MaxFile}
	log := append([]string{"log", "--cc", "--patch", "--format=%ncommit %h%n%w(0,4,4)%B"}, fresh...)
	err = m.Pipe(ctx, nil, diff, log...)
	if diff.left < 0 {
		return "", nil, fmt.Errorf("the change is over %d MB as a patch; leave out generated files", core.MaxFile>>20)
	}
	if err != nil {
		return "", nil, err
	}
	stat, err = m.Run(ctx, append([]string{"log", "--stat=100", "--stat-count=30", "--format=%h %s"}, fresh...)...)
	return text.Clip(text.Valid(stat), 3000), bytes.TrimLeft(diff.data, "\n"), err
}

// Carried lists the commits behind sha that the default branch lacks and another has. The patch leaves
// them out, yet a push to the default branch takes them along.
func (m *Mirror) Carried(ctx context.Context, sha string) (string, error) {
	fresh, err := m.Run(ctx, "rev-list", sha, "--not", "--branches", "--")
	if err != nil {
		return "", err
	}
	all, err := m.Run(ctx, "log", "--ignore-missing", "--format=%H %s", sha, "--not", "refs/heads/"+m.DefaultBranch, "--")
	inPatch := map[string]bool{}
	for id := range strings.FieldsSeq(fresh) {
		inPatch[id] = true
	}
	var lines []string
	for line := range strings.Lines(all) {
		if id, subject, _ := strings.Cut(line, " "); !inPatch[id] {
			lines = append(lines, fmt.Sprintf("%.7s %s", id, text.Line(text.Valid(subject), 100)))
		}
	}
	const most = 20
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n"), err
}

// capped collects output up to a limit.
type capped struct {
	data []byte
	left int
}

func (c *capped) Write(p []byte) (int, error) {
	c.left -= len(p)
	if c.left < 0 {
		return 0, io.ErrShortWrite
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

// Changed lists the files that a commit changes, with those before it that no branch has.
func (m *Mirror) Changed(ctx context.Context, sha string) ([]string, error) {
	names, err := m.Run(ctx, "log", "--cc", "--no-renames", "--name-only", "-z", "--format=", sha, "--not", "--branches", "--")
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 || r == '\n' }), err
}
