package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// nobody is who root is inside, so that programs such as tar do not try what they may not do.
const nobody = 65534

// ownNamespaces are those that a job shares with no other, not even of its own task.
const ownNamespaces = unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC

var stageCapabilities = []uintptr{
	unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SYS_RESOURCE,
	unix.CAP_DAC_OVERRIDE, // an overlay works in a folder that has no permissions
}

func unshare(a *syscall.SysProcAttr) {
	a.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNET | ownNamespaces
	a.UidMappings = []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Geteuid(), nobody), HostID: os.Geteuid(), Size: 1}}
	a.GidMappings = []syscall.SysProcIDMap{{ContainerID: cmp.Or(os.Getegid(), nobody), HostID: os.Getegid(), Size: 1}}
	a.AmbientCaps = stageCapabilities
}

// beInit furnishes the new namespaces and stays as their first process, whose end kills the rest.
func (p Plan) beInit(parent *os.File) error {
	if os.Getpid() != 1 {
		return errors.New("the stage is not in namespaces of its own")
	}
	if err := p.buildNetwork(); err != nil {
		return fmt.Errorf("building the sandbox's network: %w", err)
	}
	if err := p.buildRoot(); err != nil {
		return fmt.Errorf("building the sandbox's file system: %w", err)
	}
	if p.Processes > 0 {
		// The supervisor counts processes and says why it kills. This stops a fork bomb between two
		// counts, leaving room for threads. It fails only if the limit is lower already.
		tasks := uint64(4*p.Processes + 256)
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: tasks, Max: tasks})
	}
	// Our other threads keep their capabilities, so the job must not be able to trace us.
	err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), renounce(p.filter()))
	if err != nil || p.Argv == nil {
		return err
	}
	shell, err := launch(p, Streams{os.Stdin, os.Stdout, os.Stderr})
	if err != nil {
		return err
	}
	parent.Close()
	os.Exit(reapUntil(shell))
	return nil
}

// names lists what the job's doors stand for, apart from the proxy.
func (p Plan) names() []Name {
	names := slices.Clone(p.Names)
	for _, port := range p.Ports {
		names = append(names, Name{"localhost:" + strconv.Itoa(port), localhost, port})
	}
	return names
}

func (p *Plan) buildNetwork() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return err
	}
	names := p.names()
	if len(names) > 0 {
		// A connection that waits at the door of a job that ends goes to another's. Linux 5.14 brought this.
		_ = os.WriteFile("/proc/sys/net/ipv4/tcp_migrate_req", []byte("1"), 0)
	}
	doors := make([]int, 1+len(names))
	for i, name := range names {
		if doors[1+i], _, err = listen(name.Address, name.Port); err != nil {
			return err
		}
	}
	// The proxy comes last, or it might be given one of those ports.
	if doors[0], _, err = p.openProxy(); err != nil {
		return err
	}
	return sendDoors(doors...)
}

// graft is a piece of the old file system on its way into the new one.
type graft struct {
	Rule
	fd  int // a detached mount; unused when a folder is hidden
	dir bool
}

// buildRoot replaces the file system by an empty one with only what the rules name. The pieces are
// put in place after the old root is gone, so no link that an earlier job left can lead back there.
func (p Plan) buildRoot() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	// In a user namespace of its own making, a job would have capabilities again.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	grafts, err := p.cut()
	if err != nil {
		return err
	}
	if err := enterEmptyRoot(); err != nil {
		return err
	}
	sealed := []string{"/"}
	for _, g := range grafts {
		if err := g.attach(); err != nil {
			return fmt.Errorf("mounting %s: %w", g.Path, err)
		}
		if g.Access == Hidden && g.dir {
			sealed = append(sealed, g.Path)
		}
	}
	for _, path := range sealed {
		if err := unix.MountSetattr(unix.AT_FDCWD, path, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return fmt.Errorf("sealing %s: %w", path, err)
		}
	}
	return nil
}

