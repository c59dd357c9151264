// Package markup fits Markdown to a chat service: it splits it to the service's limit and renders
// it in the service's dialect. No text is lost, and nothing in the text becomes the service's own
// markup unless it was Markdown for it.
package markup

import (
	"cmp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"superagent/internal/text"
)

// UTF16 counts as JavaScript does, which is the strictest reading of a limit in "characters".
func UTF16(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Split cuts Markdown into parts that each measure at most limit. It cuts between paragraphs, else
// lines, words or characters, and closes and reopens a code fence that it cuts through. Only blank
// space at the cuts is dropped. The measure sees whole parts, so it may render them first.
func Split(markdown string, limit int, measure func(string) int) []string {
	// No part is longer than the window, which keeps the time linear whatever the measure.
	s := splitter{limit: limit, window: 32 * max(limit, 1), measure: measure}
	if strings.TrimSpace(markdown) == "" {
		return nil
	}
	if len(markdown) <= s.window && measure(markdown) <= limit {
		return []string{markdown}
	}
	var parts []string
	for rest := s.dedent(markdown); rest != ""; {
		n := s.cut(rest)
		part, open := s.part(rest[:n])
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
		rest, s.open = rest[n:], open
		line, after, _ := strings.Cut(text.Head(rest, limit), "\n")
		wholeLine := after != "" || len(rest) <= limit
		if wholeLine && open.closedBy(line) {
			rest, s.open = rest[len(line):], fence{} // the part's own closing fence stands for this one
		}
		if s.open.mark == "" {
			rest = strings.TrimLeft(rest, "\r\n")
		}
	}
	return parts
}

type splitter struct {
	limit, window int
	measure       func(string) int
	open          fence // the fence that the last cut fell in
}

type fence struct{ indent, mark, info string }

func (f fence) closedBy(line string) bool {
	line = strings.TrimSpace(line)
	return f.mark != "" && strings.HasPrefix(line, f.mark) && strings.Trim(line, f.mark[:1]) == ""
}

// after returns the fence that is open after line, given the one that was open before it.
func (s splitter) after(f fence, line string) fence {
	if f.mark != "" {
		if f.closedBy(line) {
			return fence{}
		}
		return f
	}
	bare := strings.TrimLeft(line, " \t")
	if !startsFence(bare) {
		return fence{}
	}
	info := strings.TrimLeft(bare, bare[:1])
	f = fence{indent: line[:len(line)-len(bare)], mark: bare[:len(bare)-len(info)], info: strings.TrimSpace(info)}
	// A fence too long to repeat in every part is cut like any other text.
	if f.mark[0] == '`' && strings.Contains(info, "`") || len(f.indent)+len(f.mark) > s.limit/4 {
		return fence{}
	}
	if len(f.info) > s.limit/8 {
		f.info = ""
	}
	return f
}

func startsFence(s string) bool { return strings.HasPrefix(s, "```") || strings.HasPrefix(s, "~~~") }

// dedent moves fenced blocks to the margin: reopened without its list, an indented fence is none.
func (s splitter) dedent(markdown string) string {
	var out strings.Builder
	var open fence
	for line := range strings.Lines(markdown) {
		next := s.after(open, line)
		out.WriteString(strings.TrimPrefix(line, cmp.Or(open.indent, next.indent)))
		open = next
	}
	return out.String()
}

// part makes a message of body, and returns the fence that it had to close.
func (s splitter) part(body string) (string, fence) {
	open := s.open
	for line := range strings.Lines(body) {
		open = s.after(open, line)
	}
	if s.open.mark != "" {
		body = s.open.mark + s.open.info + "\n" + body
	}
	if open.mark == "" {
		return strings.TrimRight(body, " \r\n"), open
	}
	return strings.TrimSuffix(body, "\n") + "\n" + open.mark, open
}

func (s splitter) fits(body string) bool {
	part, _ := s.part(body)
	return s.measure(part) <= s.limit
}

// cut returns how many bytes of rest go into the next part: always at least one character.
func (s splitter) cut(rest string) int {
	most := min(len(rest), s.window)
	good, bad := 0, most+1
	for try := min(max(s.limit, 1), most); bad-good > 1; try = min(2*max(good, 1), (good+bad+1)/2) {
		if bad > most && 2*good >= most {
			try = most
		}
		if s.fits(text.Head(rest, try)) {
			good = try
		} else {
			bad = try
		}
	}
	head := text.Head(rest, good)
	if head == "" {
		_, size := utf8.DecodeRuneInString(rest)
		return size
	}
	if len(head) == len(rest) {
		return len(rest)
	}
	for _, gap := range []string{"\n\n", "\n", ". ", "。", " "} {
		at := strings.LastIndex(head, gap)
		if at < len(head)/2 {
			continue
		}
		n := at + len(gap)
		if gap[0] != '\n' && startsFence(rest[n:]) {
			continue // at the start of a part these would turn into a fence
		}
		if last := strings.LastIndex(head[:at], "\n") + 1; last > 0 && startsFence(head[last:]) {
			if _, open := s.part(head[:n]); open.mark != "" {
				n = last // a block that has only just opened goes whole to the next part
			}
		}
		if s.fits(head[:n]) {
			return n
		}
	}
	return len(head)
}
