package cluster

import (
	"testing"
	"time"

	"superagent/internal/store"
)

func TestANodeLooksAgainJustAfterALeaseEnds(t *testing.T) {
	const ms = time.Millisecond
	for silence, want := range map[time.Duration]time.Duration{
		0: beat, store.Lease - 2*beat: beat, store.Lease - 300*ms: 301 * ms, store.Lease: ms, store.Lease + ms: beat,
	} {
		if got := untilNextLook(silence); got != want {
			t.Errorf("after a silence of %v it waits %v, want %v", silence, got, want)
		}
	}
}
