package panel

import (
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/intake/connections"
	"superagent/internal/job/fleet"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

type roleModel struct {
	Role      core.SessionRole
	Name      string
	Fallbacks []string
}

type connectionsView struct {
	Me       core.Person
	Channels []connections.Health
	Machines []fleet.Status
	Models   []roleModel
	Nodes    []string
	Setup    *setup
	Keys     []Key
}

func (p *Panel) connectionsPage(r *api.Request, h *command.Reader) (page, error) {
	machines, err := api.ListMachines(r, h, api.None{})
	data := connectionsView{
		Me:       h.Person,
		Machines: machines.Machines,
		Setup:    p.setupOf(h),
		Channels: slices.DeleteFunc(r.Channels.Status(h.Snap),
			func(c connections.Health) bool { return c.Name == core.LocalChannel }),
	}
	for i, c := range data.Channels { // the service's own error may quote a message that this person may not see
		if o, failing := h.Snap.SendsFail(c.Name); failing && c.Problem == "" {
			data.Channels[i].Problem, data.Channels[i].Since = "its last message did not get through", o.Created
			if h.View.Sees(o.Label) {
				data.Channels[i].Problem += led(": ", o.Error)
			}
		}
	}
	for _, role := range []core.SessionRole{core.RouterRole, core.WorkerRole, core.TriageRole, core.WatchdogRole} {
		if spec := h.Config.Models.For(role); spec != nil {
			m := roleModel{Role: role, Name: spec.Name}
			for next := spec.Fallback; next != nil; next = next.Fallback {
				m.Fallbacks = append(m.Fallbacks, next.Name)
			}
			data.Models = append(data.Models, m)
		}
	}
	if r.Nodes != nil {
		data.Nodes = r.Nodes()
	}
	if h.Person.Role == core.Owner && data.Setup == nil {
		data.Keys = p.Keys()
	}
	return page{Name: "connections", Title: "Connections", Section: "/connections", Body: connectionsHTML(data)}, err
}

func inviteMachine(r *api.Request, h *command.Member) (outcome, error) {
	name := strings.TrimSpace(field(r, "name"))
	if _, ok := h.Snap.Machine(name); ok {
		return outcome{}, exists("machine", name)
	}
	return invite(r, h, core.Machine{Name: name})
}

// inviteAgain makes a new code for a machine, which stays as it is described.
func inviteAgain(r *api.Request, h *command.Member) (outcome, error) {
	m, _ := h.Snap.Machine(field(r, "name"))
	return invite(r, h, m)
}

func invite(r *api.Request, h *command.Member, m core.Machine) (outcome, error) {
	code, err := h.InviteMachine(m)
	return showing(r, secretHTML("Within an hour, run this on the machine, and then agentd run.", "agentd join "+r.Origin()+" "+code), err)
}

func revokeMachine(r *api.Request, h *command.Member) (outcome, error) {
	return outcome{Said: "Revoked."}, h.RevokeMachine(field(r, "name"), true)
}

func disconnectMachine(r *api.Request) { r.Fleet.Hub.Disconnect(field(r, "name")) }
