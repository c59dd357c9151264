package command

import (
	"context"
	"errors"
	"sync"

	"superagent/internal/retry"
	"superagent/internal/store"
)

// ErrUnderWay refuses a repeat that comes before the first has ended.
var ErrUnderWay = errors.New("that is still being carried out; wait a moment, and send it again to see what became of it")

// earlierAnswer is the answer that was given under a key, or "" if the key is free.
func earlierAnswer(snap *store.Snapshot, key string) (string, error) {
	if snap.FormUnderWay(key) {
		return "", ErrUnderWay
	}
	return snap.FormAnswer(key), nil
}

// Once runs do, unless it has succeeded under the same key before: then earlier is the answer that do gave, which
// must not be empty. The key is stored with the effect, so no crash can keep the one without the other.
func (h *Member) Once(key string, do func() (answer string, _ error)) (earlier string, err error) {
	if earlier, err = earlierAnswer(h.Snap, key); earlier != "" || err != nil {
		return earlier, err
	}
	answer, err := do()
	if err == nil {
		h.tx.RecordForm(key, answer)
	}
	return "", err
}

// OnceOutside is Once for work that cannot run in a transaction, such as a call of a model. The key is taken in the
// database first, so that a repeat is refused on every node. A failure frees it at once, and a crash after its lease.
//
// The work goes on when the caller has gone. Otherwise a lost connection would end it half paid for, and the repeat
// would start it afresh.
func OnceOutside(ctx context.Context, db *store.DB, key string, do func(context.Context) (answer string, _ error),
) (earlier string, err error) {
	ctx = context.WithoutCancel(ctx)
	err = db.Write(ctx, func(tx *store.Tx) (err error) {
		if earlier, err = earlierAnswer(tx.Snapshot, key); earlier == "" && err == nil {
			tx.RecordForm(key, "")
		}
		return err
	})
	if earlier != "" || err != nil {
		return earlier, err
	}
	answer, err := holdingKey(ctx, db, key, do)
	// If this write fails, the lease frees the key. To report that would make a person send finished work again.
	_ = db.Write(ctx, func(tx *store.Tx) error {
		if err != nil {
			tx.DropForm(key)
		} else {
			tx.RecordForm(key, answer)
		}
		return nil
	})
	return "", err
}

// holdingKey renews a key's lease for as long as do runs.
func holdingKey(ctx context.Context, db *store.DB, key string, do func(context.Context) (string, error)) (string, error) {
	var renewing sync.WaitGroup
	defer renewing.Wait() // a late renewal would overwrite the answer
	running, stop := context.WithCancel(ctx)
	defer stop()
	renewing.Go(func() {
		for retry.Sleep(running, store.FormLease/4) == nil {
			_ = db.Write(ctx, func(tx *store.Tx) error { tx.RecordForm(key, ""); return nil }) // the next one may succeed
		}
	})
	return do(ctx)
}
