package document

import (
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"superagent/internal/core"
	"superagent/internal/text"
)

// WebPage is a fetched page, read.
type WebPage struct {
	// Content is its own text, and Menus that of the navigation and the footer around it. Links are absolute.
	Content, Menus string
	// NeedsBrowser says that it has scripts and next to no text, so that they most likely draw it.
	NeedsBrowser bool
}

// site is the state of reading such a page.
type site struct {
	base           *url.URL
	content, menus page
	// These count the elements that are open.
	inMenus, inContent int
	scripted           bool
	asksForScripts     bool
}

// A page with fewer words than this is taken for an empty shell. One that says that it wants scripts may have more.
const (
	fewWords  = 25
	someWords = 100
)

// ReadWebPage reads a file that came from an address, and reports false if it is not HTML. It reads the
// whole page: a guess at what is the article would lose the price in a box beside it.
func ReadWebPage(f core.File, address string) (WebPage, bool) {
	if _, media := Sniff(f); media != htmlType {
		return WebPage{}, false
	}
	s := &site{}
	s.base, _ = url.Parse(address)
	readSite(f, &s.content, s)
	p := WebPage{Content: text.Valid(string(s.content.written)), Menus: text.Valid(string(s.menus.written))}
	if s.content.full() || s.menus.full() {
		p.Content += cutNote
	}
	words := text.Words(p.Content)
	p.NeedsBrowser = s.scripted && (words < fewWords || (s.asksForScripts && words < someWords))
	return p, true
}

// enter follows the elements that matter only in a fetched page.
func (w *webPage) enter(source *html.Tokenizer, element atom.Atom, kind html.TokenType) {
	s := w.site
	step := map[html.TokenType]int{html.StartTagToken: 1, html.EndTagToken: -1}[kind]
	switch element {
	case atom.Base:
		if base, err := url.Parse(s.absolute(attribute(source, "href"))); err == nil && base.Host != "" {
			s.base = base
		}
	case atom.Script:
		s.scripted = true
	case atom.Noscript:
		s.asksForScripts = true
		source.NextIsNotRawText() // its content is markup like any other
	case atom.Main, atom.Article:
		s.inContent = max(s.inContent+step, 0)
		if element == atom.Main {
			s.inMenus = 0 // a menu that was never closed ends here
		}
	case atom.Nav, atom.Footer:
		if element == atom.Nav || s.inContent == 0 { // an article's footer is part of it
			s.inMenus = max(s.inMenus+step, 0)
		}
	}
	out := &s.content
	if s.inMenus > 0 {
		out = &s.menus
	}
	if out != w.out {
		w.out.line()
		w.out = out
	}
}

func (s *site) absolute(link string) string {
	if s == nil || s.base == nil || link == "" {
		return link
	}
	whole, err := s.base.Parse(link)
	if err != nil {
		return link
	}
	return strings.ReplaceAll(whole.String(), " ", "%20")
}
