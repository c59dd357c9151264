package email

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"net/textproto"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"superagent/internal/core"
	"superagent/internal/text"
)

// The limits of one mail. Of a larger one, only the header is kept.
const (
	maxMail     = 36 << 20 // 25 MB of attachments, in base64
	maxHeader   = 256 << 10
	maxParts    = 1000
	maxForwards = 5
	maxBody     = 2 << 20
)

// The parser's library for tables keeps a cache of 640 KB from the start, even in a server that reads no mail.
func init() { twwidth.SetCacheCapacity(16) }

// letter is a mail, decoded.
type letter struct {
	header     textproto.MIMEHeader
	topResults int    // how many Authentication-Results stand together at the top
	charset    string // of the body, which is the best guess for a header that names none
	body       string
	files      []core.File
	calendar   string
	forwarded  bool
	// In a delivery report: the status part, and the Message-ID of the mail that it is about.
	status, original string
}

var errNotMail = errors.New("it does not start with a mail's header")

// parse decodes a mail. One whose body cannot be read is kept, with the reason and its source.
func parse(raw []byte, depth int) (*letter, error) {
	header, err := readHeader(raw)
	if err != nil {
		return nil, err
	}
	l := &letter{header: header, topResults: countTopResults(raw[:headerLength(raw)])}
	if len(raw) > maxMail {
		l.body = tooLarge
	} else if err := l.decode(raw, depth); err != nil {
		l.body += fmt.Sprintf(
			"\n[this mail could not be decoded, and is attached as it came: %s]",
			text.Line(err.Error(), 200),
		)
		l.files = append(
			l.files,
			core.File{Name: "original.eml", Type: "message/rfc822", Data: bytes.Clone(raw), Guest: true},
		)
	}
	l.body = strings.TrimSpace(strings.ReplaceAll(text.Valid(l.body), "\r\n", "\n"))
	if len(l.body) > maxBody {
		l.files = append(l.files, core.File{Name: "whole-text.txt", Type: "text/plain", Data: []byte(l.body), Guest: true})
		l.body = text.Head(l.body, maxBody) + "\n[the rest is in the attachment whole-text.txt]"
	}
	return l, nil
}

const tooLarge = "[this mail is larger than 36 MB, so only its header was read]"

type noErrors struct{}

func (noErrors) AddError(string, string, ...any)   {}
func (noErrors) AddWarning(string, string, ...any) {}

func readHeader(raw []byte) (textproto.MIMEHeader, error) {
	head := slices.Concat(raw[:headerLength(raw)], []byte("\r\n\r\n"))
	h, err := enmime.ReadHeader(bufio.NewReader(bytes.NewReader(head)), noErrors{})
	if err != nil ||
		!slices.ContainsFunc(
			[]string{"From", "To", "Subject", "Date", "Message-Id", "Received"},
			func(k string) bool { return h[k] != nil },
		) {
		return nil, errNotMail
	}
	return h, nil
}

func headerLength(raw []byte) (n int) {
	for line := range bytes.Lines(raw[:min(len(raw), maxHeader)]) {
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
		n += len(line)
	}
	return n
}

func (l *letter) decode(raw []byte, depth int) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	parser := enmime.NewParser(
		enmime.MaxMIMEParts(maxParts),
		enmime.DisableCharacterDetection(true),
		enmime.MaxStoredPartErrors(1),
		enmime.MultipartWOBoundaryAsSinglePart(true),
		enmime.SetReadPartErrorPolicy(enmime.AllowCorruptTextPartErrorPolicy),
		enmime.SetCustomParseMediaType(parseMediaType),
	)
	root, err := parser.ReadParts(bytes.NewReader(raw))
	if err == nil {
		l.body = l.walk(root, depth)
	}
	return err
}

