package watchdog

import (
	"context"
	"log/slog"
	"sync"

	"superagent/internal/store"
)

// notebook holds what the Watchdog and its channels remember. Values live in memory and are copied to
// its file when that can be written, so a full disk stops no alert and repeats none.
type notebook struct {
	db  *store.DB // nil if the disk was full at the start
	log *slog.Logger

	mu     sync.Mutex
	values map[store.StateKey]string
}

func openNotebook(ctx context.Context, dir string, log *slog.Logger) (*notebook, error) {
	db, err := store.OpenState(ctx, dir)
	if store.Full(err) {
		log.Warn("the Watchdog runs without its file, and may repeat an alert after its next start", "error", err)
		err = nil
	}
	return &notebook{db: db, log: log, values: map[store.StateKey]string{}}, err
}

func (n *notebook) close() {
	if n.db != nil {
		_ = n.db.Close()
	}
}

func (n *notebook) load(ctx context.Context, key store.StateKey) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	value, known := n.values[key]
	if known || n.db == nil {
		return value
	}
	if err := n.db.Read(ctx, func(snap *store.Snapshot) error { value = snap.State(key); return nil }); err != nil {
		n.log.Warn("an owner may hear again of an old fault", "error", err)
	}
	n.values[key] = value
	return value
}

func (n *notebook) save(ctx context.Context, key store.StateKey, value string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	last, known := n.values[key]
	n.values[key] = value
	if n.db == nil || (known && last == value) {
		return
	}
	err := n.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { tx.SetState(key, value); return nil })
	if err != nil {
		n.log.Warn("the Watchdog could not save what it knows", "error", err)
	}
}
