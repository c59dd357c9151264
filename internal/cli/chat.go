package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/client"
	"superagent/internal/text/charset"
)

func (c *cli) chat() *cobra.Command {
	var space string
	var paths []string
	cmd := command("chat [TEXT...]", "Talk to the agent; with text, say that and wait for one answer",
		func(args []string) error {
			earlier, err := client.Get[api.Messages](c.ctx, c.client(), "/v1/chat")
			if err != nil {
				return err
			}
			talk := &talk{cli: c, out: os.Stdout, space: space}
			for _, path := range paths {
				if err := talk.attach(path); err != nil {
					return err
				}
			}
			for _, m := range earlier.Messages {
				talk.last = m.ID
			}
			if len(args) == 0 && term.IsTerminal(int(os.Stdin.Fd())) {
				return talk.live(earlier.Messages[max(len(earlier.Messages)-3, 0):])
			}
			words := strings.Join(args, " ")
			if len(args) == 0 {
				piped, err := io.ReadAll(io.LimitReader(os.Stdin, core.MaxFile+1))
				if err != nil {
					return err
				} else if len(piped) > core.MaxFile {
					return errors.New("the text on standard input is larger than 25 MB")
				}
				words = charset.Text(piped)
			}
			if err := talk.send(words); err != nil {
				return err
			}
			for before := talk.last; talk.last == before && err == nil; {
				var news api.Messages
				news, err = awaitAnswer[api.Messages](c, talk.newsPath())
				talk.print(news.Messages)
			}
			return err
		})
	cmd.Flags().StringVar(&space, "space", "", "the space to talk in (default your home)")
	cmd.Flags().StringArrayVarP(&paths, "file", "f", nil, "a file of up to 25 MB to send with the message; give the flag once for each")
	return cmd
}

type talk struct {
	*cli
	out   io.Writer
	space string
	last  core.OutgoingID
	files []core.File
}

func (t *talk) send(words string) error {
	_, err := client.Post[api.Made](t.ctx, t.client(), "/v1/chat",
		api.Said{Text: words, Space: t.space, Attachments: t.files})
	if err == nil {
		t.files = nil
	}
	return err
}

func (t *talk) newsPath() string { return "/v1/chat?wait=50&after=" + t.last.String() }

func (t *talk) listen(ctx context.Context) error {
	out, err := client.Get[api.Messages](ctx, t.client(), t.newsPath())
	t.print(out.Messages)
	return err
}

func (t *talk) print(messages []core.Outgoing) {
	for _, m := range messages {
		t.last = m.ID
		fmt.Fprintln(t.out, printable(m.Text))
		for _, id := range m.Files {
			fmt.Fprintf(t.out, "(attached: superagent show %s)\n", id)
		}
	}
}

// live is the interactive client. The terminal library redraws the line being typed under each answer.
func (t *talk) live(earlier []core.Outgoing) error {
	fd := int(os.Stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(fd, state) }()
	screen := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "> ")
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = screen.SetSize(width, height)
	}
	screen.SetBracketedPasteMode(true)
	defer screen.SetBracketedPasteMode(false)
	t.out = screen
	fmt.Fprintln(screen, "Answers arrive while you type. /file PATH attaches a file; Ctrl-D leaves, and work goes on.")
	t.print(earlier)
	ctx, stop := context.WithCancel(t.ctx)
	defer stop()
	go func() {
		for down := false; ctx.Err() == nil; {
			err := t.listen(ctx)
			if err != nil && !down && ctx.Err() == nil {
				fmt.Fprintln(screen, "(waiting:", err.Error()+")")
			}
			if down = err != nil; down {
				time.Sleep(time.Second)
			}
		}
	}()
	for pasted := ""; ; {
		line, err := screen.ReadLine()
		if errors.Is(err, term.ErrPasteIndicator) {
			pasted += line + "\n"
			continue
		} else if err != nil {
			return nil // Ctrl-D or Ctrl-C
		}
		if err := t.enter(pasted + line); err != nil {
			fmt.Fprintln(screen, "Not sent:", printable(err.Error()))
		}
		pasted = ""
	}
}

func (t *talk) enter(line string) error {
	if path, ok := strings.CutPrefix(line, "/file "); ok {
		err := t.attach(strings.TrimSpace(path))
		if err == nil {
			fmt.Fprintln(t.out, "It goes with your next message.")
		}
		return err
	}
	if strings.TrimSpace(line) == "" && t.files == nil {
		return nil
	}
	return t.send(line)
}

func (t *talk) attach(path string) error {
	file, err := readAttachment(path)
	if err == nil {
		t.files = append(t.files, file)
	}
	return err
}

func readAttachment(path string) (core.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return core.File{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, core.MaxFile+1))
	if len(data) > core.MaxFile {
		return core.File{}, fmt.Errorf("%s is larger than 25 MB", path)
	}
	return core.File{Name: filepath.Base(path), Data: data}, err
}
