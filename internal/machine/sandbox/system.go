package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// xcodeLicence is where Apple's git, clang and make look up whether the licence was accepted, when
// the full Xcode is selected. The other files of its folder hold the machine's network and accounts.
const xcodeLicence = "/Library/Preferences/com.apple.dt.Xcode.plist"

// systemPaths lists where an operating system keeps its programs and settings.
func systemPaths(goos string) []string {
	if goos == "darwin" {
		return []string{
			"/usr",
			"/bin",
			"/sbin",
			"/etc",
			"/opt",
			"/nix/store",
			"/System/Library",
			"/System/Cryptexes",
			"/System/Volumes/Preboot",
			"/Library/Apple",
			"/Library/Developer",
			"/Library/Frameworks",
			"/Library/Java",
			"/Applications",
			"/var/db/timezone",
			"/var/db/dyld",
			"/var/select",
			xcodeLicence,
		}
	}
	return []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store", "/snap",
		"/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm"}
}

// System returns the rules that let a job read the operating system's programs and settings. It
// leaves out /run, /var and the home folders, with their sockets and their data. A job needs Closed("/etc") too.
func System() Rules {
	var rules Rules
	for _, path := range systemPaths(runtime.GOOS) {
		if exists(path) {
			rules = append(rules, Rule{Real(path), Read})
		}
	}
	return rules
}

// Closed returns the rules that hide what not everyone may read in a folder. A job of root's has no capabilities,
// but still owns /etc/shadow and the host's keys.
func Closed(folder string) (rules Rules) {
	_ = filepath.WalkDir(Real(folder), func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.Type()&fs.ModeSymlink != 0 {
			return nil
		}
		if info, err := e.Info(); err != nil || info.Mode()&0o004 != 0 {
			return nil
		}
		rules = append(rules, Rule{path, Hidden})
		if e.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return rules
}

// HomeSecrets returns the usual places of credentials, to be hidden even where a folder around them
// is allowed.
func HomeSecrets(home string) []string {
	places := []string{
		".ssh",
		".gnupg",
		".aws",
		".azure",
		".kube",
		".docker",
		".netrc",
		".git-credentials",
		".npmrc",
		".pypirc",
		".pgpass",
		".vault-token",
		".password-store",
		".bash_history",
		".zsh_history",
		".cargo/credentials",
		".cargo/credentials.toml",
		".gem/credentials",
		".m2/settings.xml",
		".gradle/gradle.properties",
		".terraform.d",
		".claude/.credentials.json",
		".claude.json",
		".codex/auth.json",
		".local/share/opencode/auth.json",
		".config",
		".local/share/keyrings",
		".mozilla",
		"Library/Keychains",
		"Library/Cookies",
		"Library/Application Support",
		"Library/LaunchAgents",
	}
	for i, place := range places {
		places[i] = filepath.Join(home, place)
	}
	return places
}

// Toolchain returns what must be readable for the programs in one folder of PATH to work. It takes a
// whole parent folder only on a sign that it is an installation, and never the home folder.
func Toolchain(bin, home string) []string {
	paths := installation(bin, home)
	entries, _ := os.ReadDir(bin)
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink == 0 {
			continue
		}
		// Installers such as pipx keep a program elsewhere and link to it.
		target := Real(filepath.Join(bin, e.Name()))
		if packages := nodeModules(target); packages != "" {
			paths = append(paths, packages)
		} else if dir := filepath.Dir(target); filepath.Base(dir) == "bin" {
			paths = append(paths, installation(dir, home)...)
		} else if info, err := os.Stat(target); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			paths = append(paths, target)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return Within(path, home) })
}

// nodeModules returns the folder of npm's packages that a file is in, with all that it may import, or "".
func nodeModules(path string) string {
	above, _, found := strings.Cut(path, "/node_modules/")
	if !found {
		return ""
	}
	return above + "/node_modules"
}

func installation(bin, home string) []string {
	parent := filepath.Dir(bin)
	has := func(name string) bool { return exists(filepath.Join(parent, name)) }
	if Within(parent, home) {
		return []string{bin}
	}
	// A version manager's shims; Go; a Python environment; conda; a JDK; Node; Homebrew.
	if filepath.Base(bin) == "shims" ||
		slices.ContainsFunc([]string{"pkg/tool", "pyvenv.cfg", "conda-meta", "jmods", "include/node", "Cellar"}, has) {
		return []string{parent}
	}
	paths := []string{bin}
	for _, name := range []string{"lib", "lib64", "libexec", "include"} {
		if has(name) {
			paths = append(paths, Real(filepath.Join(parent, name)))
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Installed returns what must be readable for one program to run: its file, and the installation that
// it or any link on the way to it is part of. It never takes a folder merely for holding the program.
func Installed(program, home string) []string {
	var paths []string
	for hops := 0; hops < 40; hops++ {
		dir := Real(filepath.Dir(program))
		program = filepath.Join(dir, filepath.Base(program))
		if packages := nodeModules(program); packages != "" {
			paths = append(paths, packages)
		} else if filepath.Base(dir) == "bin" && dir != "/usr/bin" {
			paths = append(paths, Toolchain(dir, home)...)
		}
		target, err := os.Readlink(program)
		if err != nil {
			break
		}
		if program = target; !filepath.IsAbs(target) {
			program = filepath.Join(dir, target)
		}
	}
	return append(paths, program)
}
