package email

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"superagent/internal/channel"
	"superagent/internal/core"
)

// A batch is stored once it has this many mails or bytes. An import holds two in memory: it reads one while
// the other is stored.
const (
	batchMails = 100
	batchBytes = 2 << 20
	maxSkipped = 100
)

// Import implements channel.Importer, for one .eml or an mbox.
func (b *mailbox) Import(ctx context.Context, file io.Reader, person string) (done channel.Imported, err error) {
	var batch []core.Event
	size, number := 0, 0
	var storing sync.WaitGroup
	var notStored error
	flush := func() error {
		storing.Wait()
		if notStored != nil {
			return notStored
		}
		full := batch
		batch, size = nil, 0
		storing.Go(func() {
			ids, err := b.Inlet.Accept(ctx, full...)
			done.IDs, notStored = append(done.IDs, ids...), err
		})
		return nil
	}
	err = eachMail(file, func(raw []byte) error {
		number++
		l, err := parse(raw, 0)
		if err != nil {
			if len(done.Skipped) < maxSkipped {
				done.Skipped = append(done.Skipped, fmt.Sprintf("mail %d: %v", number, err))
			}
			return nil
		}
		e := b.event(l, imported)
		if b.Owner == "" {
			e.Place = core.Place{Key: "imported by " + person, Owner: person, Guests: true}
		}
		batch, size = append(batch, e), size+len(raw)
		if len(batch) < batchMails && size < batchBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	storing.Wait()
	err = cmp.Or(err, notStored)
	if err == nil && len(done.IDs) == 0 {
		err = errors.New("the file holds no mail")
	}
	return done, err
}

// envelope tells the line that starts a mail from a sentence that starts with "From".
var envelope = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^From (\s*$|-\s|\S* .*\d:\d\d)`) })

// eachMail calls take with each mail's bytes, which it may not keep. Those past maxMail+1 are dropped.
func eachMail(file io.Reader, take func(raw []byte) error) error {
	r := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	for next, _ := r.Peek(1); len(next) > 0 && bytes.ContainsAny(next, "\r\n \t"); next, _ = r.Peek(1) {
		_, _ = r.Discard(1)
	}
	start, err := r.Peek(r.Size())
	if err != nil && err != io.EOF {
		return err
	}
	mbox := bytes.HasPrefix(start, []byte("From ")) && !bytes.HasPrefix(start, []byte("From :"))
	if _, err := readHeader(start); !mbox && (err != nil || bytes.IndexByte(start[:min(len(start), 100)], 0) >= 0) {
		return errors.New(
			"the file is neither an .eml nor an mbox; unpack an archive first, and export .msg and .pst files as one of those",
		)
	}
	var raw []byte
	for first, whole := true, true; ; first = false {
		line, err := r.ReadSlice('\n')
		if err != nil && err != io.EOF && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		starts := mbox && whole && bytes.HasPrefix(line, []byte("From ")) && (first || envelope().Match(line))
		if mbox && whole && bytes.HasPrefix(line, []byte(">")) &&
			bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")) {
			line = line[1:]
		}
		whole = err == nil
		if !starts {
			raw = append(raw, line[:min(len(line), maxMail+1-len(raw))]...)
		}
		if (starts || err == io.EOF) && len(raw) > 0 {
			if err := take(raw); err != nil {
				return err
			}
			raw = raw[:0]
		}
		if err == io.EOF {
			return nil
		}
	}
}
