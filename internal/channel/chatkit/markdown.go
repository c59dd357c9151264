package chatkit

import (
	"cmp"
	"strings"
)

// Join puts a gap between the parts that are not blank.
func Join(gap string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if strings.TrimSpace(part) != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, gap)
}

// Blockquote writes text as a quotation in Markdown.
func Blockquote(s string) string {
	return "> " + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n> ")
}

// CodeBlock writes text as a block of code in Markdown.
func CodeBlock(language, code string) string {
	return "```" + language + "\n" + strings.TrimSuffix(code, "\n") + "\n```"
}

// Linked writes a link in Markdown. Either part may be missing.
func Linked(label, address string) string {
	if label == "" || address == "" || label == address {
		return cmp.Or(label, address)
	}
	return "[" + label + "](" + address + ")"
}

// ListItem puts a mark before an item, and indents its further lines.
func ListItem(mark, item string) string { return mark + " " + strings.ReplaceAll(item, "\n", "\n  ") }

var cellEscaper = strings.NewReplacer("|", `\|`, "\n", " ")

// TableRow writes one row of a table. Empty cells keep their place.
func TableRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + cellEscaper.Replace(strings.TrimSpace(cell)) + " |"
	}
	return row
}
