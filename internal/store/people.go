package store

import (
	"reflect"
	"slices"

	"superagent/internal/core"
)

var people = newTable("people", `id name role timezone source removed accounts`, func(p *core.Person) []any {
	return []any{&p.ID, &p.Name, &p.Role, &p.Timezone, &p.Source, stamp{&p.Removed}, asJSON{&p.Had}}
})

// SavePerson adds a person, or changes the one who has or last had that name.
func (tx *Tx) SavePerson(p core.Person) {
	known, ok := people.first(tx.Snapshot, `WHERE name = ?`, p.Name)
	p.ID = known.ID
	if !ok {
		people.insert(tx, &p)
	} else if !reflect.DeepEqual(p, known) { // or every start would wait for the disk
		people.update(tx, p)
	}
}

// Person finds an owner or member.
func (snap *Snapshot) Person(name string) (core.Person, bool) {
	if name == "" {
		return core.Person{}, false
	}
	p, ok := rememberedRow(snap, people.name, name, func() (core.Person, bool) {
		return people.first(snap, `WHERE name = ? AND removed = 0`, name)
	})
	p.Had = slices.Clone(p.Had)
	return p, ok
}

// FormerPerson finds someone who has been removed.
func (snap *Snapshot) FormerPerson(name string) (core.Person, bool) {
	return people.first(snap, `WHERE name = ? AND removed <> 0`, name)
}

// People lists everyone who is not a guest, owners first.
func (snap *Snapshot) People() []core.Person {
	return people.all(snap, `WHERE removed = 0 ORDER BY role DESC, name`)
}

// SolePerson reports whether the agent serves just one person.
func (snap *Snapshot) SolePerson() bool {
	return remembered(snap, people.name, question("sole"), func() bool {
		return value[int](snap, `SELECT count(*) FROM (SELECT 1 FROM people WHERE removed = 0 LIMIT 2) AS few`) == 1
	})
}

// RemovePerson makes a person a guest, and deletes their accounts, tokens and places. Their row stays,
// so that their ID goes to nobody else.
func (tx *Tx) RemovePerson(name string) {
	had := identities.all(tx.Snapshot, `WHERE person = ? ORDER BY channel, account`, name)
	tx.exec(`UPDATE people SET removed = ?, accounts = ? WHERE name = ?`, at(tx.Now), asJSON{had}, name)
	tx.exec(`UPDATE grants SET revoked = ? WHERE task = 0 AND person = ? AND revoked = 0`, at(tx.Now), name)
	tx.exec(`DELETE FROM identities WHERE person = ?`, name)
	tx.exec(`DELETE FROM presence WHERE person = ?`, name)
	tx.RevokeTokens(APIToken, name)
	tx.SignOut(name)
}

// HandOver puts a person's tasks and schedules in another's name.
func (tx *Tx) HandOver(from, to string) {
	tx.exec(`UPDATE tasks SET person = ? WHERE person = ?`, to, from)
	tx.exec(`UPDATE schedules SET person = ? WHERE person = ?`, to, from)
}

var identities = newTable("identities", `channel account person source`, func(i *core.Identity) []any {
	return []any{&i.Channel, &i.Account, &i.Person, &i.Source}
})

// SaveIdentity ties an account to a person, in place of any other.
func (tx *Tx) SaveIdentity(i core.Identity) {
	if known, _ := tx.Identity(i.Channel, i.Account); known == i {
		return
	}
	tx.RemoveIdentity(i.Channel, i.Account)
	identities.add(tx, i)
}

// RemoveIdentity makes an account a guest's again.
func (tx *Tx) RemoveIdentity(channel, account string) {
	tx.exec(`DELETE FROM identities WHERE channel = ? AND account = ?`, channel, account)
}

// Identity finds whose an account is.
func (snap *Snapshot) Identity(channel, account string) (core.Identity, bool) {
	return rememberedRow(snap, identities.name, [2]string{channel, account}, func() (core.Identity, bool) {
		return identities.first(snap, `WHERE channel = ? AND account = ?`, channel, account)
	})
}

// Identities lists every member's accounts.
func (snap *Snapshot) Identities() []core.Identity {
	return identities.all(snap, `ORDER BY channel, account`)
}

// SetPresence records whether a person is in a private place.
func (tx *Tx) SetPresence(person string, room core.Audience, present bool) {
	if present {
		tx.exec(`INSERT INTO presence (person, audience) VALUES (?, ?) ON CONFLICT DO NOTHING`, person, room)
	} else {
		tx.exec(`DELETE FROM presence WHERE person = ? AND audience = ?`, person, room)
	}
}

// Rooms lists the private places that a person is known to be in.
func (snap *Snapshot) Rooms(person string) []core.Audience {
	return column[core.Audience](snap, `SELECT audience FROM presence WHERE person = ?`, person)
}

// FormerPeople lists everyone who has been removed, latest first.
func (snap *Snapshot) FormerPeople() []core.Person {
	return people.all(snap, `WHERE removed <> 0 ORDER BY removed DESC, id DESC`)
}
