// Package files carries out the file verbs for a task. It runs outside the sandbox, so it keeps to
// the task's rules by itself: it resolves a path, checks the result, and then opens it without
// following any link, which leaves a running job no moment in which to swap one in.
package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
)

// View is what one task may reach.
type View struct {
	Folder string // where relative paths begin
	Home   string // what ~ means
	Rules  sandbox.Rules
	// Absent are files that must not be made.
	Absent []string
	// Layers are the folders that a command sees in another place than their own.
	Layers []Layer
	// OwnersIgnores are the patterns that the machine's owner has git ignore in all their clones.
	OwnersIgnores []byte
}

// Layer says that a command finds the files of Real at Seen, beside any that are really there.
type Layer struct{ Seen, Real string }

// throughLayers gives the file that a command means by a path, so that a path which it printed can be read.
func (v View) throughLayers(path string) string {
	if _, err := os.Lstat(path); err == nil && v.Rules.For(path).Access != sandbox.Hidden {
		return path
	}
	for _, layer := range v.Layers {
		// A folder that the policy names may itself lie under a layer's place, as under /tmp.
		if !sandbox.Within(layer.Seen, path) || len(v.Rules.For(path).Path) > len(layer.Seen) {
			continue
		}
		own := layer.Real + strings.TrimPrefix(path, layer.Seen)
		if _, err := os.Lstat(filepath.Dir(own)); err == nil {
			return sandbox.Real(own)
		}
	}
	return path
}

// Do carries out one operation.
func (v View) Do(ctx context.Context, op machine.FileOp) (result machine.FileResult, err error) {
	if op.Offset < 0 || op.Limit < 0 {
		return result, errors.New("the offset and the limit cannot be negative")
	}
	need := sandbox.Read
	if op.Verb == machine.Write || op.Verb == machine.Replace {
		need = sandbox.Write
	}
	path, err := v.Resolve(op.Path, need)
	if err != nil {
		return result, err
	}
	switch op.Verb {
	case machine.ReadBytes:
		result, err = v.readBytes(path, op)
	case machine.ReadLines:
		result, err = v.readLines(ctx, path, op)
	case machine.Write:
		result, err = v.write(path, op)
	case machine.Replace:
		result, err = v.edit(path, op)
	case machine.Grep:
		result, err = v.search(ctx, path, op)
	default:
		err = fmt.Errorf("this machine does not know the operation %q; upgrade it", op.Verb)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return result, fmt.Errorf("%s does not exist; list its folder or search for the name", v.show(path))
	case err != nil:
		return result, fmt.Errorf("%s: %w", v.show(path), err)
	}
	return result, nil
}

// Resolve returns the real path that a name leads to, if the task has that access to it.
func (v View) Resolve(name string, need sandbox.Access) (string, error) {
	if len(name) > 4096 || strings.ContainsRune(name, 0) {
		return "", errors.New("a path has at most 4096 bytes and no NUL")
	}
	path := v.throughLayers(v.Real(name))
	access := v.Rules.For(path).Access
	if slices.Contains(v.Absent, path) {
		access = sandbox.Read
	}
	if access >= need {
		return path, nil
	}
	if access == sandbox.Read && v.Rules.For(filepath.Dir(v.Rules.For(path).Path)).Access == sandbox.Write {
		return "", fmt.Errorf("%s may be read but not changed, as goes for a clone's hooks and configuration, and for a "+
			"clone that another task works in", name)
	} else if access == sandbox.Read {
		return "", fmt.Errorf("%s may be read but not changed; copy it into the task's folder", name)
	}
	var folders []string
	for _, r := range v.Rules {
		if r.Access >= need {
			folders = append(folders, r.Path)
		}
	}
	return "", fmt.Errorf("%s is hidden or leads outside the folders that this task may use: %s", name,
		strings.Join(folders, ", "))
}

// Real is the real path that a name leads to, whether or not the task may use it.
func (v View) Real(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return sandbox.Real(v.Home + name[1:])
	} else if !filepath.IsAbs(name) {
		return sandbox.Real(v.Folder + "/" + name)
	}
	return sandbox.Real(name)
}

// show returns a path as a model would write it.
func (v View) show(path string) string {
	if path == v.Folder {
		return "."
	}
	for _, layer := range v.Layers {
		if sandbox.Within(layer.Real, path) {
			return layer.Seen + strings.TrimPrefix(path, layer.Real)
		}
	}
	return strings.TrimPrefix(path, v.Folder+"/")
}

const noFollow = unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC

var errLink = errors.New("it is a symbolic link that leads nowhere, or in a circle")

// parent opens the folder that holds a resolved path, and returns the last name. The caller closes it.
func (v View) parent(path string, create bool) (dir int, name string, err error) {
	top := filepath.Dir(v.Rules.For(path).Path)
	if dir, err = unix.Open(top, unix.O_DIRECTORY|noFollow, 0); err != nil {
		return 0, "", err
	}
	rest, _ := filepath.Rel(top, path) // both are absolute
	names := strings.Split(rest, "/")
	for _, name := range names[:len(names)-1] {
		if create {
			_ = unix.Mkdirat(dir, name, 0o755) // opening it says whether it is there
		}
		next, err := unix.Openat(dir, name, unix.O_DIRECTORY|noFollow, 0)
		_ = unix.Close(dir)
		if err != nil {
			return 0, "", fmt.Errorf("opening the folder %s: %w", name, err)
		}
		dir = next
	}
	return dir, names[len(names)-1], nil
}

// open opens a plain file or a folder.
func (v View) open(path string, flags int) (*os.File, fs.FileInfo, error) {
	dir, name, err := v.parent(path, false)
	if err != nil {
		return nil, nil, err
	}
	defer unix.Close(dir)
	fd, err := unix.Openat(dir, name, flags|noFollow, 0)
	if errors.Is(err, unix.ELOOP) {
		return nil, nil, errLink
	} else if err != nil {
		return nil, nil, err
	}
	f := os.NewFile(uintptr(fd), path)
	info, err := f.Stat()
	if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		err = errors.New("it is a pipe or a device, not a plain file; use a command for it")
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// replace swaps in a file's new content whole, so that a crash or a full disk loses nothing.
func (v View) replace(path string, data []byte) error {
	dir, name, err := v.parent(path, true)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	mode := fs.FileMode(0o644)
	var old unix.Stat_t
	if unix.Fstatat(dir, name, &old, unix.AT_SYMLINK_NOFOLLOW) == nil {
		if old.Mode&unix.S_IFMT != unix.S_IFREG {
			return errors.New("it is a folder, a pipe or a broken link, not a plain file; choose another name")
		}
		mode = fs.FileMode(old.Mode).Perm()
	}
	temp := ".superagent-" + rand.Text()
	fd, err := unix.Openat(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|noFollow, 0o600)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), path)
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(mode), f.Close()); err == nil {
		err = unix.Renameat(dir, temp, dir, name)
	}
	if err != nil {
		_ = unix.Unlinkat(dir, temp, 0)
	}
	return err
}
