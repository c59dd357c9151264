package api

import (
	"superagent/internal/core"
	"superagent/internal/job/fleet"
	"superagent/internal/server/command"
)

// Machines are the server's own host and those that have been invited.
type Machines struct {
	Machines []fleet.Status `json:"machines"`
}

// Invitation describes a machine that is about to join. It belongs to the caller.
type Invitation struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Labels      []string `json:"labels,omitempty"`
	Space       string   `json:"space,omitempty"`
	Shared      bool     `json:"shared,omitempty"`
}

var machineRoutes = []Route{
	Query("GET /v1/machines", "List the machines.", ListMachines),
	Action("POST /v1/machines", "Make a code that is good for one agentd join.", inviteMachine),
	Define("DELETE /v1/machines/{name}", "Revoke a machine.", func(r *Request, _ None) (None, error) {
		name := r.PathValue("name")
		online := r.Fleet.Online(name) // it may ask other nodes, so not inside the write
		err := r.Writing(func(h *command.Member) error { return h.RevokeMachine(name, online) })
		if err == nil {
			r.Fleet.Hub.Disconnect(name)
		}
		return None{}, err
	}),
}

// ListMachines lists those of all the person's spaces.
func ListMachines(r *Request, h *command.Reader, _ None) (Machines, error) {
	all := r.Fleet.List(h.Snap, h.View.Space)
	for _, space := range h.View.Also {
		all = append(all, r.Fleet.List(h.Snap, space)[1:]...)
	}
	return Machines{all}, nil
}

func inviteMachine(_ *Request, h *command.Member, in Invitation) (Code, error) {
	code, err := h.InviteMachine(
		core.Machine{Name: in.Name, Space: in.Space, Description: in.Description, Labels: in.Labels, Shared: in.Shared},
	)
	return Code{code}, err
}
