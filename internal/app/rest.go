package app

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"superagent/internal/resident"
	"superagent/internal/retry"
	"superagent/internal/store"
)

// quietAfter is how long nothing must have been written for the server to count as quiet.
const quietAfter = 3 * time.Second

// startIsOver is when the work that a start finds waiting has been taken up.
const startIsOver = 200 * time.Millisecond

// restWhenQuiet gives memory back to the system each time the server goes quiet. The collector runs only when
// memory is asked for, so it would hold what a burst of work has left for minutes.
func restWhenQuiet(ctx context.Context, db *store.DB) {
	// A busy server may not be quiet for hours, so the start's pages go at once. Its first work then touches more code
	// that runs only once.
	if retry.Sleep(ctx, startIsOver) == nil {
		resident.ReleaseStartupPages()
	}
	afterFirstWork := sync.OnceFunc(resident.ReleaseStartupPages)
	for {
		changed := db.Changed()
		if retry.Sleep(ctx, quietAfter) != nil {
			return
		}
		select {
		case <-changed:
			continue
		default:
		}
		_ = db.Shrink(ctx) // whoever next needs the database reports what is wrong with it
		debug.FreeOSMemory()
		afterFirstWork()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
