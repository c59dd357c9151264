package machine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Policy is what a machine's owner lets jobs do there. The zero value is the safe default: a
// sandbox, the task's own folder, and the package registries.
type Policy struct {
	Sandbox SandboxMode `yaml:"sandbox,omitempty"`

	Write []string `yaml:"write,omitempty"`             // folders that jobs may change; absolute or under ~
	Read  []string `yaml:"read,omitempty"`              // folders that jobs may only read
	Hide  []string `yaml:"hide,omitempty" exact:"true"` // exceptions inside those

	Network      []string `yaml:"network,omitempty"`       // NAME, *.NAME or an address, each with or without a port; * is every public host
	Intranet     []string `yaml:"intranet,omitempty"`      // like Network, but the names may lead to private addresses
	NoRegistries bool     `yaml:"no_registries,omitempty"` // leave the package registries off the allow list
	// ServerHosts lets the server add hosts for a job. The server's own host always does.
	ServerHosts bool `yaml:"server_hosts,omitempty"`

	Env []string `yaml:"env,omitempty"` // NAME passes the machine's own value on to jobs, and NAME=value sets one

	People []string `yaml:"people,omitempty"` // whose tasks may run; empty leaves it to the server
	Ask    bool     `yaml:"ask,omitempty"`    // each command waits for the owner's answer

	MaxTime      time.Duration `yaml:"max_time,omitempty"`
	MaxOutputMB  int           `yaml:"max_output_mb,omitempty"`
	MaxProcesses int           `yaml:"max_processes,omitempty"`
	MaxMemoryMB  int           `yaml:"max_memory_mb,omitempty"`
	MaxDiskMB    int           `yaml:"max_disk_mb,omitempty"`
	MaxCacheMB   int           `yaml:"max_cache_mb,omitempty"` // of each repository's packages and build results

	Secrets []OwnSecret `yaml:"secrets,omitempty"`
	Coders  []Coder     `yaml:"coders,omitempty"`
}

// SandboxMode chooses how jobs are confined.
type SandboxMode string

// The sandbox modes. The empty mode is SandboxOn.
const (
	SandboxOn       SandboxMode = "on"       // the best that the system offers
	SandboxStrict   SandboxMode = "strict"   // on Linux, namespaces or nothing
	SandboxLandlock SandboxMode = "landlock" // the weaker Linux sandbox, even where namespaces work
	SandboxOff      SandboxMode = "off"
)

// OwnSecret is a secret that stays on its machine. The value is in a variable or in a file.
type OwnSecret struct {
	Name  string   `yaml:"name"`
	Env   string   `yaml:"env,omitempty"`
	File  string   `yaml:"file,omitempty"`
	Hosts []string `yaml:"hosts"`
}

// Bindings returns the machine's own secrets, without their values.
func (p Policy) Bindings() []Binding {
	var bindings []Binding
	for _, s := range p.Secrets {
		bindings = append(bindings, Binding{Name: s.Name, Hosts: s.Hosts})
	}
	return bindings
}

// Limits bound one job.
type Limits struct {
	Time      time.Duration
	Output    int64
	Processes int
	Memory    int64
	Disk      int64
}

// Limits returns the bounds of a job that asks for the given time, or for none, on a machine with so
// many bytes of memory.
func (p Policy) Limits(timeout time.Duration, memory int64) Limits {
	// On a small machine, half of the memory would be too little for a compiler or a browser.
	share := max(memory/2, min(2<<30, memory/4*3))
	l := Limits{
		Time:      cmp.Or(p.MaxTime, 12*time.Hour),
		Output:    int64(cmp.Or(p.MaxOutputMB, 2048)) << 20,
		Processes: cmp.Or(p.MaxProcesses, 1024),
		Memory:    cmp.Or(int64(p.MaxMemoryMB)<<20, share),
		Disk:      int64(cmp.Or(p.MaxDiskMB, 32<<10)) << 20,
	}
	if timeout > 0 {
		l.Time = min(l.Time, timeout)
	}
	return l
}

// Admit says why the task may not use the machine, if it may not.
func (p Policy) Admit(t Task) error {
	if err := CheckName("task folder", t.Folder); err != nil {
		return err
	}
	if len(p.People) > 0 &&
		!slices.ContainsFunc(p.People, func(name string) bool { return strings.EqualFold(name, t.Person) }) {
		return fmt.Errorf(
			"this machine's policy takes no tasks from %q; use another machine, or ask its owner to add the name under `people`",
			t.Person)
	}
	return nil
}

