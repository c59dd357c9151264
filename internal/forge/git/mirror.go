// Package git keeps the server's bare copies of repositories, with the git program. Nothing in a
// mirror is ever checked out or run, and its credential reaches neither a command line nor the disk.
package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"superagent/internal/forge"
	"superagent/internal/text"
)

// Mirror is the server's bare copy of a repository.
type Mirror struct {
	forge.Repository
	dir string
	env []string
}

// Open asks a remote how to reach a repository whose mirror is in dir. It changes nothing there.
func Open(ctx context.Context, remote forge.Remote, name, dir string) (*Mirror, error) {
	repository, err := remote.Repo(ctx, name)
	if err != nil {
		return nil, err
	}
	credential, err := remote.Credential(ctx, name)
	if err != nil {
		return nil, err
	}
	return &Mirror{Repository: repository, dir: dir, env: gitEnv(repository.CloneURL, credential)}, nil
}

// Fetch brings the branches and tags, and any further refs, up to date. Only one may run at a time.
func (m *Mirror) Fetch(ctx context.Context, refs ...string) error {
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	if _, err := m.Run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return err
	}
	fetch := []string{"fetch", "--quiet", "--prune", "--", m.CloneURL}
	for _, ref := range append(refs, "refs/heads/*", "refs/tags/*") {
		fetch = append(fetch, "+"+ref+":"+ref)
	}
	_, err := m.Run(ctx, fetch...)
	return err
}

// gitEnv keeps the owner's own git settings out, and the credential off the command line and the disk.
func gitEnv(url string, c forge.Credential) []string {
	env := slices.DeleteFunc(
		os.Environ(),
		func(v string) bool { return strings.HasPrefix(v, "GIT_") && !strings.HasPrefix(v, "GIT_SSL_") },
	)
	settings := [][2]string{
		{"http.followRedirects", "false"},
		{"http.lowSpeedLimit", "1"},
		{"http.lowSpeedTime", "120"},
		{"gc.autoDetach", "false"},
	}
	if c.Password != "" {
		login := base64.StdEncoding.EncodeToString([]byte(c.Username + ":" + c.Password))
		settings = append(settings, [2]string{"http." + url + ".extraHeader", "Authorization: Basic " + login})
	}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)), "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https", "GIT_DIR=.", "LC_ALL=C")
}

// Pipe runs git in the mirror, with its input and output.
func (m *Mirror) Pipe(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	var said bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = m.dir
	cmd.Env = m.env
	cmd.Stdin = in
	cmd.Stdout = out
	cmd.Stderr = &said
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second // so that git drops its locks
	err := cmd.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed on the server")
	} else if err != nil {
		return &failure{args[0], text.Tail(strings.TrimSpace(said.String()), 2000), err}
	}
	return nil
}

// The causes that a person can mend.
var (
	errToken  = errors.New("the remote wants a token, or refuses the one that is configured")
	errAccess = errors.New("the repository is gone, or the token has no such access to it")
)

// failure is a run of git that did not succeed.
type failure struct {
	command, said string
	err           error
}

// Unwrap gives the exit and, where git's words tell it, the cause. Git exits alike for all of them.
func (f *failure) Unwrap() []error {
	says := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(f.said, w) })
	}
	switch {
	case says("could not read Username", "Authentication failed", "returned error: 401"):
		return []error{f.err, errToken}
	case says("' not found", "returned error: 403", "returned error: 404"):
		return []error{f.err, errAccess}
	}
	return []error{f.err}
}

func (f *failure) Error() string {
	message := fmt.Sprintf("git %s on the server: %s", f.command, cmp.Or(f.said, f.err.Error()))
	if causes := f.Unwrap(); len(causes) > 1 {
		return fmt.Sprintf("%s (%s)", causes[1], message)
	}
	return message
}

// Run runs git in the mirror, and returns what it printed.
func (m *Mirror) Run(ctx context.Context, args ...string) (string, error) {
	var out bytes.Buffer
	err := m.Pipe(ctx, nil, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Resolve is the commit that a name leads to, or "".
func (m *Mirror) Resolve(ctx context.Context, name string) string {
	sha, _ := m.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	return sha
}

// Holds reports whether a commit is another, or comes after it.
func (m *Mirror) Holds(ctx context.Context, commit, other string) bool {
	_, err := m.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", other, commit)
	return err == nil
}

// Conflict reports whether two commits cannot be merged. Git before 2.38 cannot tell, and then they can.
func (m *Mirror) Conflict(ctx context.Context, a, b string) bool {
	_, err := m.Run(ctx, "merge-tree", "--write-tree", a, b)
	exit, _ := errors.AsType[*exec.ExitError](err)
	return exit != nil && exit.ExitCode() == 1
}

// Push sends a commit to a branch. With a lease it replaces that very commit, whatever is lost with it.
func (m *Mirror) Push(ctx context.Context, sha, branch, lease string) error {
	ref := "refs/heads/" + branch
	args := []string{"push", "--porcelain"}
	if lease != "" {
		args = append(args, "--force-with-lease="+ref+":"+lease)
	}
	report, err := m.Run(ctx, append(args, "--", m.CloneURL, sha+":"+ref)...)
	if _, reason, refused := strings.Cut(report, "\t[remote rejected] "); refused {
		reason, _, _ = strings.Cut(reason, "\n")
		return fmt.Errorf("the remote refuses the push to %q %s, as it does for a protected branch: %w", branch, reason, err)
	}
	return err
}

// OnBranch reports whether one of the repository's own branches holds a commit.
func (m *Mirror) OnBranch(ctx context.Context, commit string) bool {
	branch, _ := m.Run(ctx, "for-each-ref", "--count=1", "--contains", commit, "refs/heads")
	return branch != ""
}

// Lacking lists the revisions to pack for a cache that has one list of refs and is to have another.
func (m *Mirror) Lacking(ctx context.Context, want, have string) (string, error) {
	var tips, known, revisions strings.Builder
	for line := range strings.Lines(have) {
		if sha, _, _ := strings.Cut(line, " "); IsSHA(sha) {
			tips.WriteString(sha + "\n")
		}
	}
	// After a forced push, the mirror may have dropped a commit that the cache still has.
	err := m.Pipe(ctx, strings.NewReader(tips.String()), &known, "cat-file", "--batch-check=%(objectname)")
	for line := range strings.Lines(known.String()) {
		if IsSHA(strings.TrimSpace(line)) {
			revisions.WriteString("^" + line)
		}
	}
	for line := range strings.Lines(want) {
		sha, _, _ := strings.Cut(line, " ")
		revisions.WriteString(sha + "\n")
	}
	return revisions.String(), err
}

// IsSHA reports whether s is the full ID of an object.
func IsSHA(s string) bool { return (len(s) == 40 || len(s) == 64) && IsHex(s) }

// IsHex reports whether s could be the start of one.
func IsHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }
