// Package document reads attachments for a model. A file's content arrives whole, or the text says in
// square brackets what is missing. Files come from strangers, so whatever one holds, reading it is bounded
// in time and memory and ends in text or an error, never a panic.
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"superagent/internal/core"
	"superagent/internal/text"
	"superagent/internal/text/charset"
)

const (
	// MaxText is the most text that is taken from one document.
	MaxText = 2 << 20
	// maxTime is how long taking it out may last.
	maxTime = time.Minute
)

// Format is how a file can be shown.
type Format int

// The formats.
const (
	Opaque   Format = iota // it can only be described
	Plain                  // it is text as it stands
	Picture                // in a type that models take
	Document               // Text can read it
)

const (
	pdfType  = "application/pdf"
	zipType  = "application/zip"
	htmlType = "text/html"
)

// Sniff tells a file's format and media type by its first bytes, since senders' claims are often wrong.
func Sniff(f core.File) (Format, string) {
	media, _, _ := strings.Cut(http.DetectContentType(f.Data), ";")
	ext := strings.ToLower(path.Ext(f.Name))
	head := text.Head(string(f.Data[:min(len(f.Data), 513)]), 512)
	// Markdown and templates may open with a tag too, and must keep their lines.
	wholePage := media == htmlType && (ext == "" || strings.Contains(strings.ToLower(head), "<html"))
	switch {
	case media == "image/png" || media == "image/jpeg" || media == "image/gif" || media == "image/webp":
		return Picture, media
	case media == pdfType || media == zipType:
		return Document, media
	case ext == ".pdf" && strings.Contains(head, "%PDF-"): // some servers put a line before it
		return Document, pdfType
	case !textual(head, media, label(f)):
		return Opaque, media
	case ext == ".html" || ext == ".htm" || wholePage:
		return Document, htmlType
	}
	return Plain, "text/plain"
}

// textual does not go by the media type alone, for which "BMI,age" is a bitmap and a backspace is binary.
func textual(head, media, label string) bool {
	switch {
	case strings.HasPrefix(strings.ToLower(label), "utf-16"):
		return true
	case charset.Binary([]byte(head)):
		return false
	}
	return strings.HasPrefix(media, "text/") || utf8.ValidString(head) || !strings.ContainsFunc(head, isControl)
}

func isControl(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r\f\b\x1a\x1b", r) }

// label is the charset that a file's sender named, or "".
func label(f core.File) string {
	_, parameters, _ := mime.ParseMediaType(f.Type) // a malformed type names none
	return parameters["charset"]
}

// Decode is the text of a Plain file.
func Decode(f core.File) string {
	// Programs from the days of DOS end a file with Ctrl-Z.
	return text.Valid(strings.TrimSuffix(charset.Detect(f.Data, label(f)).Decode(f.Data), "\x1a"))
}

// Caveat is what to add to the heading above a Plain file's text: nothing, or a remark in brackets.
func Caveat(f core.File) string {
	if format, _ := Sniff(f); format != Plain {
		return ""
	}
	if caveat := charset.Detect(f.Data, label(f)).Caveat(); caveat != "" {
		return " (" + caveat + ")"
	}
	return ""
}

// Text reads a Document. It may take seconds, so it does not belong in a transaction.
func Text(ctx context.Context, f core.File) (string, error) {
	s, _, err := read(ctx, f)
	return s, err
}

// read also gives the numbers of the pages that are only pictures.
func read(ctx context.Context, f core.File) (s string, scans []int, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	var out page
	err = guarded(func() (err error) {
		switch _, media := Sniff(f); media {
		case pdfType:
			scans, err = readPDF(ctx, f.Data, &out)
			return err
		case htmlType:
			readHTML(f, &out)
			return nil
		case zipType:
			return readZip(ctx, f, &out)
		}
		return errors.New("it is not a PDF, HTML, zip or office file")
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errors.New("it takes more than a minute to read")
	}
	if err != nil && len(out.written) == 0 {
		return "", nil, err
	}
	out.endLook()
	s = text.Valid(string(bytes.TrimRight(out.written, " \t\r\n")))
	if out.full() {
		s += cutNote
	} else if err != nil {
		s += fmt.Sprintf("\n[the rest could not be read: %s]", reason(err))
	}
	return s, scans, nil
}

// guarded keeps a library's panic over one file from ending the server.
func guarded(read func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the file is damaged: %v", p)
		}
	}()
	return read()
}

func reason(err error) string { return text.Line(text.Valid(err.Error()), 200) }

// Content is what was taken out of a file, to be stored beside it.
type Content struct {
	// Text is a Document's text, or why it has none.
	Text string
	// Pictures stand in for what a model cannot be sent: a PDF's scanned pages, or an oversized Picture.
	// Each one's name says which part it shows.
	Pictures []core.File
}

// Read takes out all that a model can be shown of a file and is too slow to work out each time.
// It may take two minutes, so it does not belong in a transaction.
func Read(ctx context.Context, f core.File) Content {
	switch format, _ := Sniff(f); {
	case format == Picture:
		return Content{Pictures: fit(f.Data)}
	case format != Document || f.Text != "":
		return Content{}
	}
	s, scans, err := read(ctx, f)
	if err != nil {
		return Content{Text: "[its text could not be read: " + reason(err) + "]"}
	}
	pictures, err := drawPages(ctx, f.Data, scans)
	if err != nil {
		s += fmt.Sprintf("\n[no picture was made of page %d or any later one: %s]", scans[len(pictures)], reason(err))
	}
	return Content{Text: s, Pictures: pictures}
}

// Downloaded gives the text of a file from the web, and says whether the file holds more than that text
// and so should be kept as an attachment.
func Downloaded(ctx context.Context, f core.File) (s string, keep bool, err error) {
	switch format, media := Sniff(f); format {
	case Plain:
		return Decode(f), false, nil
	case Document:
		s, scans, err := read(ctx, f)
		return s, media == zipType || len(scans) > 0, err
	}
	return "", true, nil
}
