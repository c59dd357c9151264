package intake_test

import (
	"strings"
	"testing"
	"time"

	"superagent/internal/core"
	"superagent/internal/store"
	. "superagent/internal/testenv/world"
)

func TestAGuestOverTheHourlyLimitLeavesNoBulk(t *testing.T) {
	Run(t, Options{Config: "limits: {guest_per_hour: 2}\n"}, func(w *World) {
		long := strings.Repeat("x", 100_000)
		whole := func(channel, account string, history bool) bool {
			sent := w.Post(channel, core.Event{Author: core.Account{ID: account}, Text: long, History: history,
				Files: []core.File{{Name: "a.bin", Data: []byte("content")}}})
			file := Look(w, func(snap *store.Snapshot) core.Attachment { return snap.Attachments(sent.ID.Ref())[0] })
			Want(w, "the file's name", file.Name, "a.bin")
			Want(w, "the text going with the file", sent.Text == long, file.Size > 0)
			return file.Size > 0
		}
		for n := range 4 {
			Want(w, "a guest's message being whole", whole("forum", "stranger", false), n < 2)
			Want(w, "an ignored account's message being whole", whole("team", "noisy", false), n < 2)
			Want(w, "a member's message being whole", whole("team", "bob", false), true)
		}
		Want(w, "imported history being whole", whole("forum", "stranger", true), true)
		w.Pass(time.Hour)
		Want(w, "a message of the next hour being whole", whole("forum", "stranger", false), true)
	})
}

func TestAHugeTextIsKeptWholeAsAFile(t *testing.T) {
	huge := strings.Repeat("the build took longer than usual\n", 100_000) + "The cause is the cache."
	router := On(map[string]Answer{"EVENT [T1]": Call("read", `{"id": "A1", "pattern": "cause"}`)})
	Run(t, Options{Router: router}, func(w *World) {
		asked := w.Ask("ann", huge)
		start, pointer, _ := strings.Cut(asked.Text, "…")
		Want(w, "the message keeping its start", len(start) == 1<<20 && strings.HasPrefix(huge, start), true)
		Want(w, "its naming the file", strings.Contains(pointer, "message.txt"), true)
		files, err := w.DB.Content(w.T.Context(), 1)
		w.Must(err)
		Want(w, "the file being whole", string(files[0].Data) == huge, true)
		Want(w, "the Router reaching its end", w.Calls(core.RouterRole, "100001: The cause is the cache."), 1)

		forwarded := w.Post("team", core.Event{Author: core.Account{ID: "ann"}, Text: "Look.\n" + huge, NewText: "Look.", Quotes: true})
		file := Look(w, func(snap *store.Snapshot) core.Attachment { return snap.Attachments(forwarded.ID.Ref())[0] })
		Want(w, "the member's own words", forwarded.Words(), "Look.")
		Want(w, "the file with what they passed on being a guest's", file.Guest(), true)

		Want(w, "the files of a text that just fits", w.Ask("ann", huge[:1<<20]).Files, 0)
	})
}
