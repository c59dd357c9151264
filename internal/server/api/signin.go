package api

import (
	"time"

	"superagent/internal/server/command"
	"superagent/internal/store"
)

// SignInLife is how long a sign-in link is good.
const SignInLife = time.Hour

// SignIn is a one-time code for the panel, and the link that carries it.
type SignIn struct {
	Code string `json:"code"`
	URL  string `json:"url"`
}

// Invite makes a link that signs a person in to the panel, once.
func Invite(r *Request, h *command.Member, in Whom) (SignIn, error) {
	code, err := h.Issue(store.SignInCode, in.Name, SignInLife)
	return SignIn{code, r.Origin() + "/signin?code=" + code}, err
}
