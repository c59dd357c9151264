package panel

import (
	"strings"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

func peoplePage(r *api.Request, h *command.Reader) (page, error) {
	return page{
		Name:    "people",
		Title:   "People",
		Section: "/people",
		Body:    peopleHTML(h.Person.Role == core.Owner, r.Person, api.Members(h.Snap), h.StandingGrants()),
	}, nil
}

func addPerson(r *api.Request, h *command.Member) (outcome, error) {
	name := strings.TrimSpace(field(r, "name"))
	if _, ok := h.Snap.Person(name); ok {
		return outcome{}, exists("person", name)
	}
	return outcome{Said: "Added."}, h.AddPerson(core.Person{Name: name, Role: core.Role(field(r, "role"))}, false)
}

func removePerson(r *api.Request, h *command.Member) (outcome, error) {
	return outcome{Said: "Removed."}, h.RemovePerson(field(r, "name"))
}

func invitePerson(r *api.Request, h *command.Member) (outcome, error) {
	link, err := api.Invite(r, h, api.Whom{Name: field(r, "name")})
	return showing(r, secretHTML("This link signs them in. It works once, within an hour.", link.URL), err)
}

func pairPerson(r *api.Request, h *command.Member) (outcome, error) {
	code, err := h.Issue(store.PairCode, field(r, "name"), command.PairLife)
	return showing(r, secretHTML("Within 15 minutes, send the agent this in a direct message from the account.", "pair "+code), err)
}
