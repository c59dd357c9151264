package repo

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"superagent/internal/authority"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/forge"
	"superagent/internal/forge/git"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/session"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

type checkoutArgs struct {
	Repo    string `json:"repo,omitempty" jsonschema:"owner/name"`
	Path    string `json:"path,omitempty" jsonschema:"a person's own clone to work in, if they ask for that"`
	Ref     string `json:"ref,omitempty" jsonschema:"a branch, tag or commit to start from, or pull/NUMBER"`
	Machine string `json:"machine,omitempty"`
}

// checkoutJob is a checkout as it is recorded, with its names resolved.
type checkoutJob struct {
	worktree
	Ref string `json:"ref,omitempty"`
	// Path is a person's own clone. The repository is then found from that, unless it is named.
	Path string `json:"path,omitempty"`
	// Own is the task's branch that a new clone starts from, if it has pushed one.
	Own string `json:"own,omitempty"`
}

func (rs *Repos) checkoutTool() session.Tool {
	return session.Outside("checkout",
		"Get a repository, set up and on a branch of your own, in a folder of its name. Calls after it wait for it. "+
			"Called again, it fetches origin/* and leaves your files alone.",
		planCheckout, rs.checkout, job.Options{Origins: core.FromRepository, Repeatable: true, Brief: true, Stop: rs.stop})
}

func planCheckout(c *session.Call, a checkoutArgs, launch session.Launch[checkoutJob]) (session.Plan, error) {
	var s source
	var err error
	if a.Repo != "" || a.Path == "" {
		if s, err = find(c, a.Repo); err != nil {
			return session.Plan{}, err
		}
	}
	for _, w := range c.Snap.Checkouts(c.Task.Family()) { // asked only to fetch, it stays in the person's clone
		if w.Adopted && w.Repo == s.Repo && a.Path+a.Ref == "" && (a.Machine == "" || a.Machine == job.ShownName(w.Machine)) {
			a.Path, a.Machine = w.Dir, job.ShownName(w.Machine)
		}
	}
	if a.Path != "" {
		return planAdoption(c, a, s, launch)
	}
	name, action, err := shell.On(c, a.Machine)
	needs := session.Needs(action, authority.Action{Verb: authority.CheckOut, Power: s.power()})
	if couldLeak(c, s) {
		needs = append(needs, authority.Action{Verb: authority.Reach, Supervised: true})
	}
	summary := fmt.Sprintf("Check out %s on %s", s.Repo, name)
	if a.Ref != "" {
		summary += fmt.Sprintf(", at %q", a.Ref)
	}
	return session.Plan{Needs: needs, Summary: summary, Do: func(tx *store.Tx) (session.Result, error) {
		args := checkoutJob{worktree: worktree{s, name, s.dir(c.Config)}, Ref: a.Ref, Own: liveBranch(c, s)}
		how := session.Interruptible(name, summary) // a set-up can be slow
		// The set-up runs in the task's home, where work that others may have steered can have laid a trap.
		how.Privileged = !c.Task.Origins.Has(core.FromGuest | core.FromOutside)
		for _, name := range s.settings(c.Config).Secrets {
			how.Powers = append(how.Powers, core.Power{Kind: core.SecretPower, Name: name})
		}
		return launch(tx, args, how), nil
	}}, err
}

// couldLeak reports whether the session could repeat a repository's private code to guests with no
// approval. A standing exception takes a session with an open audience to know nothing private.
func couldLeak(c *session.Call, s source) bool {
	last, _ := c.Snap.LastThreadIn(s.Channel, s.Repo)
	audience := c.Session.Audience
	return audience.Open() && last.Audience != core.Public && audience != core.Shared(s.Channel, s.Repo) &&
		slices.ContainsFunc(c.Snap.Settings(core.ExceptionSetting), func(e core.Setting) bool { return e.Mode == core.On })
}

