// Package calendar holds the tools that read and change calendars, and that answer invitations.
package calendar

import (
	"slices"

	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/session"
	"superagent/internal/state/meeting"
	"superagent/internal/store"
)

// Tools is what the tools need.
type Tools struct {
	DB     *store.DB
	Config *config.Live
	// Channel finds an open channel, or says why there is none.
	Channel func(name string) (channel.Channel, error)
	Mask    func(string) string
}

// Kit offers no tool without a calendar, and none that writes without one to write to. Every request of the Router's
// carries these tools, so their arguments are explained in the descriptions, which takes fewer bytes than in the schemas.
func (a *Tools) Kit() session.Kit {
	once := job.Options{Origins: core.FromMember}
	repeatable := job.Options{Origins: core.FromMember, Repeatable: true}
	reading := []session.Tool{
		listTool,
		findTool,
		session.Outside("answer_invitation", "Answer accept, decline or tentative, with text for the organizer.",
			a.planAnswer, a.answer, repeatable),
	}
	writing := []session.Tool{
		session.Outside("create_event",
			"A start with no time is all day. repeat is an RRULE, invite adds addresses or names, source is the message behind it.",
			planCreate, a.create, repeatable),
		session.Outside("change_event", "In a series, on is the occurrence's day, or all.", planChange, a.change, once),
	}
	tools := func() []session.Tool {
		all := meeting.Calendars(a.Config.Load())
		switch {
		case slices.ContainsFunc(all, func(cal meeting.Calendar) bool { return cal.Writable }):
			return slices.Concat(reading, writing)
		case len(all) > 0:
			return reading
		}
		return nil
	}
	return session.Kit{Router: tools, Worker: tools}
}
