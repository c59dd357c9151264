package chatkit

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"superagent/internal/core"
	"superagent/internal/text"
)

// Attachment is a file that a message points to.
type Attachment struct {
	Name, Type string
	Size       int64 // as announced, if it was
	Voice      bool
	Fetch      func(context.Context) ([]byte, error)
}

const maxAttachments = 20

var errTooLarge = fmt.Errorf("it is larger than %d MB", core.MaxFile>>20)

// Attach fetches a file into the event. One that cannot be had is named in Detail with the reason,
// because the message must get through without it.
func (l *Link) Attach(ctx context.Context, e *core.Event, a Attachment) {
	file := core.File{Name: cmp.Or(a.Name, "file"), Type: a.Type}
	var err error
	switch {
	case a.Size > core.MaxFile:
		err = errTooLarge
	case len(e.Files) == maxAttachments:
		err = fmt.Errorf("the limit is %d files to a message", maxAttachments)
	default:
		if file.Data, err = a.Fetch(ctx); err != nil && !Lasting(err) {
			file.Data, err = a.Fetch(ctx)
		}
	}
	if err != nil {
		noteFile(e, file.Name, "kept", err)
		return
	}
	if a.Voice || isRecording(file) {
		l.hear(ctx, e, &file, a.Voice) // what a person says aloud are their own words
	}
	e.Files = append(e.Files, file)
}

func noteFile(e *core.Event, name, what string, err error) {
	Note(e, fmt.Sprintf("The file %q was not %s: %v", text.Line(name, 100), what, err))
}

// Download gets a file.
func (l *Link) Download(ctx context.Context, address, auth string) (Response, error) {
	resp, err := l.Do(ctx, Request{URL: address, Auth: auth})
	if err == nil && !resp.OK() {
		return Response{}, l.Refuse("a download", resp, Refusal{})
	}
	return resp, err
}

// Within reports whether a file's address is the service's own, and so may be sent its token: on
// the API's host, or by HTTPS on one of the domains.
func Within(address, api string, domains ...string) bool {
	u, err := url.Parse(address)
	base, baseErr := url.Parse(api)
	if err != nil || baseErr != nil {
		return false
	}
	for _, domain := range domains {
		if u.Scheme == "https" && strings.HasSuffix("."+u.Host, "."+domain) {
			return true
		}
	}
	return u.Scheme == base.Scheme && u.Host == base.Host
}
