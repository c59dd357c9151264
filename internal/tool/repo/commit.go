package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/session"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

type commitArgs struct {
	Message string   `json:"message,omitempty" jsonschema:"without one, HEAD is taken as it is"`
	Paths   []string `json:"paths,omitempty" jsonschema:"only these, within the checkout"`
	Repo    string   `json:"repo,omitempty"`
	Machine string   `json:"machine,omitempty"`
}

type commitJob struct {
	worktree
	Message string   `json:"message,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	// State is set in a person's own clone, to the folder that records how that stood. Paused says that they
	// may have worked in it since.
	State  string `json:"state,omitempty"`
	Paused bool   `json:"paused,omitempty"`
}

func (rs *Repos) commitTool() session.Tool {
	return session.Outside("commit",
		"Commit your changes, once checkout has answered, and get the ID that publish takes. It waits for the calls before it, and nothing goes out yet, "+
			"so send it along with your tests.", planCommit,
		rs.commit, job.Options{Origins: core.FromRepository, Repeatable: true, Brief: true, Final: true, Stop: rs.stop})
}

func planCommit(c *session.Call, a commitArgs, launch session.Launch[commitJob]) (session.Plan, error) {
	on := ""
	if a.Machine != "" {
		var err error
		if on, _, err = shell.On(c, a.Machine); err != nil {
			return session.Plan{}, err
		}
	}
	fitting := slices.DeleteFunc(c.Snap.Checkouts(c.Task.Family()), func(w store.Checkout) bool {
		otherRepo := a.Repo != "" && !strings.EqualFold(a.Repo, w.Repo) && a.Repo != w.Dir
		otherMachine := on != "" && on != job.ShownName(w.Machine)
		return otherRepo || otherMachine
	})
	if len(fitting) == 0 {
		return session.Plan{}, errors.New("you have no such checkout; call checkout, and wait for its answer")
	} else if len(fitting) > 1 {
		return session.Plan{}, errors.New("you have several checkouts; name the repo and the machine")
	}
	w, err := a.job(c, fitting[0])
	if err != nil {
		return session.Plan{}, err
	}
	_, action, err := shell.On(c, w.Machine)
	summary := fmt.Sprintf("Commit in %s/ on %s", w.Dir, w.Machine)
	if len(a.Paths) > 0 {
		summary += fmt.Sprintf(", the paths %q", a.Paths)
	}
	return session.Plan{
		Needs:    session.Needs(action),
		Summary:  summary,
		Draft:    a.Message,
		DraftKey: "message",
		Do: func(tx *store.Tx) (session.Result, error) {
			return launch(tx, w,
				session.Interruptible(w.Machine, summary)), nil // it may be behind a long test run
		},
	}, err
}

func (a commitArgs) job(c *session.Call, w store.Checkout) (commitJob, error) {
	j := commitJob{worktree: worktree{source{w.Channel, w.Repo}, job.ShownName(w.Machine), w.Dir}, Message: a.Message, Paths: a.Paths}
	if len(a.Paths) > 0 && a.Message == "" {
		return j, errors.New("paths go with a message")
	}
	if slices.ContainsFunc(a.Paths, func(p string) bool { return p == "" || strings.Contains(p, "\n") }) {
		return j, errors.New("a path cannot be empty or hold a line break")
	}
	if w.Adopted {
		j.State, j.Paused = stateFolder(w), hasPaused(c.Snap, c.Task, w)
	}
	return j, nil
}

// commitStart makes the lines of $PATHS the script's arguments. A Worker may write them as it does for its file tools.
const commitStart = `set -e
if [ -n "$(git ls-files --unmerged)" ]; then
  echo "there are conflicts; resolve them and git add the files" >&2
  exit 1
fi
set --
while IFS= read -r path; do
  case $path in
    '') continue ;;
    '~/'*) path=$HOME/${path#'~/'} ;;
    "${PWD##*/}"/*) [ -e "$path" ] || git cat-file -e "HEAD:$path" 2>/dev/null || path=${path#*/} ;;
  esac
  set -- "$@" "$path"
done <<END
$PATHS
END
`

const commitInOwn = `export GIT_LITERAL_PATHSPECS=1
if [ -n "$MESSAGE" ]; then git add --all -- "$@"; fi
if [ -n "$MESSAGE" ] && ! git diff --cached --quiet -- "$@"; then
  git commit --quiet --message "$MESSAGE" ${COAUTHOR:+--trailer "Co-authored-by: $COAUTHOR"} -- "$@"
