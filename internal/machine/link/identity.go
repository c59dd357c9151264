package link

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"superagent/internal/text"
)

// Identity is what a machine gets by joining.
type Identity struct {
	URL   string `json:"url"`
	Name  string `json:"name"`
	Token string `json:"token"`
}

// ErrRevoked means that the server has removed this machine.
var ErrRevoked = errors.New("the server has revoked this machine")

// Join trades a one-time code for an identity. Without insecure, it takes http only to a loopback address.
func Join(ctx context.Context, server, code string, insecure bool) (Identity, error) {
	if err := checkURL(server, insecure); err != nil {
		return Identity{}, err
	}
	id := Identity{URL: strings.TrimRight(server, "/")}
	body, err := json.Marshal(joinRequest{Code: code})
	if err != nil {
		return Identity{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := id.post(ctx, client(), joinPath, http.Header{"Content-Type": {"application/json"}},
		bytes.NewReader(body))
	if err != nil {
		return Identity{}, fmt.Errorf("joining %s: %w", id.URL, err)
	}
	defer response.Body.Close()
	var joined joinAnswer
	if json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&joined) != nil || joined.Token == "" {
		return Identity{}, fmt.Errorf("%s does not answer like a Superagent server; check the address", id.URL)
	}
	id.Name = text.Line(joined.Name, 200)
	id.Token = joined.Token
	return id, nil
}

func checkURL(server string, insecure bool) error {
	u, err := url.Parse(server)
	if err != nil || u.Hostname() == "" || u.RawQuery != "" || (u.Scheme != "https" && u.Scheme != "http") {
		return fmt.Errorf("%q is not a server's address; write it like https://agent.example.com", server)
	}
	if u.Scheme == "http" && !insecure && !text.IsLoopback(u.Hostname()) {
		return fmt.Errorf(
			"%s is not encrypted, so anyone on the way could run commands here; use https, or pass --insecure on a network that you trust",
			server)
	}
	return nil
}

func (id Identity) sign(header http.Header) http.Header {
	header.Set(versionHeader, strconv.Itoa(Version))
	if id.Token != "" {
		header.Set("Authorization", "Bearer "+id.Token)
	}
	return header
}

func (id Identity) post(
	ctx context.Context,
	c *http.Client,
	path string,
	header http.Header,
	body io.Reader,
) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, id.URL+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = id.sign(header)
	response, err := c.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, problemIn(response)
	}
	return response, err
}

func problemIn(response *http.Response) error {
	defer response.Body.Close()
	var p problem
	switch err := json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&p); {
	case err != nil || p.Error == "":
		return fmt.Errorf("the server answered with status %d", response.StatusCode)
	case p.Revoked:
		return ErrRevoked
	}
	return errors.New(text.Line(p.Error, 1000))
}

// stay follows no redirect, which could lead the token elsewhere or out of TLS.
func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func client() *http.Client { return &http.Client{CheckRedirect: stay} }

// relayClient keeps dialling for a while, so that a job's request sits out a restart of the server.
// It reuses no connection, since a request that went into a dead one could not safely be repeated.
var relayClient = sync.OnceValue(func() *http.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		for began := time.Now(); ; time.Sleep(200 * time.Millisecond) {
			conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, address)
			if err == nil || ctx.Err() != nil || time.Since(began) > patience {
				return conn, err
			}
		}
	}
	return &http.Client{CheckRedirect: stay, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableKeepAlives: true, TLSHandshakeTimeout: patience}}
})
