package panel

import (
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

type approval struct {
	core.Approval
	Mine  bool
	Title string // of its task
	Cause *event
	Shown []core.Attachment // its own files, and its task's patches
}

func approvalOf(h *command.Reader, a core.Approval) approval {
	shown := approval{Approval: a, Mine: a.State == core.Pending && h.MayGrant(a), Shown: findFiles(h, a.Files)}
	cause := a.Trigger
	if t, err := command.Find[core.Task](h, a.Task.Ref()); err == nil {
		shown.Title = t.Title
		listed := func(patch core.Attachment) bool { return slices.Contains(a.Files, patch.ID) }
		shown.Shown = append(shown.Shown, slices.DeleteFunc(patchesOf(h, t), listed)...)
		if cause == 0 {
			cause = t.Trigger
		}
	}
	if t, err := command.Find[core.Trigger](h, cause.Ref()); err == nil {
		shown.Cause = new(eventOf(h, t))
	}
	return shown
}

// approve grants an approval. The form has a draft only if the person has edited it.
func approve(r *api.Request, h *command.Member) (outcome, error) {
	// No words would mean no edit, and so grant the very draft that the person has deleted.
	if r.PostForm.Has("draft") && strings.TrimSpace(field(r, "draft")) == "" {
		return outcome{}, core.Invalidf("the draft is empty; write one, or refuse")
	}
	return outcome{Said: "Approved."}, h.Decide(r.ID(), true, field(r, "draft"))
}

func approveAlways(r *api.Request, h *command.Member) (outcome, error) {
	if r.PostForm.Has("draft") {
		return outcome{}, core.Invalidf("an edited draft can be approved only once")
	}
	return outcome{Said: "Approved, for later tasks too."}, h.ApproveAlways(r.ID())
}

func refuseApproval(r *api.Request, h *command.Member) (outcome, error) {
	return outcome{Said: "Refused."}, h.Decide(r.ID(), false, field(r, "reason"))
}