fi
pushed() { git for-each-ref --format='^%(objectname)' refs/remotes/origin refs/remotes/pull; }
`

const commitInTheirs = `
missing
if [ -n "$MESSAGE" ]; then commit "$@"; fi
pushed() { cat "$state/pushed" 2>/dev/null || echo ^HEAD; }
`

const commitEnd = `{ git rev-parse HEAD; git symbolic-ref --quiet --short HEAD || true; } >"$HOME/$OUT.head"
{ head -n 1 "$HOME/$OUT.head"; pushed; } | git pack-objects --quiet --revs --stdout >"$HOME/$OUT.pack"
git --no-optional-locks status --short | head -n 20 | sed 's/^/not committed: /'`

// commitCommand makes the commit, and leaves its ID and its objects in the task's home. In a person's own clone
// they are its author, and the agent the co-author.
func (rs *Repos) commitCommand(ctx context.Context, r job.Run, a commitJob, out string) machine.Command {
	c := machine.Command{Key: r.Key, Task: r.For(), Dir: a.Dir,
		Warm: cacheFolder(a.source), OwnTools: true, // the repository's hooks may build
		Env: []string{"MESSAGE=" + a.Message, "OUT=" + out, "PATHS=" + strings.Join(a.Paths, "\n")}}
	if a.State == "" {
		c.Script = commitStart + commitInOwn + commitEnd
		c.Env = append(c.Env, "COAUTHOR="+rs.requester(ctx, r, a.source))
		return c
	}
	c.Script = commitStart + theirsScript + commitInTheirs + commitEnd
	c.Env = append(c.Env, "STATE="+a.State, "COAUTHOR="+rs.agent(ctx, a.source).String())
	if a.Paused {
		c.Env = append(c.Env, "PAUSED=yes")
	}
	return c
}

func (rs *Repos) commit(ctx context.Context, r job.Run, a commitJob) (o job.Outcome, err error) {
	m, out := rs.Fleet.Machine(r.Machine), ".commit-"+r.Key
	said, err := succeed(ctx, m, rs.commitCommand(ctx, r, a, out))
	if err != nil {
		return o, err
	}
	head, err := shell.Get(ctx, m, r.For(), "~/"+out+".head")
	if err != nil {
		return o, err
	}
	sha, branch, _ := strings.Cut(strings.TrimSpace(text.Valid(string(head))), "\n")
	if a.State != "" && a.Repo == a.Dir {
		return job.Outcome{Head: "it is committed in the person's clone, which cannot be published from", Text: sha + "\n" + said}, nil
	}
	pack, err := shell.Get(ctx, m, r.For(), "~/"+out+".pack")
	if err != nil {
		return o, fmt.Errorf("taking the new commits to the server (leave out large files): %w", err)
	}
	to, err := rs.open(ctx, a.source)
	if err != nil {
		return o, fmt.Errorf("%w\nThe commit is safe in your checkout; call commit again once that is mended", err)
	}
	s := store.Commit{
		Task:          r.Of.Family(),
		Channel:       a.Channel,
		Repo:          a.Repo,
		SHA:           sha,
		DefaultBranch: to.DefaultBranch,
		Public:        to.Public,
	}
	if a.State != "" && branch != to.DefaultBranch {
		s.Branch = branch
	}
	var patch []byte
	if s.Stat, patch, err = to.Stage(ctx, r.Of.Folder, s.SHA, pack); err != nil {
		return o, err
	}
	if s.Carried, err = to.Carried(ctx, s.SHA); err != nil {
		return o, err
	}
	changed, err := to.Changed(ctx, s.SHA)
	if err != nil {
		return o, err
	}
	s.ChangesCI = slices.ContainsFunc(changed, belongsToCI)
	o.Head = fmt.Sprintf("commit %.12s is ready to publish", s.SHA)
	o.Text = s.Stat + "\n" + said
	if len(patch) == 0 {
		o.Head = fmt.Sprintf("commit %.12s adds nothing to the repository's branches", s.SHA)
	}
	shown := text.Valid(string(patch))
	s.PatchSize = len(shown)
	s.PatchHead = text.Head(shown, shownPatch)
	o.Then = func(tx *store.Tx, _ *job.Outcome) {
		// An approval that waits for this commit shows its first record.
		if _, known := tx.Commit(s.Task, s.SHA); known {
			return
		}
		if len(patch) > 0 {
			s.Patch = tx.AddAttachment(r.Task.Ref(), r.Label,
				core.File{Name: fmt.Sprintf("%.12s.patch", s.SHA), Type: "text/x-diff", Data: patch})
		}
		if rs.Fleet.Peers != nil {
			s.Pack = tx.AddAttachment(r.Task.Ref(), r.Label,
				core.File{Name: fmt.Sprintf("%.12s.pack", s.SHA), Type: "application/x-git-packed-objects", Data: pack})
		}
		tx.AddCommit(s)
	}
	return o, nil
}

// belongsToCI reports whether a file says what a CI service runs, and with which of its secrets.
func belongsToCI(file string) bool {
	return slices.ContainsFunc([]string{
		".github/workflows/", ".github/actions/", ".gitea/workflows/", ".forgejo/workflows/", ".gitlab-ci", ".gitlab/ci/",
		".circleci/", ".buildkite/", ".woodpecker", ".drone.", ".travis.", ".cirrus.", ".semaphore/", ".ci/", "jenkinsfile",
		"azure-pipelines", "bitbucket-pipelines", "cloudbuild.", "appveyor.", ".appveyor.",
	}, func(start string) bool { return strings.HasPrefix(strings.ToLower(file), start) })
}
