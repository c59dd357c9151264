package chatkit

import (
	"cmp"
	"strings"

	"superagent/internal/core"
	"superagent/internal/text"
)

// Note adds a line to what a model is told about an event. It must not hold a third party's words.
func Note(e *core.Event, line string) { e.Detail = strings.TrimSpace(e.Detail + "\n" + line) }

// Unreadable says that an event's content is missing, and of what kind the service says that it was.
func Unreadable(e *core.Event, kind string) {
	Note(e, "A message of a kind that cannot be read: "+cmp.Or(text.Line(kind, 100), "unknown"))
}

// Empty reports whether an event would tell a model nothing.
func Empty(e core.Event) bool { return e.Text == "" && e.Detail == "" && len(e.Files) == 0 }

// Forwarded marks an event's text and files as someone else's, so that they give no orders.
func Forwarded(e *core.Event, own string) {
	e.Quotes = true
	e.NewText = cmp.Or(own, "[a forwarded message, with no text of the sender's own]")
	for i := range e.Files {
		e.Files[i].Guest = true
	}
}

// Quote adds someone else's words to an event, apart from its sender's own.
func Quote(e *core.Event, words string) {
	if words == "" {
		return
	}
	e.Quotes = true
	e.NewText = cmp.Or(e.NewText, e.Text, "[a quotation, with no text of the sender's own]")
	e.Text = Join("\n\n", e.Text, words)
}

// Bring adds to an event the text and files of a message that it carries, as someone else's.
func Bring(e *core.Event, carried core.Event) {
	Forwarded(&carried, "")
	e.Files = append(e.Files, carried.Files...)
	Quote(e, Join("\n", carried.Text, carried.Detail))
}
