package watchdog

import (
	"fmt"
	"strings"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/server/api"
)

// fault is something that is wrong now.
type fault struct {
	Key     string
	Text    string // what is wrong, and what to do
	Cleared string // what to say when it no longer is
	Urgent  bool   // waiting would not help
	Told    bool   // the server has told a person itself
}

// The faults beside which nothing else can be seen.
const (
	serverFault   = "server"
	databaseFault = "database"
	accessFault   = "access"
)

const backlogFault = "backlog"

// diagnose names the faults in a server's vital signs.
func diagnose(v api.Vitals, l config.Watchdog, m remembered) (all []fault) {
	for _, i := range v.Incidents {
		if strings.HasPrefix(i.Key, "model") {
			all = append(all, fault{
				Key:     i.Key,
				Text:    i.Text,
				Cleared: "the model answers again, and the work that waited goes on.",
				Told:    true,
				Urgent:  true,
			})
		}
	}
	// Work piles up behind a pause or a model that is down, and that is no second fault. Nor is a
	// large backlog that shrinks.
	known, old := m.Incidents[backlogFault]
	excused := v.Paused || all != nil || old && v.Backlog < m.Backlog
	if l.Backlog > 0 && v.Backlog >= l.Backlog && (!excused || old && known.Told) {
		all = append(all, fault{
			Key:     backlogFault,
			Cleared: "the backlog has been worked off.",
			Text: fmt.Sprintf(
				"%d events and messages are waiting, and the backlog does not shrink. Nothing is lost. `superagent status` and `superagent tasks` show where; workers.max or the model may be too small.",
				v.Backlog),
		})
	}
	for _, ch := range v.Channels {
		if ch.Problem != "" {
			all = append(all, fault{
				Key:     "channel " + ch.Name,
				Text:    fmt.Sprintf("the channel %s does not work: %s", ch.Name, ch.Problem),
				Cleared: fmt.Sprintf("the channel %s works again.", ch.Name),
			})
		}
	}
	for _, machine := range v.Machines {
		// A personal laptop that sleeps is no fault, and nor is a machine that has yet to join.
		key := core.MachineIncident + machine.Name
		_, missedBefore := m.Incidents[key]
		expected := machine.Shared && (missedBefore || m.Joined[machine.Name])
		if !machine.Online && (machine.Wanted || expected) {
			all = append(all, fault{
				Key:     key,
				Told:    machine.Wanted,
				Cleared: fmt.Sprintf("the machine %s is no longer missing.", machine.Name),
				Text: fmt.Sprintf("the machine %s is offline, and work for it waits. `agentd status` there says why.",
					machine.Name),
			})
		}
	}
	least := l.DiskMB << 20
	_, wasLow := m.Incidents[api.DiskFault]
	if v.Full || v.FreeBytes < least || (wasLow && v.FreeBytes < least+least/10) {
		all = append(all, fault{
			Key:     api.DiskFault,
			Urgent:  true,
			Cleared: "the disk has room again.",
			Text:    api.DiskTrouble(v.Full, v.FreeBytes),
		})
	}
	for _, id := range v.Broken {
		if _, tried := m.Recovered[id]; tried {
			all = append(all, fault{
				Key:     "session " + id.String(),
				Cleared: fmt.Sprintf("the session %s runs again.", id),
				Text: fmt.Sprintf(
					"the session %s fails at every step, and could not be recovered. What was sent to it is kept. `superagent watchdog ask` or the log says why.",
					id),
			})
		}
	}
	return all
}
