package command

import (
	"cmp"
	"fmt"
	"time"

	"superagent/internal/core"
	"superagent/internal/state/setting"
	"superagent/internal/text"
)

// Cause is one link in the chain from an effect back to the words that allowed it.
type Cause struct {
	ID    core.Ref  `json:"id,omitempty"`
	Time  time.Time `json:"time,omitzero"`
	What  string    `json:"what"`
	Words string    `json:"words,omitempty"`
}

// Why follows the audit trail back from an object. What the person may not see shows as its ID alone.
func (h *Reader) Why(ref core.Ref) ([]Cause, error) {
	o, err := h.Load(ref)
	if err != nil {
		return nil, err
	}
	w := &walk{Reader: h, seen: map[core.Ref]bool{"": true}}
	w.visit(o.Ref)
	return w.chain, nil
}

type walk struct {
	*Reader
	seen  map[core.Ref]bool
	chain []Cause
}

func (w *walk) visit(ref core.Ref) {
	if w.seen[ref] {
		return
	}
	w.seen[ref] = true
	o, ok := w.View.Load(ref)
	if !ok {
		w.chain = append(w.chain, Cause{ID: ref, What: "said where you cannot see it"})
		return
	}
	cause := Cause{ID: ref, Time: o.Time, What: o.About, Words: text.Clip(o.Text, 2000)}
	var next []core.Ref
	var policy *Cause
	var trust []Cause
	switch v := o.Value.(type) {
	case core.Trigger:
		cause.What += ", " + cmp.Or(v.Person, v.Author)
		if v.Doubt != "" {
			cause.What += ", whose address is unproven because " + v.Doubt
		}
		if v.Verdict != nil {
			cause.What += fmt.Sprintf("; %s by %s: %s", v.Verdict.Outcome, v.Verdict.By, v.Verdict.Reason)
		}
		if v.Kind == core.Due {
			next = append(next, v.Parent)
		}
	case core.Task:
		cause.What += ", on behalf of " + v.Person
		cause.Words = v.Title
		next = append(next, v.Parent.Ref(), v.Trigger.Ref())
		policy = w.policy(v)
		grants, read := w.Trust(v)
		for _, g := range grants {
			trust = append(trust, Cause{What: "it may use " + g})
		}
		trust = append(trust, Cause{What: "it has read " + read})
	case core.Approval:
		if v.DecidedBy != "" {
			cause.What += " by " + v.DecidedBy
		}
		if v.Edited {
			cause.What += ", who wrote this text"
		}
		next = append(next, v.Task.Ref(), v.Trigger.Ref())
	case core.Job:
		cause.Words = v.Summary
		next = append(next, v.Task.Ref())
	case core.Schedule:
		next = append(next, v.Trigger.Ref())
	case core.Outgoing:
		next = append(next, v.ReplyTo.Ref())
	}
	w.chain = append(w.chain, cause)
	var reasons []core.Ref
	for _, a := range w.Snap.Audits(ref) {
		by := ""
		if a.Person != "" {
			by = " by " + a.Person
		}
		w.chain = append(w.chain, Cause{Time: a.Time, What: fmt.Sprintf("%s%s, allowed because: %s", a.Action, by, a.Basis)})
		reasons = append(reasons, a.Approval.Ref(), a.Task.Ref(), a.Trigger.Ref())
	}
	if policy != nil {
		w.chain = append(w.chain, *policy)
	}
	w.chain = append(w.chain, trust...)
	for _, ref := range append(reasons, next...) {
		w.visit(ref)
	}
}

func (w *walk) policy(t core.Task) *Cause {
	if t.Policy == "" {
		return nil
	}
	p, ok := w.Settings.Version(w.Snap, core.PolicySetting, t.Policy, t.PolicyVersion)
	if !ok || p.Text == "" {
		p = setting.Unnamed
	}
	return &Cause{
		Time:  p.Time,
		What:  fmt.Sprintf("its mandate is the policy %s, version %d, for which %s answers", p.Name, p.Version, t.Person),
		Words: p.Text,
	}
}
