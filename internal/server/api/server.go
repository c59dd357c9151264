// Package api serves HTTP. Every route under /v1 stands for one member, by their token, and shows
// only what that person may see.
package api

import (
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"

	"superagent/internal/config"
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
	return slices.Concat(triggerRoutes, objectRoutes, searchRoutes, calendarRoutes, importRoutes, memoryRoutes,
		taskRoutes, toolServerRoutes, scheduleRoutes, fileRoutes, approvalRoutes, chatRoutes, settingRoutes, peopleRoutes,
		machineRoutes, secretRoutes, statusRoutes, watchdogRoutes, downloadRoutes)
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
			person, ownToken, err := s.authenticate(r)
			if err == nil {
				err = route.admit(w, &Request{Request: r.WithContext(ctx), Server: s, Person: person, ownToken: ownToken})
			}
			s.fail(w, r, err)
			return err != nil && ctx.Err() == nil && Refusal(err).Status >= http.StatusInternalServerError
		})
	})
}

func (s *Server) authenticate(r *http.Request) (person string, ownToken bool, err error) {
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
