package channeltest

import (
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

// literals are words whose every character is meant: identifiers, paths, products and ranges.
var literals = strings.Fields(`
	snake_case_name __init__.py __name__ _private class_ MAX_RETRY_COUNT _x_y_ *args **kwargs handlers[name](request)
	m[i][j] Vec<T> a&b a||b $HOME
	~/src/app ~/.ssh src/*/test/*.go **/*.ts *.log test*.py build/** /var/log/* C:\Users\_dev\.git \\server\share
	C:\temp\*.txt C:\temp\ \d+\.\d+ example\.com https://e.test/a_b/~c
	2*3*4 a*b*c 2**10 (a+b)*(c+d) 5*x COUNT(*) 长*宽*高 */5
	3~5 400~600 ~5 ~10% 9:00~18:00 v1.2~rc1 HEAD~2 3~5日、400~600円 월~금 3-5 1..9`)

var plainWords = strings.Fields("then about and costs 大约 it * ~")

// KeepsMeaning sends seeded sentences of such words, with and without real formatting, through a
// renderer. shown gives what a person reads on the service once it has been sent some Markdown.
func KeepsMeaning(t *testing.T, shown func(markdown string) string) {
	t.Helper()
	random := rand.New(rand.NewPCG(17, 0))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	// Beside a word that starts as formatting does, the real marks are in doubt and may stay visible.
	mayOpen, formatting := regexp.MustCompile(` \*+[a-z/]`), regexp.MustCompile(`\*+(very)|(much)\*+`)
	failures := 0
	for range 2000 {
		written, meant := []string{"See"}, []string{"See"}
		for range 1 + random.IntN(6) {
			word, marks := pick(literals), ""
			switch random.IntN(8) {
			case 0, 1:
				word = pick(plainWords)
			case 2:
				word, marks = "very "+word+" much", pick([]string{"**", "*", "~~"})
			case 3:
				marks = "`"
			}
			gap := pick([]string{" ", " ", " ", "\nand "})
			written = append(written, gap, marks+word+marks)
			meant = append(meant, gap, word)
		}
		markdown := strings.Join(written, "")
		got, want := oneLine(shown(markdown)), oneLine(strings.Join(meant, ""))
		if mayOpen.MatchString(want) {
			got = formatting.ReplaceAllString(got, "$1$2")
		}
		if got != want {
			failures++
			t.Errorf("%q\nis shown as %s\n instead of %s", markdown, got, want)
		}
		if failures == 5 {
			return
		}
	}
}

// oneLine leaves out what a reader does not see.
func oneLine(s string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(s, "\u200b", "")), " ")
}

// ShowHTML is the text of some HTML.
func ShowHTML(page string) string {
	return html.UnescapeString(regexp.MustCompile(`<[^<>]*>`).ReplaceAllString(page, ""))
}

// ShowMarkdown is what a service shows that follows GitHub's Markdown, but has no HTML.
func ShowMarkdown(markdown string) string {
	var page strings.Builder
	markdown = strings.ReplaceAll(markdown, "<T>", "<\u200bT>")
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM))
	_ = converter.Convert([]byte(markdown), &page) // a Builder takes every write
	return ShowHTML(page.String())
}

// ShowChatMarks is what Slack and WhatsApp show: outside code, two marks at the edges of words on one
// line are formatting.
func ShowChatMarks(message string) string {
	var code []string
	message = regexp.MustCompile("`[^`\n]+`|https://\\S+[^\\s*_~]").ReplaceAllStringFunc(message, func(s string) string {
		code = append(code, strings.Trim(s, "`"))
		return "\x00"
	})
	for _, pair := range chatPairs() {
		for pair.MatchString(message) {
			message = pair.ReplaceAllString(message, "$1$2$3")
		}
	}
	for _, s := range code {
		message = strings.Replace(message, "\x00", s, 1)
	}
	return message
}

var chatPairs = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, mark := range []string{`\*`, "_", "~"} {
		all = append(all, regexp.MustCompile(`(^|[^\pL\pN])`+mark+`(\S|\S.*?\S)`+mark+`($|[^\pL\pN])`))
	}
	return all
})
