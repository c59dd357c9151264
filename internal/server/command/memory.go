package command

import (
	"cmp"
	"strings"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/state/note"
	"superagent/internal/store"
	"superagent/internal/upkeep/forget"
)

// Remember keeps a person's own note: for every member, or for them alone. One that corrects
// another takes its kind, space and audience.
func (h *Member) Remember(words string, kind core.NoteKind, private bool, replaces core.Ref) (core.Note, error) {
	n := core.Note{
		Label:  core.Label{Space: h.View.Space, Audience: core.Members, Origins: core.FromMember},
		Kind:   kind,
		Text:   h.clean(words),
		Person: h.Person.Name,
	}
	if private {
		n.Audience = core.Only(h.Person.Name)
	}
	if replaces != "" {
		old, err := Find[core.Note](h, replaces)
		if err != nil {
			return n, err
		}
		if private && old.Audience != n.Audience {
			return n, core.Invalidf("others see %s, so a private note cannot replace it", old.ID)
		}
		n.Replaces, n.Space, n.Audience = old.ID, old.Space, old.Audience
		if old.Kind != core.Digest {
			n.Kind = cmp.Or(kind, old.Kind)
		}
	}
	n.Kind = cmp.Or(n.Kind, core.Fact)
	if err := note.Check(h.Snap, n); err != nil {
		return n, err
	}
	n = note.Remember(h.tx, n)
	memory.IndexNow(h.tx, n.ID.Ref(), n.Replaces.Ref())
	h.audit("remember", n.ID.Ref())
	return n, nil
}

// Forgetting plans to forget an object. A member may forget any note and what is their own, and an
// owner all that they can see.
func (h *Reader) Forgetting(ref core.Ref) (*forget.Plan, error) {
	o, err := h.Load(ref)
	if err != nil {
		return nil, err
	}
	switch o.Value.(type) {
	case core.Session, core.Epoch:
		return nil, core.Invalidf("%s is a transcript: forget the message, task or note whose words it holds", o.Ref)
	case core.Trigger, core.Thread, core.Attachment, core.Task, core.Job, core.Outgoing, core.Note, core.Approval,
		core.Schedule:
	default:
		return nil, core.Invalidf("%s is a copy of what a service holds: delete it there", o.Ref)
	}
	if !h.mine(o) {
		if err := h.NeedsOwner("forget what is someone else's"); err != nil {
			return nil, err
		}
	}
	return forget.Objects(h.Snap, o.Ref), nil
}

func (h *Reader) mine(o memory.Object) bool {
	switch value := o.Value.(type) {
	case core.Note:
		return true
	case core.Trigger:
		if value.Person == h.Person.Name {
			return true
		}
	case core.Task:
		return value.Person == h.Person.Name
	case core.Attachment:
		owner, ok := h.View.Load(value.Owner)
		return value.Owner == core.InFolder || (ok && h.mine(owner)) // they see no folder but their own
	}
	return o.Audience.Person() == h.Person.Name
}

// ForgettingPerson plans to forget a member, now or past, by name, or anyone by CHANNEL:ACCOUNT.
func (h *Reader) ForgettingPerson(who string) (*forget.Plan, error) {
	if who != h.Person.Name {
		if err := h.NeedsOwner("forget another person"); err != nil {
			return nil, err
		}
	}
	var accounts []core.Identity
	for _, identity := range h.Snap.Identities() {
		if identity.Person == who {
			accounts = append(accounts, identity)
		}
	}
	if channel, account, ok := strings.Cut(who, ":"); ok && account != "" {
		accounts = append(accounts, core.Identity{Channel: channel, Account: account})
	}
	plan := forget.Person(h.Snap, who, accounts)
	if len(plan.Objects) == 0 {
		return nil, core.Invalidf(
			"nothing is kept of %.100q: give a member's name as `superagent people` shows it, or CHANNEL:ACCOUNT", who)
	}
	return plan, nil
}

// Erase carries out a plan.
func (h *Member) Erase(plan *forget.Plan) {
	plan.Erase(h.tx)
	for _, ref := range plan.Objects {
		h.audit(store.ForgetAction, ref)
	}
}
