// Package trial runs experiments and evaluations, each on a real server of its own in a scratch folder.
package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"superagent/internal/app"
	"superagent/internal/channel/webhook"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/model"
	"superagent/internal/model/openai"
	"superagent/internal/retry"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/store"
)

// Models are the ones to try, and where their keys are.
type Models struct {
	config.Models
	Getenv func(string) string
}

// scriptedAt gives every role a model of its own name at one address.
func scriptedAt(url string) Models {
	spec := func(role core.SessionRole) *model.Spec {
		return &model.Spec{API: openai.Kind.API, Kind: &openai.Kind, URL: url, Name: string(role), Context: 128_000}
	}
	return Models{
		config.Models{Router: spec(core.RouterRole), Worker: spec(core.WorkerRole), Triage: spec(core.TriageRole)},
		func(string) string { return "" },
	}
}

const team = `proactive: auto
budgets: {speculative: {tokens: 0}}
people:
  - {name: Priya, role: owner, accounts: ["chat:Priya", "code:Priya"]}
  - {name: Tom, accounts: ["chat:Tom", "code:Tom"]}
  - {name: Wei, accounts: ["chat:Wei", "code:Wei"]}
  - {name: CI, accounts: ["chat:CI", "code:CI"]}
channels:
  - {name: chat, kind: webhook, direct: true, reply_url: &sink %q}
  - {name: code, kind: webhook, style: forge, reply_url: *sink}
`

type sent struct {
	text string
	at   time.Time
}

// server is a running agent, and all that it has sent.
type server struct {
	*app.App
	client client.Client
	close  func()

	mu   sync.Mutex
	sent []sent
}

// open starts a server for the team, with any more lines of configuration after its channels.
func open(ctx context.Context, models Models, opts app.Options, more ...string) (_ *server, err error) {
	s := &server{}
	var undo []func()
	s.close = func() {
		for i := range undo {
			undo[len(undo)-1-i]()
		}
	}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	dir, err := os.MkdirTemp("", "superagent-trial")
	if err != nil {
		return nil, err
	}
	undo = append(undo, func() { _ = os.RemoveAll(dir) })
	sink, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	receiver := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = receiver.Serve(sink) }()
	undo = append(undo, func() { _ = receiver.Close() })

	amend := opts.Amend
	opts.Data = datadir.Data(dir)
	opts.Log = io.Discard
	opts.Getenv = models.Getenv
	opts.Amend = func(c *config.Config) {
		c.Models = models.Models
		if amend != nil {
			amend(c)
		}
	}
	source := fmt.Sprintf(team, "http://"+sink.Addr().String()) + strings.Join(more, "")
	if err := opts.Data.Write(datadir.ConfigFile, source); err != nil {
		return nil, err
	}
	if s.App, err = app.Open(ctx, opts); err != nil {
		return nil, err
	}
	undo = append(undo, func() { _ = s.Close() })
	listener, err := s.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	serving, stop := context.WithCancel(ctx)
	go func() { _ = s.Serve(serving, listener) }()
	undo = append(undo, stop)
	s.client = client.Client{URL: "http://" + listener.Addr().String(), Token: s.Token}
	return s, nil
}

func (s *server) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var m webhook.Message
	if json.NewDecoder(r.Body).Decode(&m) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sent = append(s.sent, sent{m.Text, time.Now()})
	}
}

func (s *server) messages() []sent {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent
}

func (s *server) post(ctx context.Context, p api.Posted) (core.TriggerID, error) {
	made, err := client.Post[api.Made](ctx, s.client, "/v1/triggers", p)
	_, n := made.ID.Split()
	return core.TriggerID(n), err
}

// await looks until done holds. A model that cannot be used ends the trial, which would measure nothing.
func (s *server) await(ctx context.Context, done func(*store.Snapshot) bool) error {
	for {
		var over bool
		err := s.DB.Read(ctx, func(snap *store.Snapshot) error {
			for _, incident := range snap.Incidents() {
				if strings.HasPrefix(incident.Key, "model") {
					return errors.New(strings.Split(incident.Text, "\n")[0])
				}
			}
			over = done(snap)
			return nil
		})
		if err != nil || over {
			return err
		}
		if err := retry.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
}

func idle(snap *store.Snapshot) bool { return snap.Backlog() == store.Backlog{} }
