package memory

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"superagent/internal/core"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/text/logs"
)

const (
	relativeLines = 12
	threadEntries = 1000
)

// Range selects a part of a long text.
type Range struct {
	Offset  int    `json:"offset,omitempty" jsonschema:"where to go on after a cut"`
	Lines   string `json:"lines,omitempty" jsonschema:"such as 120-180"`
	Pattern string `json:"pattern,omitempty" jsonschema:"only the lines that match this regular expression"`
}

// Read renders one page of an object, with its relatives. The caller has checked that the viewer
// may read it.
func (v *View) Read(o Object, r Range) (string, error) {
	// A thread's body has a line for each of its entries, and only those on this page are shown.
	shown := v.Shown
	v.Shown = map[core.Ref]bool{}
	body, err := r.pick(v.words(o.Ref, v.Body(o)))
	listed := v.Shown
	v.Shown = shown
	if err != nil {
		return "", err
	}
	start := len(text.Head(body, r.Offset))
	page := text.Head(body[start:], v.Budget)
	h, isThread := o.Value.(core.Thread)
	for ref := range listed {
		if isThread && v.isIssue(h) { // its entries are whole, so a page can hold one's words without its ID
			v.Mark(ref, false)
		} else if strings.Contains(text.Head(body, start+len(page))[max(start-3*lineBytes, 0):], "["+string(ref)+"]") {
			v.Mark(ref, false)
		}
	}
	_, file := o.Value.(core.Attachment)
	v.Mark(o.Ref, r == Range{} && len(page) == len(body) && !file)
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", v.Heading(o), text.Indent(page))
	if end := start + len(page); end < len(body) {
		same := ""
		if r.Lines != "" || r.Pattern != "" {
			same = ", with the same lines and pattern,"
		}
		fmt.Fprintf(&b, "  [cut: read(%s, offset=%d)%s has the other %d bytes]\n", o.Ref, end, same, len(body)-end)
	}
	if r == (Range{}) {
		var lines []string
		for _, relative := range v.Relatives(o) {
			lines = append(lines, v.Line(relative))
		}
		Section(&b, "RELATIVES", lines)
	}
	return b.String(), nil
}

// pick numbers and keeps the lines that a range asks for. One that asks for none keeps the text as it is.
func (r Range) pick(body string) (string, error) {
	if r.Lines == "" && r.Pattern == "" {
		return body, nil
	}
	pattern, err := regexp.Compile(r.Pattern)
	if err != nil {
		return "", core.Invalidf("the pattern is not a regular expression: %w", err)
	}
	first, last, err := lineRange(r.Lines)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	total := 0
	logs.WholeLines(body, func(number int, line string) bool {
		total = number
		if number >= first && number <= last && pattern.MatchString(line) {
			fmt.Fprintf(&b, "%d: %s\n", number, line)
		}
		return number < last || b.Len() == 0
	})
	return cmp.Or(b.String(), fmt.Sprintf("[none of its %d lines matches]", total)), nil
}

func lineRange(s string) (first, last int, err error) {
	from, to, ranged := strings.Cut(strings.ReplaceAll(cmp.Or(s, "1-"), " ", ""), "-")
	first, err = strconv.Atoi(from)
	switch {
	case !ranged:
		last = first
	case to == "":
		last = math.MaxInt
	default:
		last, _ = strconv.Atoi(to)
	}
	if err != nil || first < 1 || last < first {
		return 0, 0, core.Invalidf("lines must be like 120, 120-180 or 120-, not %.40q", s)
	}
	return first, last, nil
}

