// Package x is the channel for an account on X, by polling its mentions and, if asked, its direct
// messages. Whatever the agent writes there waits for approval. A cursor moves only past what has
// been stored.
package x

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
)

// Kind is `kind: x`.
var Kind = channel.Kind{
	Name:     "x",
	Style:    channel.Chat,
	Setups:   setups,
	Settings: func() channel.Settings { return &Settings{} },
}

// Settings are the keys of an X channel.
type Settings struct {
	ClientID        string `yaml:"client_id"`
	ClientSecretEnv string `yaml:"client_secret_env"`
	RefreshTokenEnv string `yaml:"refresh_token_env"`
	DirectMessages  bool   `yaml:"direct_messages"`
	Poll            string `yaml:"poll"`
	APIURL          string `yaml:"api_url"`

	poll time.Duration
}

// Check implements channel.Settings.
func (s *Settings) Check() error {
	var often error
	least := 5 * time.Second
	if s.DirectMessages {
		least = time.Minute
	}
	if d, err := time.ParseDuration(s.Poll); s.Poll != "" && (err != nil || d < least) {
		often = errors.New("poll must be a time such as 90s: 5s at least, and 1m with direct_messages")
	}
	return errors.Join(
		chatkit.Require("client_id", s.ClientID, "the app's OAuth 2.0 Client ID"),
		often,
		chatkit.CheckURL("api_url", s.APIURL),
	)
}

// Traits implements channel.Settings. X wants a person to approve each reply, and allows automated
// messages only to those who asked for them.
func (*Settings) Traits() channel.Traits {
	return channel.Traits{WhyNotTried: "connecting would use up its refresh token"}
}

// Open implements channel.Settings.
func (s *Settings) Open(env channel.Env) (channel.Channel, error) {
	every, _ := time.ParseDuration(s.Poll) // Check has seen it
	a := &account{
		Link: chatkit.NewLink("X", env, channel.Speech{}), clientID: s.ClientID, direct: s.DirectMessages,
		api: strings.TrimRight(cmp.Or(s.APIURL, "https://api.x.com"), "/"), every: cmp.Or(s.poll, every, 90*time.Second),
	}
	a.seed = a.Secret(cmp.Or(s.RefreshTokenEnv, "X_REFRESH_TOKEN"), "an OAuth 2.0 refresh token for the account")
	a.clientSecret = a.Secret(s.ClientSecretEnv, "the app's Client Secret")
	return a, a.Missing()
}

type account struct {
	*chatkit.Link
	api, clientID, clientSecret, seed string

	direct   bool
	every    time.Duration
	identity chatkit.Cache[user]

	mu      sync.Mutex // held across a refresh, whose token works only once
	unsaved string     // a grant that the store did not take
}

func (a *account) call(ctx context.Context, doing, path string, body chatkit.Body, out any) error {
	var resp chatkit.Response
	var auth string
	for tries := 0; tries == 0 || tries == 1 && resp.Status == http.StatusUnauthorized; tries++ {
		var err error
		if auth, err = a.auth(ctx, auth); err != nil {
			return chatkit.Before(false, err)
		}
		if resp, err = a.Do(ctx, chatkit.Request{URL: a.api + path, Auth: auth, Body: body}); err != nil {
			return err
		}
	}
	if resp.OK() {
		return a.Decode(resp.Body, out)
	}
	var answer struct{ Title, Detail string }
	_ = json.Unmarshal(resp.Body, &answer) // a proxy's page has only its status
	r := chatkit.Refusal{Reason: cmp.Or(answer.Detail, answer.Title)}
	switch resp.Status {
	case http.StatusUnauthorized:
		r.Remedy = authorize
	case http.StatusPaymentRequired:
		r.Status = http.StatusServiceUnavailable
		r.Remedy = "add credit in the developer console"
	case http.StatusForbidden:
		r.Remedy = "check the token's scopes; X also refuses a repeated text, and a reply to someone who did not mention the account"
	case http.StatusTooManyRequests:
		reset, _ := strconv.ParseInt(resp.Header.Get("X-Rate-Limit-Reset"), 10, 64)
		r.Wait = max(time.Until(time.Unix(reset, 0)), 5*time.Second)
	}
	return a.Refuse(doing, resp, r)
}

func (a *account) me(ctx context.Context) (user, error) {
	return a.identity.Get("", func() (user, error) {
		var answer struct{ Data user }
		err := a.call(ctx, "reading the account", "/2/users/me", chatkit.Body{}, &answer)
		return answer.Data, err
	})
}
