package shell

import (
	"context"
	"fmt"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/session"
	"superagent/internal/store"
)

type fileArgs struct {
	Path    string `json:"path"`
	Machine string `json:"machine,omitempty"`
}

func (a fileArgs) file() fileArgs { return a }

// changer marks the arguments of a tool that only changes a file, and has nothing to tell when that works.
type changer interface{ changes() }

func (writeArgs) changes() {}
func (editArgs) changes()  {}
func (copyArgs) changes()  {}

// fileTool makes a tool for one operation on a file. describe gives its verb, and what it would write.
func fileTool[A interface{ file() fileArgs }](name, description string,
	describe func(*session.Call, A) (verb, change string, err error),
	run func(context.Context, job.Run, A) (job.Outcome, error), repeatable bool,
) session.Tool {
	plan := func(c *session.Call, a A, launch session.Launch[A]) (session.Plan, error) {
		verb, change, err := describe(c, a)
		if err != nil {
			return session.Plan{}, err
		}
		on, action, err := On(c, a.file().Machine)
		summary := fmt.Sprintf("%s %q on %s", verb, a.file().Path, on)
		return session.Plan{
			Needs:   session.Needs(action),
			Summary: summary + change,
			Do: func(tx *store.Tx) (session.Result, error) {
				how := session.Quick(on, summary)
				_, how.Mute = any(a).(changer)
				return launch(tx, a, how), nil
			},
		}, err
	}
	return session.Outside(name, description, plan, run,
		job.Options{Origins: core.FromMember, Repeatable: repeatable, Brief: true})
}

type (
	readArgs struct {
		fileArgs
		Line  int64 `json:"line,omitempty" jsonschema:"the first line, from 1"`
		Lines int   `json:"lines,omitempty"`
	}
	writeArgs struct {
		fileArgs
		Text string `json:"text"`
	}
	editArgs struct {
		fileArgs
		Old string `json:"old"`
		New string `json:"new"`
		All bool   `json:"all,omitempty" jsonschema:"replace every occurrence"`
	}
	grepArgs struct {
		fileArgs
		Pattern   string `json:"pattern,omitempty" jsonschema:"a regular expression; none lists the files"`
		Glob      string `json:"glob,omitempty"`
		Line      int64  `json:"line,omitempty" jsonschema:"of the results, to go on from"`
		Context   int    `json:"context,omitempty" jsonschema:"lines around each match"`
		FilesOnly bool   `json:"files_only,omitempty"`
	}
	copyArgs struct {
		Attachment core.AttachmentID `json:"attachment"`
		fileArgs
	}
)

func (sh shell) fileTools() []session.Tool {
	const repeatable, once = true, false
	common := func(t session.Tool) session.Tool {
		t.Common = true
		return t
	}
	return []session.Tool{
		common(fileTool("read_file", "Read a text file with line numbers, see a picture, or list a folder. Paths start at your folder.",
			func(*session.Call, readArgs) (string, string, error) { return "Read", "", nil }, sh.readFile, repeatable)),
		common(fileTool("write_file", "Create or replace a file.", describeWrite, sh.writeFile, repeatable)),
		common(fileTool("edit_file", "Replace the one exact occurrence of a text in a file.", describeEdit, sh.editFile, once)),
		common(fileTool("search_files", "Search the files under a path, but for those that git ignores.", describeSearch, sh.grepFiles, repeatable)),
		fileTool("attach", "Make a file an attachment: to read a document, or to send it with a report.",
			func(*session.Call, fileArgs) (string, string, error) { return "Take a copy of", "", nil }, sh.attach, repeatable),
		fileTool("save_attachment", "Copy an attachment to a file.", describeCopy, sh.copyFile, repeatable),
	}
}

func describeWrite(_ *session.Call, a writeArgs) (verb, change string, _ error) {
	return "Write", ":\n" + a.Text, nil
}

func describeEdit(_ *session.Call, a editArgs) (verb, change string, _ error) {
	return "Edit", fmt.Sprintf(" (everywhere: %t), replacing:\n%s\nwith:\n%s", a.All, a.Old, a.New), nil
}

func describeSearch(_ *session.Call, a grepArgs) (verb, change string, _ error) {
	return "Search", fmt.Sprintf(" for %q in %q", a.Pattern, a.Glob), nil
}

func describeCopy(c *session.Call, a copyArgs) (verb, change string, _ error) {
	file, err := session.Find[core.Attachment](c, a.Attachment.Ref())
	if err == nil && !c.View.Reads(file.Label) {
		err = fmt.Errorf("%s is a guest's; read it first, which makes this work exposed", file.ID)
	}
	// The file's words go where commands can read them, so it counts as read.
	c.View.Mark(file.ID.Ref(), false)
	return fmt.Sprintf("Copy %s to", file.ID), "", err
}

func (sh shell) file(ctx context.Context, r job.Run, op machine.FileOp) (job.Outcome, error) {
	op.Task = r.For()
	result, err := sh.Fleet.Machine(r.Machine).File(ctx, op)
	return job.Outcome{Text: result.Text, Origins: downloaded(result.Outside)}, err
}

func (sh shell) readFile(ctx context.Context, r job.Run, a readArgs) (job.Outcome, error) {
	result, err := sh.Fleet.Machine(r.Machine).File(ctx,
		machine.FileOp{Task: r.For(), Verb: machine.ReadLines, Path: a.Path, Offset: a.Line, Limit: a.Lines})
	if result.Visual {
		return sh.attach(ctx, r, a.fileArgs)
	}
	return job.Outcome{Text: result.Text, Origins: downloaded(result.Outside)}, err
}

func (sh shell) editFile(ctx context.Context, r job.Run, a editArgs) (job.Outcome, error) {
	return sh.file(ctx, r, machine.FileOp{Verb: machine.Replace, Path: a.Path, Old: a.Old, New: a.New, All: a.All})
}

func (sh shell) grepFiles(ctx context.Context, r job.Run, a grepArgs) (job.Outcome, error) {
	return sh.file(ctx, r,
		machine.FileOp{Verb: machine.Grep, Path: a.Path, Pattern: a.Pattern, Glob: a.Glob, Offset: a.Line,
			Context: a.Context, FilesOnly: a.FilesOnly})
}

func (sh shell) writeFile(ctx context.Context, r job.Run, a writeArgs) (job.Outcome, error) {
	return job.Outcome{}, Put(ctx, sh.Fleet.Machine(r.Machine), r.For(), a.Path, []byte(a.Text))
}

func (sh shell) copyFile(ctx context.Context, r job.Run, a copyArgs) (job.Outcome, error) {
	files, err := sh.Fleet.DB.Content(ctx, a.Attachment)
	if err != nil {
		return job.Outcome{}, err
	}
	return job.Outcome{}, Put(ctx, sh.Fleet.Machine(r.Machine), r.For(), a.Path, files[0].Data)
}

func (sh shell) attach(ctx context.Context, r job.Run, a fileArgs) (job.Outcome, error) {
	data, err := Get(ctx, sh.Fleet.Machine(r.Machine), r.For(), a.Path)
	return job.Outcome{Files: []core.File{AsFile(a.Path, data)}, Origins: sh.downloading(ctx, r)}, err
}
