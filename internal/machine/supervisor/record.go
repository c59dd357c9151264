// Package supervisor runs one command under a small detached supervisor and keeps its record on disk.
// The supervisor is the current binary, run again; importing this package is all it takes.
//
// A command runs only after its claim has reached the disk, and a claim is made once. Whoever holds
// the record's lock is starting or supervising the job, so a claim with no lock and no exit is a
// lost job.
package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"superagent/internal/machine"
)

// Record is the folder of one job.
type Record string

// The files of a record.
const (
	specFile    = "spec"
	lockFile    = "lock"
	claimFile   = "claim"
	outputFile  = "output"
	exitFile    = "exit"
	bellFile    = "bell" // a FIFO: a byte tells the supervisor to look for input, and for the three marks below
	stopMark    = "stop"
	allowedMark = "allowed"
	deniedMark  = "denied"
)

const reasonStopped = "stopped on request"

func (r Record) path(name string) string { return filepath.Join(string(r), name) }

func (r Record) has(name string) bool {
	_, err := os.Lstat(r.path(name))
	return err == nil
}

// put writes a file so that no reader sees half of it.
func (r Record) put(name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	if err := os.WriteFile(r.path(name+".new"), data, 0o600); err != nil {
		return err
	}
	return os.Rename(r.path(name+".new"), r.path(name))
}

func (r Record) get(name string, v any) error {
	data, err := os.ReadFile(r.path(name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}

// lock returns the locked file; closing it unlocks.
func (r Record) lock(how int) (*os.File, error) {
	return lockPath(r.path(lockFile), os.O_RDWR|os.O_CREATE, how)
}

func flock(f *os.File, how int) error {
	for {
		if err := syscall.Flock(int(f.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Spec returns what the job was started with.
func (r Record) Spec() (Spec, error) {
	var s Spec
	err := r.get(specFile, &s)
	return s, err
}

// Taken reports whether the key has been used, so that Start would do nothing.
func (r Record) Taken() bool { return r.has(claimFile) || r.has(exitFile) || r.has(stopMark) }

// Alive reports whether a supervisor is at work on the job.
func (r Record) Alive() bool { return held(r.path(lockFile)) && !r.has(exitFile) }

// Answered reports whether the owner has allowed or denied the job.
func (r Record) Answered() bool { return r.has(allowedMark) || r.has(deniedMark) }

// Await sleeps in the kernel until no supervisor is left, however that comes about.
func (r Record) Await() error {
	f, err := r.lock(syscall.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("waiting for the job: %w", err)
	}
	return f.Close()
}

// Exit says how a job that is not alive ended.
func (r Record) Exit() machine.Exit {
	exit := r.ending()
	exit.Traffic = r.Traffic()
	return exit
}

func (r Record) ending() machine.Exit {
	var exit machine.Exit
	if r.get(exitFile, &exit) == nil {
		return exit
	}
	exit = machine.Exit{Code: -1}
	switch {
	case r.has(claimFile):
		exit.Reason = "lost: the machine restarted, or the job's supervisor was killed or could not write to the disk. " +
			"The command may have done part of its work; check before running it again"
	case r.has(stopMark):
		exit.Reason = reasonStopped
	default:
		exit.Reason = "lost: this machine has no record that the job began"
	}
	exit.Size = r.size(outputFile)
	return exit
}

func (r Record) size(name string) int64 {
	info, err := os.Stat(r.path(name))
	if err != nil {
		return 0
	}
	return info.Size()
}

// Output returns a piece of what the job has printed so far.
func (r Record) Output(offset int64, limit int) (machine.Chunk, error) {
	return r.chunk(outputFile, offset, limit)
}

// chunk looks at the traffic last, so that no byte from outside is returned without its mark.
func (r Record) chunk(name string, offset int64, limit int) (machine.Chunk, error) {
	if offset < 0 || limit < 0 {
		return machine.Chunk{}, errors.New("the offset and the limit cannot be negative")
	}
	f, err := os.Open(r.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return machine.Chunk{}, nil
	} else if err != nil {
		return machine.Chunk{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return machine.Chunk{}, err
	}
	data := make([]byte, max(0, min(int64(limit), machine.MaxChunk, info.Size()-offset)))
	if _, err := f.ReadAt(data, offset); err != nil && !errors.Is(err, io.EOF) {
		return machine.Chunk{}, err
	}
	return machine.Chunk{Data: data, Size: info.Size(), Traffic: r.Traffic()}, nil
}

// Stop tells the supervisor to end the job, or a later one never to begin it.
func (r Record) Stop() error {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return err
	}
	return r.mark(stopMark)
}

// Answer gives the owner's answer to a job that asked first.
func (r Record) Answer(allow bool) error {
	if allow {
		return r.mark(allowedMark)
	}
	return r.mark(deniedMark)
}

// mark leaves a mark and rings. The supervisor opens the bell before it looks for marks, so a bell
// that nobody hears is no loss. Unlike a signal, it cannot hit a stranger who got the same PID.
func (r Record) mark(name string) error {
	if err := os.WriteFile(r.path(name), nil, 0o600); err != nil {
		return err
	}
	r.ring(bellFile)
	return nil
}

// ring wakes whoever listens at one of the record's FIFOs, if anyone does.
func (r Record) ring(name string) {
	fd, err := syscall.Open(r.path(name), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err == nil {
		_, _ = syscall.Write(fd, []byte{0}) // a full pipe has rung already
		_ = syscall.Close(fd)
	}
}

// openBell opens one of the record's FIFOs to listen at. It is opened for writing too, so that it has
// no end, and without blocking, so that closing it ends a read under way on macOS as well.
func (r Record) openBell(name string) (*os.File, error) {
	if err := syscall.Mkfifo(r.path(name), 0o600); err != nil && !errors.Is(err, syscall.EEXIST) {
		return nil, fmt.Errorf("making a FIFO in %s: %w", r, err)
	}
	fd, err := syscall.Open(r.path(name), syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("opening a FIFO in %s: %w", r, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// Touch makes an empty file that not even a power cut takes away, and its folder if need be.
func Touch(path string) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	return syncFolder(folder)
}

// syncFolder puts on disk a folder's list of files, and its own name.
func syncFolder(folder string) error {
	for _, dir := range []string{folder, filepath.Dir(folder)} {
		f, err := os.Open(dir)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}
