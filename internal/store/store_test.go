package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"superagent/internal/core"
	"superagent/internal/store"
	. "superagent/internal/store/storetest"
)

func note(text string) *core.Note { return &core.Note{Label: Team, Kind: core.Fact, Text: text} }

// notes joins the texts of all notes. PostgreSQL leaves gaps in the IDs of rows that were rolled back.
func notes(t *testing.T, db *store.DB) string {
	return Read(t, db, func(snap *store.Snapshot) (all string) {
		for id := range core.NoteID(50) {
			n, _ := snap.Note(id)
			all += n.Text
		}
		return all
	})
}

// faults are the ways in which a piece of a transaction can go wrong.
var faults = map[string]func(*store.Tx) error{
	"an error":              func(*store.Tx) error { return errors.New("no") },
	"a panic":               func(*store.Tx) error { panic("no") },
	"an update of no row":   func(tx *store.Tx) error { tx.SaveNote(core.Note{ID: 999, Label: Team}); return nil },
	"a row with no origins": func(tx *store.Tx) error { tx.AddNote(&core.Note{Text: "whose?"}); return nil },
	"a broken constraint": func(tx *store.Tx) error {
		tx.AddThread(&core.Thread{Label: Team, Key: "twice"})
		tx.AddThread(&core.Thread{Label: Team, Key: "twice"})
		return nil
	},
}

func TestAWriteThatFailsKeepsNothing(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		for name, fault := range faults {
			err := db.Write(t.Context(), func(tx *store.Tx) error { tx.AddNote(note(name)); return fault(tx) })
			if kept := notes(t, db); err == nil || kept != "" {
				t.Errorf("%s gave the error %v, and kept %q", name, err, kept)
			}
		}
	})
}

func TestAPartThatFailsCostsTheRestNothing(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		for name, fault := range faults {
			Write(t, db, func(tx *store.Tx) {
				tx.AddNote(note("<"))
				if tx.Try(func() error { tx.AddNote(note(name)); return fault(tx) }) == nil {
					t.Errorf("%s went unnoticed", name)
				}
				tx.AddNote(note(">"))
			})
		}
		if kept := notes(t, db); kept != strings.Repeat("<>", len(faults)) {
			t.Errorf("kept %q", kept)
		}
	})
}

func TestASnapshotDoesNotChange(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		if Read(t, db, func(snap *store.Snapshot) bool {
			_, before := snap.Note(1)
			Write(t, db, func(tx *store.Tx) { tx.AddNote(note("new")) })
			_, after := snap.Note(1)
			return before || after
		}) {
			t.Error("it saw a later write")
		}
	})
}

func TestARowReadsBackAsItWasWritten(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		task := core.Task{Label: Team.From(core.FromGuest | core.FromWeb), Title: "'; DROP TABLE tasks; -- $1 ? 你好",
			State: core.Waiting, Awaits: core.ForBudget, Began: core.FromMember, ReadPrivate: true, Created: time.UnixMilli(1e12)}
		Write(t, db, func(tx *store.Tx) { tx.AddTask(&task) })
		got := Read(t, db, func(snap *store.Snapshot) core.Task { got, _ := snap.Task(task.ID); return got })
		if got != task {
			t.Errorf("got  %+v\nwant %+v", got, task)
		}
	})
}

type bucketFunc func() ([]byte, error)

func (f bucketFunc) Fetch(context.Context, string) ([]byte, error) { return f() }

