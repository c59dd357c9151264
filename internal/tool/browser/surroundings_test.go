package browser

import (
	"context"
	"errors"
	"testing"

	"superagent/internal/machine"
)

// trickle is a machine whose job's stdout comes a few bytes at a time, and then ends.
type trickle struct {
	machine.Machine
	stdout string
}

func (m trickle) Stdout(_ context.Context, _ string, offset int64, _ int) (machine.Chunk, error) {
	rest := m.stdout[offset:]
	return machine.Chunk{Data: []byte(rest[:min(5, len(rest))])}, nil
}

func TestTheLaunchMessageIsReadWholeHoweverItArrives(t *testing.T) {
	const message = "http://127.0.0.1:9\n/work\n/home\x00"
	in, err := readSurroundings(t.Context(), trickle{stdout: message + "{}"}, "key")
	if err != nil || in.folder != "/work" || in.home != "/home" || in.size != int64(len(message)) {
		t.Errorf("got %+v, %v", in, err)
	}
	if _, err := readSurroundings(t.Context(), trickle{stdout: message[:20]}, "key"); !errors.Is(err, errClosed) {
		t.Errorf("a browser that ended in mid-message gave %v", err)
	}
}
