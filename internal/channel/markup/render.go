package markup

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Dialect is how one service writes what Markdown can say. A nil function leaves plain text.
type Dialect struct {
	Escape               func(text string) string // makes the service show text as it is
	Bold, Italic, Strike [2]string                // what opens and what closes
	Code                 func(code string) string // given the code unescaped, as Block is
	Block                func(language, code string) string
	Link                 func(label, url string) string // the label is rendered, or empty for a bare address
	Quote                func(rendered string) string
	Pairing              Pairing
}

var markdownParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table, extension.Linkify)).Parser()
})

// Render writes Markdown in the dialect. HTML in it is shown as text.
func (d Dialect) Render(markdown string) string {
	r := renderer{Dialect: d, src: []byte(Literal(markdown))}
	out := strings.TrimRight(r.blocks(markdownParser().Parse(source.NewReader(r.src)), "\n\n"), "\n")
	if strings.TrimSpace(out) == "" {
		return r.escape(markdown) // services refuse an empty message
	}
	return out
}

// Split cuts Markdown so that each part, rendered or as plain text, is within limit UTF-16 units.
func (d Dialect) Split(markdown string, limit int) []string {
	return Split(markdown, limit, func(part string) int {
		if plain := UTF16(part); plain > limit {
			return plain // without parsing, which is quadratic in some texts
		}
		return UTF16(d.Render(part))
	})
}

type renderer struct {
	Dialect
	src    []byte
	quoted bool // no service nests quotes
	bold   bool
	atRisk string // the marks that the service might pair in this block
}

func (r renderer) escape(s string) string {
	if r.Escape == nil {
		return s
	}
	return r.Escape(s)
}

func (r renderer) blocks(parent ast.Node, gap string) string {
	var out []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if s := r.block(n); s != "" {
			out = append(out, s)
		}
	}
	return strings.Join(out, gap)
}

func (r renderer) block(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Heading:
		return r.strong(n)
	case *ast.ThematicBreak:
		return "———"
	case *ast.FencedCodeBlock:
		return r.codeBlock(string(n.Language(r.src)), n)
	case *ast.CodeBlock:
		return r.codeBlock("", n)
	case *ast.HTMLBlock:
		html := n.Lines().Value(r.src)
		if n.HasClosure() {
			html = append(html, n.ClosureLine.Value(r.src)...)
		}
		return r.escape(strings.TrimRight(string(html), "\n"))
	case *ast.LinkReferenceDefinition:
		return r.escape("[" + string(unescape(n.Label)) + "]: " + string(unescape(n.Destination)))
	case *ast.Blockquote:
		if r.quoted {
			return r.blocks(n, "\n\n")
		}
		r.quoted = true
		if r.Quote != nil {
			return r.Quote(r.blocks(n, "\n\n"))
		}
		return "> " + strings.ReplaceAll(r.blocks(n, "\n\n"), "\n", "\n> ")
	case *ast.List:
		return r.list(n)
	case *gfm.Table:
		return r.blocks(n, "\n")
	case *gfm.TableHeader, *gfm.TableRow:
		var cells []string
		for cell := n.FirstChild(); cell != nil; cell = cell.NextSibling() {
			if n.Kind() == gfm.KindTableHeader {
				cells = append(cells, r.strong(cell))
			} else {
				cells = append(cells, r.inlines(cell))
			}
		}
		return strings.Join(cells, " | ")
	}
	return r.inlines(node)
}

func (r renderer) list(list *ast.List) string {
	indent := ""
	for up := list.Parent(); up != nil && len(indent) < 12; up = up.Parent() {
		if up.Kind() == ast.KindList {
			indent += "  "
		}
	}
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		mark := "• "
		if list.IsOrdered() {
			mark = r.number(list, item, len(items)) + ". "
		}
		items = append(items, indent+mark+r.blocks(item, "\n"))
	}
	return strings.Join(items, "\n")
}

// number is an item's number as it was written, since "3. … 7. …" names two steps. Only a list that
// repeats its first number is counted.
func (r renderer) number(list *ast.List, item ast.Node, index int) string {
	rest := bytes.TrimLeft(r.src[max(item.Pos(), 0):], " \t")
	written := string(rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))])
	if written == "" || written == strconv.Itoa(list.Start) {
		return strconv.Itoa(list.Start + index)
	}
	return written
}

var languageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w+#.-]{1,24}$`) })

func (r renderer) codeBlock(language string, n ast.Node) string {
	code := strings.TrimSuffix(string(n.Lines().Value(r.src)), "\n")
	if r.Block == nil || code == "" {
		return r.escape(code)
	}
	if !languageName().MatchString(language) {
		language = ""
	}
	return r.Block(language, code)
}

func (r renderer) strong(n ast.Node) string {
	if r.bold {
		return r.inlines(n)
	}
	r.bold = true
	return wrap(r.Bold, r.inlines(n))
}

func wrap(marks [2]string, s string) string {
	if s == "" {
		return ""
	}
	return marks[0] + s + marks[1]
}

func (r renderer) inlines(parent ast.Node) string {
	if parent.Type() == ast.TypeBlock {
		r.atRisk = r.pairable(parent)
	}
	// Neighbouring text is escaped as one: the parser may cut it in the middle of a dangerous word.
	var out, run strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			run.Write(unescape(n.Value(r.src)))
			if n.SoftLineBreak() || n.HardLineBreak() {
				run.WriteByte('\n')
			}
		case *ast.String:
			run.Write(n.Value)
		case *ast.RawHTML:
			run.Write(n.Segments.Value(r.src))
		default:
			out.WriteString(r.prose(run.String()) + r.inline(n))
			run.Reset()
		}
	}
	return out.String() + r.prose(run.String())
}

func unescape(b []byte) []byte {
	return util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(b)))
}

func (r renderer) inline(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Emphasis:
		if n.Level == 2 {
			return r.strong(n)
		}
		return wrap(r.Italic, r.inlines(n))
	case *gfm.Strikethrough:
		return wrap(r.Strike, r.inlines(n))
	case *ast.CodeSpan:
		var code []byte
		for c := n.FirstChild(); c != nil; c = c.NextSibling() {
			if t, ok := c.(*ast.Text); ok {
				code = append(code, t.Value(r.src)...)
			}
		}
		if r.Code == nil {
			return r.escape(string(code))
		}
		return r.Code(strings.ReplaceAll(string(code), "\n", " "))
	case *ast.Link:
		return r.link(r.inlines(n), string(unescape(n.Destination)))
	case *ast.Image:
		return r.link(r.inlines(n), string(unescape(n.Destination)))
	case *ast.AutoLink:
		return r.link("", string(n.Label(r.src)))
	}
	return r.inlines(node)
}

// link makes links of web addresses only: tg://user, !channel and the like would be pings.
func (r renderer) link(label, url string) string {
	web := strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
	switch {
	case web && r.Link != nil:
		return r.Link(label, strings.ReplaceAll(string(util.URLEscape([]byte(url), false)), "|", "%7C"))
	case label == "" || label == r.escape(url):
		return r.escape(url)
	}
	return label + " (" + r.escape(url) + ")"
}

// Fenced writes a block between the three backticks that most services know, and that code cannot end.
func Fenced(language, code string) string {
	return "```" + language + "\n" + strings.ReplaceAll(code, "``", "`\u200b`\u200b") + "\n```"
}

// Ticked writes code between single backticks, which code cannot end.
func Ticked(code string) string { return "`" + strings.ReplaceAll(code, "`", "ˋ") + "`" }

var notSpoken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?ms)```.*?```|^~~~.*?^~~~|`[^`\n]+`|^ {0,3}>>>.*|^ {0,3}>[^\n]*")
})

// Spoken returns a chat message without its quotes and code, where a mention asks for nothing. It
// follows the chat services and not CommonMark: a quote ends with its line.
func Spoken(message string) string { return notSpoken().ReplaceAllString(message, " ") }

// Names reports whether a message speaks to a handle such as "@agent", in any case, and not to a
// longer one that starts with it.
func Names(message, handle string) bool {
	if handle == "" {
		return false
	}
	rest := strings.ToLower(Spoken(message))
	for found := true; found; {
		_, rest, found = strings.Cut(rest, strings.ToLower(handle))
		if found && (rest == "" || rest[0] != '_' && !util.IsAlphaNumeric(rest[0])) {
			return true
		}
	}
	return false
}
