package chatkit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/retry"
	"superagent/internal/text"
)

// Request is one call to a service. It is a GET unless it has a Body or says otherwise.
type Request struct {
	Method, URL string
	Auth        string // the Authorization header
	UserAgent   string
	Body        Body
}

// Body is what a request carries.
type Body struct {
	Type string
	Data []byte
}

// Object is a JSON object on its way out.
type Object = map[string]any

// JSON encodes v, which must be made of strings, numbers, lists and objects.
func JSON(v any) Body {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return Body{"application/json; charset=utf-8", data}
}

// Form encodes values as a browser would.
func Form(values url.Values) Body {
	return Body{"application/x-www-form-urlencoded", []byte(values.Encode())}
}

// Upload encodes values, and one file under the given field.
func Upload(values url.Values, field string, file core.File) Body {
	var data bytes.Buffer // writing to it cannot fail
	w := multipart.NewWriter(&data)
	for key := range values {
		_ = w.WriteField(key, values.Get(key))
	}
	part, _ := w.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(field, cmp.Or(text.Line(file.Name, 200), "file"))},
		"Content-Type":        {MediaType(file)},
	})
	_, _ = part.Write(file.Data)
	_ = w.Close()
	return Body{w.FormDataContentType(), data.Bytes()}
}

// MediaType is a file's type with no parameters.
func MediaType(file core.File) string {
	bare, _, _ := mime.ParseMediaType(cmp.Or(file.Type, http.DetectContentType(file.Data)))
	return cmp.Or(bare, "application/octet-stream")
}

// Response is a service's answer, whatever its status.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports a status of 2xx.
func (r Response) OK() bool { return r.Status/100 == 2 }

// Do makes a request. When no connection was made the error says that nothing was sent.
func (l *Link) Do(ctx context.Context, r Request) (Response, error) {
	// Longer than a long poll, and long enough for the largest file on a slow line.
	ctx, cancel := context.WithTimeout(ctx, 75*time.Second+time.Duration(len(r.Body.Data)>>17)*time.Second)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(
		ctx,
		&httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }},
	)
	if r.Method == "" && r.Body.Type != "" {
		r.Method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body.Data))
	if err != nil {
		return Response{}, channel.Never(l.unreachable(err))
	}
	for name, value := range map[string]string{"Authorization": r.Auth, "Content-Type": r.Body.Type, "User-Agent": r.UserAgent} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil && !connected.Load() {
		return Response{}, channel.Later(0, l.unreachable(err))
	} else if err != nil {
		return Response{}, l.unreachable(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, core.MaxFile+1))
	if err != nil {
		return Response{}, l.unreachable(err)
	}
	if len(body) > core.MaxFile {
		return Response{}, channel.Never(errTooLarge)
	}
	return Response{resp.StatusCode, resp.Header, body}, nil
}

// unreachable drops the address from an error: Telegram's holds the token, and a socket's a ticket.
func (l *Link) unreachable(err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	return fmt.Errorf("reaching %s: %s; check the network and api_url", l.service, l.redact(err.Error()))
}

// Decode reads an answer into out, unless that is nil.
func (l *Link) Decode(data []byte, out any) error {
	if out == nil {
		return nil
	}
	if err := json.Unmarshal(data, out); err != nil {
		return fmt.Errorf("reading the answer of %s: %w; check api_url", l.service, err)
	}
	return nil
}

// Refusal is a service's own no.
type Refusal struct {
	// Status says what follows from it, in HTTP's terms even where the service answered 200: try
	// later (401, 429, 503), never (other 4xx), or it may have been done (the rest).
	Status int
	Code   string // the service's name or number for it
	Reason string
	Remedy string
	Wait   time.Duration

	message string
}

func (r *Refusal) Error() string { return r.message }

// Refuse makes the error for an answer that says no to what was being done.
func (l *Link) Refuse(doing string, resp Response, r Refusal) error {
	r.Status = cmp.Or(r.Status, resp.Status)
	r.message = fmt.Sprintf("%s refused %s: %s", l.service, doing,
		text.Line(l.redact(cmp.Or(r.Reason, r.Code, "HTTP status "+strconv.Itoa(resp.Status))), 300))
	if r.Remedy != "" {
		r.message += "; " + r.Remedy
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil && r.Wait == 0 {
		r.Wait = time.Duration(seconds) * time.Second
	}
	switch {
	case r.Status == http.StatusUnauthorized,
		r.Status == http.StatusTooManyRequests,
		r.Status == http.StatusServiceUnavailable:
		return channel.Later(r.Wait, &r)
	case r.Status/100 == 4:
		return channel.Never(&r)
	}
	return &r
}

// RefusalIn returns the service's refusal in err, or an empty one.
func RefusalIn(err error) Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok {
		return *r
	}
	return Refusal{}
}

// Lasting reports an error that no retry can help.
func Lasting(err error) bool {
	f, ok := errors.AsType[*channel.Failure](err)
	return ok && f.Outcome == channel.Refused
}

// Patiently makes a call, and again each time that the service asks for a wait. Catching up needs
// it: starting over at each limit would never reach the end.
func Patiently(ctx context.Context, call func() error) error {
	for {
		err := call()
		r := RefusalIn(err)
		if r.Status != http.StatusTooManyRequests {
			return err
		}
		if err := retry.Sleep(ctx, max(r.Wait, time.Second)); err != nil {
			return err
		}
	}
}
