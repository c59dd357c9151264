package api

import (
	"superagent/internal/core"
	"superagent/internal/server/command"
)

// Approvals are the pending ones.
type Approvals struct {
	Approvals []core.Approval `json:"approvals"`
}

// Decision grants or refuses. Text replaces the draft of a grant, or gives a refusal's reason.
type Decision struct {
	Approve *bool  `json:"approve"`
	Text    string `json:"text,omitempty"`
	// Always makes a standing grant of what the approval covers.
	Always bool `json:"always,omitempty"`
}

// Grants are standing grants.
type Grants struct {
	Grants []core.Grant `json:"grants"`
}

var approvalRoutes = []Route{
	Query("GET /v1/approvals", "List the pending approvals.",
		func(_ *Request, h *command.Reader, _ None) (Approvals, error) {
			return Approvals{list(h.Approvals())}, nil
		}),
	Action("POST /v1/approvals/{id}", "Grant or refuse an approval.",
		func(r *Request, h *command.Member, d Decision) (core.Approval, error) {
			if d.Approve == nil {
				return core.Approval{}, core.Invalidf(`"approve" is missing; it is true or false`)
			}
			var err error
			switch {
			case !d.Always:
				err = h.Decide(r.ID(), *d.Approve, d.Text)
			case *d.Approve && d.Text == "":
				err = h.ApproveAlways(r.ID())
			default:
				err = core.Invalidf(`"always" goes only with "approve": true, and with no text`)
			}
			if err != nil {
				return core.Approval{}, err
			}
			return command.Find[core.Approval](h, r.ID())
		}),
	Query("GET /v1/grants", "List the standing grants.", func(_ *Request, h *command.Reader, _ None) (Grants, error) {
		return Grants{list(h.StandingGrants())}, nil
	}),
	onObject("DELETE /v1/grants/{id}", "Revoke a standing grant.", (*command.Member).Revoke),
	onObject("POST /v1/outgoing/{id}/resend", "Send again a message that failed or may not have arrived.",
		(*command.Member).Resend),
	onObject("POST /v1/outgoing/{id}/dismiss", "Give up on such a message.", (*command.Member).Dismiss),
}
