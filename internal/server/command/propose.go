package command

import (
	"fmt"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/session"
	"superagent/internal/state/setting"
	"superagent/internal/store"
)

// Proposal is a change to a setting that the Watchdog's model wants.
type Proposal struct {
	Kind core.SettingKind `json:"kind" jsonschema:"policy, prompt or rule"`
	Name string           `json:"name"`
	Text string           `json:"text,omitempty" jsonschema:"the whole new text of a policy or prompt"`
	Mode core.Mode        `json:"mode,omitempty" jsonschema:"for a policy off, observe or auto; for a rule ignore, explicit or candidate"`
}

const proposeTool = "change_setting"

// WatchdogRole is the part of the Watchdog that lives in the server: the tool by which its proposals
// pass through authority. Its sessions hold approvals and never take a step.
func WatchdogRole(settings *setting.Settings) session.Role {
	tool := session.Define(proposeTool, "", func(c *session.Call, p Proposal) (session.Plan, error) {
		s, _ := settings.Get(c.Snap, p.Kind, p.Name)
		if p.Kind == core.ExceptionSetting {
			return session.Plan{}, core.Invalidf("only an owner's own hand sets an exception")
		} else if p.Text == "" && p.Mode == "" {
			return session.Plan{}, core.Invalidf("give a text or a mode")
		}
		summary := fmt.Sprintf("The Watchdog would change the %s %q, now at version %d", p.Kind, p.Name, s.Version)
		if p.Mode != "" {
			s.Mode = p.Mode
			summary += ", to the mode " + string(p.Mode)
		}
		if p.Text != "" {
			s.Text, summary = p.Text, summary+", to this text"
		}
		return session.Plan{
			Needs:   session.Needs(authority.Action{Verb: authority.Configure}),
			Summary: summary,
			Draft:   p.Text,
			Do: func(tx *store.Tx) (session.Result, error) {
				_, err := settings.Save(tx, s, c.Approval.DecidedBy)
				return session.Result{}, err
			},
		}, settings.Check(s)
	})
	return session.Role{Tools: func() []session.Tool { return []session.Tool{tool} }}
}

// Propose asks the owner who put a question to the Watchdog to approve its change. The request counts
// as a guest's words, since the Watchdog may have read some.
func (h *Member) Propose(p Proposal) (string, error) {
	if err := h.NeedsOwner("have the Watchdog change a setting"); err != nil {
		return "", err
	}
	key := "watchdog " + h.Person.Name
	s, ok := h.Snap.SessionByKey(key)
	if !ok {
		s = core.Session{
			Key:   key,
			Role:  core.WatchdogRole,
			Label: core.Label{Space: h.View.Space, Audience: core.Only(h.Person.Name), Origins: core.FromGuest},
		}
		h.tx.AddSession(&s)
	}
	result, err := h.commands.Loop.Invoke(h.tx, s, proposeTool, p)
	return result.Text, err
}
