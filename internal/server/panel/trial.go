package panel

import (
	"net/http"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/intake/connections"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

func trialPath(name string) string { return to("/connected/", name) }

// trialView leads a person through the first use of a channel or a repository.
type trialView struct {
	Name, Person string
	Health       connections.Health
	// Account is the person's own there. In a chat they pair it by a code, and on a forge they name it.
	Account      string
	Pairs, Names bool
	// Advice is what to do at the service itself, and Request what to ask in the panel's chat.
	Advice, Request string
	Heard           []event
	Listens         bool
}

func trialPage(r *api.Request, h *command.Reader) (page, error) {
	v := trialView{Name: r.PathValue("name"), Person: r.Person}
	pg := page{Name: "connect", Title: "Try it", Section: "/connections", Ticks: true}
	ch, isChannel := h.Config.Channel(v.Name)
	describe := func(repo string) string {
		return "Check out " + repo + ", and tell me what it is and how its tests are run."
	}
	switch traits := ch.Traits; {
	case h.Person.Role != core.Owner || !isChannel && h.Config.Repos[v.Name].URL == "":
		return pg, &api.Error{Status: http.StatusNotFound, Message: "you have connected nothing of that name"}
	case !isChannel:
		v.Request = describe(v.Name)
	case len(traits.Repositories) > 0:
		v.Names = true
		v.Advice = "Then mention the agent's account in an issue. It looks for news about once a minute."
		v.Request = describe(traits.Repositories[0])
	case traits.Calendar != nil:
		v.Request = "What is in the calendar this week?"
	case traits.Owner != "":
		v.Request = "Which mail have I not answered?"
	case traits.Threading == channel.ByRoom:
		v.Pairs = true
		v.Advice = "Then say hello there. The answer comes in the same conversation."
	default:
		v.Advice = "Write to the agent there. If it cannot tell who you are, its answer waits for your approval under Needs you."
	}
	v.Listens = isChannel
	for _, health := range r.Channels.Status(h.Snap) {
		if health.Name == v.Name {
			v.Health = health
		}
	}
	for _, id := range h.Snap.Identities() {
		if id.Channel == v.Name && id.Person == r.Person {
			v.Account = id.Account
		}
	}
	const searched, shown = 200, 5
	for _, t := range h.Snap.Triggers(0, searched) {
		if t.Channel == v.Name && h.View.Sees(t.Label) && len(v.Heard) < shown {
			v.Heard = append(v.Heard, eventOf(h, t))
		}
	}
	pg.Body = trialHTML(v)
	return pg, nil
}

func claimAccount(r *api.Request, h *command.Member) (outcome, error) {
	return outcome{Said: "Saved."}, h.Claim("", field(r, "channel"), field(r, "account"))
}

// sayFirst sends a request to the person's chat, and takes them there.
func sayFirst(r *api.Request) (outcome, error) {
	_, err := say(r)
	return outcome{To: "/chat"}, err
}
