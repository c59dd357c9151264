package panel

import (
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

// setup is the request for a model's key.
type setup struct {
	Owner bool
	Keys  []Key
	// OwnModel is the page on which a model of one's own is connected, while no model is configured.
	OwnModel string
}

// setupOf is nil once every model has its key.
func (p *Panel) setupOf(h *command.Reader) *setup {
	missing := slices.DeleteFunc(p.Keys(), func(k Key) bool { return k.Set })
	if len(missing) == 0 {
		return nil
	}
	s := &setup{Owner: h.Person.Role == core.Owner, Keys: missing}
	for _, service := range p.Connector.Services() {
		if service.Model && h.Config.Models.For(core.RouterRole) == nil {
			s.OwnModel = to("/connect/", service.Name)
		}
	}
	return s
}

func (p *Panel) setKey(r *api.Request) (outcome, error) {
	if err := r.NeedsOwner("set a model's key"); err != nil {
		return outcome{}, err
	}
	return outcome{To: "/chat"}, p.SetKey(r.Context(), field(r, "variable"), strings.TrimSpace(field(r, "key")))
}

func (p *Panel) replaceKey(r *api.Request) (outcome, error) {
	_, err := p.setKey(r)
	return outcome{Said: "The new key works, and is in use."}, err
}
