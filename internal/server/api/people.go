package api

import (
	"cmp"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

// Member is a person with their accounts.
type Member struct {
	core.Person
	Accounts []string `json:"accounts"`
}

// People are everyone who is not a guest.
type People struct {
	People []Member `json:"people"`
}

// Newcomer is a person to add. Returning confirms that they are the removed person of that name.
type Newcomer struct {
	core.Person
	Returning bool `json:"returning,omitempty"`
}

// AuditQuery selects the newest lines of the audit trail.
type AuditQuery struct {
	Limit int `json:"limit,omitempty"`
}

// Audit is the audit trail's lines that belong to no object.
type Audit struct {
	Lines []core.Audit `json:"lines"`
}

// Whom names a person. Empty means the caller.
type Whom struct {
	Name string `json:"name,omitempty"`
}

// Claim names an account, as CHANNEL:ACCOUNT, and the person whose it is. No name means the caller.
type Claim struct {
	Whom
	Account string `json:"account"`
}

// Code is a secret that is shown once.
type Code struct {
	Code string `json:"code"`
}

// Members lists everyone with their accounts.
func Members(snap *store.Snapshot) (all []Member) {
	accounts := map[string][]string{}
	for _, id := range snap.Identities() {
		accounts[id.Person] = append(accounts[id.Person], id.Channel+":"+id.Account)
	}
	for _, p := range snap.People() {
		all = append(all, Member{p, list(accounts[p.Name])})
	}
	return all
}

var peopleRoutes = []Route{
	Query("GET /v1/people", "List the owners and members.", func(_ *Request, h *command.Reader, _ None) (People, error) {
		return People{Members(h.Snap)}, nil
	}),
	Action("POST /v1/people", "Add a person.", func(_ *Request, h *command.Member, in Newcomer) (None, error) {
		return None{}, h.AddPerson(in.Person, in.Returning)
	}),
	Action("DELETE /v1/people/{name}", "Remove a person and stop their tasks.",
		func(r *Request, h *command.Member, _ None) (None, error) {
			return None{}, h.RemovePerson(r.PathValue("name"))
		}),
	Action("POST /v1/people/{name}/rename", "Give a person another name.", func(r *Request, h *command.Member, to Whom) (None, error) {
		return None{}, h.RenamePerson(r.PathValue("name"), to.Name)
	}),
	issuing("POST /v1/pair", "Make a code that pairs the account that sends it.", store.PairCode, command.PairLife),
	Action("POST /v1/accounts", "Tie an account to a person on an owner's word, with no code.",
		func(_ *Request, h *command.Member, in Claim) (None, error) {
			channel, account, ok := strings.Cut(in.Account, ":")
			if !ok {
				return None{}, core.Invalidf("give the account as CHANNEL:ACCOUNT, such as github:priya")
			}
			return None{}, h.Claim(in.Name, channel, account)
		}),
	Action("DELETE /v1/pair/{account}", "Untie a paired account, given as CHANNEL:ACCOUNT.",
		func(r *Request, h *command.Member, _ None) (None, error) {
			return None{}, h.Unpair(r.PathValue("account"))
		}),
	issuing("POST /v1/tokens", "Make a person's API token, in place of their last.", store.APIToken, 0),
	Action("POST /v1/signin", "Make a link that signs a person in to the panel, once.", Invite),
	Query("GET /v1/audit", "List changes to people, secrets issued, pauses and lifts, newest first.",
		func(_ *Request, h *command.Reader, q AuditQuery) (Audit, error) {
			if err := h.NeedsOwner("read the audit trail"); err != nil {
				return Audit{}, err
			}
			return Audit{list(h.Snap.LooseAudits(min(cmp.Or(q.Limit, 50), maxLimit)))}, nil
		}),
}

func issuing(pattern, summary string, purpose store.Purpose, life time.Duration) Route {
	return Action(pattern, summary, func(_ *Request, h *command.Member, in Whom) (Code, error) {
		code, err := h.Issue(purpose, in.Name, life)
		return Code{code}, err
	})
}
