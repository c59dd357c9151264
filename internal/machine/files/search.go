package files

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"superagent/internal/machine"
	"superagent/internal/machine/sandbox"
	"superagent/internal/text"
)

// skipped folders are searched only when the search begins in them.
var skipped = []string{".git", ".hg", "node_modules", ".venv", "__pycache__"}

type search struct {
	View
	top     string
	pattern *regexp.Regexp // nil lists the files
	glob    *regexp.Regexp
	page    page
	reader  *bufio.Reader

	context   int
	filesOnly bool
	ignored   int // files and folders that git's rules left out
}

// maxContext keeps one match from filling a page.
const maxContext = 50

func (v View) search(ctx context.Context, path string, op machine.FileOp) (result machine.FileResult, err error) {
	s := search{View: v, top: path, reader: bufio.NewReaderSize(nil, sniffed), filesOnly: op.FilesOnly}
	if s.context = op.Context; s.context < 0 || s.context > maxContext {
		return result, fmt.Errorf("the context must be from 0 to %d lines", maxContext)
	}
	s.page = page{first: max(op.Offset, 1), limit: cmp.Or(op.Limit, 200)}
	if op.Pattern != "" {
		if s.pattern, err = regexp.Compile(op.Pattern); err != nil {
			return result, fmt.Errorf(
				"the pattern must be an RE2 regular expression; put \\ before punctuation that is meant literally: %w",
				err)
		}
	}
	if s.glob, err = compileGlob(cmp.Or(op.Glob, "*")); err != nil {
		return result, fmt.Errorf("the glob %q is malformed; write it like *.go, src/**/*.ts or *.{c,h}", op.Glob)
	}
	err = s.visit(ctx, path, v.ignoresAbove(path))
	none := "[no matches]"
	if s.ignored > 0 {
		none = "[no matches outside what git ignores; to search an ignored folder or file, give it as the path]"
	}
	return machine.FileResult{Text: s.page.text(none)}, err
}

func (s *search) visit(ctx context.Context, path string, ignores ignoreRules) error {
	f, info, err := s.open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	if !info.IsDir() {
		return s.scan(ctx, f, path)
	}
	entries, err := sortedEntries(f)
	ignores = s.ignoresIn(path, ignores)
	for _, e := range entries {
		if s.page.cut || ctx.Err() != nil {
			break
		}
		child := filepath.Join(path, e.Name())
		wanted := e.IsDir() && !slices.Contains(skipped, e.Name()) ||
			e.Type().IsRegular() &&
				(s.glob.MatchString(strings.TrimPrefix(child, s.top+"/")) || s.glob.MatchString(s.show(child)))
		switch {
		case !wanted || s.Rules.For(child).Access == sandbox.Hidden:
		case ignores.match(child, e.IsDir()):
			s.ignored++
		default:
			_ = s.visit(ctx, child, ignores) // one unreadable file must not spoil the search
		}
	}
	return cmp.Or(ctx.Err(), err)
}

func (s *search) scan(ctx context.Context, f *os.File, path string) error {
	name := strings.ReplaceAll(s.show(path), "\n", `\n`)
	if s.pattern == nil {
		s.page.add(func() string { return name })
		return nil
	}
	s.reader.Reset(f)
	lines, _, isText := asText(s.reader)
	if !isText {
		return nil
	}
	show := func(n int, mark, line string) bool {
		return s.page.add(func() string { return fmt.Sprintf("%s%s%d%[2]s%[4]s", name, mark, n, line) })
	}
	var before []string // the last lines that were not shown
	showUntil := 0
	return eachLine(ctx, lines, func(n int, line []byte) bool {
		matches := s.pattern.Match(line)
		switch {
		case matches && s.filesOnly:
			s.page.add(func() string { return name })
			return false
		case matches:
			for i, earlier := range before {
				show(n-len(before)+i, "-", earlier)
			}
			before, showUntil = before[:0], n+s.context
			return show(n, ":", shortened(line))
		case n <= showUntil:
			return show(n, "-", shortened(line))
		case s.context > 0:
			before = append(before[max(len(before)+1-s.context, 0):], shortened(line))
		}
		return true
	})
}

func shortened(line []byte) string {
	const most = 300
	return text.Clip(string(line[:min(len(line), 2*most)]), most)
}

// compileGlob understands *, ?, **, [a-z] and {a,b}. A glob with no slash matches in any folder.
func compileGlob(glob string) (*regexp.Regexp, error) {
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	translate := strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`, `\?`, `[^/]`,
		`\{`, `(`, `\}`, `)`, `,`, `|`, `\[!`, `[^`, `\[`, `[`, `\]`, `]`)
	return regexp.Compile("^(" + translate.Replace(regexp.QuoteMeta(strings.TrimPrefix(glob, "./"))) + ")$")
}
