package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"superagent/internal/text"
)

// output prints a value of the command's own: as JSON under --json, and otherwise by show.
func (c *cli) output(value any, show func()) error {
	if c.json {
		return json.NewEncoder(os.Stdout).Encode(value)
	}
	show()
	return nil
}

// printable keeps people's text from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

func say(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

// table prints rows under a header of words, or the line none.
func table[T any](header, none string, rows []T, cells func(T) []any) {
	if len(rows) == 0 {
		fmt.Println(none)
		return
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.ReplaceAll(header, " ", "\t"))
	for _, row := range rows {
		var line []string
		for _, cell := range cells(row) {
			line = append(line, printable(text.Line(fmt.Sprint(cell), 100)))
		}
		fmt.Fprintln(w, strings.Join(line, "\t"))
	}
	_ = w.Flush()
}

func when(t time.Time) string { return t.Local().Format("Jan 02 15:04") }

// print is output for a value that can print itself.
func (c *cli) print(result interface{ Print(io.Writer) }) error {
	return c.output(result, func() { result.Print(os.Stdout) })
}
