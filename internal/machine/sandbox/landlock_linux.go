package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that matter here. The three calls are made directly because they are
// needed on one thread only, before the rest of the binary is initialised.
const (
	abiNetwork = 4 // Linux 6.7
	abiScopes  = 6 // Linux 6.12
)

const (
	rightsRead = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	rightsAll  = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	rightsFile = rightsRead&^unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	ruleOnPort = 2
)

func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// execInLandlock confines this process and becomes the command.
func (p Plan) execInLandlock() error {
	abi := landlockABI()
	if abi < abiNetwork {
		return errors.New("the kernel lacks Landlock with network rules, which came with Linux 6.7")
	}
	door, port, err := p.openProxy()
	if err != nil {
		return err
	}
	attr := unix.LandlockRulesetAttr{
		Handled_access_fs:  rightsAll,
		Handled_access_net: unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP,
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)),
		unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	rules := append(p.Rules, Rule{"/proc", Read})
	for _, device := range devices {
		rules = append(rules, Rule{device, Write})
	}
	rules = rules.Reduced()
	errs := []error{
		addRule(ruleset, ruleOnPort, unsafe.Pointer(&[2]uint64{unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, uint64(port)})),
	}
	for _, r := range rules {
		errs = append(errs, grant(ruleset, r, rules))
	}
	if err := errors.Join(append(errs, sendDoors(door), renounce(p.filter()))...); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("entering Landlock: %w", errno)
	}
	if p.Argv == nil {
		return nil
	}
	if err := os.Chdir(p.Dir); err != nil {
		return err
	}
	return fmt.Errorf("running %s: %w", p.Argv[0], syscall.Exec(p.Argv[0], p.Argv, p.Env))
}

// grant adds one rule. Landlock knows no exceptions, so a folder with one is granted entry by entry.
func grant(ruleset uintptr, r Rule, all Rules) error {
	if r.Access == Hidden {
		return nil
	}
	if slices.ContainsFunc(
		all,
		func(e Rule) bool { return e.Access < r.Access && Within(r.Path, e.Path) && exists(e.Path) },
	) {
		entries, _ := os.ReadDir(r.Path)
		var errs []error
		if r.Access == Write { // what is only not to be changed can still be read, and so can the folder
			errs = append(errs, grant(ruleset, Rule{r.Path, Read}, all))
		}
		for _, e := range entries {
			if child := filepath.Join(r.Path, e.Name()); all.For(child).Access == r.Access && e.Type()&os.ModeSymlink == 0 {
				errs = append(errs, grant(ruleset, Rule{child, r.Access}, all))
			}
		}
		return errors.Join(errs...)
	}
	fd, err := unix.Open(r.Path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // what we cannot reach, the job cannot either
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rightsRead, Parent_fd: int32(fd)}
	if r.Access == Write {
		rule.Allowed_access = rightsAll
	}
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rule.Allowed_access &= rightsFile
	}
	return addRule(ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, unsafe.Pointer(&rule))
}

func addRule(ruleset, kind uintptr, rule unsafe.Pointer) error {
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, kind, uintptr(rule), 0, 0, 0); errno != 0 {
		return fmt.Errorf("adding a Landlock rule: %w", errno)
	}
	return nil
}
