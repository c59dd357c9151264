package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"superagent/internal/machine"
	"superagent/internal/text"
	"superagent/internal/text/charset"
)

const maxEdited = 16 << 20

func (v View) write(path string, op machine.FileOp) (machine.FileResult, error) {
	if len(op.Data) > machine.MaxChunk {
		return machine.FileResult{}, fmt.Errorf("one write takes at most %d bytes; write it in parts", machine.MaxChunk)
	}
	result := machine.FileResult{
		Size: op.Offset + int64(len(op.Data)),
		Text: fmt.Sprintf("wrote %d bytes to %s", len(op.Data), v.show(path)),
	}
	if op.Offset == 0 {
		return result, v.replace(path, op.Data)
	}
	f, info, err := v.open(path, os.O_WRONLY)
	if err != nil {
		return machine.FileResult{}, err
	}
	if op.Offset > info.Size() {
		err = fmt.Errorf("offset %d is past its end, which is at %d", op.Offset, info.Size())
	} else {
		_, err = f.WriteAt(op.Data, op.Offset)
	}
	result.Size = max(result.Size, info.Size())
	return result, errors.Join(err, f.Close())
}

func (v View) edit(path string, op machine.FileOp) (machine.FileResult, error) {
	f, info, err := v.open(path, os.O_RDONLY)
	if err != nil {
		return machine.FileResult{}, err
	}
	defer f.Close()
	if info.IsDir() {
		return machine.FileResult{}, errFolder
	}
	if info.Size() > maxEdited {
		return machine.FileResult{}, errTooBig
	}
	before, err := io.ReadAll(io.LimitReader(f, maxEdited))
	if err != nil {
		return machine.FileResult{}, err
	}
	after, report, err := edited(before, op.Old, op.New, op.All)
	if err != nil {
		return machine.FileResult{}, err
	}
	return machine.FileResult{Text: report, Size: int64(len(after))}, v.replace(path, after)
}

// edited makes an edit in the file's own encoding, or refuses it. No file is left with two encodings.
func edited(before []byte, from, to string, all bool) (after []byte, report string, err error) {
	const remedy = "nothing was changed; convert the file to UTF-8 with iconv, or edit it with a command"
	encoding := charset.Detect(before, "")
	content := encoding.Decode(before)
	if same, _ := encoding.Encode(content); !bytes.Equal(same, before) {
		return nil, "", fmt.Errorf("its encoding is not UTF-8, and it cannot be saved as %s without loss; %s",
			encoding.Name, remedy)
	}
	if content, report, err = substitute(content, from, to, all); err != nil {
		return nil, "", err
	}
	if after, err = encoding.Encode(content); err != nil {
		return nil, "", fmt.Errorf("the file is not UTF-8, and %w; %s", err, remedy)
	}
	if !encoding.Guessed {
		return after, report, nil
	}
	// If the new letters change the guess, it is too weak to write them by.
	addsLetters := utf8.RuneCountInString(to) != len(to)
	if addsLetters && charset.Detect(after, "").Decode(after) != content {
		return nil, "", fmt.Errorf("it is not UTF-8, and its encoding is too uncertain for new letters; %s", remedy)
	}
	return after, fmt.Sprintf("%s[the file is %s; the edit kept that encoding]", report, encoding.Caveat()), nil
}

var errTooBig = errors.New("files over 16 MB cannot be edited this way; use a command")

// substitute returns the edited content and a view of the first place that changed.
func substitute(content, from, to string, all bool) (after, report string, err error) {
	if from == "" {
		return "", "", errors.New("the text to replace is empty; to make or replace a whole file, write it")
	}
	if from == to {
		return "", "", errors.New("the old and the new text are the same")
	}
	// Lines are shown without their endings, so a model quotes them with "\n" whatever the file has.
	endings := lineEndings(content)
	for _, ending := range endings {
		if quoted := withEnding(from, ending); strings.Contains(content, quoted) {
			from = quoted
			break
		}
	}
	to = withEnding(to, endingAt(content, strings.Index(content, from)))
	count := strings.Count(content, from)
	switch {
	case count == 0:
		return "", "", errors.New("the old text was not found. " + hint(content, from, to))
	case count > 1 && !all:
		return "", "", fmt.Errorf(
			"the old text occurs %d times (lines %s); add neighbouring lines to single one out, or replace all", count,
			places(content, from))
	case len(content)+count*(len(to)-len(from)) > maxEdited:
		return "", "", errTooBig
	}
	after = strings.ReplaceAll(content, from, to)
	if len(lineEndings(after)) > max(len(endings), 1) {
		return "", "", errors.New("this would leave two kinds of line ending; leave out the carriage returns")
	}
	first := lineAt(content, strings.Index(content, from))
	shown := excerpt(after, first-3, first+min(lineAt(to, len(to))-1, 30)+3)
	return after, fmt.Sprintf("replaced %d, from line %d:\n%s", count, first, shown), nil
}

func lineAt(content string, offset int) int {
	return 1 + strings.Count(content[:offset], lineBreak(content))
}

func places(content, part string) string {
	var lines []string
	for at := 0; len(lines) < 10; at += len(part) {
		next := strings.Index(content[at:], part)
		if next < 0 {
			return strings.Join(lines, ", ")
		}
		at += next
		lines = append(lines, strconv.Itoa(lineAt(content, at)))
	}
	return strings.Join(lines, ", ") + ", …"
}

// hint guesses why a text was not found.
func hint(content, from, to string) string {
	opening, _, _ := strings.Cut(strings.TrimSpace(from), "\n")
	opening = strings.TrimSpace(opening)
	if len(to) > 20 && strings.Contains(content, to) {
		return fmt.Sprintf("The new text is at line %d, so this edit may have been made already.",
			lineAt(content, strings.Index(content, to)))
	}
	if at := strings.Index(content, opening); at >= 0 && opening != "" {
		line := lineAt(content, at)
		return "It must match exactly, spaces and tabs included. Its first line is here:\n" + excerpt(content, line,
			line+min(strings.Count(from, "\n"), 30))
	}
	return "Read the file again and copy the text exactly, without the line numbers."
}

func excerpt(content string, first, last int) string {
	var b strings.Builder
	n := 0
	for line := range strings.Lines(strings.ReplaceAll(content, lineBreak(content), "\n")) {
		n++
		if n > last {
			break
		} else if n >= first {
			b.WriteString(text.Valid(numbered(n, strings.TrimSuffix(line, "\n"))) + "\n")
		}
	}
	return b.String()
}
