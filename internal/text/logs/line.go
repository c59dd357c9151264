package logs

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"superagent/internal/text"
)

// maxLine is how much of one line is looked at.
const maxLine = 4096

// Lines calls fn with each line of a log and its number, until fn returns false. As in a terminal's
// scroll-back, a lone CR ends a line too. Lines come without colour codes, and cut to 4 KB.
func Lines(r io.Reader, fn func(number int, line string) bool) error { return lines(r, maxLine, fn) }

// WholeLines is Lines for a text that is in memory, and so cuts none.
func WholeLines(s string, fn func(number int, line string) bool) {
	_ = lines(strings.NewReader(s), len(s), fn) // a string cannot fail to be read
}

func lines(r io.Reader, width int, fn func(number int, line string) bool) error {
	in := bufio.NewReaderSize(r, 64<<10)
	var line []byte
	for number, afterCR := 1, false; ; {
		c, err := in.ReadByte()
		switch {
		case err != nil:
			if len(line) > 0 {
				fn(number, plain(string(line)))
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		case c == '\n' && afterCR:
		case c == '\n' || c == '\r':
			if !fn(number, plain(string(line))) {
				return nil
			}
			number, line = number+1, line[:0]
		case len(line) < width:
			line = append(line, c)
		}
		afterCR = c == '\r'
	}
}

var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)?|[()][0-9A-Z]|[@-~])`)
})

func plain(s string) string {
	if strings.IndexByte(s, 0x1b) >= 0 {
		s = escapes().ReplaceAllString(s, "")
	}
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, text.Valid(s)), " \t")
}

// unstamped drops the time that CI services put before every line.
func unstamped(s string) string {
	stamp, rest, _ := strings.Cut(strings.TrimPrefix(s, "\uFEFF"), " ")
	stamp = strings.Trim(stamp, "[]")
	if len(stamp) >= 20 && stamp[4] == '-' && stamp[10] == 'T' && strings.HasSuffix(stamp, "Z") {
		return rest
	}
	return s
}

// level is how surely a line tells of a failure.
type level int

const (
	quiet   level = iota
	hint          // a worrying word somewhere in it
	outcome       // that something failed
	cause         // why
)

type patterns struct{ calm, cause, outcome, frame *regexp.Regexp }

var signs = sync.OnceValue(func() patterns {
	either := func(parts ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(parts, "|")) }
	return patterns{
		calm: either(
			`^\s*(?:--- (?:PASS|SKIP)|=== |ok\s|PASS\b|[✓✔√]|\+ )`,
			`\b(?:PASSED|SKIPPED|XFAIL|UP-TO-DATE)\b`,
			`\.\.\. (?:ok|ignored)$`,
			`(?i)^\W*(?:\w+\W+)?(?:warn(?:ing)?|debug|trace|download(?:ing|ed)|compiling)\b`,
			`(?i)\bfailures: 0, errors: 0\b|\b0 (?:errors|failed|failures)\b`,
			// Advice on how to rerun, which build tools print under their error prefix.
			`(?i)\bre-?run \w+ (?:with|using)\b|\brun with\b|\bfor more information\b|\[Help \d\]|\bresume the build\b|\bcomplete log\b`,
		),
		cause: either(
			`^\W*(?:\w+ )?(?:ERROR|FATAL|ERR!|[Ee]rror|[Ff]atal(?: error)?|panic)(?:\[\w+\]| \w+\d)?[\]: ]+\S.*\w`,
			`^\s*(?:Caused by: |Uncaught )?[\w.$]*(?:Error|Exception)(?: \[\w+\])?(?::| at |$)`,
			`^\S+\.\w+(?::\d+(?::\d+)?|\(\d+,\d+\)):? (?:- )?(?:fatal )?error\b`, `^\S+\.\w+:\d+:\d+: `, `^\s*\d+:\d+\s+error\s`,
			`^(?:E|e:) +\S`, `^\s*(?:--- FAIL|● |not ok )`, `panicked at|What went wrong|^Exception in thread`,
			`(?i)command not found|: not found$|no such file|permission denied|no space left|out of memory|segmentation fault`,
			`(?i)undefined reference|unbound variable|syntax error|could not resolve|^\w+: \(\d+\) |\bkilled\b`),
		outcome: either(`\b(?:FAIL|FAILED|FAILURE|ERROR)\b|\*\*\* |[✗✘✕×] `, `^Traceback `,
			`(?i)\b[1-9]\d* (?:failed|failing|errors?)\b|exit(?:ed with)? (?:code|status):? [1-9]|timed out`),
		frame: either(`^\s+at \S`, `^\s+\.\.\. \d+ more`, `^\s+\d+: +\S+::`),
	}
})

// worrying spares most lines the patterns: each of them needs one of these.
var worrying = []string{
	"err", "fail", "fatal", "panic", "exception", "not found", "no such", "denied", "no space", "out of memory",
	"segmentation", "undefined", "unbound", "could not", "cannot", "unable", "killed", "not ok", "went wrong",
	"traceback", "timed out", "exit", "refused", "***", "●", "✗", "✘", "✕", "×", ": (",
}

func judge(s string) level {
	s = text.Head(s, 400)
	lower, worried := strings.ToLower(s), false
	for _, word := range worrying {
		if worried = strings.Contains(lower, word); worried {
			break
		}
	}
	first, _, _ := strings.Cut(s, " ")
	located := first == "E" || first == "e:" ||
		strings.Count(first, ":") == 3 && !strings.Contains(lower, "warning") && !strings.Contains(lower, " note: ")
	switch p := signs(); {
	case !worried && !located || p.calm.MatchString(s) || frame(s):
		return quiet
	case p.cause.MatchString(s):
		return cause
	case p.outcome.MatchString(s):
		return outcome
	case worried:
		return hint
	}
	return quiet
}

func frame(s string) bool {
	return s != "" && (s[0] == ' ' || s[0] == '\t') && signs().frame.MatchString(text.Head(s, 80))
}

// shape is the same for lines that differ only in numbers.
func shape(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, s)
}
