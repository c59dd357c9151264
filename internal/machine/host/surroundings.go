package host

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"superagent/internal/machine/sandbox"
)

// surroundings is what the jobs of all tasks have in common.
type surroundings struct {
	rules  sandbox.Rules // to run programs, on top of the policy's
	path   []string
	env    []string
	owners []string // the policy's variables, which outrank ours
	shell  string
	memory int64 // of the machine, in bytes

	settings string   // a folder of settings that we write for git and others
	tools    []string // those of wellKnown that are on path
	ignores  []byte   // the owner's global list for git
	gitFiles []string // the owner's global settings and hooks for git, which no job may change
}

// wellKnown are the programs that a Worker is told of, where a machine has them.
var wellKnown = strings.Fields(`git go node npm pnpm yarn bun deno python3 pip uv cargo java mvn gradle ruby php dotnet swift
	gcc clang make cmake rustup nvm pyenv asdf mise psql sqlite3 jq rg curl`)

// findPrograms finds the programs that jobs may run. They inherit PATH from this process, where version managers keep
// their toolchains, and what the policy names.
func (h *Host) findPrograms() surroundings {
	s := surroundings{rules: sandbox.System(), shell: "/bin/sh", memory: sandbox.MachineMemory(),
		settings: filepath.Join(h.opts.Dir, "settings")}
	if _, err := os.Stat("/bin/bash"); err == nil {
		s.shell = "/bin/bash"
	}
	s.env = []string{"SHELL=" + s.shell, "LANG=C.UTF-8", "TERM=dumb", "PAGER=cat",
		"NODE_USE_ENV_PROXY=1", "GIT_TERMINAL_PROMPT=0", "GIT_HTTP_PROXY_AUTHMETHOD=basic",
		"GIT_LFS_SKIP_SMUDGE=1", // where git-lfs is installed, a checkout would fail for want of its server
	}
	s.rules = append(s.rules, sandbox.Rule{Path: s.settings, Access: sandbox.Read})
	path := os.Getenv("PATH")
	for _, entry := range h.opts.Policy.Env {
		name, value, set := strings.Cut(entry, "=")
		if !set {
			value, set = os.LookupEnv(name)
		}
		if name == "PATH" {
			path = value
		} else if set {
			s.owners = append(s.owners, name+"="+value)
		}
	}
	shims := h.findManagers(&s)
	for _, bin := range slices.Concat(filepath.SplitList(path), []string{"/usr/local/bin", "/usr/bin", "/bin"}, shims) {
		if filepath.IsAbs(bin) && !slices.Contains(s.path, sandbox.Real(bin)) && !h.diverted(bin) {
			s.path = append(s.path, sandbox.Real(bin))
		}
	}
	s.env = append(s.env, "PATH="+strings.Join(s.path, ":"))
	for _, name := range wellKnown {
		if s.find(name) != "" || (name == "nvm" && s.variable("NVM_DIR") != "") { // which is a shell function
			s.tools = append(s.tools, name)
		}
	}
	return s
}

// survey adds what those programs need in order to run. That takes thousands of looks at the disk, so it waits for a job.
func (h *Host) survey() surroundings {
	s := h.programs()
	for _, bin := range s.path {
		h.openPrograms(&s, bin)
	}
	if err := errors.Join(h.configureGit(&s), h.configureNPM(s), s.configureMise(), s.configurePyenv()); err != nil {
		h.opts.Log.Warn("jobs lack some settings for their tools", "error", err)
	}
	return s
}

// openPrograms lets jobs read what the programs in one folder of PATH need.
func (h *Host) openPrograms(s *surroundings, bin string) {
	system := s.rules.For(bin).Path == "/usr" && !strings.HasPrefix(bin, "/usr/local/")
	// The links in a folder that jobs can write are theirs, and must not open anything.
	if system || h.policyRules().For(bin).Access == sandbox.Write {
		return
	}
	for _, needed := range sandbox.Toolchain(bin, realPath("~")) {
		h.openToolchain(s, needed)
	}
}

// openToolchain lets jobs read a path, and reports whether they can. The policy has the last word, but a
// toolchain may well be installed under ~/.config.
func (h *Host) openToolchain(s *surroundings, path string) bool {
	rule := h.policyRules().For(path)
	hiddenByHabit := rule.Path != path && slices.Contains(sandbox.HomeSecrets(realPath("~")), rule.Path)
	if (rule.Path == "" || hiddenByHabit) && s.rules.For(path).Path == "" {
		s.rules = append(s.rules, sandbox.Rule{Path: path, Access: sandbox.Read})
	}
	return slices.Concat(h.policyRules(), s.rules).For(path).Access != sandbox.Hidden
}

// find returns the path at which jobs find a program, or "".
func (s surroundings) find(name string) string {
	for _, bin := range s.path {
		if info, err := os.Stat(filepath.Join(bin, name)); err == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return filepath.Join(bin, name)
		}
	}
	return ""
}

// variable is the value that jobs will find.
func (s surroundings) variable(name string) string {
	for _, variable := range lastWins(slices.Concat(s.env, s.owners)) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// ownTools has installers put programs in a task's home, since nothing else can be written, and finds them there.
func (s surroundings) ownTools(home string) []string {
	own := []string{home + "/.local/bin", home + "/go/bin", home + "/.cargo/bin"}
	return []string{"PATH=" + strings.Join(slices.Concat(own, s.path), ":"), "CARGO_INSTALL_ROOT=" + home + "/.local",
		"npm_config_globalconfig=" + filepath.Join(s.settings, "npmrc")}
}

// configureNPM sets the prefix in a file, since nvm refuses to run beside the variable for it. That file takes
// the place of the machine's own, and so begins with it.
func (h *Host) configureNPM(s surroundings) error {
	var settings []byte
	beside := filepath.Dir(filepath.Dir(sandbox.Real(cmp.Or(s.find("node"), "/usr/bin/node")))) + "/etc/npmrc"
	for _, path := range []string{"/etc/npmrc", beside} {
		machines, err := os.ReadFile(path) // few have one
		if err == nil && slices.Concat(s.rules, h.etc.closed()).For(sandbox.Real(path)).Access == sandbox.Read {
			settings = append(append(settings, machines...), '\n')
		}
	}
	return s.write("npmrc", append(settings, "prefix=${HOME}/.local\nupdate-notifier=false\n"...))
}

// write replaces one of the settings whole, since jobs of an earlier start may be reading it.
func (s surroundings) write(name string, content []byte) error {
	path := filepath.Join(s.settings, name)
	if old, err := os.ReadFile(path); err == nil && slices.Equal(old, content) {
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+".new", content, 0o600)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
