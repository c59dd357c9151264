package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"superagent/internal/machine"
)

// Registry knows which machines belong to the server. For a code or a token that it does not accept
// it returns an error that wraps ErrDenied. Any other error counts as passing, so that a database
// fault does not send every machine home.
type Registry interface {
	// Redeem uses up a one-time code.
	Redeem(ctx context.Context, code string) (name, token string, err error)
	Authenticate(ctx context.Context, token string) (name string, err error)
}

// ErrDenied is a Registry's word for an unknown, used, expired or revoked code or token.
var ErrDenied = errors.New("the code or token is not accepted")

// HubOptions configure a Hub.
type HubOptions struct {
	Registry Registry
	Secrets  machine.Secrets
	Log      *slog.Logger
	// OnChange is told, one change at a time, after a machine has come or gone. It may call the hub.
	OnChange func(name string, online bool)
	// Forward, if set, may answer a job's request in the hub's place, when its machine is linked elsewhere.
	Forward func(name string, w http.ResponseWriter, r *http.Request) bool
}

// Hub is the server's end of all links. Mount it at /link/; it checks tokens itself.
type Hub struct {
	opts   HubOptions
	routes *http.ServeMux
	grants grants
	// Until then, machines may still be finding their way back after a restart of the server.
	settled time.Time
	ctx     context.Context
	close   context.CancelFunc

	changing sync.Mutex // held, before mu, across a change and its OnChange
	mu       sync.Mutex
	links    map[string]*peer
}

// NewHub returns a hub with no machine connected.
func NewHub(opts HubOptions) *Hub {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	if opts.OnChange == nil {
		opts.OnChange = func(string, bool) {}
	}
	h := &Hub{opts: opts, routes: http.NewServeMux(), links: map[string]*peer{}, settled: time.Now().Add(2 * maxPause)}
	h.grants.jobs = map[jobOf]*grant{}
	h.ctx, h.close = context.WithCancel(context.Background())
	h.routes.HandleFunc("POST "+joinPath, h.join)
	h.routes.HandleFunc("GET "+connectPath, h.connect)
	h.routes.HandleFunc("POST "+relayPath, h.relay)
	return h
}

// Machine returns the named machine, whether or not it is connected now.
func (h *Hub) Machine(name string) machine.Machine { return remote{h, name} }

// Online returns what the machine said of itself, if it is connected.
func (h *Hub) Online(name string) (Info, bool) {
	if p := h.peer(name); p != nil {
		return p.info, true
	}
	return Info{}, false
}

// Linked lists the machines that are connected.
func (h *Hub) Linked() map[string]Info {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := map[string]Info{}
	for name, p := range h.links {
		if p.ctx.Err() == nil {
			all[name] = p.info
		}
	}
	return all
}

// Disconnect drops the machine's link. It dials again, and stops for good if the Registry denies it.
func (h *Hub) Disconnect(name string) {
	if p := h.peer(name); p != nil {
		p.end(errors.New("disconnected by the server"))
	}
}

// Close drops every link. Once it returns, OnChange is called no more.
func (h *Hub) Close() error {
	h.changing.Lock()
	defer h.changing.Unlock()
	h.close()
	return nil
}

func (h *Hub) peer(name string) *peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.links[name]; p != nil && p.ctx.Err() == nil {
		return p
	}
	return nil
}

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(format string, args ...any) {
		answer(w, http.StatusBadRequest, problem{Error: fmt.Sprintf(format, args...)})
	}
	switch version, err := strconv.Atoi(r.Header.Get(versionHeader)); {
	case err != nil:
		refuse("this address is for agentd, which sends the header %s", versionHeader)
	case version > Version:
		refuse("agentd speaks version %d of the link and the server only %d; upgrade the server", version, Version)
	case version < Version:
		refuse("agentd speaks version %d of the link and the server needs %d; upgrade agentd", version, Version)
	default:
		h.routes.ServeHTTP(w, r)
	}
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller is gone
}

// failed answers for an error of the Registry, if there is one.
func (h *Hub) failed(w http.ResponseWriter, err error, denied problem) bool {
	if errors.Is(err, ErrDenied) {
		answer(w, http.StatusUnauthorized, denied)
	} else if err != nil {
		h.opts.Log.Error("looking up a machine", "error", err)
		answer(w, http.StatusServiceUnavailable, problem{Error: "the server cannot look up machines just now; try again"})
	}
	return err != nil
}

func (h *Hub) join(w http.ResponseWriter, r *http.Request) {
	var request joinRequest
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&request); err != nil || request.Code == "" {
		answer(w, http.StatusBadRequest, problem{Error: `the body must be {"code": "..."}, of at most 4096 bytes`})
		return
	}
	name, token, err := h.opts.Registry.Redeem(r.Context(), request.Code)
	if !h.failed(w, err, problem{Error: "the code is wrong, used or expired; ask the server for a new one"}) {
		answer(w, http.StatusOK, joinAnswer{Name: name, Token: token})
	}
}

func (h *Hub) authenticate(w http.ResponseWriter, r *http.Request) (string, bool) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		answer(w, http.StatusUnauthorized,
			problem{Error: "the request has no bearer token; a proxy on the way may be dropping it"})
		return "", false
	}
	name, err := h.opts.Registry.Authenticate(r.Context(), token)
	return name, !h.failed(w, err, problem{Error: "the server does not know this machine", Revoked: true})
}

func (h *Hub) connect(w http.ResponseWriter, r *http.Request) {
	name, ok := h.authenticate(w, r)
	if !ok {
		return
	}
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	p := &peer{socket: newSocket(h.ctx, ws), calls: map[uint64]chan reply{}}
	defer p.end(errors.New("the machine broke the protocol"))
	late := time.AfterFunc(patience, func() { p.end(errors.New("no hello")) })
	first, ok := p.receive()
	late.Stop()
	if !ok || first.Hello == nil {
		return
	}
	p.info = *first.Hello
	go p.deliverReplies()

	h.changing.Lock()
	h.mu.Lock()
	old := h.links[name]
	h.links[name] = p
	h.mu.Unlock()
	if old != nil { // the machine noticed a dead link before we did
		old.end(errors.New("replaced by a newer link"))
		h.tell(name, false)
	}
	// A revocation since the check above found no link to drop.
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if _, err := h.opts.Registry.Authenticate(p.ctx, token); err != nil {
		p.end(err)
	} else {
		h.opts.Log.Info("machine connected", "machine", name, "os", p.info.OS, "sandbox", p.info.Sandbox.String())
		h.tell(name, true)
	}
	h.changing.Unlock()

	<-p.ctx.Done()
	h.opts.Log.Info("machine disconnected", "machine", name, "cause", context.Cause(p.ctx))
	h.changing.Lock()
	defer h.changing.Unlock()
	h.mu.Lock()
	current := h.links[name] == p
	if current {
		delete(h.links, name)
	}
	h.mu.Unlock()
	if current {
		h.tell(name, false)
	}
}

// tell needs h.changing held.
func (h *Hub) tell(name string, online bool) {
	if h.ctx.Err() == nil {
		h.opts.OnChange(name, online)
	}
}
