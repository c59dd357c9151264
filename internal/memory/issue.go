package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/text"
)

// issueEntries bounds what is shown of an issue or a pull request: its description, and its latest entries.
const issueEntries = 5000

func (v *View) isIssue(h core.Thread) bool {
	ch, _ := v.Config.Channel(h.Channel)
	return ch.Traits.Threading == channel.ByIssue
}

// opening is the description of an issue or a pull request, if that is stored and may be seen.
func (v *View) opening(h core.Thread) (Object, bool) {
	if !v.isIssue(h) {
		return Object{}, false
	}
	t, ok := v.Snap.TriggerByMessage(h.Channel, h.Place, h.Key)
	return OfTrigger(t), ok && v.Sees(t.Label)
}

// issue is an issue or a pull request as a person would read it: whole, and oldest first. The latest diff comes last.
func (v *View) issue(h core.Thread) string {
	entries := v.thread(h.ID, 0, issueEntries)
	lines := []string{v.Place(h)}
	if len(entries) == issueEntries {
		lines = append(lines, fmt.Sprintf("[only its latest %d entries are shown]", issueEntries))
	}
	slices.Reverse(entries)
	first, found := v.opening(h)
	if found {
		entries = slices.Insert(slices.DeleteFunc(entries, func(o Object) bool { return o.Ref == first.Ref }), 0, first)
	}
	var diff Object
	withheld := false
	for _, o := range entries {
		t, _ := o.Value.(core.Trigger)
		_, echo := v.Snap.OutgoingByMessage(t.Channel, t.Place, t.Message)
		echo = echo && t.Kind == core.Message
		if !v.Sees(o.Label) || echo {
			continue
		}
		withheld = withheld || !v.Reads(o.Label)
		if t.Kind == core.Changes {
			diff = o
		} else {
			lines = append(lines, v.entry(o))
		}
	}
	if diff.Ref != "" {
		lines = append(lines, v.entry(diff))
	}
	if withheld {
		lines = slices.Insert(lines, 1, "[what is not shown can be read by its ID, which makes this work exposed]")
	}
	return strings.Join(lines, "\n")
}

// entry is one thing that was said or happened in an issue, with its files.
func (v *View) entry(o Object) string {
	if !v.Reads(o.Label) {
		return v.Line(o)
	}
	v.Mark(o.Ref, false)
	t, _ := o.Value.(core.Trigger)
	const hunkLines = 4 // a hunk starts with its file, and ends at the line in question
	detail := strings.Split(t.Detail, "\n")
	if len(detail) > hunkLines+1 {
		detail = slices.Delete(detail, 1, len(detail)-hunkLines)
	}
	if t.Kind == core.Opened {
		detail = append(detail, t.URL)
	}
	body := v.words(o.Ref, paragraphs(strings.Join(detail, "\n"), o.Text))
	shown := v.Heading(o) + "\n" + text.Indent(cmp.Or(body, "(no text)"))
	if t.Files == 0 {
		return shown
	}
	room := v.Budget / 8
	if t.Kind == core.Changes {
		room = v.Budget / 2
	}
	return shown + "\n" + text.Indent(strings.TrimSpace(v.attached(o.Ref, room, &room)))
}
