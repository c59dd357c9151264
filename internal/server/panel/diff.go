package panel

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/server/command"
	"superagent/internal/text"
)

const shownDiff = 200 << 10

// diff is a patch, or one change to a file, line by line.
type diff struct {
	ID             core.Ref
	Name           string
	Lines          []diffLine
	Added, Removed int
	Cut            bool
}

type diffLine struct{ Class, Text string }

func isPatch(a core.Attachment) bool {
	return a.Type == "text/x-diff" || path.Ext(a.Name) == ".patch" || path.Ext(a.Name) == ".diff"
}

func patchesOf(h *command.Reader, t core.Task) []core.Attachment {
	return slices.DeleteFunc(h.FilesOf(t.ID.Ref()), func(a core.Attachment) bool { return !isPatch(a) })
}

func diffOf(h *command.Reader, patch core.Attachment) diff {
	return parseDiff(patch.ID.Ref(), patch.Name, memory.AttachmentText(h.Snap, patch))
}

func parseDiff(id core.Ref, name, patch string) diff {
	d := diff{ID: id, Name: name, Cut: len(patch) > shownDiff}
	inHunk := false
	for line := range strings.Lines(text.Head(text.Valid(patch), shownDiff)) {
		class := ""
		switch {
		case strings.HasPrefix(line, "@@"):
			class, inHunk = "hunk", true
		case strings.HasPrefix(line, "diff ") || strings.HasPrefix(line, "commit "):
			class, inHunk = "head", false
		case !inHunk:
			class = "meta"
		case line[0] == '+':
			class, d.Added = "add", d.Added+1
		case line[0] == '-':
			class, d.Removed = "remove", d.Removed+1
		}
		d.Lines = append(d.Lines, diffLine{class, strings.TrimRight(line, "\r\n")})
	}
	return d
}

// changesOf gives a task's latest patch, and after it the edits that it has made since with its file tools.
func changesOf(h *command.Reader, t core.Task) (all []diff) {
	var last core.Attachment
	if patches := patchesOf(h, t); len(patches) > 0 {
		last = patches[len(patches)-1]
		all = append(all, diffOf(h, last))
	}
	for _, j := range slices.Backward(h.Snap.TaskJobs(t.ID, 200)) {
		var edit struct{ Path, Old, New, Text string }
		edits := j.Tool == "edit_file" || j.Tool == "write_file"
		worked := j.State == core.JobEnded && j.Code == 0
		if !edits || !worked || j.Created.Before(last.Created) || !h.View.Sees(j.Label) ||
			json.Unmarshal([]byte(j.Args), &edit) != nil {
			continue
		}
		d := parseDiff(j.ID.Ref(), edit.Path, "@@\n"+prefixed("-", edit.Old)+prefixed("+", edit.New+edit.Text))
		d.Lines = d.Lines[1:]
		all = append(all, d)
	}
	return all
}

func prefixed(sign, lines string) string {
	var b strings.Builder
	for line := range strings.Lines(lines) {
		b.WriteString(sign + strings.TrimSuffix(line, "\n") + "\n")
	}
	return b.String()
}
