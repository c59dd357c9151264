package markup

import (
	"fmt"
	"html"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var tags = Dialect{
	Escape: html.EscapeString,
	Bold:   [2]string{"<b>", "</b>"},
	Italic: [2]string{"<i>", "</i>"},
	Strike: [2]string{"<s>", "</s>"},
	Code:   func(c string) string { return "<code>" + html.EscapeString(c) + "</code>" },
	Block:  func(l, c string) string { return "<pre " + l + ">" + html.EscapeString(c) + "</pre>" },
	Link:   func(l, u string) string { return "<a " + u + ">" + l + "</a>" },
}

func TestRenderKeepsTextAsText(t *testing.T) {
	for in, want := range map[string]string{
		"**a** *b* ~~c~~ `<d>`":                    "<b>a</b> <i>b</i> <s>c</s> <code>&lt;d&gt;</code>",
		"# Title **x**\nline\nnext":                "<b>Title x</b>\n\nline\nnext",
		"- a\n  - b\n\n3. c\n4. d":                 "• a\n  • b\n\n3. c\n4. d",
		"```go\nif a < b {}\n```":                  "<pre go>if a &lt; b {}</pre>",
		"```\"><x\ncode\n```":                      "<pre >code</pre>",
		"Vec<T> &lt;!channel&gt; \\*":              "Vec&lt;T&gt; &lt;!channel&gt; *",
		"<script>\nx\n</script>":                   "&lt;script&gt;\nx\n&lt;/script&gt;",
		"[a](https://e.test/a|b>c)":                "<a https://e.test/a%7Cb%3Ec>a</a>",
		"[a](tg://user?id=1)":                      "a (tg://user?id=1)",
		"see https://e.test/a_b_c":                 "see <a https://e.test/a_b_c></a>",
		"> a\n> > b":                               "> a\n> \n> b",
		"|a|b|\n|-|-|\n|1|2|":                      "<b>a</b> | <b>b</b>\n1 | 2",
		"__init__.py is 2*3*4":                     "__init__.py is 2*3*4",
		"3~5日、400~600円 ~~old~~":                    "3~5日、400~600円 <s>old</s>",
		"这是**重点**，**중요**합니다":                       "这是<b>重点</b>，<b>중요</b>합니다",
		"**Note:** (*a*), *d.*":                    "<b>Note:</b> (<i>a</i>), <i>d.</i>",
		"***b***, **`c`**":                         "<i><b>b</b></i>, <b><code>c</code></b>",
		`[dir]: C:\a\_b_`:                          `[dir]: C:\a\_b_`,
		"**.env** and **[a](https://e.test/_a_)**": "<b>.env</b> and <b><a https://e.test/_a_>a</a></b>",
		`snake\_case \*not\* 1\. x`:                "snake_case *not* 1. x",
		"3. a\n7. b\n\ntext\n\n1. c\n1. d":         "3. a\n7. b\n\ntext\n\n1. c\n2. d",
		"|a|b|\n|-|-|\n|`x|y`|2|":                  "<b>a</b> | <b>b</b>\n<code>x|y</code> | 2",
		"Note\n\n[error]: disk-is-full":            "Note\n\n[error]: disk-is-full",
	} {
		if got := tags.Render(in); got != want {
			t.Errorf("Render(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestQuotesAndCodeAreNotSpoken(t *testing.T) {
	for in, want := range map[string]bool{
		"@a hi": true, "> old\n@a hi": true, "```x``` @a": true, "1 > 0 @a": true, "it`s @a": true,
		"> @a hi\nyes": false, "```\n@a\n```": false, "say `@a`": false, ">>> x\n@a": false,
	} {
		if got := strings.Contains(Spoken(in), "@a"); got != want {
			t.Errorf("mention in %q = %v", in, got)
		}
	}
}

func TestSplitKeepsFencesWhole(t *testing.T) {
	for _, indent := range []string{"", "     "} {
		in := "Intro.\n\n" + indent + "```go\n"
		for i := range 300 {
			in += fmt.Sprintf("%s\tline(%d)\n", indent, i)
		}
		parts := Split(in+indent+"```\nDone.", 500, UTF16)
		var code string
		for _, part := range parts {
			if strings.Count(part, "```") != 2 || !strings.Contains(part, "```go\n\tline") || UTF16(part) > 500 {
				t.Fatalf("bad part %q", part)
			}
			code += part
		}
		if strings.Count(code, "\tline(") != 300 || !strings.HasSuffix(code, "```\nDone.") || len(parts) > 9 {
			t.Errorf("got %q", parts)
		}
	}
}

func TestSplitMeasuresALinearAmount(t *testing.T) {
	for _, unit := range []string{"a", "\n", "`", "```\n", "字", "word "} {
		in, seen := "x"+strings.Repeat(unit, 200_000), 0
		Split(in, 1000, func(s string) int { seen += len(s); return UTF16(s) })
		if seen > 40*len(in) {
			t.Errorf("%q: measured %d bytes of %d", unit, seen, len(in))
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("a b\n\n```go\n"+strings.Repeat("x := 1\n", 40)+"```\nend", 60)
	f.Add(strings.Repeat("😀字", 90), 41)
	f.Add("~~~~\n"+strings.Repeat("``` ", 60), 50)
	f.Fuzz(func(t *testing.T, in string, limit int) {
		if limit < 40 || limit > 5000 || !utf8.ValidString(in) {
			return
		}
		rest := []rune(in)
		skip := func() {
			for len(rest) > 0 && (unicode.IsSpace(rest[0]) || rest[0] == '`' || rest[0] == '~') {
				rest = rest[1:]
			}
		}
		for _, part := range Split(in, limit, UTF16) {
			if UTF16(part) > limit || !utf8.ValidString(part) {
				t.Fatalf("bad part %q", part)
			}
			if out := tags.Render(part); strings.Contains(out, "<script") {
				t.Fatalf("%q became markup: %q", part, out)
			}
			for _, r := range part {
				if skip(); len(rest) > 0 && rest[0] == r {
					rest = rest[1:]
				}
			}
		}
		if skip(); len(rest) > 0 {
			t.Fatalf("lost %q", string(rest))
		}
	})
}

func BenchmarkSplitMegabyte(b *testing.B) {
	in := strings.Repeat("Some **words** here.\n\n```go\nx := 1\n```\n", 26_000)
	for b.Loop() {
		tags.Split(in, 4096)
	}
}

func BenchmarkSplitNestedMarks(b *testing.B) {
	for _, unit := range []string{">", "[", "- ", "*a ", "[a]("} {
		b.Run(unit, func(b *testing.B) {
			in := strings.Repeat(unit, 100_000/len(unit))
			for b.Loop() {
				tags.Split(in, 4096)
			}
		})
	}
}

func TestOnlyAWholeHandleIsNamed(t *testing.T) {
	for handle, want := range map[string]bool{"@agent_two": true, "@ANN": true, "@agent": false, "": false} {
		if got := Names("ask @agent_two or @ann", handle); got != want {
			t.Errorf("Names(%q) = %v, want %v", handle, got, want)
		}
	}
}
