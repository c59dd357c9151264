package cluster

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"superagent/internal/intake/connections"
	"superagent/internal/machine/link"
	"superagent/internal/store"
)

// Hooks tie a node to the rest of its server.
type Hooks struct {
	// Address is where other nodes reach this one, or "" before it listens.
	Address func() string
	Status  func() Status
	// Hear is told what any node announced, and "" when announcements may have been missed.
	Hear func(news string)
}

// Status is what only one node knows.
type Status struct {
	Machines map[string]link.Info `json:"machines"` // its own host, and those linked to it
	Channels []connections.Health `json:"channels"` // those that it listens to
}

// peer is another node. Calls to it end with gone.
type peer struct {
	store.Peer
	status Status
	gone   context.Context
	leave  context.CancelFunc
}

// view is the other nodes, as last read.
type view struct {
	publishing, reading sync.Mutex

	mu    sync.Mutex
	peers []peer
}

// Publish tells the others this node's status now.
func (n *Node) Publish() error {
	n.view.publishing.Lock()
	defer n.view.publishing.Unlock()
	status, err := json.Marshal(n.Status())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(n.alive, store.Lease/2)
	defer cancel()
	return n.DB.Beat(ctx, n.Address(), status)
}

// refresh reads the other nodes anew, and gives the one that has been silent longest.
func (n *Node) refresh() (quietest store.Peer, err error) {
	n.view.reading.Lock()
	defer n.view.reading.Unlock()
	ctx, cancel := context.WithTimeout(n.alive, store.Lease/2)
	defer cancel()
	rows, err := n.DB.Peers(ctx)
	if err != nil {
		return quietest, err
	}
	old := slices.Clone(n.peers())
	now := make([]peer, len(rows))
	for i, row := range rows {
		if at := slices.IndexFunc(old, func(p peer) bool { return p.ID == row.ID }); at >= 0 {
			now[i].gone, now[i].leave = old[at].gone, old[at].leave
			old = slices.Delete(old, at, at+1)
		} else {
			now[i].gone, now[i].leave = context.WithCancel(n.alive)
		}
		now[i].Peer = row
		_ = json.Unmarshal(row.Status, &now[i].status) // a later version's may say more
		if row.Silence > quietest.Silence {
			quietest = row
		}
	}
	for _, p := range old {
		p.leave()
	}
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	n.view.peers = now
	return quietest, nil
}

func (n *Node) peers() []peer {
	n.view.mu.Lock()
	defer n.view.mu.Unlock()
	return n.view.peers
}

// Names lists the living nodes.
func (n *Node) Names() []string {
	names := []string{n.Name}
	for _, p := range n.peers() {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return names
}

// Channels is the health of the channels that other nodes listen to.
func (n *Node) Channels() (all []connections.Health) {
	for _, p := range n.peers() {
		all = append(all, p.status.Channels...)
	}
	return all
}

const secretHeader = "Superagent-Node"

// FromPeer reports whether a request came from another node.
func (n *Node) FromPeer(r *http.Request) bool {
	return subtle.ConstantTimeCompare([]byte(r.Header.Get(secretHeader)), []byte(n.self.Secret)) == 1
}
