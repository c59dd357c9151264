package panel

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/state/people"
)

// Connector adds services to the configuration.
type Connector struct {
	Services func() []Service
	// Connect tries a service with the answers to its questions, keeps it and reloads. It gives the name of the
	// new channel or repository, and what the trial found.
	Connect func(ctx context.Context, service string, filled Filled) (name, words string, err error)
}

// Filled is a service's form as a person sent it.
type Filled struct {
	Person  string
	Answers map[string]string // by their questions' keys
	Keep    bool              // even if the trial fails
}

// Service is a chat, a forge, a mailbox or a model that an owner can connect by filling in a form.
type Service struct {
	channel.Setup
	Title, Group string
	Guide        string              // its page of the manual
	Choices      map[string][]string // by a question's key
	// A service is a model, a channel, or else a repository.
	Model, Channel bool
}

const connecting = "connect a service"

// yourName is the field in which the stand-in owner gives their name, since their own mail is sent under it.
const yourName = "your_name"

func isStandIn(h *command.Reader) bool {
	return h.Person.Name == people.Owner(h.Config) &&
		!slices.ContainsFunc(h.Config.People, func(p config.Person) bool { return p.Role == core.Owner })
}

func (p *Panel) service(r *api.Request) (Service, error) {
	if err := r.NeedsOwner(connecting); err != nil {
		return Service{}, err
	}
	for _, s := range p.Connector.Services() {
		if s.Name == r.PathValue("service") {
			return s, nil
		}
	}
	return Service{}, &api.Error{Status: http.StatusNotFound, Message: "no such service can be connected here"}
}

// leading gives an owner who has a model and has connected nothing a way from a page to the next step.
// Connections always has one.
func (p *Panel) leading(load func(*api.Request, *command.Reader) (page, error)) loader {
	return reading(func(r *api.Request, h *command.Reader) (page, error) {
		pg, err := load(r, h)
		first := len(h.Config.Channels) == 0 && len(h.Config.Repos) == 0
		wanted := pg.Section == "/connections" || first && p.setupOf(h) == nil
		if err == nil && wanted && h.Person.Role == core.Owner && p.Connector.Services() != nil {
			pg.Body = templ.Join(nextStep(first), pg.Body)
		}
		return pg, err
	})
}

// offer is a service on the page that lists them, with where it leads.
type offer struct {
	Title, Path string
	Connected   bool
}

type offerGroup struct {
	Name   string
	Offers []offer
}

func (p *Panel) servicesPage(r *api.Request) (page, error) {
	var groups []offerGroup
	for _, s := range p.Connector.Services() {
		if s.Model {
			continue
		}
		o := offer{Title: s.Title, Path: to("/connect/", s.Name)}
		if _, o.Connected = p.Config.Load().Channel(s.Name); o.Connected {
			o.Path = trialPath(s.Name)
		}
		if len(groups) == 0 || groups[len(groups)-1].Name != s.Group {
			groups = append(groups, offerGroup{Name: s.Group})
		}
		last := &groups[len(groups)-1]
		last.Offers = append(last.Offers, o)
	}
	return page{Name: "connect", Title: "Connect", Section: "/connections", Body: servicesHTML(groups)}, r.NeedsOwner(connecting)
}

// serviceForm is a service's questions, with what each field holds at first.
type serviceForm struct {
	Service
	Values map[string]string
	// FirstStep says that these are only the questions from whose answers others are suggested.
	FirstStep bool
	AsksName  bool
}

func (p *Panel) servicePage(r *api.Request) (page, error) {
	s, err := p.service(r)
	if err != nil {
		return page{}, err
	}
	form := serviceForm{Service: s, Values: map[string]string{}}
	// A suggested server is shown in its field before any password can go there.
	if n := slices.IndexFunc(s.Questions, func(q channel.Question) bool { return q.Usual != nil }); n > 0 {
		for _, q := range s.Questions[:n] {
			form.Values[q.Key] = strings.TrimSpace(r.URL.Query().Get(q.Key))
		}
		if form.FirstStep = form.Values[s.Questions[0].Key] == ""; form.FirstStep {
			form.Questions = s.Questions[:n]
		}
	}
	for _, q := range form.Questions {
		if q.Usual != nil {
			form.Values[q.Key] = q.Usual(form.Values)
		}
	}
	err = r.Reading(func(h *command.Reader) error { form.AsksName = s.Personal && isStandIn(h); return nil })
	return page{Name: "connect", Title: s.Title, Section: "/connections", Body: serviceHTML(form), Still: true}, err
}

func (p *Panel) connect(r *api.Request) (outcome, error) {
	s, err := p.service(r)
	if err != nil {
		return outcome{}, err
	}
	person := r.Person
	err = r.Reading(func(h *command.Reader) error {
		if !s.Personal || !isStandIn(h) {
			return nil
		}
		person = strings.TrimSpace(field(r, yourName))
		if _, taken := h.Snap.Person(person); person == "" || taken && person != r.Person {
			return core.Invalidf("give your name, and one that nobody else here has")
		}
		return nil
	})
	if err != nil {
		return outcome{}, err
	}
	answers := map[string]string{}
	for _, q := range s.Questions {
		answers[q.Key] = field(r, q.Key)
	}
	name, words, err := p.Connector.Connect(r.Context(), s.Name, Filled{person, answers, field(r, "keep") != ""})
	return outcome{Said: words, To: either(s.Model, "/chat", trialPath(name))}, err
}
