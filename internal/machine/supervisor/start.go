package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"superagent/internal/machine"
)

// Start hands the job to a new supervisor, unless the key is taken. It calls prepare only when the
// job is its to start; an error from there is a refusal, and becomes the job's exit. A job that is given a
// lifeline is Attached.
//
// A program takes longer to start than a spec to prepare, so the supervisor is started first. It waits for the end of
// its input, and then runs whatever spec it finds. If this process dies meanwhile it finds none, and the key stays free.
func (r Record) Start(program string, lifeline *os.File, prepare func() (Spec, error)) error {
	lock, err := r.lockIfFree()
	if lock == nil {
		return err
	}
	defer lock.Close()
	if r.Taken() {
		return nil
	}
	if err := os.Remove(r.path(specFile)); err != nil && !errors.Is(err, fs.ErrNotExist) { // left by a crash
		return err
	}
	input, err := r.spawn(program, lock, lifeline)
	if err != nil {
		return err
	}
	defer input.Close()
	spec, refusal := prepare()
	spec.Attached = lifeline != nil
	switch {
	case refusal != nil:
		err = r.put(exitFile, machine.Exit{Code: -1, Reason: "refused: " + refusal.Error()})
	case spec.Command.Piped:
		err = os.WriteFile(r.path(inputFile), nil, 0o600)
	}
	if err != nil {
		return err
	}
	return r.put(specFile, spec) // last, so that a refused one is never found without its refusal
}

// lockIfFree gives no lock once the key is taken.
func (r Record) lockIfFree() (*os.File, error) {
	if err := os.MkdirAll(string(r), 0o700); err != nil {
		return nil, err
	}
	for began := time.Now(); !r.Taken(); {
		lock, err := r.lock(syscall.LOCK_EX | syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Since(began) > time.Minute {
			return lock, err
		}
		time.Sleep(time.Millisecond) // another Start is about to claim it, or a reader to let go
	}
	return nil, nil
}

// spawn starts a supervisor, and returns our end of its input.
func (r Record) spawn(program string, lock, lifeline *os.File) (*os.File, error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p, err := os.StartProcess(program, []string{supervisorName, string(r)}, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=2"},
		Files: []*os.File{theirs, null, null, lock, lifeline},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		ours.Close()
		return nil, fmt.Errorf("starting its supervisor: %w", err)
	}
	go p.Wait() //nolint:errcheck // It only reaps; the record says how the job ended.
	return ours, nil
}
