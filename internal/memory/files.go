package memory

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/store"
	"superagent/internal/store/wake"
	"superagent/internal/text"
	"superagent/internal/text/document"
	"superagent/internal/text/logs"
)

const (
	maxImages  = 6 // in one turn
	logExcerpt = 4000
	// Less room than this shows too little of a file to be worth it.
	minInline = 200
	// ExtractionWait is how long a session waits for the text of a file that has just come.
	ExtractionWait = 20 * time.Second
)

// Extractor is the handler of wake.Extract. It takes the text out of documents, one at a time and
// outside any transaction.
func Extractor(db *store.DB) wake.Handler {
	return func(ctx context.Context, _ int64) (time.Time, error) {
		for {
			var id core.AttachmentID
			var f core.File
			if err := db.ReadFiles(ctx, func(snap *store.Snapshot) error {
				id = snap.NextUnextracted()
				f, _ = snap.FileStart(id, startBytes) // one that cannot be fetched must not hold up the rest
				if format, _ := document.Sniff(f); format == document.Document || format == document.Picture {
					f, _ = snap.File(id)
				}
				return nil
			}); err != nil || id == 0 {
				return time.Time{}, err
			}
			content := document.Read(ctx, f)
			if ctx.Err() != nil { // the next start reads it again
				return time.Time{}, ctx.Err()
			}
			if err := db.Write(ctx, func(tx *store.Tx) error {
				if !tx.Unextracted(id) { // it was forgotten meanwhile
					return nil
				}
				tx.TakeUnextracted(id)
				a, _ := tx.Attachment(id)
				if content.Text != "" {
					a.Text = content.Text
					tx.SaveAttachment(a)
					tx.Reindex(id.Ref())
				}
				for _, picture := range content.Pictures {
					tx.TakeUnextracted(tx.AddAttachment(id.Ref(), a.Label, picture))
				}
				return nil
			}); err != nil {
				return time.Time{}, err
			}
		}
	}
}

// AttachmentText is what a file says, or "" when it is not text and none could be taken out.
func AttachmentText(snap *store.Snapshot, a core.Attachment) string {
	return attachmentText(snap, a, int(a.Size))
}

// startBytes of a file hold all the text that search reads of it, in any encoding.
const startBytes = 1 << 20

// attachmentText is AttachmentText from no more than some bytes of the file.
func attachmentText(snap *store.Snapshot, a core.Attachment, limit int) string {
	if a.Text != "" {
		return a.Text
	}
	f, err := snap.FileStart(a.ID, limit)
	if err != nil {
		return "[" + text.Line(err.Error(), 300) + "]"
	}
	if len(f.Data) == limit && a.Size > int64(limit) { // half a character would make UTF-8 look like another encoding
		if whole := text.Head(string(f.Data), len(f.Data)-1); utf8.ValidString(whole) {
			f.Data = f.Data[:len(whole)]
		}
	}
	return plainText(f)
}

func plainText(f core.File) string {
	if format, _ := document.Sniff(f); format != document.Plain {
		return ""
	}
	return document.Decode(f)
}

// Files renders attachments within one item's budget.
func (v *View) Files(ids []core.AttachmentID) string {
	left := min(v.Budget, v.Spare)
	return v.files(ids, &left)
}

// attached renders an object's attachments within a share of the room that is left, and takes from that what they used.
func (v *View) attached(owner core.Ref, share int, left *int) string {
	var ids []core.AttachmentID
	for _, a := range v.Snap.Attachments(owner) {
		ids = append(ids, a.ID)
	}
	unused := share
	shown := v.files(ids, &unused)
	*left -= share - unused
	return shown
}

func (v *View) files(ids []core.AttachmentID, left *int) string {
	var b strings.Builder
	var lines []string
	for i, id := range ids {
		o, ok := v.Load(id.Ref())
		switch _, whole := v.has(o.Ref); {
		case !ok:
		case whole:
			lines = append(lines, fmt.Sprintf("[%s], above", o.Ref))
		case !v.Reads(o.Label):
			lines = append(lines, v.Line(o))
		default:
			shown := v.file(o, *left/(len(ids)-i))
			for _, picture := range v.Snap.Attachments(o.Ref) { // its scanned pages, or its smaller copies
				if part, ok := v.Load(picture.ID.Ref()); ok {
					shown += "\n" + text.Indent(v.file(part, 0))
				}
			}
			*left -= len(shown)
			lines = append(lines, shown)
		}
	}
	Section(&b, "ATTACHMENTS", lines)
	return b.String()
}

func (v *View) file(o Object, budget int) string {
	a := o.Value.(core.Attachment)
	v.Mark(o.Ref, false)
	head := v.Heading(o) + ", " + text.Quote(a.Name)
	body := v.words(o.Ref, a.Text)
	if body == "" {
		f, err := v.Snap.File(a.ID)
		if err != nil {
			return head + ": " + text.Line(err.Error(), 300)
		}
		if body = plainText(f); body == "" {
			return head + ": " + v.opaque(o, f)
		}
		head += document.Caveat(f)
		if len(body) > budget && budget >= minInline && isLog(a.Name, body) {
			return fmt.Sprintf("%s: the numbered lines that matter most; read(%s) takes a pattern or lines\n%s", head, o.Ref,
				text.Indent(logs.Log(strings.NewReader(body), min(budget, logExcerpt))))
		}
		body = uncoloured(body)
	}
	if len(body) > budget && budget < minInline {
		return fmt.Sprintf("%s: read(%s) has its text", head, o.Ref)
	}
	return head + "\n" + v.Cut(o.Ref, body, budget)
}

// opaque shows a picture to a model that can see, and describes anything else.
func (v *View) opaque(o Object, f core.File) string {
	format, media := document.Sniff(f)
	switch {
	case len(f.Data) == 0:
		return "empty, or no longer kept"
	case format == document.Document && v.Snap.Unextracted(o.Value.(core.Attachment).ID):
		return fmt.Sprintf("%s, still being read; read(%s) will have its text", media, o.Ref)
	case format == document.Document:
		return fmt.Sprintf("%s, in which no text has been found; a Worker can copy it to its machine", media)
	case format != document.Picture:
		return fmt.Sprintf("%s, not text; a Worker can copy it to its machine", media)
	case len(v.Snap.Attachments(o.Ref)) > 0:
		return "a picture too large to send as it is"
	case !v.Sighted:
		return "a picture, which this model is not shown"
	case len(v.Images) == maxImages:
		return fmt.Sprintf("a picture; read(%s) shows it", o.Ref)
	}
	if err := document.CheckPicture(f.Data); err != nil {
		return fmt.Sprintf("a picture that cannot be shown (%v); a Worker can copy it to its machine", err)
	}
	v.Images = append(v.Images, model.Image{Type: media, Data: f.Data})
	v.Mark(o.Ref, true)
	return fmt.Sprintf("picture %d of this message", len(v.Images))
}

// isLog tells a program's output from text that is best read from its start.
func isLog(name, body string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".log" || ext == ".out" || strings.Contains(body, "\x1b[") ||
		(ext == "" || ext == ".txt") && logs.Fails(strings.NewReader(body))
}

// uncoloured is a text by the lines that an excerpt numbers, without colour codes.
func uncoloured(s string) string {
	if !strings.ContainsAny(s, "\x1b\r") {
		return s
	}
	var b strings.Builder
	logs.WholeLines(s, func(_ int, line string) bool {
		b.WriteString(line + "\n")
		return true
	})
	return b.String()
}
