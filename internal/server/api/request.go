package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

// Request is a request from a known member.
type Request struct {
	*http.Request
	*Server
	Person   string
	ownToken bool // it came with the installation's own token
}

// ID is the object named in the path.
func (r *Request) ID() core.Ref { return core.Ref(r.PathValue("id")) }

// Reading runs fn as the person, on a snapshot that has files' bytes. fn may run more than once.
func (r *Request) Reading(fn func(*command.Reader) error) error {
	return r.DB.ReadFiles(r.Context(), func(snap *store.Snapshot) error { return r.read(snap, fn) })
}

func (r *Request) read(snap *store.Snapshot, fn func(*command.Reader) error) error {
	h, err := r.Commands.Reader(snap, r.Person)
	if err != nil {
		return err
	}
	return fn(h)
}

// Writing runs fn as the person, in a transaction.
func (r *Request) Writing(fn func(*command.Member) error) error {
	return r.Commands.Do(r.Context(), r.DB, r.Person, fn)
}

// NeedsOwner refuses everyone but an owner.
func (r *Request) NeedsOwner(what string) error {
	return r.Reading(func(h *command.Reader) error { return h.NeedsOwner(what) })
}

// NeedsOwnToken refuses every token but the installation's own, whose holder can read the data folder anyway.
func (r *Request) NeedsOwnToken(what string) error {
	if !r.ownToken {
		return fmt.Errorf("%w: only the installation's own token may %s", command.ErrForbidden, what)
	}
	return nil
}

// Origin is where people reach the server: the configured url, or else as this request did.
func (r *Request) Origin() string {
	return strings.TrimRight(cmp.Or(r.Config.Load().URL, "http://"+r.Host), "/")
}

// await looks after each commit, until ready says so or the wait, of a minute at most, is over. After a commit it
// first lets pause pass, since a busy server commits a thousand times a second.
func (r *Request) await(seconds int, pause time.Duration, ready func(*command.Reader) bool) error {
	limit := time.After(time.Duration(min(seconds, 60)) * time.Second)
	for {
		changed, done := r.DB.Changed(), false
		if err := r.Reading(func(h *command.Reader) error { done = ready(h); return nil }); err != nil || done {
			return err
		}
		select {
		case <-changed:
			time.Sleep(pause)
		case <-limit:
			return nil
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
}
