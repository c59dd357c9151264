package forgekit

import (
	"errors"
	"fmt"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	source "github.com/yuin/goldmark/text"

	"superagent/internal/channel/markup"
	"superagent/internal/core"
	"superagent/internal/forge"
	"superagent/internal/text"
)

const (
	maxBody   = 65_536 // characters; GitHub's limit, and the lowest
	maxPart   = 60_000 // leaves room for the marker and for lines about files
	maxInline = 16 << 10
	maxPings  = 10
	markStart = "<!-- superagent:"
)

var markdown = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(goldmark.WithExtensions(extension.Table))
})

func walk(src []byte, visit func(ast.Node) ast.WalkStatus) {
	_ = ast.Walk(
		markdown().Parser().Parse(source.NewReader(src)),
		func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering {
				return visit(n), nil
			}
			return ast.WalkContinue, nil
		},
	)
}

var namePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[^\w/])@([\w-]+)(/\w)?`) })

// Mentions reports whether body addresses login outside quotes, code and HTML comments.
func Mentions(body, login string) bool {
	name := strings.TrimSuffix(login, "[bot]")
	if !strings.Contains(strings.ToLower(body), "@"+strings.ToLower(name)) {
		return false
	}
	src := []byte(text.Head(body, 4*maxBody))
	var spoken strings.Builder
	walk(src, func(n ast.Node) ast.WalkStatus {
		t, ok := n.(*ast.Text)
		if ok {
			spoken.Write(t.Segment.Value(src))
		}
		if !ok || t.SoftLineBreak() || t.HardLineBreak() {
			spoken.WriteByte(' ')
		}
		if n.Kind() == ast.KindBlockquote || n.Kind() == ast.KindCodeSpan {
			return ast.WalkSkipChildren
		}
		return ast.WalkContinue
	})
	for _, m := range namePattern().FindAllStringSubmatch(spoken.String(), -1) {
		if strings.EqualFold(m[1], name) && m[2] == "" {
			return true
		}
	}
	return false
}

// Entities count because a forge looks for mentions after it has rendered the text.
var livePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`(?im)\bhttps?://[\w.-]+/[\w./@%-]*|<!--|<(?:img|picture)|!\[|(\B@|&#0*64;|&#x0*40;|&commat;)[\w&\\-]*/?|` +
			`^[ \t\r]*/[\w\r]+(?:[ \t]|$)`,
	)
})

