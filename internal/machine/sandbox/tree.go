package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Kind is a way to confine a job.
type Kind string

// The kinds of sandbox.
const (
	None       Kind = "off"
	Namespaces Kind = "namespaces"
	Landlock   Kind = "landlock"
	Seatbelt   Kind = "seatbelt"
)

// Mode is a policy's machine.SandboxMode. That package parses addresses, so it cannot be imported here.
type Mode string

const (
	modeStrict   Mode = "strict"
	modeLandlock Mode = "landlock"
	modeOff      Mode = "off"
)

// State is the sandbox that a machine's jobs get.
type State struct {
	Kind Kind   `json:"kind"`           // empty when there is none to be had, and jobs are refused
	Note string `json:"note,omitempty"` // what it does not protect, or why there is none, and what to do
}

var switchedOff = State{None, "the owner switched the sandbox off, so jobs can do all that this user can"}

func (s State) String() string {
	if s.Kind == "" || s.Note == "" {
		return string(s.Kind) + s.Note
	}
	return string(s.Kind) + ": " + s.Note
}

// Off reports whether jobs run unconfined.
func (s State) Off() bool { return s.Kind == None }

// Loopback tells a Worker how its servers fare where a task cannot have a loopback of its own.
func (s State) Loopback() string {
	switch s.Kind {
	case Landlock:
		return "This machine's sandbox lets no command listen on a port, so servers and the browser do not work here."
	case Seatbelt, None:
		return "Here localhost is the whole machine's: other tasks and programs share its ports, so choose a free one."
	}
	return ""
}

// Plan is a command and its confinement.
type Plan struct {
	Kind  Kind
	Argv  []string
	Dir   string
	Env   []string
	Rules Rules

	ProxyLogin string // user:password for the proxy variables

	// MaxAllocation is the most disk that one call may reserve without writing to it; 0 is any amount.
	MaxAllocation int64

	// These count only with Namespaces.
	Tmp       string // the folder that the job sees as /tmp
	Ports     []int  // loopback ports that lead to the broker, not to the job's own servers
	Processes int
	Names     []Name // hosts that the job can connect to by name, with no thought of a proxy
	HostsFile string // the file that the job sees as /etc/hosts, which gives the Names their addresses
	Copy      *Copy
	// Beside is a running job of the same task, whose loopback this one shares.
	Beside *Spaces `json:"-"`

	// Meanwhile, if set, runs while the sandbox's first process starts, and may set MaxAllocation. The command waits
	// for it, and does not run if it fails.
	Meanwhile func(*Plan) error `json:"-"`
}

func (p *Plan) complete() error {
	if p.Meanwhile == nil {
		return nil
	}
	return p.Meanwhile(p)
}

// Copy shows a folder as a copy that the job may change. If the rules let the job write to the folder itself, that
// lies on top, until Uncover takes it away.
type Copy struct {
	Path    string
	Earlier string // another job's Changes, to be seen too; it may be empty
	Changes string // where they go
	Scratch string // an empty folder on the same disk
}

// Name is a host and port outside, and the address on the job's loopback that stands for it.
type Name struct {
	Target  string // host:port
	Address [4]byte
	Port    int
}

// Door is a listening socket on the job's loopback, whose connections are meant for the broker.
type Door struct {
	FD     int
	Target string // the host:port that the job believes it is calling; empty for the proxy
}

// Tree is a running command and all its descendants. A process has one tree at most, and no other
// children.
type Tree struct {
	Doors  []Door
	Spaces *Spaces // nil without Namespaces
	root   int
	// sealed says that the kernel kills the whole tree when its root dies.
	sealed bool
}

// Root is the tree's first process.
func (t *Tree) Root() int { return t.root }

// Streams are a command's standard files.
type Streams struct{ In, Out, Err *os.File }

func (s Streams) fds() []uintptr { return []uintptr{s.In.Fd(), s.Out.Fd(), s.Err.Fd()} }

// Start runs the plan. Call it on the main thread: the command dies with the thread that started it.
func Start(p Plan, streams Streams) (*Tree, error) {
	adoptOrphans()
	defer volunteer()()
	if p.Kind != None {
		return startConfined(p, streams)
	}
	return startPlain(p, streams)
}

