package shell

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/session"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/text/charset"
	"superagent/internal/text/logs"
)

const (
	// page is the most of a job's output that a model is shown at once.
	page = 12_000
	// maxScan is how much of an output is read to find its failure. It may have to cross a slow link.
	maxScan = 16 << 20
)

// output reads a job's output from its machine, a chunk at a time.
type output struct {
	ctx    context.Context
	m      machine.Machine
	key    string
	offset int64
	rest   []byte
	err    error // a fault, as opposed to the end
}

func (o *output) Read(p []byte) (int, error) {
	if len(o.rest) == 0 {
		chunk, err := o.m.Output(o.ctx, o.key, o.offset, machine.MaxChunk)
		o.err = err
		if err != nil || len(chunk.Data) == 0 {
			return 0, io.EOF
		}
		o.rest = chunk.Data
		o.offset += int64(len(chunk.Data))
	}
	n := copy(p, o.rest)
	o.rest = o.rest[n:]
	return n, nil
}

// digest is what a Worker sees of an ended job's output: all of a short one, the lines that explain
// a failure, or else both ends.
func digest(ctx context.Context, m machine.Machine, key string, exit machine.Exit) (string, error) {
	more := fmt.Sprintf("\n[cut from %d bytes; check_job has the rest]\n", exit.Size)
	if exit.Size > page && exit.Code != 0 {
		whole := &output{ctx: ctx, m: m, key: key, offset: max(exit.Size-maxScan, 0)}
		return logs.Log(whole, page/2) + more, whole.err
	}
	head, err := m.Output(ctx, key, 0, page)
	if err != nil || exit.Size <= page {
		return plain(head.Data), err
	}
	tail, err := m.Output(ctx, key, exit.Size-page/2, page/2)
	return text.Head(plain(head.Data), page/4) + more + plain(tail.Data), err
}

var colours = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

// plain is output as text, without colour codes or the halves of characters that a cut by bytes leaves at its ends.
func plain(data []byte) string {
	for i := 0; i < utf8.UTFMax-1 && len(data) > 0 && !utf8.RuneStart(data[0]); i++ {
		data = data[1:]
	}
	for i := 1; i < utf8.UTFMax && i <= len(data); i++ {
		if end := data[len(data)-i:]; !utf8.FullRune(end) {
			data = data[:len(data)-i]
			break
		}
	}
	return colours.ReplaceAllString(charset.Text(data), "")
}

type checkArgs struct {
	Job     core.JobID `json:"job"`
	Offset  *int64     `json:"offset,omitempty" jsonschema:"in bytes; the default shows the end"`
	Pattern string     `json:"pattern,omitempty" jsonschema:"show the lines that match this regular expression"`
}

func (sh shell) checkTool() session.Tool {
	return session.Outside("check_job", "Read the output of a running or ended job.",
		planCheck, sh.check, job.Options{Origins: core.FromMember, Repeatable: true, Unordered: true})
}

func planCheck(c *session.Call, a checkArgs, launch session.Launch[checkArgs]) (session.Plan, error) {
	j, err := ownJob(c, a.Job)
	if _, wrong := regexp.Compile(a.Pattern); wrong != nil {
		err = wrong
	} else if err == nil && (j.Machine == "" || j.State == core.JobPending) {
		err = fmt.Errorf("%s has no output on a machine; read(%[1]s) has all that there is", j.ID)
	}
	// The job's own start was allowed on that machine, and this reads nothing else.
	return session.Inside(func(tx *store.Tx) (session.Result, error) {
		return launch(tx, a, session.Quick(j.Machine, "check "+j.ID.String())), nil
	}), err
}

func (sh shell) check(ctx context.Context, r job.Run, a checkArgs) (o job.Outcome, err error) {
	var j core.Job
	if err := sh.Fleet.DB.Read(ctx, func(snap *store.Snapshot) error { j, _ = snap.Job(a.Job); return nil }); err != nil {
		return job.Outcome{}, err
	}
	m := sh.Fleet.Machine(r.Machine)
	size, err := m.Output(ctx, j.Key, 0, 1)
	if err != nil {
		return job.Outcome{}, err
	}
	state := "has ended"
	if j.State != core.JobEnded {
		state = "is still running"
	}
	o = job.Outcome{Head: fmt.Sprintf("%s %s, with %d bytes of output", j.ID, state, size.Size)}
	defer func() { o.Origins = sh.downloading(ctx, r) }() // last, since the job may download while this reads
	if a.Pattern != "" {
		o.Text, err = matching(&output{ctx: ctx, m: m, key: j.Key}, regexp.MustCompile(a.Pattern))
		return o, err
	}
	offset := size.Size - page/2
	if a.Offset != nil {
		offset = *a.Offset
	}
	offset = min(max(offset, 0), size.Size)
	chunk, err := m.Output(ctx, j.Key, offset, page)
	o.Head = fmt.Sprintf("%s; these are %d to %d", o.Head, offset, offset+int64(len(chunk.Data)))
	o.Text = plain(chunk.Data)
	return o, err
}

func matching(from *output, pattern *regexp.Regexp) (string, error) {
	var b strings.Builder
	err := logs.Lines(from, func(number int, line string) bool {
		if pattern.MatchString(line) {
			fmt.Fprintf(&b, "%d: %s\n", number, text.Clip(line, 500))
		}
		return b.Len() < page
	})
	switch {
	case from.err != nil:
		err = from.err
	case b.Len() >= page:
		b.WriteString("[there may be more; narrow the pattern]")
	case b.Len() == 0:
		b.WriteString("No line matches.")
	}
	return b.String(), err
}

// tail is the end of what a running command has printed.
func (sh shell) tail(ctx context.Context, r job.Run) (job.Outcome, error) {
	const most = 2000
	m := sh.Fleet.Machine(r.Machine)
	sized, err := m.Output(ctx, r.Key, 0, 0)
	if err != nil {
		return job.Outcome{}, err
	}
	last, err := m.Output(ctx, r.Key, max(sized.Size-most, 0), most)
	o := job.Outcome{Text: plain(last.Data), Size: last.Size, Origins: downloaded(last.Outside) | sh.downloading(ctx, r)}
	if last.Size == 0 && sh.Fleet.Info(r.Machine).Ask {
		o.Text = "[It may be waiting for the machine's owner to allow it.]"
	}
	return o, err
}
