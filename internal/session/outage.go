package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/outbox"
	"superagent/internal/retry"
	"superagent/internal/store"
)

// outageAfter is how many failures in a row make a passing fault worth a person's attention.
const outageAfter = 6

// windowTooSmall is the incident of a Router whose model takes not even a fresh, shrunken request.
const windowTooSmall = "the Router's window is too small"

// ModelFailed tells the owner, once, of a fault that will not pass by itself, and returns when to
// try again.
func ModelFailed(tx *store.Tx, c *config.Config, role core.SessionRole, failures int, err error) time.Time {
	wait := retry.Backoff(failures, 500*time.Millisecond, 30*time.Second)
	lasting := false
	if failure, ok := errors.AsType[*model.Error](err); ok {
		wait = max(wait, failure.Wait)
		lasting = failure.Fault != model.Passing || failure.Silent
	}
	// Only the first failure speaks: another role's success with the same key may close the incident.
	if (lasting && failures <= 2) || failures == outageAfter {
		outbox.Alert(tx, c, incident(c, role),
			fmt.Sprintf("I cannot use the %s's model: %v\nNothing is lost; work goes on when that is mended.", role, err))
	}
	return tx.Now.Add(wait)
}

// ModelWorked closes the incident that ModelFailed opened. An answer from the fallback leaves one of its own, so
// that `status` does not say that all is well, and tells the owner if the first choice will not mend by itself.
func ModelWorked(tx *store.Tx, c *config.Config, role core.SessionRole, answer model.Answer) {
	key := incident(c, role)
	tx.CloseIncident(key)
	why := answer.Bypassed
	if why == nil {
		tx.CloseIncident(key + " bypassed")
		return
	}
	message := fmt.Sprintf("The %s's model does not answer, so its fallback does: %v", role, why)
	switch why.Fault {
	case model.Account:
		outbox.Alert(tx, c, key+" bypassed", message)
	case model.Passing:
		tx.OpenIncident(key+" bypassed", message)
	}
}

// ModelsConfigured closes every incident about a model once `models` has changed. Their cause may be gone, with
// no call left to show it; one that remains is told again by the next call.
func ModelsConfigured(tx *store.Tx, c *config.Config) {
	var named []string
	for _, first := range []*model.Spec{c.Models.Router, c.Models.Worker, c.Models.Triage, c.Models.Watchdog} {
		for spec := first; spec != nil; spec = spec.Fallback {
			named = append(named, fmt.Sprint(spec.API, spec.URL, spec.Name, spec.KeyEnv, spec.Window(), first == spec))
		}
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(Marshal(named)))
	changed := tx.State(store.ModelSettings) != sum
	tx.SetState(store.ModelSettings, sum)
	for _, open := range tx.Incidents() {
		aboutModel := strings.HasPrefix(open.Key, "model") || open.Key == windowTooSmall || open.Key == NoVerdicts
		// An answer that could not be stored was kept only in memory, and its session may have ended since.
		if (changed && aboutModel) || strings.HasPrefix(open.Key, stuckIncident) {
			tx.CloseIncident(open.Key)
		}
	}
}

// NoVerdicts is the incident of a triage model that does not call its tool.
const NoVerdicts = "triage gives no verdicts"

// Patience is how long a call that a person waits on may stay silent, after so many failures in a row. It grows,
// since the model may only be slow.
func Patience(failures int) time.Duration { return 80 * time.Second << min(failures, 3) }

// incident is the same for all roles that share an account, so that one wrong key is one notice.
func incident(c *config.Config, role core.SessionRole) string {
	spec := c.Models.For(role)
	if spec == nil {
		return "model"
	}
	return fmt.Sprint("model ", spec.API, " ", spec.URL, " ", spec.KeyEnv)
}
