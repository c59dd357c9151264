package panel

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	chatmarkup "superagent/internal/channel/markup"
)

// maxMarkdown is the longest text that is parsed, since some texts take quadratic time.
const maxMarkdown = 16 << 10

// converter has no parser for HTML, which therefore stays text.
var converter = sync.OnceValue(func() goldmark.Markdown {
	blocks := slices.DeleteFunc(parser.DefaultBlockParsers(),
		func(v util.PrioritizedValue) bool { return v.Value == parser.NewHTMLBlockParser() })
	inlines := slices.DeleteFunc(parser.DefaultInlineParsers(),
		func(v util.PrioritizedValue) bool { return v.Value == parser.NewRawHTMLParser() })
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(parser.WithBlockParsers(blocks...), parser.WithInlineParsers(inlines...),
			parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
		goldmark.WithExtensions(extension.Strikethrough, extension.Linkify,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(html.WithHardWraps()),
	)
})

func markdown(words string) markup {
	if len(words) > maxMarkdown {
		return `<p class="plain">` + linked(words) + `</p>`
	}
	source := []byte(chatmarkup.Literal(words))
	document := converter().Parser().Parse(text.NewReader(source))
	disarm(document, source)
	var b strings.Builder
	_ = converter().Renderer().Render(&b, source, document) // a Builder takes every write
	return linkIDs(b.String())
}

// disarm makes pictures into links, and links to anything but the web or mail into their text.
func disarm(parent ast.Node, source []byte) {
	for node := parent.FirstChild(); node != nil; {
		next := node.NextSibling()
		disarm(node, source)
		switch n := node.(type) {
		case *ast.Image:
			relink(n, n.Destination)
		case *ast.Link:
			relink(n, n.Destination)
		case *ast.AutoLink:
			if n.AutoLinkType == ast.AutoLinkURL && !outward(n.URL(source)) {
				parent.ReplaceChild(parent, n, ast.NewString(n.Label(source)))
			}
		}
		node = next
	}
}

func relink(old ast.Node, destination []byte) {
	var into ast.Node = ast.NewEmphasis(1)
	if outward(destination) {
		link := ast.NewLink()
		link.Destination, link.Title, into = destination, destination, link
	}
	if !old.HasChildren() {
		old.AppendChild(old, ast.NewString(destination))
	}
	for old.HasChildren() {
		into.AppendChild(into, old.FirstChild())
	}
	old.Parent().ReplaceChild(old.Parent(), old, into)
}

func outward(address []byte) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(string(address)), ":")
	return len(scheme) < len(address) && (scheme == "https" || scheme == "http" || scheme == "mailto")
}

// idPattern matches an ID, or else a stretch in which none may be linked. A session's is left out, since S3 most
// often means something else.
var idPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<a .*?</a>|<[^>]*>|[/=_-]\w+|\b[THWJAONPREC][1-9]\d{0,11}\b(?:-\w)?`)
})

// linkIDs makes each ID a link, in HTML whose text and attributes are already escaped.
func linkIDs(safe string) markup {
	return markup(idPattern().ReplaceAllStringFunc(safe, func(match string) string {
		if match[0] < 'A' || match[0] > 'Z' || strings.Contains(match, "-") {
			return match
		}
		return string(idLink(match))
	}))
}

// linked is plain text with its IDs as links. It is for what code or a model wrote: people's words are shown as they are.
func linked(words string) markup { return linkIDs(templ.EscapeString(words)) }