// Body is the whole of an object as text.
func (v *View) Body(o Object) string {
	switch value := o.Value.(type) {
	case core.Trigger:
		return paragraphs(value.Subject, value.Text, value.Detail, value.URL)
	case core.Thread:
		if v.isIssue(value) {
			return v.issue(value)
		}
		entries := v.thread(value.ID, 0, threadEntries)
		lines := []string{v.Place(value)}
		if v.Reads(value.Label) {
			lines = append(lines, text.Line(value.Title, lineBytes))
		}
		for _, entry := range entries {
			if v.Sees(entry.Label) {
				lines = append(lines, v.Line(entry))
			}
		}
		return strings.Join(lines, "\n")
	case core.Attachment:
		said := AttachmentText(v.Snap, value)
		if said == "" && v.Snap.Unextracted(value.ID) {
			return "[the file is still being read; try again in a moment]"
		}
		// Nothing goes before the text, so that its offsets and line numbers are those inlined.
		return cmp.Or(uncoloured(said), fmt.Sprintf("[%s, of type %s, has no text]", text.Quote(value.Name), text.Quote(value.Type)))
	case core.Epoch:
		return Transcript(v.Snap.Turns(value.ID, 0))
	case core.Session:
		var b strings.Builder
		for _, e := range v.Snap.Epochs(value.ID, math.MaxInt32) {
			fmt.Fprintf(&b, "[%s] turns from %s\n", e.ID, Stamp(e.Created, v.Zone))
		}
		return b.String()
	}
	return o.Text
}

// Transcript writes turns as plain text.
func Transcript(turns []store.Turn) string {
	var b strings.Builder
	for _, turn := range turns {
		fmt.Fprintf(&b, "--- %s\n", turn.Speaker)
		for _, r := range turn.Results {
			fmt.Fprintf(&b, "result: %s\n", strings.TrimSpace(r.Text))
		}
		if turn.Text != "" {
			b.WriteString(strings.TrimSpace(turn.Text) + "\n")
		}
		for _, call := range turn.Calls {
			fmt.Fprintf(&b, "call: %s %s\n", call.Name, call.Args)
		}
	}
	return b.String()
}

// Relatives lists the objects closest to o, in both directions, that the viewer may know of.
func (v *View) Relatives(o Object) (all []Object) {
	refs := []core.Ref{o.Thread.Ref()}
	switch value := o.Value.(type) {
	case core.Trigger:
		refs = append(refs, value.Parent)
		// A link may have been pasted before its pull request was heard of, and so have made no edge.
		refs = slices.Concat(refs, mentions(v.Snap, o), v.followers(value.Thread))
	case core.Thread:
		refs = v.followers(value.ID)
	case core.Task:
		refs = append(refs, value.Parent.Ref())
		if s, ok := v.Snap.Session(value.Session); ok {
			refs = append(refs, s.Epoch.Ref())
		}
		for _, j := range v.Snap.TaskJobs(value.ID, 3) {
			refs = append(refs, j.ID.Ref())
		}
		for _, out := range v.Snap.TaskOutgoing(value.ID, 3) {
			refs = append(refs, out.ID.Ref())
		}
	case core.Outgoing:
		refs = append(refs, value.Task.Ref())
		for _, file := range value.Files {
			refs = append(refs, file.Ref())
		}
	case core.Note:
		refs = append(refs, value.Replaces.Ref(), value.ReplacedBy.Ref())
	case core.Job:
		refs = append(refs, value.Task.Ref())
	case core.Attachment:
		refs = append(refs, value.Owner)
	case core.Approval:
		refs = append(refs, value.Task.Ref(), value.Trigger.Ref())
	case core.Session:
		refs = append(refs, value.Task.Ref())
		for _, e := range v.Snap.Epochs(value.ID, relativeLines) {
			refs = append(refs, e.ID.Ref())
		}
	}
	for _, a := range v.Snap.Attachments(o.Ref) {
		refs = append(refs, a.ID.Ref())
	}
	for _, link := range v.Snap.Links(o.Ref, relativeLines) {
		refs = append(refs, link.Source, link.Target)
	}
	if t, ok := o.Value.(core.Task); ok {
		for _, child := range v.Snap.Family(t.Family()) {
			if child.Parent == t.ID {
				refs = append(refs, child.ID.Ref())
			}
		}
	}
	seen := map[core.Ref]bool{o.Ref: true}
	for _, ref := range refs {
		if seen[ref] || len(all) == 2*relativeLines {
			continue
		}
		seen[ref] = true
		if relative, ok := v.Load(ref); ok {
			all = append(all, relative)
		}
	}
	return all
}

func (v *View) followers(thread core.ThreadID) (refs []core.Ref) {
	for _, t := range v.Snap.Subscribers(thread) {
		refs = append(refs, t.ID.Ref())
	}
	return refs
}