// defused keeps text from pinging a team or a crowd, hiding words in a comment, or making the forge
// fetch an image, and a line from being one of GitLab's commands, such as /merge.
// Code stays as it is: nothing in it is live, and people copy it.
func defused(body string) string {
	inCode := make([]bool, len(body))
	mark := func(s source.Segment) {
		for i := s.Start; i < s.Stop; i++ {
			inCode[i] = true
		}
	}
	walk([]byte(body), func(n ast.Node) ast.WalkStatus {
		if t, ok := n.(*ast.Text); ok && n.Parent().Kind() == ast.KindCodeSpan {
			mark(t.Segment)
		} else if n.Kind() == ast.KindFencedCodeBlock || n.Kind() == ast.KindCodeBlock {
			for i := range n.Lines().Len() {
				mark(n.Lines().At(i))
			}
		}
		return ast.WalkContinue
	})
	var out strings.Builder
	done, pings := 0, 0
	for _, m := range livePattern().FindAllStringSubmatchIndex(body, -1) {
		found := body[m[0]:m[1]]
		switch {
		case inCode[m[0]], found[0] == 'h', found[0] == 'H':
			continue
		case found[0] == '<':
			found = "&lt;" + found[1:]
		case found[0] == '!':
			found = "!\u200b["
		case m[2] < 0:
			found = strings.Replace(found, "/", "\u200b/", 1)
		case found == "@":
		case found[0] == '@' && !strings.ContainsAny(found, `/&\`) && !strings.EqualFold(found, "@all") && pings < maxPings:
			pings++
		default:
			found = body[m[0]:m[3]] + "\u200b" + body[m[3]:m[1]]
		}
		out.WriteString(body[done:m[0]])
		out.WriteString(found)
		done = m[1]
	}
	return out.String() + body[done:]
}

// measure is never less than the characters of s once it is defused and its marks are escaped.
func measure(s string) int {
	n := utf8.RuneCountInString(s) + 3*strings.Count(s, "<") + strings.Count(s, "![")
	for _, grows := range `@&*_~\[|/` {
		n += strings.Count(s, string(grows))
	}
	return n
}

// Split cuts Markdown into parts that each fit a comment.
func Split(markdown string) []string { return markup.Split(markdown, maxPart, measure) }

// Marker opens each body that we send. Only there does it count, and no text can come before it.
func Marker(key string) string { return markStart + key + " -->" }

// Unmarked is a body of ours without its marker.
func Unmarked(body string) string {
	if _, rest, ok := strings.Cut(body, " -->"); ok && strings.HasPrefix(body, markStart) {
		return strings.TrimLeft(rest, "\r\n")
	}
	return body
}

// Compose returns a comment's body. Its files go inline or not at all.
func Compose(key, said string, files []core.File) string {
	said = markup.Literal(said)
	for _, f := range files {
		name := html.EscapeString(text.Line(f.Name, 100))
		content := string(f.Data[:min(len(f.Data), maxInline+1)])
		block := fmt.Sprintf("\n\n<details><summary>%s</summary>\n\n%s\n\n</details>", name, fenced("", content+"\n"))
		if !shortText(f) || measure(said+block) > maxPart {
			block = fmt.Sprintf("\n\nThe file %s (%d bytes) is left out: only short text fits in a comment.",
				markup.Ticked(text.Line(f.Name, 100)), len(f.Data))
		}
		said += block
	}
	return Marker(key) + "\n\n" + defused(said)
}

// fenced puts whole lines in a code block that nothing in them can end.
func fenced(info, lines string) string {
	fence := "```"
	for strings.Contains(lines, fence) {
		fence += fence
	}
	return fence + info + "\n" + lines + fence
}

// Description is a pull request's description as it is sent.
func Description(markdown string) string { return defused(markup.Literal(markdown)) }

// CheckLength refuses a text that must go in one piece and cannot.
func CheckLength(what, markdown string) error {
	if measure(markdown) > maxPart {
		return fmt.Errorf("%s is over the limit of %d characters; shorten it", what, maxPart)
	}
	return nil
}

// LineBody is the body of a comment on lines. Its suggestion follows in a code block of the given kind.
func LineBody(c forge.LineComment, kind string) string {
	if c.Suggestion == "" {
		return Description(c.Text)
	}
	lines := strings.TrimSuffix(c.Suggestion, "\n") + "\n"
	// They are defused together, since a block that the text leaves open turns the suggestion's code into prose.
	return defused(markup.Literal(c.Text) + "\n\n" + fenced(kind, lines))
}

// CheckReview refuses a review whose pull request has moved on, or one of whose texts is too long.
func CheckReview(r forge.Review, p forge.Pull) error {
	problems := []error{p.Moved(r.Commit), CheckLength("the review's text", r.Text)}
	for _, c := range r.Comments {
		problems = append(problems, CheckLength("the comment on "+c.Where(), LineBody(c, "")))
	}
	return errors.Join(problems...)
}

// CheckProposal refuses a pull request that no service would take.
func CheckProposal(p forge.PullRequest) error {
	if p.Head == "" || strings.Contains(p.Head, ":") || strings.TrimSpace(p.Title) == "" {
		return errors.New("a pull request needs a title and a branch of the repository itself")
	}
	return CheckLength("the description", p.Body)
}

// Taken is the error for proposing a branch that someone else has proposed.
func Taken(number int, author string) error {
	return fmt.Errorf("the branch already has pull request %d, by %s; comment there, or use another branch", number, author)
}
