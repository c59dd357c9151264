// Package sandbox confines a job with what the operating system has built in. A job sees only the
// paths that its rules name, and of the network only the ports that lead to the broker. When a step
// of the confinement fails, the command does not run.
//
// This package imports little, and nothing of net: Go then initialises it before the packages that
// do, and a re-executed binary gets to work without paying for those.
package sandbox

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Access is what a job may do with a path and all that is under it.
type Access int

// The kinds of access.
const (
	Hidden Access = iota
	Read
	Write
)

// Rule gives access to an absolute path that has no symbolic links in it.
type Rule struct {
	Path   string
	Access Access
}

// Rules decide by the deepest rule above a path. A path under no rule is hidden.
type Rules []Rule

// For returns the rule that decides about the path. Of two for the same path, Hidden beats Write,
// which beats Read.
func (rs Rules) For(path string) Rule {
	var best Rule
	for _, r := range rs {
		if !Within(r.Path, path) || len(r.Path) < len(best.Path) {
			continue
		}
		if len(r.Path) > len(best.Path) || r.Access == Hidden || (best.Access == Read && r.Access == Write) {
			best = r
		}
	}
	return best
}

// Reduced returns the rules that make a difference, each after those above it.
func (rs Rules) Reduced() Rules {
	sorted := slices.SortedFunc(slices.Values(rs), func(a, b Rule) int { return cmp.Compare(a.Path, b.Path) })
	var kept Rules
	for _, r := range sorted {
		if r = rs.For(r.Path); kept.For(r.Path).Access != r.Access {
			kept = append(kept, r)
		}
	}
	return kept
}

// Within reports whether the path is the folder or lies under it.
func Within(folder, path string) bool {
	if runtime.GOOS == "darwin" { // where ~/.SSH opens ~/.ssh
		folder = strings.ToLower(folder)
		path = strings.ToLower(path)
	}
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}

// Real resolves the symbolic links in as much of an absolute path as exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Real(parent), filepath.Base(path))
	}
	return path
}

// pinned returns the reduced rules, and one more for each writable folder on the way to a rule.
// Held in place like that, it cannot be renamed by one job to move a hidden path from under its
// rule for the next.
func (rs Rules) pinned() Rules {
	reduced := rs.Reduced()
	all := slices.Clone(reduced)
	for _, r := range reduced {
		for dir := filepath.Dir(r.Path); dir != "/" && reduced.For(dir).Access == Write; dir = filepath.Dir(dir) {
			all = append(all, Rule{dir, Write})
		}
	}
	slices.SortFunc(all, func(a, b Rule) int { return cmp.Compare(a.Path, b.Path) })
	return slices.Compact(all)
}