// walk returns a part's text, and collects its files.
func (l *letter) walk(p *enmime.Part, depth int) string {
	kind := cmp.Or(strings.ToLower(p.ContentType), "text/plain")
	inline := p.Disposition != "attachment" && (p.FileName == "" || p.Parent == nil)
	report := strings.HasPrefix(strings.ToLower(l.header.Get("Content-Type")), "multipart/report")
	switch {
	case p.FirstChild != nil:
		return l.children(p, depth)
	case inline && (kind == "text/plain" || strings.HasPrefix(kind, "multipart/")):
		l.charset = cmp.Or(l.charset, p.Charset)
		return unflow(toUTF8(string(p.Content), ""), p.Header.Get("Content-Type"))
	case inline && kind == "text/html":
		l.charset = cmp.Or(l.charset, p.Charset)
		return htmlText(p.Content)
	case strings.HasSuffix(kind, "delivery-status"):
		l.status = string(p.Content)
		return l.status
	case kind == "text/rfc822-headers" || strings.HasPrefix(kind, "message/") && (report || l.status != "" || l.fromDaemon()):
		h, _ := readHeader(p.Content)
		l.original = cmp.Or(l.original, firstID(h.Get("Message-Id")))
	case kind == "text/calendar" || kind == "application/ics" || strings.HasSuffix(strings.ToLower(p.FileName), ".ics"):
		l.calendar = cmp.Or(l.calendar, string(p.Content))
		p.FileName = cmp.Or(p.FileName, "invite.ics")
	case kind == "message/rfc822" && depth < maxForwards:
		if inner, err := parse(p.Content, depth+1); err == nil {
			l.forwarded = true
			l.files = append(l.files, inner.files...)
			l.calendar = cmp.Or(l.calendar, inner.calendar)
			if p.FileName != "" {
				l.attach(p, kind)
			}
			return fmt.Sprintf("---------- Forwarded message ----------\nFrom: %s\nDate: %s\nSubject: %s\nTo: %s\n\n%s",
				inner.field("From"), inner.field("Date"), inner.field("Subject"), inner.field("To"), inner.body)
		}
	}
	l.attach(p, kind)
	return ""
}

// children joins the texts of a multipart, or picks among its alternatives.
func (l *letter) children(p *enmime.Part, depth int) string {
	var texts []string
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		if s := l.walk(child, depth); strings.TrimSpace(s) != "" {
			texts = append(texts, s)
		}
	}
	if strings.EqualFold(p.ContentType, "multipart/alternative") && len(texts) > 0 {
		return fullest(texts)
	}
	return strings.Join(texts, "\n\n")
}

func (l *letter) attach(p *enmime.Part, kind string) {
	if len(p.Content) > 0 || p.FileName != "" {
		name := cmp.Or(text.Line(toUTF8(p.FileName, l.charset), 255), "part-"+p.PartID)
		l.files = append(l.files, core.File{Name: name, Type: kind, Data: p.Content})
	}
}

// unflow joins the lines that format=flowed wrapped. Quoted lines stay as they are.
func unflow(body, contentType string) string {
	params := strings.NewReplacer(`"`, "", " ", "").Replace(strings.ToLower(contentType))
	if !strings.Contains(params, "format=flowed") {
		return body
	}
	var b strings.Builder
	lines := strings.Split(strings.ReplaceAll(body, "\r\n", "\n"), "\n")
	for i, line := range lines {
		soft := strings.HasSuffix(line, " ") && line != "-- " && line[0] != '>' && i+1 < len(lines) &&
			!strings.HasPrefix(lines[i+1], ">") &&
			lines[i+1] != "-- "
		line = strings.TrimPrefix(line, " ")
		if !soft {
			line += "\n"
		} else if strings.Contains(params, "delsp=yes") {
			line = strings.TrimSuffix(line, " ")
		}
		b.WriteString(line)
	}
	return b.String()
}

// field is a header's value as one line of text.
func (l *letter) field(name string) string {
	return text.Line(text.Valid(decodeHeader(l.header.Get(name), l.charset)), 2000)
}

// people lists the addresses in a header, folded. Names are decoded only after the addresses have
// been found, so that an encoded name cannot pose as one.
func (l *letter) people(name string) (all []*mail.Address) {
	parser := mail.AddressParser{WordDecoder: wordDecoder}
	for _, value := range l.header[name] {
		value = recodeUnknown(toUTF8(value, l.charset), l.charset)
		found, err := parser.ParseList(value)
		if err != nil {
			found, _ = enmime.ParseAddressList(value) // it mends the usual mistakes
		}
		all = append(all, found...)
	}
	for _, a := range all {
		a.Address = fold(a.Address)
	}
	return all
}

// sender is who the mail claims to be from.
func (l *letter) sender() *mail.Address {
	return append(l.people("From"), &mail.Address{Name: l.field("From")})[0]
}

// messageIDs lists the IDs in a header, without their brackets. What could not be written back into
// a header is left out.
func messageIDs(value string) (ids []string) {
	if !strings.Contains(value, "<") {
		value = "<" + strings.TrimSpace(value) + ">"
	}
	for _, part := range strings.Split(value, "<")[1:] {
		id, _, closed := strings.Cut(part, ">")
		if closed && id != "" && len(id) <= 900 &&
			!strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' }) {
			ids = append(ids, id)
		}
	}
	return ids
}

func firstID(value string) string { return append(messageIDs(value), "")[0] }
