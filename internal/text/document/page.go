package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"superagent/internal/text"
)

const maxColumns = 1 << 14 // Excel's own limit

// page collects text up to MaxText. A table's row is a line with a tab between cells. Empty cells count,
// or a figure would stand under the wrong heading. Separators are written only once text follows them.
type page struct {
	written []byte
	gap     string // the space or line break that is due
	tabs    int    // the tabs that are due
	inline  int    // how many open cells or notes keep their text on one line
	fresh   bool   // nothing has been written since a cell or a note began
	look    look   // of the last text
}

// look is formatting that changes what a text means.
type look struct {
	raised bool // a superscript: 10⁶ must not become 106
	struck bool
	hidden bool
	symbol bool // in the Symbol font, where "mg" is drawn as "μg"
}

// cutNote ends the text of a page that is full.
const cutNote = "\n[the rest of the text is left out: it passes 2 MB]"

func (p *page) full() bool { return len(p.written) > MaxText-4 }

func (p *page) put(s string) { p.written = append(p.written, text.Head(s, MaxText-len(p.written))...) }

func (p *page) addf(format string, args ...any) { p.add(fmt.Sprintf(format, args...)) }

// add writes ordinary text.
func (p *page) add(s string) { p.addAs(look{}, s) }

// addAs writes text with its white space, unless it has to stay on one line.
func (p *page) addAs(l look, s string) {
	if p.inline > 0 {
		p.flow(l, s)
	} else {
		p.write(l, s)
	}
}

// flow collapses white space as a browser does.
func (p *page) flow(l look, s string) {
	if strings.TrimLeftFunc(s, unicode.IsSpace) != s {
		p.space()
	}
	p.write(l, oneLine(s))
	if strings.TrimRightFunc(s, unicode.IsSpace) != s {
		p.space()
	}
}

func oneLine(s string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(s) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}

func (p *page) write(l look, s string) {
	if s == "" || p.full() {
		return
	}
	if l.struck != p.look.struck || l.hidden != p.look.hidden {
		p.endLook()
	}
	if len(p.written) > 0 {
		p.put(p.gap)
	}
	p.put(strings.Repeat("\t", min(p.tabs, maxColumns)))
	switch {
	case l.hidden && !p.look.hidden:
		p.put("[hidden: ")
	case l.struck && !p.look.struck:
		p.put("[struck out: ")
	}
	if l.raised && !p.look.raised && strings.ContainsAny(s[:1], "0123456789+-") {
		p.put("^")
	}
	if l.symbol {
		s = strings.Map(fromSymbolFont, s)
	}
	p.put(s)
	p.gap, p.tabs, p.fresh, p.look = "", 0, false, l
}

// endLook closes the bracket around hidden or struck text.
func (p *page) endLook() {
	if p.look.struck || p.look.hidden {
		p.put("]")
	}
	p.look = look{}
}

func (p *page) space() {
	if p.gap == "" && !p.fresh {
		p.gap = " "
	}
}

// line ends a line or a paragraph.
func (p *page) line() {
	p.endLook()
	switch {
	case p.inline > 0:
		p.space()
	case !p.fresh:
		p.gap = "\n"
	}
}

// heading writes a line of our own, in brackets.
func (p *page) heading(format string, args ...any) {
	p.line()
	p.add("[" + oneLine(fmt.Sprintf(format, args...)) + "]")
	p.line()
}

// aside writes a note in brackets in the middle of a line, such as "[comment: too low]".
func (p *page) aside(name string, content func()) {
	p.space()
	p.add("[" + name + ":")
	p.put(" ")
	p.inline++
	p.gap, p.fresh = "", true
	content()
	p.inline--
	p.endLook()
	p.put("]")
	p.gap, p.fresh = "", false
}

// newRow begins a table's row.
func (p *page) newRow() {
	p.endRow()
	p.fresh = p.fresh || p.inline == 0
}

// endRow ends a table's row. A table inside a cell stays on the outer row's line.
func (p *page) endRow() {
	if p.inline == 0 {
		p.tabs, p.fresh = 0, false
	}
	p.line()
}

// skip moves on by some columns.
func (p *page) skip(columns int) {
	p.endLook()
	switch {
	case p.inline > 0:
		if !p.fresh {
			p.gap = " | "
		}
		return
	case !p.fresh:
		p.gap = ""
	}
	p.tabs += min(columns, maxColumns)
	p.fresh = true
}

// cell keeps a cell's paragraphs on the row's line.
func (p *page) cell(content func()) {
	p.inline++
	content()
	p.inline--
}

// link writes where the last words lead, unless they say so themselves.
func (p *page) link(address string) {
	shown := strings.TrimSuffix(strings.TrimPrefix(address, "mailto:"), "/")
	if !bytes.HasSuffix(bytes.TrimSuffix(p.written, []byte("/")), []byte(shown)) {
		p.space()
		p.add("(" + text.Line(address, 2000) + ")")
	}
}

// unread marks the place of something that is not text, with the description that its author gave it.
func (p *page) unread(what, description string) {
	if description = text.Line(description, 1000); description != "" {
		description = ": " + description
	}
	p.addf("[%s, not shown%s]", what, description)
}
