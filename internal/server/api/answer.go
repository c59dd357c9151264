package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/server/inflight"
	"superagent/internal/state/setting"
	"superagent/internal/store"
)

// Error is a refusal with its status, and the body of every answer that is not a success.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Refusal gives an error its status. One that nothing marks is the server's own fault.
func Refusal(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if e, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Error{
			http.StatusRequestEntityTooLarge,
			fmt.Sprintf("the request is larger than %d MB, the limit for this route", e.Limit>>20),
		}
	}
	_, database := errors.AsType[*store.Error](err)
	_, invalid := errors.AsType[*core.Invalid](err)
	status := http.StatusInternalServerError
	switch {
	case store.Full(err):
		return &Error{http.StatusInsufficientStorage, "the disk is full, so nothing was stored; make room and send it again"}
	case database || errors.Is(err, store.ErrClosed) || errors.Is(err, inflight.ErrBusy) ||
		errors.Is(err, context.Canceled):
		status = http.StatusServiceUnavailable
	case errors.Is(err, command.ErrNotFound):
		status = http.StatusNotFound
	case errors.Is(err, command.ErrForbidden):
		status = http.StatusForbidden
	case errors.Is(err, command.ErrTooLate) || errors.Is(err, command.ErrUnderWay) || errors.Is(err, setting.ErrConflict):
		status = http.StatusConflict
	case invalid:
		status = http.StatusBadRequest
	}
	return &Error{status, err.Error()}
}

// LogFault logs an error that is the server's own fault, unless the caller has gone.
func (s *Server) LogFault(r *http.Request, err error) {
	if Refusal(err).Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		s.Log.Error("a request failed", "route", r.Pattern, "error", err)
	}
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	if err == nil {
		return
	}
	e := Refusal(err)
	s.LogFault(r, err)
	if e.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = Answer(w, e.Status, Error{Message: s.Secrets.Mask(e.Message)}) // a string can always be encoded
}

// Answer sends a body as JSON. If that cannot be encoded it sends nothing, not even the status, so
// that the caller can still answer with the error.
func Answer(w http.ResponseWriter, status int, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return fmt.Errorf("encoding the answer: %w", err)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // it fails only when the caller has gone
	return nil
}
