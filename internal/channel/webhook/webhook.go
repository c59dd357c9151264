// Package webhook lets any program be a chat: it posts triggers to the API, and gets each outgoing
// message at its reply URL, with a key that stays the same across retries.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/text"
)

// Kind is `kind: webhook`.
var Kind = channel.Kind{Name: "webhook", Style: channel.Chat, Settings: func() channel.Settings { return &settings{} }}

type settings struct {
	ReplyURL string `yaml:"reply_url"`
	TokenEnv string `yaml:"token_env"` // sent to the reply URL as a bearer token
	// Direct promises that the receiver shows a message with `to` to that account alone.
	Direct bool `yaml:"direct"`
}

func (s *settings) Check() error {
	if s.ReplyURL != "" && !text.IsWebURL(s.ReplyURL) {
		return errors.New("reply_url must start with http:// or https:// and name a host")
	}
	return nil
}

func (s *settings) Traits() channel.Traits {
	return channel.Traits{
		Unsupervised:        true,
		StartsConversations: s.ReplyURL != "",
		StartsPrivately:     s.ReplyURL != "" && s.Direct,
		WhyNotTried:         "only a message would show that reply_url works",
	}
}

func (s *settings) Open(env channel.Env) (channel.Channel, error) {
	c := &webhook{url: s.ReplyURL, token: env.Getenv(s.TokenEnv), client: &http.Client{
		Timeout: 30 * time.Second,
		// A redirect would turn the POST into a GET, and its success into a lost message.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if s.TokenEnv != "" && c.token == "" {
		return nil, fmt.Errorf("the variable %s is not set", s.TokenEnv)
	}
	return c, nil
}

type webhook struct {
	url, token string
	client     *http.Client
}

func (*webhook) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (*webhook) Split(markdown string) []string { return []string{markdown} }

// Message is the body of a POST to the reply URL.
type Message struct {
	ID          string           `json:"id"`
	Place       string           `json:"place"`
	Thread      string           `json:"thread"`
	Text        string           `json:"text"`
	ReplyTo     string           `json:"reply_to,omitempty"`
	To          string           `json:"to,omitempty"`
	Attachments []core.File      `json:"attachments,omitempty"`
	Choices     []channel.Choice `json:"choices,omitempty"`
}

func (c *webhook) Send(ctx context.Context, m channel.Message) (string, error) {
	if c.url == "" {
		return "", channel.Certainly(errors.New("the channel has no reply_url; add one to the configuration"))
	}
	id := m.ID.String()
	body, err := json.Marshal(Message{ID: id, Place: m.To.Place, Thread: cmp.Or(m.To.Thread, id), Text: m.Text,
		ReplyTo: m.To.ReplyTo, To: m.To.Account, Attachments: m.Files, Choices: m.Choices})
	if err != nil {
		return "", err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return "", channel.Never(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", m.Key)
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := c.client.Do(req)
	if err != nil {
		return "", fmt.Errorf("calling reply_url: %w", errors.Unwrap(err)) // the URL may hold a secret
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, 4096)) // lets the connection be used again
	err = fmt.Errorf("reply_url answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	switch status := resp.StatusCode; {
	case status/100 == 2:
		return id, nil
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status == http.StatusConflict:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		return "", channel.Later(time.Duration(min(seconds, 3600))*time.Second, err)
	case status/100 == 5:
		return "", err
	}
	return "", channel.Never(err)
}
