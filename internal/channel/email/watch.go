package email

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/retry"
)

const (
	idleFor   = 5 * time.Minute // routers drop a link that is quiet for much longer
	pollEvery = time.Minute     // on a server without IDLE
	// patience is how long one exchange may take before the link counts as dead.
	patience = 5 * time.Minute
	skew     = time.Minute // between the server's clock and ours
)

// Run watches each folder over a link of its own, so that one which is missing stops no other.
func (b *mailbox) Run(ctx context.Context) error {
	if b.IMAP == "" { // it only sends
		<-ctx.Done()
		return nil
	}
	var folders []folder
	for _, name := range b.Folders {
		folders = append(folders, folder{name: name})
	}
	if folders == nil {
		folders = []folder{{name: "INBOX"}}
	}
	if b.Owner != "" {
		folders = append(folders, b.sentFolder())
	}
	var watching sync.WaitGroup
	for _, f := range folders {
		watching.Go(func() { b.keepWatching(ctx, f) })
	}
	<-ctx.Done()
	watching.Wait()
	return nil
}

func (b *mailbox) keepWatching(ctx context.Context, f folder) {
	w := &watcher{mailbox: b, folder: f, topic: cmp.Or(f.name, string(f.use))}
	for ctx.Err() == nil {
		if err := channel.Guarded(w.Log, func() error { return w.watch(ctx) }); ctx.Err() == nil {
			w.failures++
			b.Report(w.topic, fmt.Errorf("%s: %w", w.topic, err))
		}
		_ = retry.Sleep(ctx, retry.Backoff(w.failures, 500*time.Millisecond, 2*time.Minute))
	}
}

// cursor is how far a folder has been read.
type cursor struct {
	Validity uint32
	Last     imap.UID
	// Began is when the folder was first watched, and Read when mail was last taken from it.
	Began, Read time.Time
	// Below Renumbered are the mails that were there when the server gave them all new UIDs. Of
	// those, the ones since Since are read again.
	Renumbered imap.UID
	Since      time.Time
	// Owed are mails up to Last that could not be taken. They are tried again after the new ones.
	Owed []imap.UID
	// Backlog is set until the mail from before Began has come in.
	Backlog *backlog `json:",omitempty"`
}

type watcher struct {
	*mailbox
	folder   folder
	topic    string
	failures int
	failed   imap.UID // the last mail that could not be taken

	client *imapclient.Client
	guard  *time.Timer // closes a link that has gone half-open
	key    string
	at     cursor
	old    []imap.UID // what is left of the backlog, once that has been looked up
}

func (w *watcher) watch(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.guard = time.AfterFunc(patience, cancel)
	defer w.guard.Stop()
	news := make(chan struct{}, 1)
	if w.client, err = w.connect(ctx, news); err != nil {
		return err
	}
	if err := w.open(ctx); err != nil {
		return err
	}
	w.Log.Info("watching a folder", "folder", w.topic)
	for {
		if err := w.catchUp(ctx); err != nil {
			return err
		}
		w.failures = 0
		w.Report(w.topic, nil)
		w.Connected()
		if w.at.Backlog != nil {
			if err := w.takeHistory(ctx); err != nil {
				return err
			}
			continue
		}
		if err := w.wait(news); err != nil {
			return fmt.Errorf("the link to the IMAP server was lost: %w", err)
		}
	}
}

func (w *watcher) open(ctx context.Context) error {
	name, err := w.folder.find(w.client)
	if err != nil {
		return err
	}
	state, err := w.client.Select(name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fmt.Errorf("opening the folder: %w", err)
	}
	if state.UIDNext == 0 { // a server need not say
		all, err := w.search(imap.UIDRange{Start: 1}, time.Time{})
		if err != nil {
			return err
		}
		state.UIDNext = slices.Max(append(all, 0)) + 1
	}
	w.at, w.old = cursor{}, nil
	w.key = fmt.Sprintf("folder %s %s", w.user(), name)
	saved, err := w.Inlet.Load(ctx, w.key)
	if err != nil {
		return err
	}
	if now := time.Now(); json.Unmarshal([]byte(saved), &w.at) != nil {
		w.at = cursor{Last: state.UIDNext - 1, Began: now, Read: now, Backlog: w.firstBacklog(state.UIDNext)}
	} else if w.at.Validity == state.UIDValidity {
		return nil
	} else {
		if w.at.Last+1 >= w.at.Renumbered {
			w.at.Since = w.at.Read.Add(-48 * time.Hour) // the server compares dates, in its own zone
		}
		w.at.Last = 0
		w.at.Renumbered = state.UIDNext
		w.at.Owed = nil
		if w.at.Backlog != nil { // what has come in already is known by its content
			w.at.Backlog = w.firstBacklog(state.UIDNext)
		}
	}
	w.at.Validity = state.UIDValidity
	return w.save(ctx)
}

func (w *watcher) save(ctx context.Context) error {
	data, _ := json.Marshal(w.at)
	return w.Inlet.Save(context.WithoutCancel(ctx), w.key, string(data)) // also when the guard has ended the link
}

