package x

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"superagent/internal/channel/chatkit"
)

// grant is the account's tokens. They are in the channel's state because each refresh replaces them.
type grant struct {
	Access  string    `json:"access_token"`
	Refresh string    `json:"refresh_token"`
	Seconds int       `json:"expires_in"`
	Until   time.Time `json:"until"`
}

const authorize = "authorize the app again. " +
	"If the channel is already set up, put the new refresh token in the variable that refresh_token_env names and run `superagent reload`"

// auth returns an Authorization header, and not the one that was just refused.
func (a *account) auth(ctx context.Context, refused string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	ctx = context.WithoutCancel(ctx) // a refresh cut short would lose the account
	saved, err := a.Inlet.Load(ctx, "grant")
	if err != nil {
		return "", err
	}
	sealer := chatkit.Sealer(a.seed)
	g := grant{Refresh: a.seed}
	sealed, _ := base64.StdEncoding.DecodeString(cmp.Or(a.unsaved, saved)) // Open refuses what is garbled
	if plain, err := sealer.Open(nil, nil, sealed, nil); err == nil {
		if err := json.Unmarshal(plain, &g); err != nil {
			return "", fmt.Errorf("reading the saved tokens for X: %w", err)
		}
	}
	if time.Until(g.Until) < time.Minute || "Bearer "+g.Access == refused {
		r := chatkit.Request{
			URL: a.api + "/2/oauth2/token",
			Body: chatkit.Form(
				url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}, "client_id": {a.clientID}},
			),
		}
		if a.clientSecret != "" {
			r.Auth = "Basic " + base64.StdEncoding.EncodeToString([]byte(a.clientID+":"+a.clientSecret))
		}
		resp, err := a.Do(ctx, r)
		switch {
		case err != nil:
		case resp.Status == http.StatusBadRequest || resp.Status == http.StatusUnauthorized:
			err = a.Refuse("the refresh token", resp, chatkit.Refusal{Status: http.StatusUnauthorized, Remedy: authorize})
		case !resp.OK():
			err = a.Refuse("the refresh token", resp, chatkit.Refusal{})
		default:
			err = a.Decode(resp.Body, &g)
		}
		if err != nil {
			return "", err
		}
		g.Until = time.Now().Add(time.Duration(g.Seconds) * time.Second)
		a.unsaved = base64.StdEncoding.EncodeToString(sealer.Seal(nil, nil, chatkit.JSON(g).Data, nil))
	}
	if a.unsaved != "" {
		if err := a.Inlet.Save(ctx, "grant", a.unsaved); err != nil {
			return "", fmt.Errorf("saving the new tokens from X: %w", err)
		}
		a.unsaved = ""
	}
	return "Bearer " + g.Access, nil
}
