package command

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/job/fleet"
	"superagent/internal/outbox"
	"superagent/internal/state/people"
	"superagent/internal/state/task"
	"superagent/internal/store"
)

// AddPerson adds a member or an owner, or changes one who was added this way. What is left out stays as it is.
// Under a removed person's name they start afresh, unless returning says that this is the same person.
func (h *Member) AddPerson(p core.Person, returning bool) error {
	if err := h.NeedsOwner("add people"); err != nil {
		return err
	}
	p.Name = strings.TrimSpace(p.Name)
	p.Source = core.Added
	old, _ := h.Snap.Person(p.Name)
	p.Role = cmp.Or(p.Role, old.Role, core.Member)
	p.Timezone = cmp.Or(p.Timezone, old.Timezone)
	if err := h.checkName(p.Name, old.Name); err != nil {
		return err
	}
	if p.Role != core.Member && p.Role != core.Owner {
		return core.Invalidf("the role must be owner or member, not %.40q", p.Role)
	}
	if _, err := time.LoadLocation(p.Timezone); err != nil {
		return core.Invalidf("unknown time zone %.60q; write one such as Europe/Berlin", p.Timezone)
	}
	if old.Source == core.Configured {
		return core.Invalidf("%s is in the configuration file; change them there", p.Name)
	}
	if !returning {
		people.Retire(h.tx, p.Name)
	}
	h.tx.SavePerson(p)
	h.audit(fmt.Sprintf("add %s as %s", p.Name, p.Role), "")
	return nil
}

// RemovePerson makes someone a guest again, and stops the work done on their behalf.
func (h *Member) RemovePerson(name string) error {
	p, err := h.other(name, "remove people")
	if err == nil {
		err = h.NeedsOwner("remove people")
	}
	if err != nil {
		return err
	}
	if p.Source == core.Configured {
		return core.Invalidf("%s is in the configuration file; remove them there", p.Name)
	}
	Dismiss(h.tx, p.Name)
	h.tx.RemovePerson(p.Name)
	h.audit("remove "+p.Name, "")
	return nil
}

// other finds a person. Everyone may act for themselves, and only an owner for someone else.
func (h *Reader) other(name, what string) (core.Person, error) {
	p, ok := h.Snap.Person(cmp.Or(name, h.Person.Name))
	if !ok {
		return p, fmt.Errorf("the person %.100q %w", name, ErrNotFound)
	}
	if p.Name != h.Person.Name {
		return p, h.NeedsOwner(what)
	}
	return p, nil
}

// Issue makes a person a token, a pairing code or a sign-in code. A new API token ends the old one, and all that it let in.
func (h *Member) Issue(purpose store.Purpose, name string, life time.Duration) (string, error) {
	p, err := h.other(name, "do that for someone else")
	if err != nil {
		return "", err
	}
	if purpose == store.APIToken {
		h.tx.RevokeTokens(purpose, p.Name)
		h.tx.SignOut(p.Name)
	}
	if p.Name != h.Person.Name {
		what := map[store.Purpose]string{store.APIToken: "an API token", store.PairCode: "a pairing code",
			store.SignInCode: "a sign-in link"}[purpose]
		tellPrivately(h.tx, h.Config, p, fmt.Sprintf(
			"%s has made %s in your name. Whoever has it can act as you, and read your private conversations.", h.Person.Name, what))
	}
	h.audit(fmt.Sprintf("issue a secret (%s) for %s", purpose, p.Name), "")
	return h.tx.NewToken(purpose, p.Name, life), nil
}

// tellPrivately tells a person at once of something that touches who may act as them.
func tellPrivately(tx *store.Tx, c *config.Config, p core.Person, words string) {
	theirs := core.Label{Space: c.SpacesOf(p)[0], Audience: core.Only(p.Name)}
	outbox.Notify(tx, c, outbox.Notice{Label: theirs, AtOnce: true, Text: words})
}

// checkName refuses a name that cannot be given to the person who is now called current, or to a new one.
func (h *Reader) checkName(name, current string) error {
	if name == "" || len(name) > 100 || strings.ContainsAny(name, ":\r\n") {
		return core.Invalidf("a person needs a name of one line and at most 100 bytes, with no colon in it")
	}
	for _, other := range h.Snap.People() {
		// A message is addressed to a name in any case.
		if other.Name != current && strings.EqualFold(other.Name, name) {
			return core.Invalidf("there is already a person named %s; choose a name that differs by more than case", other.Name)
		}
	}
	return nil
}

// RenamePerson gives someone who was added by command another name. All that is theirs stays theirs.
func (h *Member) RenamePerson(from, to string) error {
	p, err := h.other(from, "rename someone else")
	to = strings.TrimSpace(to)
	if err = cmp.Or(err, h.checkName(to, p.Name)); err != nil {
		return err
	}
	if p.Source != core.Added {
		return core.Invalidf("%s is a member by the configuration; give them the name there, with the same accounts", p.Name)
	}
	h.audit(fmt.Sprintf("rename %s to %s", p.Name, to), "")
	people.Rename(h.tx, p.Name, to)
	return nil
}

// Dismiss ends what a person who is being removed has running: their tasks, and their machines.
func Dismiss(tx *store.Tx, person string) {
	task.Dismiss(tx, person)
	for _, m := range tx.Machines() {
		if m.Owner == person {
			job.Removed(tx, m.Name, "its owner is no longer a member")
			fleet.Revoke(tx, m.Name)
		}
	}
}