// search lists UIDs in order. A range that ends in * always matches the newest mail, however old.
func (w *watcher) search(r imap.UIDRange, since time.Time) ([]imap.UID, error) {
	w.guard.Reset(patience)
	found, err := w.client.UIDSearch(&imap.SearchCriteria{UID: []imap.UIDSet{{r}}, Since: since}, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("looking for new mail: %w", err)
	}
	return slices.DeleteFunc(
		slices.Sorted(slices.Values(found.AllUIDs())),
		func(uid imap.UID) bool { return uid < r.Start },
	), nil
}

func (w *watcher) catchUp(ctx context.Context) error {
	var again []imap.UID
	var err error
	if w.at.Last+1 < w.at.Renumbered {
		if again, err = w.search(imap.UIDRange{Start: w.at.Last + 1, Stop: w.at.Renumbered - 1}, w.at.Since); err != nil {
			return err
		}
	}
	uids, err := w.search(imap.UIDRange{Start: max(w.at.Last+1, w.at.Renumbered)}, time.Time{})
	if err != nil {
		return err
	}
	for _, uid := range append(again, uids...) {
		failure := channel.Guarded(w.Log, func() error { return w.take(ctx, uid, false) })
		if failure != nil && w.failed != uid { // the first time, it is most likely the link
			w.failed = uid
			return failure
		} else if failure != nil {
			w.at.Owed = append(w.at.Owed, uid)
		}
		w.at.Last, w.at.Read = uid, time.Now()
		if err := errors.Join(failure, w.save(ctx)); err != nil {
			return err
		}
	}
	w.at.Last = max(w.at.Last+1, w.at.Renumbered) - 1
	for len(w.at.Owed) > 0 {
		uid := w.at.Owed[0]
		failure := channel.Guarded(w.Log, func() error { return w.take(ctx, uid, false) })
		w.at.Owed = w.at.Owed[1:]
		if failure != nil {
			w.at.Owed = append(w.at.Owed, uid)
			failure = fmt.Errorf(
				"%w; later mail is taken, and this one is tried again until it is read, moved or deleted",
				failure,
			)
		}
		if err := errors.Join(failure, w.save(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// fetch reads one mail of the selected folder, and when it arrived. It gives none if the mail has been
// deleted in the meantime, or is no mail.
func (w *watcher) fetch(c *imapclient.Client, uid imap.UID) (*letter, time.Time, error) {
	section := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: maxMail + 1}}
	options := &imap.FetchOptions{UID: true, InternalDate: true, BodySection: []*imap.FetchItemBodySection{section}}
	found, err := c.Fetch(imap.UIDSetNum(uid), options).Collect()
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("fetching mail %d: %w", uid, err)
	}
	i := slices.IndexFunc(found, func(m *imapclient.FetchMessageBuffer) bool { return len(m.BodySection) > 0 })
	if i < 0 {
		return nil, time.Time{}, nil
	}
	l, err := parse(found[i].BodySection[0].Bytes, 0)
	if err != nil {
		w.Skip(fmt.Errorf("mail %d in %s: %w", uid, w.topic, err))
	}
	return l, found[i].InternalDate, nil
}

func (w *watcher) take(ctx context.Context, uid imap.UID, history bool) error {
	w.guard.Reset(patience)
	l, arrived, err := w.fetch(w.client, uid)
	if err != nil || l == nil {
		return err
	}
	if ours, err := w.ourID(ctx, l); err != nil || ours != "" {
		return err // our own, which its thread already has
	}
	e := w.event(l, w.folder.source())
	// Old mail gets a new UID when it is moved here, and a migration may date it today as well.
	began := w.at.Began.Add(-skew)
	if uid < w.at.Renumbered && !e.Time.IsZero() && e.Time.Before(began) {
		arrived = e.Time
	}
	e.Time = arrived
	e.History = e.History || history || arrived.Before(began)
	wakesNobody := e.History || (e.Automatic != "" && e.Kind != core.Bounce)
	if !wakesNobody {
		if err := w.fetchEarlier(ctx, &e); err != nil {
			return err
		}
		w.Transcribe(ctx, &e, false)
	}
	_, err = w.Inlet.Accept(ctx, e)
	return err
}

// wait returns when there may be new mail. The exchange that ends it shows whether the link lives.
func (w *watcher) wait(news <-chan struct{}) (err error) {
	w.guard.Reset(idleFor + time.Minute)
	pause := pollEvery
	end := func() error { return w.client.Noop().Wait() }
	if w.client.Caps().Has(imap.CapIdle) {
		idle, err := w.client.Idle()
		if err != nil {
			return err
		}
		pause = idleFor
		end = func() error { return errors.Join(idle.Close(), idle.Wait()) }
	}
	select {
	case <-news:
	case <-time.After(pause):
	case <-w.client.Closed():
		return errors.New("the connection was closed")
	}
	return end()
}