// A clone of its own rather than a linked worktree: one .git for all would let a task plant hooks
// in, and read the unpushed work of, every other.
const cloneScript = `set -e
fetch() {
  git -C "$1" fetch --quiet --prune --no-tags "$SUPERAGENT_CACHE/git" '+refs/heads/*:refs/remotes/origin/*'
  git -C "$1" fetch --quiet --no-tags "$SUPERAGENT_CACHE/git" '+refs/tags/*:refs/tags/*' ${PULL:+"+$PULL:$START"}
}
if [ -e "$DIR/.git" ]; then
  fetch "$DIR"
  echo fetched >"$HOME/$REPORT"
elif [ -e "$DIR" ]; then
  echo "$DIR is in the way; move it" >&2
  exit 1
else
  rm -rf "$DIR.part"
  git clone --quiet --no-hardlinks --no-checkout "$SUPERAGENT_CACHE/git" "$DIR.part"
  git -C "$DIR.part" remote set-url origin "$URL"
  fetch "$DIR.part"
  git -C "$DIR.part" checkout --quiet --no-track -B "$BRANCH" "$START" --
  mv "$DIR.part" "$DIR"
  echo cloned >"$HOME/$REPORT"
fi
git -C "$DIR" config user.name "$NAME"
git -C "$DIR" config user.email "$ADDRESS"
` + surveyClone + `
if grep -qs filter=lfs "$DIR/.gitattributes"; then
  echo "Its Git LFS files are only pointers."
fi`

var pullRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^pull/\d{1,9}$`) })

func (rs *Repos) checkout(ctx context.Context, r job.Run, a checkoutJob) (o job.Outcome, err error) {
	if a.Path != "" {
		return rs.adopt(ctx, r, a)
	}
	record := store.Checkout{Task: r.Of.Family(), Machine: a.Machine, Repo: a.Repo, Channel: a.Channel, Dir: a.Dir}
	var pull []string
	if pullRef().MatchString(a.Ref) {
		service, err := rs.service(a.source)
		if err != nil {
			return o, err
		}
		record.Pull, _ = strconv.Atoi(strings.TrimPrefix(a.Ref, "pull/")) // the pattern allows only digits
		pull = []string{service.HeadRef(record.Pull)}
		// If the service does not answer, fetching the ref says why.
		if p, _ := service.Pull(ctx, a.Repo, record.Pull); !p.Fork && p.State == forge.Open {
			record.Branch = p.Branch
		}
	}
	from, err := rs.open(ctx, a.source, pull...)
	if err != nil {
		return o, err
	}
	start, note, err := startOf(ctx, from, a, record)
	if err != nil {
		return o, err
	}
	// Code that is on none of the repository's branches came from a fork, and so from anyone.
	fork := false
	if pull != nil {
		fork = !from.OnBranch(ctx, pull[0])
	} else if git.IsHex(start) {
		fork = !from.OnBranch(ctx, start)
	}
	o.Origins = core.GuestIf(fork)
	r.Sealed = r.Sealed || fork
	if !from.Public {
		o.Origins |= core.FromPrivateRepository
	}
	report := ".checkout-" + r.Key
	author := rs.agent(ctx, a.source)
	state, err := rs.clone(ctx, r, a, from, "START="+start, "PULL="+strings.Join(pull, ""), "REPORT="+report,
		"NAME="+author.Name, "ADDRESS="+author.Email)
	if err != nil {
		return o, err
	}
	m := rs.Fleet.Machine(r.Machine)
	listed, err := shell.Get(ctx, m, r.For(), "~/"+report)
	if err != nil {
		return o, err
	}
	how, files, _ := strings.Cut(string(listed), "\n")
	o.Then = func(tx *store.Tx, _ *job.Outcome) {
		for _, had := range tx.Checkouts(record.Task) {
			if had.Machine == a.Machine && had.Repo == a.Repo && record.Pull == 0 { // it has only fetched
				record.Pull, record.Branch = had.Pull, had.Branch
			}
		}
		tx.AddCheckout(record)
	}
	o.Head = fmt.Sprintf("%s is in %s/ on %s", a.Repo, a.Dir, a.Machine)
	modules := submodules{Repos: rs, run: r, fork: fork}
	inMirror := strings.Replace(cmp.Or(strings.Join(pull, ""), start), "refs/remotes/origin/", "refs/heads/", 1)
	if err := modules.bring(ctx, from, inMirror, a.Dir); err != nil {
		return o, err
	}
	o.Origins |= modules.origins
	o.Text = note + state + strings.Join(append(modules.notes, ""), "\n")
	if how != "cloned" {
		o.Head += ", with origin/* up to date and your files untouched"
		return o, nil
	}
	setup, err := rs.setUp(ctx, r, a, r.Privilege == core.Privileged && !fork)
	if err != nil {
		return o, err
	}
	guide, err := guidance(ctx, m, r.For(), a.Dir, files)
	o.Text += setup + guide
	return o, err
}

// startOf finds where a new checkout begins, by the name that the clone will have for it.
func startOf(ctx context.Context, m *git.Mirror, a checkoutJob, record store.Checkout) (start, note string, err error) {
	const origin = "refs/remotes/origin/"
	ref := a.Ref
	switch {
	case ref == "" && a.Own != "" && m.Resolve(ctx, "refs/heads/"+a.Own) != "":
		return origin + a.Own, "", nil
	case ref == "":
		return origin + m.DefaultBranch, "", nil
	case record.Pull != 0:
		note = ref + " is the pull request's head"
		if record.Branch != "" {
			note += fmt.Sprintf("; to add to it, publish to the branch %q", record.Branch)
		}
		return "refs/remotes/" + ref, note + "\n", nil
	case m.Resolve(ctx, "refs/heads/"+ref) != "":
		return origin + ref, "", nil
	case m.Resolve(ctx, "refs/tags/"+ref) != "":
		return "refs/tags/" + ref, "", nil
	case git.IsHex(ref) && m.Resolve(ctx, ref) != "":
		return ref, "", nil
	}
	return "", "", fmt.Errorf("%s has no branch, tag or commit %.100q; its default branch is %s", m.Name, ref,
		m.DefaultBranch)
}

func (rs *Repos) clone(ctx context.Context, r job.Run, a checkoutJob, from *git.Mirror, env ...string) (said string, err error) {
	env = append(env, "DIR="+a.Dir, "URL="+from.CloneURL, "BRANCH="+ownBranch(r.Of, r.Of.Title))
	err = rs.withCache(ctx, r, a.source, from, func() (err error) {
		said, err = succeed(ctx, rs.Fleet.Machine(r.Machine), machine.Command{Key: r.Key + cloneJob, Task: r.For(),
			Script: cloneScript, Cache: cacheFolder(a.source), Timeout: time.Hour, Env: env})
		return err
	})
	return said, err
}

// withCache brings a machine's cache of a repository up to date, and keeps it so while it is used.
func (rs *Repos) withCache(ctx context.Context, r job.Run, s source, from *git.Mirror, use func() error) error {
	unlock, err := rs.lock(ctx, r.Machine+" "+cacheFolder(s))
	if err != nil {
		return err
	}
	defer unlock()
	cache := store.Cache{Machine: r.Machine, Channel: s.Channel, Repo: s.Repo}
	if err := rs.DB.Write(ctx, func(tx *store.Tx) error { tx.UseCache(cache); return nil }); err != nil {
		return err
	}
	if err := rs.fill(ctx, r, s, from); err != nil {
		return err
	}
	return use()
}

func (rs *Repos) setUp(ctx context.Context, r job.Run, a checkoutJob, privileged bool) (string, error) {
	repo := a.settings(rs.Config.Load())
	if repo.Setup == "" {
		return "", nil
	}
	command := machine.Command{Key: r.Key, Task: r.For(), Script: repo.Setup, Dir: a.Dir,
		Warm: cacheFolder(a.source), OwnTools: true}
	for _, name := range repo.Secrets {
		if privileged && rs.Config.Load().Holds(r.Space, config.Secrets, name) {
			command.Secrets = append(command.Secrets, name)
		}
	}
	o, err := shell.Execute(ctx, rs.Fleet.Machine(r.Machine), command)
	if o.Code == 0 {
		return fmt.Sprintf("\nThe set-up command ran: %s\n", text.Line(repo.Setup, 300)), err
	}
	said := fmt.Sprintf("\nThe set-up command FAILED (%s): %s\n%s\n", o.Head, text.Clip(repo.Setup, 2000),
		text.Indent(text.Tail(o.Text, 4000)))
	switch {
	case len(repo.Secrets) > 0 && !privileged:
		said += fmt.Sprintf("It ran without %q, because of what this task has read. Run it with start to ask for them.\n",
			repo.Secrets)
	case len(repo.Secrets) == 0 && len(rs.Fleet.SecretsOf(r.Space)) > 0:
		said += "It gets only the secrets that an owner lists under repos." + a.Repo + ".secrets, and none is listed.\n"
	}
	return said, err
}
