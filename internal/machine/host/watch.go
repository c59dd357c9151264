package host

import (
	"context"
	"errors"
	"os"

	"superagent/internal/machine"
	"superagent/internal/machine/supervisor"
)

// watch is the wait for one job's end and for its stdout, shared by all who ask.
type watch struct {
	done chan struct{}
	err  error

	// Host.mu guards these. They are set once someone waits for stdout.
	news *os.File
	more chan struct{} // closed, and replaced, when stdout has grown
}

func (h *Host) watch(key string, r supervisor.Record) *watch {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w := h.watches[key]; w != nil {
		return w
	}
	w := &watch{done: make(chan struct{})}
	h.watches[key] = w
	go func() {
		w.err = r.Await()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.watches, key)
		if w.news != nil {
			w.news.Close()
		}
		close(w.done)
	}()
	return w
}

// listen returns a channel that is closed when the job's stdout next grows.
func (h *Host) listen(w *watch, r supervisor.Record) (<-chan struct{}, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if w.news != nil || isClosed(w.done) || isClosed(h.closed) {
		return w.more, nil
	}
	news, err := r.News()
	if err != nil {
		return nil, err
	}
	w.news, w.more = news, make(chan struct{})
	go func() {
		for rings := make([]byte, 512); ; {
			if _, err := news.Read(rings); err != nil {
				return
			}
			h.mu.Lock()
			close(w.more)
			w.more = make(chan struct{})
			h.mu.Unlock()
		}
	}()
	return w.more, nil
}

// stopListening keeps a closed Host from taking the news that are meant for the next one.
func (h *Host) stopListening() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, w := range h.watches {
		if w.news != nil {
			w.news.Close()
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// Input implements machine.Machine.
func (h *Host) Input(_ context.Context, in machine.Input) (int64, error) {
	r, err := record(h.opts.Dir, in.Key)
	if err != nil {
		return 0, err
	}
	if spec, err := r.Spec(); err == nil && spec.Command.Service {
		spec.Crew.Use()
	}
	return r.Input(in)
}

// Stdout implements machine.Machine.
func (h *Host) Stdout(ctx context.Context, key string, offset int64, limit int) (machine.Chunk, error) {
	r, err := record(h.opts.Dir, key)
	if err != nil {
		return machine.Chunk{}, err
	}
	if limit < 1 {
		return machine.Chunk{}, errors.New("the limit must be at least one byte")
	}
	if !r.Alive() {
		return r.Stdout(offset, limit)
	}
	for w := h.watch(key, r); ; {
		// Both are looked at before the file, so that no write falls between the look and the wait.
		more, err := h.listen(w, r)
		if err != nil {
			return machine.Chunk{}, err
		}
		ended := isClosed(w.done)
		chunk, err := r.Stdout(offset, limit)
		if err != nil || len(chunk.Data) > 0 {
			return chunk, err
		}
		if ended {
			return chunk, w.err
		}
		select {
		case <-more:
		case <-w.done:
		case <-h.closed:
			return machine.Chunk{}, machine.ErrOffline
		case <-ctx.Done():
			return machine.Chunk{}, ctx.Err()
		}
	}
}
