package host

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"superagent/internal/machine"
	"superagent/internal/machine/files"
	"superagent/internal/machine/sandbox"
	"superagent/internal/machine/supervisor"
)

// ownFolders is how many of a view's rules, at its start, are for the task's own folders.
const ownFolders = 3

func (h *Host) private(t machine.Task, name string) string {
	return filepath.Join(h.opts.Dir, "private", t.Folder, name)
}

func (h *Host) crew(t machine.Task) supervisor.Crew { return supervisor.Crew(h.private(t, "running")) }

// view admits a task, makes its folders, and says what it may reach. near is the path that it is about to use.
func (h *Host) view(t machine.Task, near string) (files.View, error) {
	if err := h.opts.Policy.Admit(t); err != nil {
		return files.View{}, err
	}
	v := files.View{Folder: filepath.Join(h.opts.Dir, "tasks", t.Folder), Home: h.private(t, "home")}
	for _, dir := range [ownFolders]string{v.Folder, v.Home, h.private(t, "tmp")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return v, fmt.Errorf("making the task's folder: %w", err)
		}
		v.Rules = append(v.Rules, sandbox.Rule{Path: dir, Access: sandbox.Write})
	}
	rules, absent := h.guarded(t.Taken, v.Real(near))
	v.Rules, v.Absent = append(v.Rules, rules...), absent
	if h.sandbox().Kind == sandbox.Namespaces {
		v.Layers = []files.Layer{{Seen: "/tmp", Real: h.private(t, "tmp")}}
	}
	h.linkLent(v.Home)
	return v, h.sealIfTold(t)
}

// linkLent gives a task's home a link to each folder that the owner lends from theirs, so that ~/code means
// what they mean by it. It keeps inside that home, whatever links a job has left there.
func (h *Host) linkLent(home string) {
	lent := h.lent()
	if len(lent) == 0 {
		return
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return
	}
	defer root.Close()
	for _, link := range lent {
		_ = root.MkdirAll(filepath.Dir(link.Seen), 0o700)
		_ = root.Symlink(link.Real, link.Seen) // most often it is there; and what the task has put there stays
	}
}

// lentFromHome lists the policy's folders that are in the owner's home, by their names there. Of the home
// itself it lists what is not hidden by a dot, since tools must keep their settings in the task's.
func (h *Host) lentFromHome() (links []files.Layer) {
	home := absolute("~")
	for _, path := range slices.Sorted(slices.Values(slices.Concat(h.opts.Policy.Write, h.opts.Policy.Read))) {
		names := []string{strings.TrimPrefix(absolute(path), home+"/")}
		if absolute(path) == home {
			names, _ = fs.Glob(os.DirFS(home), "[^.]*") // the pattern is well formed
		}
		for _, name := range names {
			target := sandbox.Real(filepath.Join(home, name))
			if filepath.IsLocal(name) && h.policyRules().For(target).Access != sandbox.Hidden {
				links = append(links, files.Layer{Seen: name, Real: target})
			}
		}
	}
	// asdf looks there for the versions that its owner uses where a repository names none.
	if versions := realPath(asdfVersions); h.surroundings().rules.For(versions).Access == sandbox.Read {
		links = append(links, files.Layer{Seen: filepath.Base(asdfVersions), Real: versions})
	}
	return links
}

// resolvePolicy follows the links in the policy's paths. It is done once: a job could later turn a
// path inside a writable folder into a link to anywhere.
func (h *Host) resolvePolicy() sandbox.Rules {
	policy := h.opts.Policy
	var rules sandbox.Rules
	add := func(access sandbox.Access, paths ...string) {
		for _, path := range paths {
			if access != sandbox.Hidden && h.diverted(path) {
				h.opts.Log.Warn(
					"a folder of the policy is left out: it is a link that jobs can change; name its target instead",
					"folder", path)
			} else if path != "" {
				rules = append(rules, sandbox.Rule{Path: realPath(path), Access: access})
			}
		}
	}
	add(sandbox.Write, policy.Write...)
	add(sandbox.Read, policy.Read...)
	for _, path := range sandbox.HomeSecrets(realPath("~")) {
		if rules.For(realPath(path)).Path != realPath(path) { // unless the owner names this very place
			add(sandbox.Hidden, path)
		}
	}
	add(sandbox.Hidden, slices.Concat(policy.Hide, h.opts.Hide, []string{h.opts.Dir})...)
	for _, s := range policy.Secrets {
		add(sandbox.Hidden, s.File)
	}
	return rules
}

// diverted reports whether a path goes into a writable folder and leaves it again by a link, which a
// job may have put there for the next start to find.
func (h *Host) diverted(path string) bool {
	for dir := filepath.Dir(absolute(path)); dir != "/"; dir = filepath.Dir(dir) {
		for _, writable := range h.opts.Policy.Write {
			if top := realPath(writable); sandbox.Within(top, sandbox.Real(dir)) && !sandbox.Within(top, realPath(path)) {
				return true
			}
		}
	}
	return false
}

func realPath(path string) string { return sandbox.Real(absolute(path)) }

func absolute(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		home, err := os.UserHomeDir()
		if err != nil {
			home = "/nonexistent"
		}
		path = home + path[1:]
	}
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return filepath.Join("/nonexistent", path)
}
