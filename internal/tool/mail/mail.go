// Package mail holds the tools that write, list, mark and file mail. None of them deletes any.
package mail

import (
	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/session"
	"superagent/internal/state/mailbox"
	"superagent/internal/store"
)

// Tools is what the tools need.
type Tools struct {
	DB     *store.DB
	Config *config.Live
	// Channel finds an open channel, or says why there is none.
	Channel func(name string) (channel.Channel, error)
}

// Kit offers no tool without a mailbox, and none that lists or files without a person's own.
func (m *Tools) Kit() session.Kit {
	fileTool := session.Outside("file_mail",
		"Move mails, or mark them read, unread, flagged, unflagged or done (needs no answer).", planFile, m.file,
		job.Options{Origins: core.FromMember, Repeatable: true})
	tools := func() (all []session.Tool) {
		for _, ch := range mailbox.All(m.Config.Load()) {
			if ch.Traits.Owner != "" {
				return []session.Tool{writeTool, listTool, fileTool}
			}
			all = []session.Tool{writeTool}
		}
		return all
	}
	return session.Kit{Router: tools, Worker: tools}
}
