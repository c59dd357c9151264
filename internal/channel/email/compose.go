package email

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"mime"
	"net/mail"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"superagent/internal/channel"
	"superagent/internal/channel/markup"
	"superagent/internal/core"
	"superagent/internal/text"
	"superagent/internal/text/ical"
)

// outgoing is a mail ready to go.
type outgoing struct {
	id         string
	recipients []string
	raw        []byte
}

func (b *mailbox) compose(m channel.Message) (o outgoing, err error) {
	r, err := routeOf(m)
	if err != nil {
		return o, err
	}
	answersInvitation := slices.ContainsFunc(m.Files, func(f core.File) bool { return f.Type == ical.ReplyType })
	if answersInvitation || (m.Quote != nil && !m.Quote.Forward && b.Owner == "") {
		m.Quote = nil
	}
	if answersInvitation {
		r.Cc = nil
	}
	plain, rich := b.body(m)
	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	msg.SetBodyString(gomail.TypeTextPlain, plain)
	msg.AddAlternativeString(gomail.TypeTextHTML, rich)
	for _, f := range m.Files {
		if slices.Contains([]string{ical.ReplyType, ical.RequestType, ical.CancelType}, f.Type) {
			msg.AddAlternativeString(gomail.ContentType(f.Type), string(f.Data)) // clients act on it only so
			continue
		}
		kind, _, _ := mime.ParseMediaType(f.Type)
		if kind == "" || strings.HasPrefix(kind, "message/") || strings.HasPrefix(kind, "multipart/") {
			kind = "application/octet-stream" // those two may not be sent in base64
		}
		msg.AttachReadSeeker(text.Line(f.Name, 150), bytes.NewReader(f.Data),
			gomail.WithFileContentType(gomail.ContentType(kind)))
	}
	o.id = m.Key + b.Address[strings.LastIndexByte(b.Address, '@'):]
	o.recipients = slices.Concat(r.To, r.Cc)
	msg.FromMailAddress(&mail.Address{Name: text.Line(cmp.Or(b.DisplayName, b.Owner), 100), Address: b.Address})
	if err := msg.To(r.To...); err != nil {
		return o, err
	}
	if len(r.Cc) > 0 {
		if err := msg.Cc(r.Cc...); err != nil {
			return o, err
		}
	}
	msg.Subject(text.Line(subjectOf(m), 900))
	msg.SetMessageIDWithValue(o.id)
	submitted := "auto-generated"
	if n := len(r.References); n > 0 {
		msg.SetGenHeaderPreformatted(gomail.HeaderInReplyTo, "<"+r.References[n-1]+">")
		msg.SetGenHeaderPreformatted(gomail.HeaderReferences, "<"+strings.Join(r.References, ">\r\n <")+">")
		submitted = "auto-replied"
	}
	if b.Owner == "" { // what a person approved in their own name is not automatic
		msg.SetGenHeader("Auto-Submitted", submitted)
		msg.SetGenHeader("X-Auto-Response-Suppress", "All")
	}
	var raw bytes.Buffer
	_, err = msg.WriteTo(&raw)
	o.raw = raw.Bytes()
	return o, err
}

// routeOf says who gets a message, and which mails it follows.
func routeOf(m channel.Message) (route, error) {
	r := readRoute(m.To.Route)
	switch {
	case len(m.Recipients.To) > 0:
		r.To, r.Cc = m.Recipients.To, m.Recipients.Cc
	case m.To.Route == "" && m.To.Account != "":
		r.To = []string{m.To.Account}
	case len(r.To) == 0 || (m.To.Thread == "" && m.To.Account == ""):
		return r, errors.New("there is nobody to send it to: answer a mail, or write to CHANNEL:ADDRESS")
	}
	for _, address := range slices.Concat(r.To, r.Cc) {
		if !plainAddress(address) {
			return r, fmt.Errorf("%.60q is not one plain mail address", address)
		}
	}
	return r, nil
}

func subjectOf(m channel.Message) string {
	lower := strings.ToLower(m.Subject)
	switch {
	case m.Quote != nil && m.Quote.Forward:
		return cmp.Or(m.Subject, "Fwd: "+m.Quote.Subject)
	case m.To.Route == "" && m.To.Account != "":
		return cmp.Or(m.Subject, text.Line(m.Text, 60))
	case strings.HasPrefix(lower, "re:") || strings.HasPrefix(lower, "aw:"):
		return m.Subject
	}
	return "Re: " + m.Subject
}

// maxQuote bounds what an answer repeats of a long chain. A forward has the whole.
const maxQuote = 32 << 10

// body gives a mail's text and its HTML: the message, the signature, and then the quote, which is never Markdown.
func (b *mailbox) body(m channel.Message) (plain, rich string) {
	asHTML := func(s string) string { return strings.ReplaceAll(html.EscapeString(s), "\n", "<br>\n") }
	plain, rich = m.Text, markdownHTML(m.Text)
	if signature := strings.TrimSpace(b.Signature); signature != "" && !strings.HasSuffix(strings.TrimSpace(m.Text), signature) {
		plain += "\n\n-- \n" + signature
		rich += "<p>-- <br>\n" + asHTML(signature) + "</p>\n"
	}
	q := m.Quote
	if q == nil {
		return plain, rich
	}
	date := q.Time.Format("Mon, 2 Jan 2006 at 15:04")
	if q.Forward {
		whole := fmt.Sprintf("---------- Forwarded message ----------\n%sDate: %s\nSubject: %s\n\n%s", q.Header, date, q.Subject, q.Text)
		return plain + "\n\n" + whole, rich + "<div>" + asHTML(whole) + "</div>\n"
	}
	lead, quoted := fmt.Sprintf("On %s, %s wrote:", date, text.Line(q.Author, 100)), text.Clip(q.Text, maxQuote)
	return plain + "\n\n" + lead + "\n> " + strings.ReplaceAll(quoted, "\n", "\n> "),
		rich + "<p>" + asHTML(lead) + "</p>\n<blockquote type=\"cite\">" + asHTML(quoted) + "</blockquote>\n"
}

// markdownHTML renders Markdown, in which HTML stays text and a picture is only its address: a client
// would fetch it unasked.
func markdownHTML(markdown string) string {
	var b strings.Builder
	converter := goldmark.New(
		goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Linkify),
		goldmark.WithRendererOptions(htmlrenderer.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(inert{}, 1))),
	)
	_ = converter.Convert([]byte(markup.Literal(markdown)), &b) // a Builder takes every write
	return b.String()
}

type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindRawHTML, ast.KindHTMLBlock, ast.KindImage} {
		r.Register(kind, asText)
	}
}

func asText(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var s string
	switch n := node.(type) {
	case *ast.RawHTML:
		s = string(n.Segments.Value(source))
	case *ast.HTMLBlock:
		s = string(n.Lines().Value(source))
		if n.HasClosure() {
			s += string(n.ClosureLine.Value(source))
		}
	case *ast.Image:
		s = " (" + string(n.Destination) + ")"
	}
	if entering {
		return ast.WalkContinue, nil
	}
	_, err := w.WriteString(strings.ReplaceAll(html.EscapeString(s), "\n", "<br>\n"))
	return ast.WalkContinue, err
}
