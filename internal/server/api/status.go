package api

import (
	"superagent/internal/core"
	"superagent/internal/intake/connections"
	"superagent/internal/server/command"
	"superagent/internal/store"
	"superagent/internal/upkeep/backup"
)

// Status is how the agent is doing, as one person may see it.
type Status struct {
	Person      string               `json:"person"`
	PausedBy    string               `json:"paused_by,omitempty"`
	Proactive   core.Mode            `json:"proactive"`
	Running     int                  `json:"running"`
	Queued      int                  `json:"queued"`
	Waiting     int                  `json:"waiting"`
	Approvals   int                  `json:"approvals"`
	Backlog     store.Backlog        `json:"backlog"`
	Channels    []connections.Health `json:"channels"`
	Nodes       []string             `json:"nodes,omitempty"`
	Incidents   []core.Incident      `json:"incidents"`
	Undelivered []core.Outgoing      `json:"undelivered"`
	// Restored is set from a restore until the agent is resumed.
	Restored *backup.Pending `json:"restored,omitempty"`
}

// Skipping names some of what a restored server would repeat, or all of it.
type Skipping struct {
	IDs []core.Ref `json:"ids,omitempty"`
	All bool       `json:"all,omitempty"`
}

var statusRoutes = []Route{
	Query("GET /v1/status", "Show what is running and what is wrong.",
		func(r *Request, h *command.Reader, _ None) (Status, error) {
			var nodes []string
			if r.Nodes != nil {
				nodes = r.Nodes()
			}
			return Status{
				Person:      r.Person,
				Nodes:       nodes,
				PausedBy:    h.Snap.PausedBy(),
				Proactive:   h.Settings.Proactivity(h.Snap),
				Running:     h.Snap.CountTasks(core.Running),
				Queued:      h.Snap.CountTasks(core.Queued),
				Waiting:     h.Snap.CountTasks(core.Waiting),
				Approvals:   len(h.Approvals()),
				Backlog:     h.Snap.Backlog(),
				Channels:    r.Channels.Status(h.Snap),
				Incidents:   list(r.Incidents(h.Snap)),
				Undelivered: list(h.Undelivered()),
				Restored:    backup.PendingIn(h.Snap),
			}, nil
		}),
	Action("POST /v1/pause", "Stop all model calls. Triggers are still stored.",
		func(_ *Request, h *command.Member, _ None) (None, error) {
			return None{}, h.Pause(true)
		}),
	Action("POST /v1/resume", "Go on after a pause.", func(_ *Request, h *command.Member, _ None) (None, error) {
		return None{}, h.Pause(false)
	}),
	Action("POST /v1/skip", "After a restore, drop work that has been done since the backup.",
		func(_ *Request, h *command.Member, in Skipping) (None, error) {
			return None{}, h.Skip(in.IDs, in.All)
		}),
	Define("POST /v1/reload", "Read the configuration again.", func(r *Request, _ None) (Reloaded, error) {
		if err := r.NeedsOwner("reload the configuration"); err != nil {
			return Reloaded{}, err
		}
		err := r.Reload(r.Context())
		return Reloaded{Restart: r.Config.AwaitingRestart()}, err
	}),
}

// Reloaded is the answer to a reload.
type Reloaded struct {
	// Restart lists the keys whose changes take effect only when the server is started again.
	Restart []string `json:"restart,omitempty"`
}
