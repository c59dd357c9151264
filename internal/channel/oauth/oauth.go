// Package oauth gets an account's first OAuth2 refresh token and keeps its access token fresh, for
// mail and calendars. A refresh token that the provider replaces is stored sealed, so the database
// alone gives no access.
package oauth

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"superagent/internal/channel/chatkit"
	"superagent/internal/text"
)

// Settings are the `oauth` key of a channel.
type Settings struct {
	Provider        string `yaml:"provider" enum:"google,microsoft"`
	Tenant          string `yaml:"tenant"` // Microsoft refuses an app of one organisation without it
	TokenURL        string `yaml:"token_url"`
	ClientID        string `yaml:"client_id"`
	ClientSecretEnv string `yaml:"client_secret_env"`
	RefreshTokenEnv string `yaml:"refresh_token_env"`
}

func (s *Settings) endpoint() oauth2.Endpoint {
	microsoft := "https://login.microsoftonline.com/" + url.PathEscape(cmp.Or(s.Tenant, "common")) + "/oauth2/v2.0/"
	e := map[string]oauth2.Endpoint{
		"google":    {AuthURL: "https://accounts.google.com/o/oauth2/v2/auth", TokenURL: "https://oauth2.googleapis.com/token"},
		"microsoft": {AuthURL: microsoft + "authorize", TokenURL: microsoft + "token"},
	}[s.Provider]
	e.TokenURL = cmp.Or(s.TokenURL, e.TokenURL)
	e.AuthStyle = oauth2.AuthStyleInParams
	return e
}

// Check names each mistake. Nil settings have none.
func (s *Settings) Check() error {
	if s == nil {
		return nil
	}
	return errors.Join(
		chatkit.Require("oauth.provider", s.endpoint().TokenURL, "google or microsoft, or else token_url"),
		CheckURL("oauth.token_url", s.TokenURL),
		chatkit.Require("oauth.client_id", s.ClientID, "the ID of your OAuth client"),
		chatkit.Require("oauth.refresh_token_env", s.RefreshTokenEnv, "the variable that holds the refresh token"))
}

// CheckURL is the mistake in an optional address that is sent credentials.
func CheckURL(key, value string) error {
	if u, err := url.Parse(value); err == nil && u.Scheme == "http" && !text.IsLoopback(u.Hostname()) {
		return fmt.Errorf("%s must start with https://, since credentials are sent there", key)
	}
	return chatkit.CheckURL(key, value)
}

// Source gives access tokens.
type Source struct {
	link   *chatkit.Link
	config oauth2.Config
	first  string // the refresh token that was configured

	mu    sync.Mutex
	token *oauth2.Token
}

// Open reads the credentials; the link notes those that are missing. Nil settings give a nil Source.
func (s *Settings) Open(link *chatkit.Link) *Source {
	if s == nil {
		return nil
	}
	return &Source{
		link:  link,
		first: link.Secret(s.RefreshTokenEnv, "a refresh token from `superagent authorize "+link.Name+"`"),
		config: oauth2.Config{
			ClientID:     s.ClientID,
			ClientSecret: link.Secret(s.ClientSecretEnv, "the OAuth client's secret"),
			Endpoint:     s.endpoint(),
		},
	}
}

const stateKey = "refresh token"

// Token returns an access token that has not run out.
func (s *Source) Token(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token.Valid() {
		return s.token.AccessToken, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	stored, err := s.link.Inlet.Load(ctx, stateKey)
	if err != nil {
		return "", err
	}
	sealer := chatkit.Sealer(s.first)
	sealed, _ := hex.DecodeString(stored)
	latest, _ := sealer.Open(nil, nil, sealed, nil)
	refresh := cmp.Or(string(latest), s.first)
	token, err := s.config.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return "", fmt.Errorf(
			"the OAuth provider refused the refresh token (%s %.60s); if this lasts, run `superagent authorize %s`",
			refusal.Response.Status,
			refusal.ErrorCode,
			s.link.Name,
		)
	} else if err != nil {
		return "", fmt.Errorf("refreshing the OAuth token: %w", err)
	}
	if token.RefreshToken != refresh {
		sealed = sealer.Seal(nil, nil, []byte(token.RefreshToken), nil)
		if err := s.link.Inlet.Save(ctx, stateKey, hex.EncodeToString(sealed)); err != nil {
			return "", err
		}
	}
	s.token = token
	return token.AccessToken, nil
}

// Rejected forgets the access token, after a server has refused it.
func (s *Source) Rejected() {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.token = nil
	}
}