func (p Plan) cut() ([]graft, error) {
	var grafts []graft
	add := func(source string, r Rule) error {
		info, err := os.Stat(source)
		if err != nil {
			return nil // what we cannot reach, the job cannot either
		}
		g := graft{Rule: r, dir: info.IsDir()}
		if r.Access == Hidden && !g.dir {
			source = os.DevNull
		}
		if r.Access != Hidden || !g.dir {
			if g.fd, err = detachedCopy(source, r.Access == Write); err != nil {
				return fmt.Errorf("copying the mount of %s: %w", source, err)
			}
		}
		grafts = append(grafts, g)
		return nil
	}
	errs := []error{add(p.Tmp, Rule{"/tmp", Write})}
	for _, device := range devices {
		errs = append(errs, add(device, Rule{device, Read})) // a device can be written all the same, but not given a new mode
	}
	for _, r := range p.Rules.pinned() {
		if p.Copy != nil && p.Copy.Path == r.Path {
			fd, err := p.Copy.mount()
			grafts, errs = append(grafts, graft{Rule: r, fd: fd, dir: true}), append(errs, err)
			if r.Access != Write {
				continue
			}
		}
		errs = append(errs, add(r.Path, r))
	}
	if p.HostsFile != "" {
		errs = append(errs, add(p.HostsFile, Rule{Real("/etc/hosts"), Read}))
	}
	return grafts, errors.Join(errs...)
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

func detachedCopy(path string, writable bool) (int, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path,
		unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return 0, err
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID}
	if !writable {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	return fd, unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr)
}

func enterEmptyRoot() error {
	links := map[string]string{
		"dev/fd":     "/proc/self/fd",
		"dev/stdin":  "fd/0",
		"dev/stdout": "fd/1",
		"dev/stderr": "fd/2",
		"dev/ptmx":   "pts/ptmx",
	}
	top, _ := os.ReadDir("/")
	for _, e := range top { // such as /bin, which leads to /usr/bin
		if e.Type() != os.ModeSymlink || e.Name() == "tmp" {
			continue
		}
		if target, err := os.Readlink("/" + e.Name()); err == nil {
			links[e.Name()] = target
		}
	}
	const staging = "/dev" // any folder that is sure to exist
	if err := unix.Mount("tmpfs", staging, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return fmt.Errorf("mounting a tmpfs: %w", err)
	}
	if err := os.Chdir(staging); err != nil {
		return err
	}
	for _, m := range []struct {
		path, kind string
		flags      uintptr
		options    string
	}{
		{"proc", "proc", unix.MS_RDONLY | unix.MS_NODEV | unix.MS_NOEXEC, ""}, // root could otherwise set the kernel's parameters
		{"dev/pts", "devpts", unix.MS_NOEXEC, "newinstance,ptmxmode=0666"},
		{"dev/shm", "tmpfs", unix.MS_NODEV, "size=1g"},
	} {
		if err := errors.Join(
			os.MkdirAll(m.path, 0o755),
			unix.Mount(m.kind, m.path, m.kind, m.flags|unix.MS_NOSUID, m.options),
		); err != nil {
			return fmt.Errorf("mounting /%s: %w", m.path, err)
		}
	}
	for name, target := range links {
		if err := os.Symlink(target, name); err != nil {
			return err
		}
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	return errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/"))
}

func (g graft) attach() error {
	if err := g.mount(); !errors.Is(err, unix.ENOENT) {
		return err
	}
	// Another job of the task may be making the same mount point under /tmp; the mount tells.
	if errors.Is(g.makeMountPoint(), unix.ENOENT) {
		if err := os.MkdirAll(filepath.Dir(g.Path), 0o755); err != nil {
			return err
		}
		_ = g.makeMountPoint()
	}
	return g.mount()
}

func (g graft) makeMountPoint() error {
	if g.dir {
		return unix.Mkdir(g.Path, 0o755)
	}
	return unix.Mknod(g.Path, unix.S_IFREG|0o644, 0)
}

func (g graft) mount() error {
	if g.Access == Hidden && g.dir {
		return unix.Mount("tmpfs", g.Path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755")
	}
	return unix.MoveMount(g.fd, "", unix.AT_FDCWD, g.Path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
