package intake

import (
	"runtime"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/store"
	"superagent/internal/text"
)

// floodText is how much is kept of each text in a message that is over the limit.
const floodText = 16 << 10

// maxText is the most text that a trigger holds itself. A trigger is read whole wherever it is listed beside
// others, so a few huge ones would fill the server's memory. A file's content is read only when it is wanted.
const maxText = 1 << 20

// fileHugeText leaves an event the start of a longer text, and attaches all of it as a file.
func fileHugeText(e *core.Event) {
	if len(e.Text) <= maxText {
		return
	}
	runtime.GC() // so that the copy takes the room of the body from which the text was decoded
	whole := core.File{Name: "message.txt", Type: "text/plain; charset=utf-8", Data: []byte(e.Text), Guest: e.Quotes}
	e.Files = append(e.Files, whole)
	for _, s := range []*string{&e.Text, &e.NewText} {
		if len(*s) > maxText {
			*s = text.Clip(*s, maxText) + "\n[The attached file " + whole.Name + " has the whole text.]"
		}
	}
}

// keptOf gives the files to store with a trigger that is about to be. For a guest who is over the hourly
// limit those are only the names, and the trigger's own texts are cut short. Nobody reads such a message,
// so without this a stranger could fill the disk at no cost.
func keptOf(snap *store.Snapshot, l config.Limits, t *core.Trigger, files []core.File) []core.File {
	texts := []*string{&t.Subject, &t.Text, &t.NewText, &t.Detail}
	bulky := len(files) > 0 || len(t.Subject)+len(t.Text)+len(t.NewText)+len(t.Detail) > floodText
	counted := t.Guest() && t.Person == "" && !t.History && l.GuestPerHour > 0
	if !bulky || !counted ||
		snap.GuestTriggers(t.Channel, t.Account, t.Received.Add(-time.Hour), l.GuestPerHour) < l.GuestPerHour {
		return files
	}
	for _, s := range texts {
		*s = text.Clip(*s, floodText)
	}
	names := make([]core.File, len(files))
	for i, f := range files {
		names[i] = core.File{Name: f.Name, Type: f.Type, Guest: f.Guest}
	}
	return names
}
