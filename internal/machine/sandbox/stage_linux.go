package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Go cannot run code between fork and exec, so the sandbox is built by a stage: this binary, run
// again. It reads the plan from a socket, answers with a zero byte that carries the doors, and then
// either closes the socket as the command starts or writes why it cannot.
const (
	stageName = "superagent-sandbox"
	stageEnv  = "GOMAXPROCS=1"
	stageFD   = 3
)

func init() {
	if len(os.Args) != 1 || os.Args[0] != stageName {
		return
	}
	// Initialisation runs on the main thread, and what is given up below is given up per thread.
	syscall.CloseOnExec(stageFD)
	// Files that the server itself inherited. A kernel too old for this is too old for either sandbox.
	_ = unix.CloseRange(stageFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
	parent := os.NewFile(stageFD, "stage")
	var p Plan
	err := json.NewDecoder(parent).Decode(&p)
	if err == nil && p.Kind == Namespaces {
		err = p.beInit(parent)
	} else if err == nil {
		err = p.execInLandlock()
	}
	if err != nil {
		fmt.Fprint(parent, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func sendDoors(fds ...int) error {
	err := unix.Sendmsg(stageFD, []byte{0}, unix.UnixRights(fds...), nil, 0)
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
	return err
}

func startConfined(p Plan, streams Streams) (*Tree, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours := os.NewFile(uintptr(pair[0]), "stage")
	theirs := os.NewFile(uintptr(pair[1]), "stage")
	defer ours.Close()
	root, err := p.startStage(append(streams.fds(), theirs.Fd()))
	theirs.Close()
	if err != nil {
		return nil, fmt.Errorf("making the sandbox: %w", err)
	}
	tree := &Tree{root: root, sealed: p.Kind == Namespaces}
	if tree.sealed { // while the stage waits for its plan, and so cannot have ended
		ns := fmt.Sprintf("/proc/%d/ns/", root)
		tree.Spaces, err = OpenSpaces([3]string{ns + "user", ns + "net", ns + "mnt"})
	}
	if err == nil {
		tree.Doors, err = instruct(ours, p)
	}
	if err != nil {
		tree.Spaces.Close()
		_ = syscall.Kill(root, syscall.SIGKILL)
		_, _ = syscall.Wait4(root, nil, 0, nil)
		return nil, err
	}
	return tree, nil
}

func (p Plan) startStage(files []uintptr) (pid int, err error) {
	if p.Beside != nil {
		return p.Beside.startStage(files)
	}
	attributes := childAttributes()
	if p.Kind == Namespaces {
		unshare(attributes)
	}
	return syscall.ForkExec(Self(), []string{stageName},
		&syscall.ProcAttr{Env: []string{stageEnv}, Files: files, Sys: attributes})
}

func instruct(stage *os.File, p Plan) ([]Door, error) {
	if err := p.complete(); err != nil {
		return nil, err
	}
	if err := json.NewEncoder(stage).Encode(p); err != nil {
		return nil, err
	}
	first := make([]byte, 1)
	names := append([]Name{{}}, p.names()...) // the proxy's door comes first
	control := make([]byte, unix.CmsgSpace(4*len(names)))
	_, n, _, _, err := unix.Recvmsg(int(stage.Fd()), first, control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	complaint, _ := io.ReadAll(stage)
	if first[0] != 0 {
		return nil, errors.New(string(first) + string(complaint))
	}
	messages, _ := unix.ParseSocketControlMessage(control[:n])
	if len(complaint) > 0 || len(messages) == 0 {
		return nil, errors.New(cmp.Or(string(complaint), "the sandbox ended before it was ready"))
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	var doors []Door
	for i, fd := range fds {
		doors = append(doors, Door{FD: fd, Target: names[i].Target})
	}
	return doors, err
}

// renounce gives up, for this thread and all it starts, every capability and way to gain one.
func renounce(filter []unix.SockFilter) error {
	var none [2]unix.CapUserData
	if err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	); err != nil {
		return fmt.Errorf("dropping privileges: %w", err)
	}
	return installFilter(filter)
}

// Probe finds the sandbox that the mode gets here, by building one with no command in it.
func Probe(mode Mode) State {
	if mode == modeOff {
		return switchedOff
	}
	return choose(mode, try, landlockABI())
}

func try(kind Kind) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	tree, err := startConfined(Plan{Kind: kind, Tmp: "/usr", Rules: Rules{{"/usr", Read}}}, Streams{null, null, null})
	if err != nil {
		return err
	}
	tree.Spaces.Close()
	_ = syscall.Close(tree.Doors[0].FD)
	_, _ = syscall.Wait4(tree.root, nil, 0, nil)
	return nil
}

func choose(mode Mode, try func(Kind) error, abi int) State {
	const remedy = "For the full sandbox, run Linux 5.12 or later and allow user namespaces (docs/sandbox.md says how)"
	why := errors.New("the policy asks for Landlock")
	if mode != modeLandlock {
		if why = try(Namespaces); why == nil {
			return State{Kind: Namespaces}
		}
	}
	if mode != modeStrict {
		err := try(Landlock)
		if err == nil {
			gaps := "jobs cannot run servers, can reach any address on their proxy's port number, and can see other processes and change the modes of this user's files"
			if abi < abiScopes {
				gaps += ", and can signal this user's processes"
			}
			return State{Landlock, fmt.Sprintf("the weaker sandbox (%v): %s. %s", why, gaps, remedy)}
		}
		why = fmt.Errorf("%w; %w", why, err)
	}
	return State{
		Note: fmt.Sprintf(
			"no sandbox is available on this machine (%v). %s. To run jobs with none, write `sandbox: off` in the machine's policy",
			why, remedy),
	}
}
