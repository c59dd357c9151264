package link

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"superagent/internal/machine/broker"
)

// relay makes a job's request on the server, where the secrets are.
func (h *Hub) relay(w http.ResponseWriter, r *http.Request) {
	name, ok := h.authenticate(w, r)
	if !ok {
		return
	}
	control := http.NewResponseController(w)
	// A clone or a push may take longer than the server gives other requests. Not every writer can be told.
	_, _, _ = control.SetReadDeadline(time.Time{}), control.SetWriteDeadline(time.Time{}), control.EnableFullDuplex()
	w.Header().Set("Connection", "close") // the body may still be being read when the answer ends
	if h.opts.Forward != nil && h.opts.Forward(name, w, r) {
		return
	}
	job := jobOf{name, r.Header.Get(jobHeader)}
	granted, err := h.grants.await(r.Context(), job, h.settled)
	if err != nil {
		answer(w, http.StatusForbidden, problem{Error: err.Error()})
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(granted.valid, cancel)()
	body := &io.LimitedReader{R: r.Body, N: http.DefaultMaxHeaderBytes}
	request, err := http.ReadRequest(bufio.NewReader(body))
	body.N = math.MaxInt64
	if err != nil {
		answer(w, http.StatusBadRequest,
			problem{Error: fmt.Sprintf("the body must be an HTTP request with at most 1 MB of headers: %v", err)})
		return
	}
	// net/http notices that the job has hung up only once the outer body has been read to its end.
	if request.Body == http.NoBody {
		_, _ = io.Copy(io.Discard, r.Body) // an error ends the context
	} else {
		request.Body = innerBody{request.Body, r.Body}
	}
	response, err := broker.Send(request.WithContext(ctx), h.opts.Secrets.Named(granted.names))
	if err != nil {
		answer(w, http.StatusBadGateway, problem{Error: err.Error()})
		return
	}
	defer response.Body.Close()
	response.Request = request
	if response.ContentLength < 0 {
		response.TransferEncoding = []string{"chunked"} // so that the job can tell a cut answer from a whole one
	}
	w.Header().Set("Content-Type", "message/http")
	_ = response.Write(flusher{w, control}) // the machine sees it cut short
}

// innerBody is the body of a relayed request. At its end it reads out the body that carried it.
type innerBody struct {
	io.ReadCloser
	outer io.Reader
}

func (b innerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.Is(err, io.EOF) {
		_, _ = io.Copy(io.Discard, b.outer) // an error ends the context
	}
	return n, err
}

type flusher struct {
	w       io.Writer
	control *http.ResponseController
}

func (f flusher) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	_ = f.control.Flush() // a writer that cannot flush still delivers in the end
	return n, err
}

// Relay sends a job's request through the server. It is a host.Options.Relay.
func (id Identity) Relay(key string, r *http.Request) (*http.Response, error) {
	from, to := io.Pipe()
	go func() { to.CloseWithError(r.WriteProxy(to)) }()
	outer, err := id.post(r.Context(), relayClient(), relayPath, http.Header{jobHeader: {key}}, from)
	if err != nil {
		from.Close()
		return nil, fmt.Errorf("sending the request through the server, which holds the secret: %w", err)
	}
	response, err := http.ReadResponse(bufio.NewReader(outer.Body), r)
	if err != nil {
		outer.Body.Close()
		return nil, fmt.Errorf("reading the answer that the server relayed: %w", err)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{response.Body, outer.Body}
	return response, nil
}
