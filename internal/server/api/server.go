// Package api serves HTTP. Every route under /v1 stands for one member, by their token, and shows
// only what that person may see.
package api

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/intake"
	"superagent/internal/intake/connections"
	"superagent/internal/intake/triage"
	"superagent/internal/job/fleet"
	"superagent/internal/memory"
	"superagent/internal/server/command"
	"superagent/internal/server/inflight"
	"superagent/internal/server/telemetry"
	"superagent/internal/state/people"
	"superagent/internal/state/secret"
	"superagent/internal/state/setting"
	"superagent/internal/store"
	"superagent/internal/tool/mcp"
	"superagent/internal/upkeep/forget"
)

// Server is what the routes need.
type Server struct {
	DB         *store.DB
	Config     *config.Live
	Log        *slog.Logger
	Token      string // the owner's
	Commands   *command.Commands
	Intake     *intake.Intake
	Triage     *triage.Triage
	Channels   *connections.Channels
	Fleet      *fleet.Fleet
	MCP        *mcp.Servers
	Secrets    *secret.Store
	Embeddings *memory.Embeddings
	Meter      *telemetry.Meter
	Leftovers  *forget.Leftovers
	// Members and Strangers bound the bodies in flight: of those who have shown a token, and of webhooks,
	// whose signatures can be checked only once they are whole.
	Members, Strangers *inflight.Lane
	// Logged is the end of the log, and Backup writes a backup.
	Logged func() string
	Backup func(context.Context, io.Writer) error
	// Nodes lists the living nodes. It is nil on SQLite.
	Nodes func() []string
	// Reload reads the configuration again, and keeps the old one if the new one is wrong.
	Reload func(context.Context) error

	importing sync.Mutex // held by a large import
}

// Routes lists every route that takes a token.
func Routes() []Route {
	return slices.Concat(triggerRoutes, objectRoutes, searchRoutes, personalRoutes, memoryRoutes, taskRoutes,
		toolServerRoutes, scheduleRoutes, fileRoutes,
		approvalRoutes, chatRoutes, settingRoutes, peopleRoutes, machineRoutes, statusRoutes, watchdogRoutes, keepingRoutes)
}

// Mount adds the routes to a mux.
func (s *Server) Mount(mux *http.ServeMux) {
	for _, route := range Routes() {
		s.Add(mux, route)
	}
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		_, _, err := s.authenticate(r)
		if err == nil {
			err = &Error{http.StatusNotFound, fmt.Sprintf("there is no route %s %.100s", r.Method, r.URL.Path)}
		}
		s.fail(w, r, err)
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := s.DB.Read(r.Context(), func(snap *store.Snapshot) error { snap.PausedBy(); return nil }); err != nil {
			s.fail(w, r, err)
			return
		}
		_, _ = w.Write([]byte("ok\n"))
	})
	mux.HandleFunc("GET /livez", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, Answer(w, http.StatusOK, None{}))
	})
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, r *http.Request) {
		description, err := Describe()
		if err == nil {
			err = Answer(w, http.StatusOK, description)
		}
		s.fail(w, r, err)
	})
	mux.HandleFunc("/hooks/{channel}", func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, s.hook(w, r)) })
	mux.Handle("/link/", s.Fleet.Hub)
}

func (s *Server) hook(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("channel")
	hook, err := s.Channels.Hook(name)
	if _, configured := s.Config.Load().Channel(name); err != nil && configured {
		return &Error{http.StatusServiceUnavailable, "this channel takes no webhooks now; its health says why"}
	} else if err != nil {
		return &Error{http.StatusNotFound, "there is no channel of this name"}
	}
	done, err := s.Strangers.Admit(w, r)
	if err != nil {
		return err
	}
	defer done()
	hook.ServeHTTP(w, r)
	return nil
}

// Add serves one route to those who have a token.
func (s *Server) Add(mux *http.ServeMux, route Route) {
	mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) {
		s.Meter.Request(r.Context(), route.Pattern, func(ctx context.Context) bool {
			person, keeper, err := s.authenticate(r)
			if err == nil {
				err = route.admit(w, &Request{Request: r.WithContext(ctx), Server: s, Person: person, ownToken: keeper})
			}
			s.fail(w, r, err)
			return err != nil && ctx.Err() == nil && Refusal(err).Status >= http.StatusInternalServerError
		})
	})
}

func (s *Server) authenticate(r *http.Request) (person string, keeper bool, err error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return "", false, &Error{http.StatusUnauthorized, "this route needs the header Authorization: Bearer TOKEN"}
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) == 1 {
		return people.Owner(s.Config.Load()), true, nil
	}
	err = s.DB.Read(r.Context(), func(snap *store.Snapshot) error {
		if person = snap.TokenSubject(store.APIToken, token); person == "" {
			return &Error{http.StatusUnauthorized, "the token is wrong, or has been replaced"}
		}
		return nil
	})
	return person, false, err
}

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
