package people

import (
	"fmt"
	"slices"
	"strings"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/store"
)

// Sync makes the database agree with the configuration. People and accounts added by command stay. It calls
// dismiss for each person just before they are removed, while their work is still in their name.
func Sync(tx *store.Tx, c *config.Config, dismiss func(name string)) (newcomers []string) {
	listed := c.People
	if !slices.ContainsFunc(listed, func(p config.Person) bool { return p.Role == core.Owner }) {
		listed = append(slices.Clone(listed), config.Person{Name: standIn, Role: core.Owner})
	}
	remove := func(name string) {
		dismiss(name)
		tx.RemovePerson(name)
	}
	for _, p := range listed {
		if identify(tx, c, p, listed, remove) {
			newcomers = append(newcomers, p.Name)
		}
		tx.SavePerson(core.Person{Name: p.Name, Role: p.Role, Timezone: p.Timezone, Source: core.Configured})
	}
	lapsed := func(id core.Identity) bool {
		ch, _ := c.Channel(id.Channel)
		return id.Source == core.Configured || (id.Source == core.Trusted && ch.Trust != config.Everyone)
	}
	taken := map[core.Identity]bool{}
	for _, p := range listed {
		for _, id := range accountsOf(c, p) {
			taken[bare(id)] = true
		}
	}
	keep := map[string]bool{}
	for _, id := range tx.Identities() {
		keep[id.Person] = keep[id.Person] || (id.Source != core.Added && !lapsed(id) && !taken[bare(id)])
	}
	for _, p := range tx.People() {
		if !keep[p.Name] && !isListed(listed, p.Name) && p.Source != core.Added {
			remove(p.Name)
		}
	}
	for _, id := range tx.Identities() {
		if lapsed(id) && !taken[bare(id)] {
			tx.RemoveIdentity(id.Channel, id.Account)
		}
	}
	for _, p := range listed {
		for _, id := range accountsOf(c, p) {
			tx.SaveIdentity(id)
		}
	}
	return newcomers
}

// identify works out who an entry of the configuration is, by its accounts, and gives that person its name. It
// reports whether that is a newcomer under a name that someone else had.
func identify(tx *store.Tx, c *config.Config, p config.Person, listed []config.Person, remove func(string)) bool {
	accounts := accountsOf(c, p)
	if _, present := tx.Person(p.Name); present {
		if !replaced(tx.Snapshot, p.Name, accounts) {
			return false
		}
		remove(p.Name)
	}
	for _, old := range tx.People() {
		if old.Source != core.Configured || isListed(listed, old.Name) {
			continue
		}
		had := configured(tx.Snapshot, old.Name)
		keepsAccounts := len(had) > 0 && shared(had, accounts) == len(had)
		if keepsAccounts || (old.Name == standIn && p.Name == Owner(c)) {
			Rename(tx, old.Name, p.Name)
			return false
		}
	}
	for _, old := range tx.FormerPeople() {
		sameName := old.Name == p.Name || old.Name == retiredName(p.Name, old.ID)
		if sameName && (shared(old.Had, accounts) > 0 || p.Name == standIn) {
			Rename(tx, old.Name, p.Name)
			return false
		}
	}
	return Retire(tx, p.Name)
}

// replaced reports whether a name has passed to someone else in one edit: every account under it is new, and
// one of them takes the place of an account that has written.
func replaced(snap *store.Snapshot, name string, accounts []core.Identity) bool {
	all := slices.DeleteFunc(snap.Identities(), func(id core.Identity) bool { return id.Person != name })
	return shared(all, accounts) == 0 && slices.ContainsFunc(configured(snap, name), func(old core.Identity) bool {
		sameChannel := func(id core.Identity) bool { return id.Channel == old.Channel }
		return slices.ContainsFunc(accounts, sameChannel) && len(snap.Requests(name, 1)) > 0
	})
}

// Rename gives a person another name, which a removed person gives up for it.
func Rename(tx *store.Tx, from, to string) {
	if from != to {
		Retire(tx, to)
		tx.RenamePerson(from, to)
	}
}

// Retire frees the name of a removed person, whose conversations stay theirs under another. It reports whether
// there was such a person.
func Retire(tx *store.Tx, name string) bool {
	old, found := tx.FormerPerson(name)
	if found {
		tx.RenamePerson(name, retiredName(name, old.ID))
	}
	return found
}

// retiredName has a colon, which no name that an owner chooses can.
func retiredName(name string, id core.PersonID) string {
	return fmt.Sprintf("%s (removed: %d)", name, id)
}

func isListed(listed []config.Person, name string) bool {
	return slices.ContainsFunc(listed, func(p config.Person) bool { return p.Name == name })
}

func accountsOf(c *config.Config, p config.Person) (all []core.Identity) {
	for _, account := range p.Accounts {
		name, id, _ := strings.Cut(account, ":")
		all = append(all, core.Identity{Channel: name, Account: Fold(c, name, id), Person: p.Name, Source: core.Configured})
	}
	return all
}

func configured(snap *store.Snapshot, name string) []core.Identity {
	return slices.DeleteFunc(snap.Identities(), func(id core.Identity) bool {
		return id.Person != name || id.Source != core.Configured
	})
}

func bare(id core.Identity) core.Identity {
	return core.Identity{Channel: id.Channel, Account: id.Account}
}

// shared counts the accounts of one list that are in another.
func shared(these, those []core.Identity) (n int) {
	for _, id := range these {
		if slices.ContainsFunc(those, func(other core.Identity) bool { return bare(other) == bare(id) }) {
			n++
		}
	}
	return n
}