func TestNoTransactionIsOpenWhileTheBucketIsAsked(t *testing.T) {
	for name, url := range map[string]func(*testing.T) string{
		"SQLite":     func(*testing.T) string { return "" },
		"PostgreSQL": func(t *testing.T) string { return Database(t, Shared(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			var db *store.DB
			reading := false
			db = OpenAt(t, url(t), bucketFunc(func() ([]byte, error) {
				if reading {
					return nil, errors.New("asked from inside the read")
				}
				return []byte("far away"), db.Write(t.Context(), func(*store.Tx) error { return nil })
			}))
			var id core.AttachmentID
			Write(t, db, func(tx *store.Tx) {
				id = tx.AddAttachment("T1", Team, core.File{Name: "a.txt", Data: []byte("far away")})
				tx.TakeUnextracted(id)
				tx.TakeUnindexed(10)
				moved, _ := tx.NextOffload(tx.Now.Add(time.Hour))
				tx.Offloaded(moved)
				if _, err := tx.File(id); !errors.Is(err, store.ErrNotFetched) {
					t.Errorf("a write that wants the file gets %v", err)
				}
			})
			var f core.File
			err := db.ReadFiles(t.Context(), func(snap *store.Snapshot) (err error) {
				reading = true
				defer func() { reading = false }()
				f, err = snap.File(id)
				return err
			})
			if err != nil || string(f.Data) != "far away" {
				t.Errorf("got %q, %v", f.Data, err)
			}
		})
	}
}

func TestShrinkingKeepsTheDataAndIsNoChange(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		Write(t, db, func(tx *store.Tx) { tx.AddNote(note("kept")) })
		if err := db.Probe(t.Context()); err != nil { // a write returns before its change is signalled
			t.Fatal(err)
		}
		changed := db.Changed()
		if err := db.Shrink(t.Context()); err != nil {
			t.Fatal(err)
		}
		select {
		case <-changed:
			t.Error("it counts as a change, so a quiet server would shrink for ever")
		default:
		}
		if kept := notes(t, db); kept != "kept" {
			t.Errorf("the notes are %q", kept)
		}
	})
}

func TestADatabaseOfStateOpensNewAndAsAWholeOne(t *testing.T) {
	ctx, key := t.Context(), store.WatchdogState("patrol")
	for name, first := range map[string]func(dir string) (*store.DB, error){
		"new":   func(dir string) (*store.DB, error) { return store.OpenState(ctx, dir) },
		"whole": func(dir string) (*store.DB, error) { return store.Open(ctx, dir, nil, nil) },
	} {
		dir := t.TempDir()
		db, err := first(dir)
		if err != nil {
			t.Fatal(err)
		}
		Write(t, db, func(tx *store.Tx) { tx.SetState(key, "kept") })
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
		if db, err = store.OpenState(ctx, dir); err != nil {
			t.Fatal(err)
		}
		got := Read(t, db, func(snap *store.Snapshot) string { return snap.State(key) })
		if err := db.Close(); got != "kept" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestPostingsAreFoundInFullAndInScatteredSegments(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		Write(t, db, func(tx *store.Tx) {
			for _, segment := range []int64{0, 2, 900} {
				tx.AppendPosting(store.PostingKey{Letter: "T", Segment: segment, Term: "oak", Space: Team.Space, Audience: Team.Audience}, "list")
			}
			for _, documents := range []int64{3, 1 << 24} {
				if found := tx.Postings(store.Shelf{Letter: "T", LastSegment: 900, Documents: documents}, "oak", "oak"); len(found) != 3 {
					t.Errorf("among %d documents it found %v", documents, found)
				}
			}
		})
	})
}

func TestAnAttemptBeginsOnlyForTheMessageThatWasRead(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		for name, change := range map[string]func(*core.Outgoing){
			"unchanged": func(*core.Outgoing) {},
			"edited":    func(o *core.Outgoing) { o.Text = "other words" },
			"given up":  func(o *core.Outgoing) { o.State = core.SendFailed },
		} {
			Write(t, db, func(tx *store.Tx) {
				read := core.Outgoing{Label: Team, Key: name, State: core.Unsent, Text: "words"}
				tx.AddOutgoing(&read)
				now := read
				change(&now)
				tx.SaveOutgoing(now)
				began := tx.BeginAttempt(read)
				now, _ = tx.Outgoing(read.ID)
				if want := name == "unchanged"; began != want || now.InDoubt != want || (now.Attempts == 1) != want {
					t.Errorf("%s: it began: %t, and is %+v", name, began, now)
				}
			})
		}
	})
}

func TestTriggersElsewhereAreAmongTheLastFew(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		Write(t, db, func(tx *store.Tx) {
			var last core.Trigger
			for i, where := range []string{"chat/b", "chat/b", "mail/a", "chat/a", "chat/b", "chat/a"} {
				channel, place, _ := strings.Cut(where, "/")
				last = core.Trigger{Label: Team, Channel: channel, Place: place, Key: fmt.Sprint(i), Time: tx.Now.Add(time.Duration(i) * time.Minute)}
				tx.AddTrigger(&last)
			}
			for since, want := range map[time.Duration]string{time.Hour: "T5 T3 T2 ", 2 * time.Minute: "T5 "} {
				got := ""
				for _, found := range tx.TriggersElsewhere(last, last.Time.Add(-since), 5) {
					got += found.ID.String() + " "
				}
				if got != want {
					t.Errorf("within %v: got %q, want %q", since, got, want)
				}
			}
		})
	})
}
