package store_test

import (
	"errors"
	"testing"

	"superagent/internal/core"
	"superagent/internal/store"
	. "superagent/internal/store/storetest"
)

func TestARowThatIsReadAgainIsAsTheDatabaseHasIt(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		const id = 1
		expect := func(snap *store.Snapshot, when, want string) {
			t.Helper()
			got := "no note"
			if n, ok := snap.Note(id); ok {
				got = n.Person + " " + n.Text + " " + string(n.Sources[0])
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", when, got, want)
			}
		}
		change := func(tx *store.Tx, text string) {
			n, _ := tx.Note(id)
			n.Text = text
			tx.SaveNote(n)
		}
		Write(t, db, func(tx *store.Tx) {
			tx.SavePerson(core.Person{Name: "Ann", Role: core.Owner})
			expect(tx.Snapshot, "before it is added", "no note")
			tx.AddNote(&core.Note{Label: Team, Kind: core.Fact, Person: "Ann", Text: "first", Sources: []core.Ref{"T1"}})
			expect(tx.Snapshot, "once it is added", "Ann first T1")

			n, _ := tx.Note(id)
			n.Sources[0] = "T2"
			expect(tx.Snapshot, "after a change that was not saved", "Ann first T1")

			_ = tx.Try(func() error {
				change(tx, "undone")
				expect(tx.Snapshot, "after a change", "Ann undone T1")
				return errors.New("no")
			})
			expect(tx.Snapshot, "after the change was undone", "Ann first T1")

			tx.RenamePerson("Ann", "Anna")
			expect(tx.Snapshot, "after a change to many rows", "Anna first T1")
		})
		for _, text := range []string{"second", "third"} {
			Write(t, db, func(tx *store.Tx) { change(tx, text) })
			Read(t, db, func(snap *store.Snapshot) bool { expect(snap, "in a later read", "Anna "+text+" T1"); return true })
		}
	})
}

func TestWhatWasShownWholeStaysSo(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		Write(t, db, func(tx *store.Tx) {
			tx.MarkShown(1, 1, map[core.Ref]bool{"T1": true, "T2": false, "T3": false})
			tx.MarkShown(1, 2, map[core.Ref]bool{"T1": false, "T2": true})
			for ref, want := range map[core.Ref][2]bool{"T1": {true, true}, "T2": {true, true}, "T3": {true, false}, "T4": {}} {
				if some, whole := tx.Shown(1, ref); [2]bool{some, whole} != want {
					t.Errorf("%s: got %t and %t, want %v", ref, some, whole, want)
				}
			}
		})
	})
}

func TestNotesThatArePreloadedAreAsTheDatabaseHasThem(t *testing.T) {
	Each(t, func(t *testing.T, db *store.DB) {
		Write(t, db, func(tx *store.Tx) {
			for _, text := range []string{"a", "b", "c"} {
				tx.AddNote(note(text))
			}
			tx.PreloadNotes([]core.Ref{"N3", "N1", "N9"})
			got := ""
			for _, id := range []core.NoteID{1, 2, 3, 9} {
				n, _ := tx.Note(id)
				got += n.Text
			}
			if got != "abc" {
				t.Errorf("got %q", got)
			}
		})
	})
}
