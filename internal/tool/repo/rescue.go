package repo

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

const (
	// maxRescued is how many files of one folder become attachments. Together they may have core.MaxFile bytes.
	maxRescued = 20
	everything = 1 << 30
)

// copyScript puts the files to be rescued where the server can read them, under their numbers. It takes
// a byte more than an attachment holds, so that a file that is too large is known to be.
const copyScript = scriptStart + `
mkdir -p "$HOME/$COPIES"
n=0
printf '%s\n' "$FILES" | while IFS= read -r file; do
  case $file in
    '~/'*) file=$HOME/${file#'~/'} ;;
    /tmp/*) file=$tmp/${file#/tmp/} ;;
  esac
  head -c "$LIMIT" "$file" >"$HOME/$COPIES/$n"
  n=$((n + 1))
done`

// rescued is what became of the work in a folder that is about to go.
type rescued struct {
	saved []core.AttachmentID
	// only names the work that is still nowhere else, or is "".
	only string
}

var errChanged = errors.New("the task was resumed or forgotten meanwhile")

// rescue stores the files that a task's reports name as its attachments, and finds what else would be lost.
// If the folder is staying anyway for the sake of a repository, the files stay in it too.
func (rs *Repos) rescue(ctx context.Context, f job.Folder, mayStay bool) (r rescued, err error) {
	var pushed []string
	var reports string
	err = rs.DB.Read(ctx, func(snap *store.Snapshot) error {
		for _, push := range snap.Pushes(f.Task) {
			pushed = append(pushed, push.SHA)
		}
		reports = reportsOf(snap, f.Of)
		return nil
	})
	if err != nil {
		return r, err
	}
	const list = ".tidy-list"
	if err := rs.inspect(ctx, f, surveyScript, "LIST="+list, "PUSHED="+strings.Join(pushed, " ")); err != nil {
		return r, err
	}
	listing, err := shell.Get(ctx, rs.Fleet.Machine(f.Machine), job.Run{Of: f.Of}.For(), "~/"+list)
	if err != nil {
		return r, err
	}
	found := parseSurvey(string(listing))
	if len(found.unpushed) > 0 {
		if r.only = "work that was not pushed, in " + some(found.unpushed); mayStay {
			return r, nil
		}
	}
	named := found.named(reports)
	if f.Of.State == core.Failed && !f.Of.Speculative { // it never came to say which of its files are results
		named = found.withOwn(named)
	}
	files, err := rs.fetchNamed(ctx, f, named)
	if err != nil {
		return r, err
	}
	if len(files) < len(named) {
		if r.only != "" {
			r.only += ", and "
		}
		r.only += "results that are too large or too many to keep here: " + some(named[len(files):])
		if mayStay {
			return r, nil
		}
	}
	err = rs.DB.Write(ctx, func(tx *store.Tx) (err error) { r.saved, err = attach(tx, f, files); return err })
	return r, err
}

func some(paths []string) string {
	const shown = 3
	list := "`" + strings.Join(paths[:min(len(paths), shown)], "`, `") + "`"
	if len(paths) > shown {
		list += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return text.Line(text.Valid(list), 500)
}

// reportsOf joins all that a task told people, also before it was last resumed.
func reportsOf(snap *store.Snapshot, t core.Task) string {
	texts := []string{t.Result}
	for _, e := range snap.Exchanges(t.ID) { // a coding agent's earlier results are no calls in its transcript
		texts = append(texts, e.Text)
	}
	for _, o := range snap.TaskOutgoing(t.ID, everything) {
		if o.Session != 0 { // a notice by code may list the very files in question
			texts = append(texts, o.Text)
		}
	}
	for _, epoch := range snap.Epochs(t.Session, everything) {
		for _, turn := range snap.Turns(epoch.ID, 0) {
			for _, call := range turn.Calls {
				var args struct{ Text string }
				if call.Name == "report" && json.Unmarshal([]byte(call.Args), &args) == nil {
					texts = append(texts, args.Text)
				}
			}
		}
	}
	return strings.Join(texts, "\n")
}

// inspect runs one of our scripts in a folder, and leaves no record of the job.
func (rs *Repos) inspect(ctx context.Context, f job.Folder, script string, env ...string) error {
	m, key := rs.Fleet.Machine(f.Machine), "tidy-"+strings.ToLower(rand.Text())
	// On a machine that asks its owner first, it may never be let run.
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, err := succeed(limited, m, machine.Command{Key: key, Task: job.Run{Of: f.Of}.For(), Script: script, Env: env})
	return errors.Join(err, m.Stop(ctx, key), m.Remove(ctx, machine.Removal{Jobs: []string{key}}))
}

// fetchNamed reads files in order, and stops at the first that is over the limits.
func (rs *Repos) fetchNamed(ctx context.Context, f job.Folder, paths []string) (files []core.File, err error) {
	if paths = paths[:min(len(paths), maxRescued)]; len(paths) == 0 {
		return nil, nil
	}
	const copies = ".tidy-copies"
	err = rs.inspect(ctx, f, copyScript, "COPIES="+copies, "FILES="+strings.Join(paths, "\n"),
		fmt.Sprint("LIMIT=", core.MaxFile+1))
	if err != nil {
		return nil, err
	}
	m, of, room := rs.Fleet.Machine(f.Machine), job.Run{Of: f.Of}.For(), int64(core.MaxFile)
	for n, p := range paths {
		name := fmt.Sprintf("~/%s/%d", copies, n)
		start, err := m.File(ctx, machine.FileOp{Task: of, Verb: machine.ReadBytes, Path: name, Limit: 1})
		if room -= start.Size; err != nil || room < 0 {
			return files, err
		}
		data, err := shell.Get(ctx, m, of, name)
		if err != nil {
			return nil, err
		}
		files = append(files, shell.AsFile(p, data))
	}
	return files, nil
}

// attach stores files for a task, but for those that it already has.
func attach(tx *store.Tx, f job.Folder, files []core.File) (ids []core.AttachmentID, _ error) {
	now, _ := tx.Task(f.Of.ID)
	if !now.Ended.Equal(f.Of.Ended) || now.Folder != f.Of.Folder {
		return nil, errChanged
	}
	label := now.Label
	for _, member := range tx.Family(now.ID) {
		for _, j := range tx.TaskJobs(member.ID, everything) {
			label.Origins |= j.Origins
		}
	}
	had := tx.Attachments(now.ID.Ref())
	for _, file := range files {
		same := slices.IndexFunc(had, func(a core.Attachment) bool {
			if a.Name != file.Name || a.Size != int64(len(file.Data)) {
				return false
			}
			stored, err := tx.File(a.ID)
			return err == nil && bytes.Equal(stored.Data, file.Data)
		})
		if same >= 0 {
			ids = append(ids, had[same].ID)
		} else {
			ids = append(ids, tx.AddAttachment(now.ID.Ref(), label, file))
		}
	}
	return ids, nil
}
