package repo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/forge"
	"superagent/internal/forge/git"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/session"
	"superagent/internal/state/grant"
	"superagent/internal/state/people"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

// A person's own clone holds work of theirs that is not committed. Adopting it records how its files stand, in
// the task's home, and a commit takes only the difference from that.

//go:embed theirs.sh
var theirsScript string

const inspectScript = `set -e
top=$(git rev-parse --show-toplevel)
git rev-parse --verify --quiet HEAD >/dev/null || { echo "it has no commit yet; a person must make the first" >&2; exit 1; }
{ printf '%s\n' "$top"; git config --get-regexp '^remote\..*\.url$' || true; } >"$HOME/$REPORT"`

func planAdoption(c *session.Call, a checkoutArgs, s source, launch session.Launch[checkoutJob]) (session.Plan, error) {
	if a.Ref != "" {
		return session.Plan{}, errors.New("a person's own clone stays on the branch that it is on; leave out ref or path")
	}
	name, action, err := shell.On(c, a.Machine)
	summary := fmt.Sprintf("Work in the clone %q on %s", a.Path, name)
	return session.Plan{Needs: session.Needs(action), Summary: summary, Do: func(tx *store.Tx) (session.Result, error) {
		return launch(tx, checkoutJob{worktree: worktree{source: s, Machine: name}, Path: a.Path}, session.Interruptible(name, summary)), nil
	}}, err
}

// adopt takes a clone in a lent folder as the task's checkout. It changes none of its files, branches or settings.
func (rs *Repos) adopt(ctx context.Context, r job.Run, a checkoutJob) (o job.Outcome, err error) {
	m, report := rs.Fleet.Machine(r.Machine), ".checkout-"+r.Key
	_, err = succeed(ctx, m, machine.Command{Key: r.Key + cloneJob, Task: r.For(), Dir: a.Path, Script: inspectScript,
		Env: []string{"REPORT=" + report}})
	if err != nil {
		return o, fmt.Errorf("%.200q cannot be used as a clone: %w", a.Path, err)
	}
	listed, err := shell.Get(ctx, m, r.For(), "~/"+report)
	if err != nil {
		return o, err
	}
	top, remotes, _ := strings.Cut(text.Valid(string(listed)), "\n")
	s, remote, err := rs.identify(ctx, r, a.source, remotes)
	if err != nil {
		return o, err
	}
	record := store.Checkout{Task: r.Of.Family(), Machine: r.Machine, Channel: s.Channel, Repo: s.Repo, Dir: top, Adopted: true}
	command := machine.Command{Key: r.Key, Task: r.For(), Dir: top, Script: theirsScript + "\nadopt\n" + surveyClone, Timeout: time.Hour,
		Env: []string{"REPORT=" + report + "-guides", "DIR=.", "REMOTE=" + remote}}
	o.Origins = core.FromPrivateRepository
	if s.Repo == "" {
		record.Repo = top
		o.Text = "None of its remotes is a configured repository, so you can commit in it but not publish.\n"
	} else if err := rs.supply(ctx, r, s); err != nil {
		return o, err
	} else {
		command.Cache = cacheFolder(s)
	}
	if err := rs.DB.Write(ctx, func(tx *store.Tx) (err error) { record, err = claim(tx, record); return err }); err != nil {
		return o, err
	}
	command.Env = append(command.Env, "STATE="+stateFolder(record))
	command.Task.Taken = nil // it may have been another's until now
	state, err := succeed(ctx, m, command)
	if err != nil {
		return o, err
	}
	guides, err := shell.Get(ctx, m, r.For(), "~/"+report+"-guides")
	if err != nil {
		return o, err
	}
	guide, err := guidance(ctx, m, r.For(), top, string(guides))
	o.Head = fmt.Sprintf("you work in the person's own clone, %q on %s", top, a.Machine)
	o.Text += "Stay on their branch. What git status shows below is theirs: never stash, reset or discard it. The commit tool " +
		"takes only what changes from now on, or the paths that you name.\n" + state + guide
	o.Then = func(tx *store.Tx, _ *job.Outcome) { grantByUse(tx, r, s) }
	return o, err
}

// stateFolder is where, in a task's home, it is recorded how a clone stood.
func stateFolder(w store.Checkout) string { return fmt.Sprint(".theirs-", w.Since.UnixMilli()) }

