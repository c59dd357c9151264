package cli

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"superagent/internal/retry"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
)

// restartPatience is longer than the Watchdog takes to replace a server.
const restartPatience = time.Minute

// awaitAnswer is a GET that waits for the answer to something that the server has stored. It outlasts a restart, as
// the work does: someone who saw it fail would ask again, and have the work done twice.
func awaitAnswer[Out any](c *cli, path string) (Out, error) {
	var giveUp time.Time
	for {
		out, err := client.Get[Out](c.ctx, c.client(), path) // the address may have changed
		refusal, refused := errors.AsType[*api.Error](err)
		if err == nil || (refused && refusal.Status < http.StatusInternalServerError) {
			return out, err
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(restartPatience)
		}
		if time.Now().After(giveUp) {
			return out, fmt.Errorf("what you sent is stored, so do not send it again, but the wait for its answer failed: %w", err)
		}
		if retry.Sleep(c.ctx, 250*time.Millisecond) != nil {
			return out, err
		}
	}
}
