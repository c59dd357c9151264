package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"
)

// app holds a GitHub App's tokens. Each is narrowed to one repository, since git is given it too.
type app struct {
	id  int64
	key *rsa.PrivateKey

	mu     sync.Mutex // never held across a call, where it would hold up webhooks
	tokens map[string]installationToken
}

type installationToken struct {
	Token   string    `json:"token"`
	Expires time.Time `json:"expires_at"`
}

func (p *app) forget(repo string) {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.tokens, repo)
	}
}

// credential returns a token for the repository that is good for ten minutes or more.
func (a *api) credential(ctx context.Context, repo string) (string, error) {
	if a.app == nil {
		return a.token, nil
	}
	a.app.mu.Lock()
	token := a.app.tokens[repo]
	a.app.mu.Unlock()
	if time.Until(token.Expires) > 10*time.Minute {
		return token.Token, nil
	}
	token, err := a.mint(ctx, repo)
	if err != nil {
		// Whatever the status, the call that wanted the token was not made and may work later.
		failure := &refusal{reason: "getting the App's token (is the App installed on " + repo + "?): " + err.Error()}
		if r, ok := errors.AsType[*refusal](err); ok {
			failure.wait = r.wait
		}
		return "", failure
	}
	a.app.mu.Lock()
	defer a.app.mu.Unlock()
	a.app.tokens[repo] = token
	return token.Token, nil
}

func (a *api) mint(ctx context.Context, repo string) (token installationToken, err error) {
	proof, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    strconv.FormatInt(a.app.id, 10),
		IssuedAt:  jwt.NewNumericDate(time.Now().Add(-time.Minute)), // GitHub's clock may be behind ours
		ExpiresAt: jwt.NewNumericDate(time.Now().Add(8 * time.Minute)),
	}).SignedString(a.app.key)
	if err != nil {
		return token, err
	}
	var installation gh.Installation
	_, err = a.do(ctx, call{method: http.MethodGet, repo: repo, path: "/installation", into: &installation, bearer: proof})
	if err != nil {
		return token, err
	}
	_, name, _ := strings.Cut(repo, "/")
	_, err = a.do(
		ctx,
		call{
			method: http.MethodPost,
			repo:   repo,
			path:   fmt.Sprintf("//app/installations/%d/access_tokens", installation.GetID()),
			body:   map[string][]string{"repositories": {name}},
			into:   &token,
			bearer: proof,
		},
	)
	return token, err
}

// rightsLife is how long someone whose access was taken away can still pass for a member.
const rightsLife = 5 * time.Minute

// canWrite asks for the real permission; author_association is none. In doubt the answer is no.
func (c *Channel) canWrite(ctx context.Context, repo, login string) (writes, unknown bool) {
	writes, err := c.rights.Get(repo+" "+login, func() (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, lookupTime)
		defer cancel()
		var level gh.RepositoryPermissionLevel
		err := c.api.get(ctx, repo, "/collaborators/"+url.PathEscape(login)+"/permission", &level)
		if err != nil && !refused(err, http.StatusNotFound) {
			return false, err
		}
		return level.GetPermission() == "admin" || level.GetPermission() == "write", nil
	})
	if err != nil {
		c.env.Log.Warn("write access is unknown, so the sender is not vouched for", "login", login, "error", err)
		return false, true
	}
	return writes, false
}