// claim makes a clone one task's. A task that has given its result holds it only while it is at work again.
func claim(tx *store.Tx, wanted store.Checkout) (store.Checkout, error) {
	for _, had := range tx.Adopted(wanted.Machine) {
		holder, _ := tx.Task(had.Task)
		switch {
		case had.Dir != wanted.Dir:
		case had.Task == wanted.Task && had.Repo == wanted.Repo:
			return had, nil
		case had.Task != wanted.Task && holder.HoldsClones():
			return wanted, fmt.Errorf("the task %s is at work in that clone, and two would spoil each other's changes. "+
				"Wait for it with look_again, or check the repository out by its name", had.Task)
		default:
			tx.RemoveCheckout(had)
		}
	}
	tx.RemoveCheckout(store.Checkout{Task: wanted.Task, Machine: job.ShownName(wanted.Machine), Repo: wanted.Repo})
	wanted.Since = tx.Now
	tx.AddCheckout(wanted)
	return wanted, nil
}

// grantByUse grants a clone's repository as checking it out by name would have. The plan could not know which it is.
func grantByUse(tx *store.Tx, r job.Run, s source) {
	t, _ := tx.Task(r.Task)
	actor := authority.Actor{Read: t.Exposure(), Grants: grant.Of(tx.Snapshot, t), Alone: tx.SolePerson()}
	for _, p := range authority.Decide(actor, authority.Action{Verb: authority.CheckOut, Power: s.power()}).Takes {
		if s.Repo != "" {
			grant.Give(tx, t, core.Grant{Power: p, Basis: core.ByUse})
		}
	}
}

// identify finds the configured repository that a clone is of, and its name for that remote, among lines such as
// "remote.origin.url URL". If the Worker has named one, a remote under another host's name counts too, as SSH has aliases.
func (rs *Repos) identify(ctx context.Context, r job.Run, named source, remotes string) (source, string, error) {
	lines := strings.Split(strings.TrimSpace(remotes), "\n")
	if i := slices.IndexFunc(lines, func(l string) bool { return strings.HasPrefix(l, "remote.origin.") }); i > 0 {
		lines[0], lines[i] = lines[i], lines[0]
	}
	for _, line := range lines {
		key, url, _ := strings.Cut(line, " ")
		remote := strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url")
		s, err := rs.sourceAt(ctx, r, git.ParseAddress(url))
		aliased := named.Repo != "" && git.ParseAddress(url).Ends(named.Repo)
		switch {
		case err != nil:
			return source{}, "", err
		case s.Repo != "" && (named.Repo == "" || s == named):
			return s, remote, nil
		case aliased:
			return named, remote, nil
		}
	}
	if named.Repo != "" {
		return source{}, "", fmt.Errorf("none of that clone's remotes is %s", named.Repo)
	}
	return source{}, "", nil
}

// sourceAt finds the repository at an address, among those that a job's task may know of. It is zero if there is none.
func (rs *Repos) sourceAt(ctx context.Context, r job.Run, at git.Address) (source, error) {
	c := rs.Config.Load()
	var viewer authority.Viewer
	if err := rs.DB.Read(ctx, func(snap *store.Snapshot) error { viewer = people.Viewer(snap, r.Label); return nil }); err != nil {
		return source{}, err
	}
	var failure error
	for _, s := range sources(c) {
		if !viewer.Sees(s.label(c)) {
			continue
		}
		url := s.settings(c).URL
		if s.Channel != "" && at.Ends(path.Base(s.Repo)) { // only those that may be it are asked about
			service, err := rs.service(s)
			var found forge.Repository
			if err == nil {
				found, err = service.Repo(ctx, s.Repo)
			}
			url, failure = found.CloneURL, errors.Join(failure, err)
		}
		if url != "" && git.ParseAddress(url) == at {
			return s, nil
		}
	}
	return source{}, failure
}

// supply brings a machine's cache of a repository up to date.
func (rs *Repos) supply(ctx context.Context, r job.Run, s source) error {
	from, err := rs.open(ctx, s)
	if err != nil {
		return err
	}
	return rs.withCache(ctx, r, s, from, func() error { return nil })
}

// longPause is a time with no job, after which a person may well have worked in their clone again.
const longPause = 5 * time.Minute

// hasPaused reports whether a task has left an adopted clone alone for that long, or has ended in between.
func hasPaused(snap *store.Snapshot, t core.Task, w store.Checkout) bool {
	var jobs []core.Job
	for _, member := range snap.Family(t.Family()) {
		jobs = append(jobs, snap.TaskJobs(member.ID, everything)...)
	}
	slices.SortFunc(jobs, func(a, b core.Job) int { return a.Created.Compare(b.Created) })
	busyUntil := w.Since
	for _, j := range append(jobs, core.Job{Created: snap.Now}) {
		if j.Created.Sub(busyUntil) > longPause {
			return true
		}
		if j.Ended.After(busyUntil) {
			busyUntil = j.Ended
		}
	}
	return w.Resumed
}
