package document

import (
	"strings"
	"testing"

	"superagent/internal/core"
)

func TestAFetchedPageHasAbsoluteLinksAndItsMenusApart(t *testing.T) {
	for source, want := range map[string]WebPage{
		`<nav><a href="/">Home</a></nav><article>See the <a href="../oak list">list</a>.<footer>By Tom</footer></article><footer>2026</footer>`: {
			Content: "See the list (https://t.test/oak%20list).\nBy Tom", Menus: "Home (https://t.test/)\n2026"},
		`<base href="//cdn.test/x/"><nav>Never closed<main><a href="y">Y</a></main>`: {Content: "Y (https://cdn.test/x/y)", Menus: "Never closed"},
		`<div id="app"></div><noscript><b>Turn on JavaScript</b></noscript><script src="app.js"></script>`: {
			Content: "Turn on JavaScript", NeedsBrowser: true},
	} {
		got, ok := ReadWebPage(core.File{Name: "page.html", Type: "text/html", Data: []byte(source)}, "https://t.test/a/b")
		if !ok || got != want {
			t.Errorf("%s:\ngot  %#v\nwant %#v", source, got, want)
		}
	}
}

func TestAFetchedPageThatIsCutSaysSo(t *testing.T) {
	source := strings.Repeat("<p>"+strings.Repeat("word ", 200), MaxText/900)
	got, _ := ReadWebPage(core.File{Name: "page.html", Type: "text/html", Data: []byte(source)}, "https://t.test/")
	if !strings.HasSuffix(got.Content, "passes 2 MB]") {
		t.Errorf("a page of %d bytes gave %d bytes and no note", len(source), len(got.Content))
	}
}
