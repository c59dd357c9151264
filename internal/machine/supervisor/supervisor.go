package supervisor

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
)

// Spec is all that a supervisor needs, and all that the machine remembers of a job. It holds no
// secret's value.
type Spec struct {
	Command machine.Command
	Ask     bool // wait for the owner's answer first
	Limits  machine.Limits
	Plan    sandbox.Plan
	Crew    Crew
	Cache   Cache
	// Absent are files that the job must not make. A mount can protect only what exists.
	Absent []string

	BrokerFile string // holds the broker's port, which changes with each restart
	Token      string // shows the broker which job is asking
	Bindings   []machine.Binding

	// Attached is set for a job that serves the process that started it, and is of no use without it.
	// Its input is erased once it has been passed on. Its lifeline brings the variables that must not be on
	// disk, as a JSON list, and then its end ends the job.
	Attached bool
}

// supervisorName is the first argument of a supervisor, and what ps shows.
const supervisorName = "superagent-job"

// Where a supervisor finds the record's lock, which its parent took for it, and any lifeline.
const (
	lockFD     = 3
	lifelineFD = 4
)

func init() {
	if len(os.Args) != 2 || os.Args[0] != supervisorName {
		return
	}
	syscall.CloseOnExec(lockFD)
	if err := Record(os.Args[1]).supervise(); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

func (r Record) supervise() error {
	_, _ = os.Stdin.Read(make([]byte, 1)) // nothing is written to it: see Start
	if !r.has(specFile) {
		return nil
	}
	bell, err := r.listen()
	if r.Taken() {
		return nil
	}
	var spec Spec
	if err == nil {
		spec, err = r.Spec()
	}
	if err == nil {
		err = r.claim()
	}
	if err != nil {
		return r.put(exitFile, neverRan(err))
	}
	for spec.Ask && !r.has(allowedMark) {
		if r.has(stopMark) {
			return r.put(exitFile, machine.Exit{Code: -1, Reason: reasonStopped})
		}
		if r.has(deniedMark) {
			return r.put(exitFile, machine.Exit{Code: -1, Reason: "refused: the machine's owner said no to this command"})
		}
		<-bell
	}
	doors := &doorman{spec: spec}
	defer doors.linger()
	if err := r.put(exitFile, r.run(spec, doors, bell)); err != nil {
		return err
	}
	// The lock goes sooner than the end of the process would take it, and nobody waits for the deleting.
	return errors.Join(syscall.Flock(lockFD, syscall.LOCK_UN), r.dropCopy())
}

func neverRan(err error) machine.Exit {
	return machine.Exit{Code: -1, Reason: "the command could not be started: " + err.Error()}
}

func (r Record) listen() (<-chan struct{}, error) {
	f, err := r.openBell(bellFile)
	if err != nil {
		return nil, err
	}
	bell := make(chan struct{})
	go func() {
		for {
			if _, err := f.Read(make([]byte, 64)); err != nil {
				return
			}
			bell <- struct{}{}
		}
	}()
	return bell, nil
}

// claim takes the job's key. run puts that on disk before the command starts.
func (r Record) claim() error {
	return os.WriteFile(r.path(claimFile), fmt.Append(nil, os.Getpid()), 0o600)
}
