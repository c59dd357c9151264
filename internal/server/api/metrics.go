package api

import (
	"net/http"

	"superagent/internal/server/command"
	"superagent/internal/server/telemetry"
)

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func metrics(w http.ResponseWriter, r *Request) error {
	var p telemetry.Page
	err := r.Reading(func(h *command.Reader) error {
		if err := h.NeedsOwner("read the metrics"); err != nil {
			return err
		}
		v, b := r.vitals(h.Snap), h.Snap.Backlog()
		for _, state := range TaskStates {
			p.Gauge("superagent_tasks", "Tasks by state.", float64(h.Snap.CountTasks(state)), "state", string(state))
		}
		for i, n := range []int{b.Triggers, b.Sessions, b.Messages, b.Jobs} {
			p.Gauge("superagent_backlog", "Work that has yet to be done.", float64(n), "of",
				[]string{"triggers", "sessions", "messages", "jobs"}[i])
		}
		p.Gauge("superagent_approvals_pending", "Approvals that wait for a person.", float64(len(h.Snap.PendingApprovals())))
		p.Gauge("superagent_incidents", "Open incidents.", float64(len(v.Incidents)))
		p.Gauge("superagent_sessions_broken", "Sessions whose steps keep failing.", float64(len(v.Broken)))
		p.Gauge("superagent_paused", "1 while the agent is paused.", truth(v.Paused))
		p.Gauge("superagent_disk_free_bytes", "Free space under the data folder.", float64(v.FreeBytes))
		for _, ch := range v.Channels {
			p.Gauge("superagent_channel_up", "1 while a channel has no problem.", truth(ch.Problem == ""), "channel", ch.Name,
				"kind", ch.Kind)
		}
		for _, m := range v.Machines {
			p.Gauge("superagent_machine_up", "1 while a machine is linked.", truth(m.Online), "machine", m.Name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.Meter.Report(&p)
	p.Send(w)
	return nil
}