func startPlain(p Plan, streams Streams) (*Tree, error) {
	if err := p.complete(); err != nil {
		return nil, err
	}
	door, _, err := p.openProxy()
	if err != nil {
		return nil, err
	}
	root, err := launch(p, streams)
	return &Tree{Doors: []Door{{FD: door}}, root: root}, err
}

func launch(p Plan, streams Streams) (int, error) {
	pid, err := syscall.ForkExec(p.Argv[0], p.Argv, &syscall.ProcAttr{
		Dir: p.Dir, Env: p.Env, Files: streams.fds(), Sys: childAttributes(),
	})
	if err != nil {
		return 0, fmt.Errorf("running %s in %s: %w", p.Argv[0], p.Dir, err)
	}
	return pid, nil
}

// openProxy opens the job's proxy port and names it in the job's environment.
func (p *Plan) openProxy() (fd, port int, err error) {
	fd, port, err = listen(localhost, 0)
	url := "http://" + p.ProxyLogin + "@127.0.0.1:" + strconv.Itoa(port)
	p.Env = slices.Concat(
		p.Env,
		[]string{"HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "http_proxy=" + url, "https_proxy=" + url},
	)
	return fd, port, err
}

var localhost = [4]byte{127, 0, 0, 1}

// listen opens a loopback port, any free one for 0, and says which.
func listen(at [4]byte, port int) (fd, bound int, err error) {
	if fd, err = syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0); err != nil {
		return 0, 0, fmt.Errorf("opening a socket: %w", err)
	}
	syscall.CloseOnExec(fd)
	if port != 0 { // each job on a shared loopback has a door there, so that it stays open when any of them ends
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) // or else binding fails, and says why
	}
	address := &syscall.SockaddrInet4{Addr: at, Port: port}
	if err := errors.Join(syscall.Bind(fd, address), syscall.Listen(fd, 512)); err != nil {
		return 0, 0, fmt.Errorf("listening on port %d: %w", port, err)
	}
	name, err := syscall.Getsockname(fd)
	if err != nil {
		return 0, 0, err
	}
	return fd, name.(*syscall.SockaddrInet4).Port, nil
}

// Wait returns the command's exit code, once it has ended and all that it left behind is dead.
func (t *Tree) Wait() int {
	code := reapUntil(t.root)
	if t.sealed {
		return code
	}
	_ = syscall.Kill(-t.root, syscall.SIGKILL)
	// The limit is for a process that we may not kill, such as one under sudo.
	for began := time.Now(); time.Since(began) < 5*time.Second; {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			break
		}
		if pid == 0 {
			t.Kill()
			time.Sleep(time.Millisecond)
		}
	}
	return code
}

// reapUntil collects dead children until the given one is among them.
func reapUntil(root int) int {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return -1
		case pid == root && status.Signaled():
			return 128 + int(status.Signal())
		case pid == root:
			return status.ExitStatus()
		}
	}
}

// Kill kills every process of the tree, also those that left its process group.
func (t *Tree) Kill() {
	if t.sealed {
		_ = syscall.Kill(t.root, syscall.SIGKILL)
		return
	}
	for _, pid := range descendants() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// Count returns the number of processes in the tree.
func (t *Tree) Count() int {
	_, pids := t.members()
	return len(pids)
}

// members returns the command's processes, and the proc file system that knows them by those numbers.
func (t *Tree) members() (proc string, pids []int) {
	if !t.sealed {
		return "/proc", descendants()
	}
	proc = fmt.Sprintf("/proc/%d/root/proc", t.root) // far shorter than ours
	return proc, slices.DeleteFunc(processes(proc), func(pid int) bool { return pid == 1 })
}

func descendants() []int {
	children := childrenByParent()
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // a PID reused during the scan must not make a circle
	}
	return found
}

// processes lists the PIDs in a proc file system.
func processes(proc string) []int {
	entries, _ := os.ReadDir(proc)
	var pids []int
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