// Check names every mistake in the policy.
func (p Policy) Check() error {
	var errs []error
	if !slices.Contains([]SandboxMode{"", SandboxOn, SandboxStrict, SandboxLandlock, SandboxOff}, p.Sandbox) {
		errs = append(errs, fmt.Errorf("sandbox is %q; write on, strict, landlock or off", p.Sandbox))
	}
	for _, path := range slices.Concat(p.Write, p.Read, p.Hide) {
		if filepath.Clean(path) == "/" {
			errs = append(errs, errors.New("the folder / is too wide; name the folders in it, or write `sandbox: off`"))
		}
		if !filepath.IsAbs(path) && path != "~" && !strings.HasPrefix(path, "~/") {
			errs = append(errs, fmt.Errorf("the folder %q must begin with / or ~/", path))
		}
	}
	for _, host := range slices.Concat(p.Network, p.Intranet) {
		_, err := ParseHost(host)
		errs = append(errs, err)
	}
	sizes := []int{p.MaxOutputMB, p.MaxProcesses, p.MaxMemoryMB, p.MaxDiskMB, p.MaxCacheMB}
	if p.MaxTime < 0 || slices.Min(sizes) < 0 {
		errs = append(errs,
			errors.New("max_time, max_output_mb, max_processes, max_memory_mb, max_disk_mb and max_cache_mb cannot be negative"))
	}
	if slices.Max(sizes) > 1<<30 { // as bytes, it could overflow
		errs = append(errs,
			fmt.Errorf("max_output_mb, max_processes, max_memory_mb, max_disk_mb and max_cache_mb cannot be above %d", 1<<30))
	}
	for _, entry := range p.Env {
		errs = append(errs, p.checkVariable(entry))
	}
	for _, s := range p.Secrets {
		errs = append(errs, Secret{Name: s.Name, Hosts: s.Hosts}.Check())
		if (s.Env == "") == (s.File == "") {
			errs = append(errs, fmt.Errorf("the secret %s needs either `env` or `file`", s.Name))
		}
	}
	for i, c := range p.Coders {
		errs = append(errs, c.Check(p.Coders[:i]))
		for _, name := range c.Secrets {
			if isVariable(name) && !slices.ContainsFunc(p.Secrets, func(s OwnSecret) bool { return s.Name == name }) {
				errs = append(errs, fmt.Errorf("the coder %s names a secret that is not under this policy's `secrets`", c.Name))
			}
		}
	}
	return errors.Join(errs...)
}

// checkVariable never quotes a value, which may be a key that was put there by mistake.
func (p Policy) checkVariable(entry string) error {
	name, value, _ := strings.Cut(entry, "=")
	switch {
	case !isVariable(name) || strings.ContainsRune(value, 0):
		return errors.New("each entry of `env` must be a variable's name, like JAVA_HOME, or NAME=value")
	case slices.Contains([]string{"HOME", "TMPDIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}, strings.ToUpper(name)):
		return fmt.Errorf("`env` cannot have %s, which the sandbox sets for each job", name)
	case slices.ContainsFunc(p.Secrets, func(s OwnSecret) bool { return s.Env == entry }):
		return fmt.Errorf("`env` cannot pass on %s, which holds a secret that jobs must not see", name)
	}
	return nil
}

func isVariable(name string) bool {
	return name != "" && madeOf(name, "_") && (name[0] < '0' || name[0] > '9')
}

// CacheLimit is the most bytes that one repository's cache may keep.
func (p Policy) CacheLimit() int64 { return int64(cmp.Or(p.MaxCacheMB, 10<<10)) << 20 }

// CheckName refuses a job's key or a task's folder that could not safely name a file.
func CheckName(what, name string) error {
	if name == "" || len(name) > 128 || !madeOf(name, "-") {
		return fmt.Errorf("the %s %.140q must be 1 to 128 letters, digits and dashes", what, name)
	}
	return nil
}

// madeOf reports whether s has only ASCII letters, digits and the extra characters.
func madeOf(s, extra string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(extra, r)
	})
}

// AllowList is the hosts that every job may reach.
func (p Policy) AllowList() []string {
	if p.NoRegistries {
		return slices.Concat(p.Network, p.Intranet)
	}
	return slices.Concat(p.Network, p.Intranet, Registries)
}

// Registries are on the allow list unless the policy takes them off.
var Registries = []string{
	"proxy.golang.org",
	"sum.golang.org",
	"registry.npmjs.org",
	"registry.yarnpkg.com",
	"repo.yarnpkg.com",
	"pypi.org",
	"files.pythonhosted.org",
	"conda.anaconda.org",
	"index.crates.io",
	"static.crates.io",
	"static.rust-lang.org",
	"rubygems.org",
	"index.rubygems.org",
	"repo.maven.apache.org",
	"repo1.maven.org",
	"plugins.gradle.org",
	"plugins-artifacts.gradle.org",
	"services.gradle.org",
	"api.nuget.org",
	"repo.packagist.org",
	"pub.dev",
	"repo.hex.pm",
}
