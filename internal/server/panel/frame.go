package panel

import (
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/store"
	"superagent/internal/upkeep/backup"
)

// frame is what surrounds every page.
type frame struct {
	page
	Person                 core.Person
	Banner, PausedBy, CSRF string
	MayResume              bool
	Restored               *backup.Pending
	Navigation             []destination
}

type destination struct {
	Path, Name, Icon string
	Count            int
}

func (p *Panel) frameOf(r *api.Request, h *command.Reader, pg page) frame {
	f := frame{
		page:      pg,
		Person:    h.Person,
		Banner:    p.Banner,
		PausedBy:  h.Snap.PausedBy(),
		CSRF:      csrfToken(r.Request),
		MayResume: h.Everywhere(),
		Restored:  backup.PendingIn(h.Snap),
		Navigation: []destination{
			{"/", "Needs you", "bell", needsOf(r, h).Count()},
			{"/chat", "Chat", "chat", 0},
			{"/work", "Work", "work", h.CountTasks(store.TaskFilter{State: core.Running})[core.Running]},
			{"/events", "Events", "events", 0},
			{"/reminders", "Reminders", "clock", 0},
			{"/files", "Files", "file", 0},
			{"/memory", "Memory", "memory", 0},
			{"/behaviour", "Behaviour", "behaviour", 0},
			{"/people", "People", "people", 0},
			{"/connections", "Connections", "connections", 0},
			{"/cost", "Cost", "cost", 0},
		},
	}
	if h.Person.Role == core.Owner {
		f.Navigation = append(f.Navigation, destination{"/watchdog", "Watchdog", "watchdog", 0})
	}
	return f
}
