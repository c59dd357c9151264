package link

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"superagent/internal/machine"
	"superagent/internal/retry"
)

// Local is the machine that an Agent offers. It enforces the owner's policy; the link does not.
type Local interface {
	machine.Machine
	StartBound(machine.Command, []machine.Binding) error
}

// Agent is a machine's end of the link.
type Agent struct {
	Identity Identity
	Local    Local
	Info     Info
	// OnState is told nil when the link is up, and the cause when it is down.
	OnState func(down error)
}

const (
	minPause = 100 * time.Millisecond
	maxPause = 15 * time.Second
	maxCalls = 1024 // under way at once; most are waits for jobs
)

// Run keeps the link up until the context ends, when it returns nil, or until ErrRevoked.
func (a Agent) Run(ctx context.Context) error {
	for pause := minPause; ; pause = min(pause*3/2, maxPause) {
		began := time.Now()
		wasUp, err := a.serve(ctx)
		if ctx.Err() != nil {
			return nil
		}
		a.OnState(err)
		if errors.Is(err, ErrRevoked) {
			return err
		}
		if wasUp && time.Since(began) > pause { // or two copies of one machine would take turns at full speed
			pause = max(minPause, pause-time.Since(began))
		}
		if retry.Sleep(ctx, pause/2+rand.N(pause/2)) != nil {
			return nil
		}
	}
}

func (a Agent) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ws, response, err := websocket.Dial(ctx, a.Identity.URL+connectPath,
		&websocket.DialOptions{HTTPClient: client(), HTTPHeader: a.Identity.sign(http.Header{})})
	if err != nil && response != nil && response.Body != nil {
		err = problemIn(response)
	}
	return ws, err
}

func (a Agent) serve(ctx context.Context) (wasUp bool, err error) {
	ws, err := a.dial(ctx)
	if err != nil {
		return false, err
	}
	s := newSocket(ctx, ws)
	defer s.end(nil)
	if err := s.send(frame{Hello: &a.Info}); err != nil {
		return false, err
	}
	a.OnState(nil)

	var cancels sync.Map // by the call's ID
	slots := make(chan struct{}, maxCalls)
	for f, ok := s.receive(); ok; f, ok = s.receive() {
		if f.Hello != nil { // it has no ID to answer under
			return true, errors.New("the server sent a hello, which only a machine may")
		}
		if f.Cancel {
			if cancel, ok := cancels.Load(f.ID); ok {
				cancel.(context.CancelFunc)()
			}
			continue
		}
		select {
		case slots <- struct{}{}:
		default:
			busy := reply{Error: "this machine has too many calls under way; try again later"}
			_ = s.send(frame{ID: f.ID, Reply: &busy}) // a failure ends the loop
			continue
		}
		ctx, cancel := context.WithCancel(s.ctx)
		cancels.Store(f.ID, cancel)
		go func() {
			defer func() { cancels.Delete(f.ID); cancel(); <-slots }()
			r, err := a.carryOut(ctx, f)
			if err == nil {
				err = s.send(frame{ID: f.ID, Reply: &r})
			}
			// A call that was cut short did not fail, and must not be reported as if it had.
			if err != nil && ctx.Err() == nil {
				failure := reply{Error: err.Error(), File: machine.FileResult{Outside: r.File.Outside}}
				_ = s.send(frame{ID: f.ID, Reply: &failure})
			}
		}()
	}
	return true, context.Cause(s.ctx)
}

func (a Agent) carryOut(ctx context.Context, f frame) (r reply, err error) {
	switch {
	case f.Start != nil:
		err = a.Local.StartBound(f.Start.Command, f.Start.Bindings)
	case f.Wait != nil:
		r.Exit, err = a.Local.Wait(ctx, f.Wait.Key)
	case f.Stop != nil:
		err = a.Local.Stop(ctx, f.Stop.Key)
	case f.Output != nil:
		r.Chunk, err = a.Local.Output(ctx, f.Output.Key, f.Output.Offset, f.Output.Limit)
	case f.Withdraw != nil:
		err = a.Local.Withdraw(ctx, f.Withdraw.Key)
	case f.Input != nil:
		r.Size, err = a.Local.Input(ctx, *f.Input)
	case f.Stdout != nil:
		r.Chunk, err = a.Local.Stdout(ctx, f.Stdout.Key, f.Stdout.Offset, f.Stdout.Limit)
	case f.File != nil:
		r.File, err = a.Local.File(ctx, *f.File)
	case f.Remove != nil:
		err = a.Local.Remove(ctx, *f.Remove)
	case f.Tunnel != nil:
		r.Chunk.Data, err = a.Local.Tunnel(ctx, *f.Tunnel)
	default:
		err = errors.New("that is not a call")
	}
	return r, err
}
