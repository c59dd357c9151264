package command

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"superagent/internal/core"
	"superagent/internal/outbox"
	"superagent/internal/state/people"
	"superagent/internal/state/task"
	"superagent/internal/store"
)

// PairLife is how long a pairing code is good.
const PairLife = 15 * time.Minute

// A code is codeLength letters and digits. No more than mostCodes words of one message are looked up as codes.
const (
	codeLength = 26
	mostCodes  = 20
)

// spendCodes ends the pairing codes in a message that others can read, and tells those for whom they were made.
// A reader could otherwise send one from their own account, and become that person.
func (d *Commands) spendCodes(tx *store.Tx, t core.Trigger) {
	separates := func(r rune) bool { return r > unicode.MaxASCII || (!unicode.IsLetter(r) && !unicode.IsDigit(r)) }
	tried := 0
	for word := range strings.FieldsFuncSeq(t.Text, separates) {
		if len(word) != codeLength {
			continue
		}
		if tried++; tried > mostCodes {
			return
		}
		p, found := tx.Person(tx.RedeemToken(store.PairCode, strings.ToUpper(word)))
		if !found {
			continue
		}
		tellPrivately(tx, d.Config.Load(), p, "Your pairing code was posted where others can read it, so it no longer works. "+
			"Make a new one, and send it in a direct message. Where a service has none, an owner names the account "+
			"with `superagent pair NAME --account CHANNEL:LOGIN`.")
	}
}

// answerPairing carries out `pair CODE`.
func (d *Commands) answerPairing(tx *store.Tx, t core.Trigger, in core.Place, code string) {
	var answer string
	if !in.Direct {
		answer = "A code pairs only in a direct message. Others can read this one, so it no longer works."
	} else if person := d.pair(tx, t, code); person != "" {
		answer = "This account is now paired with " + person + "."
	} else {
		answer = "That code is wrong, used or too old, or this account is set in the configuration."
	}
	if t.Direct {
		outbox.Answer(tx, t, answer)
	}
}

// pair ties the account that sent a code to the person for whom it was made. It gives their name, or "".
func (d *Commands) pair(tx *store.Tx, t core.Trigger, code string) (person string) {
	account := people.Fold(d.Config.Load(), t.Channel, t.Account)
	old, _ := tx.Identity(t.Channel, account)
	if old.Source == core.Configured || t.Bot || t.Channel == core.LocalChannel {
		return ""
	}
	if person = tx.RedeemToken(store.PairCode, strings.ToUpper(code)); person == "" {
		return ""
	}
	tie(tx, t.Channel, account, person)
	tx.Audit(core.Audit{Effect: t.ID.Ref(), Action: "pair", Basis: "a one-time code, sent from the account",
		Trigger: t.ID, Person: person})
	return person
}

// standsAlone reports whether an account is a member by its channel's word, and so is a person of its own.
func standsAlone(id core.Identity) bool {
	return id.Source == core.Trusted || id.Source == core.Vouched
}

// tie makes an account a person's. If it stood alone they take over its work, which would stop with it.
func tie(tx *store.Tx, channel, account, person string) {
	old, _ := tx.Identity(channel, account)
	tx.SaveIdentity(core.Identity{Channel: channel, Account: account, Person: person, Source: core.Added})
	if standsAlone(old) && old.Person != person {
		task.HandOver(tx, old.Person, person)
		tx.RemovePerson(old.Person)
	}
}

// Claim ties an account to a person on an owner's word, and to that owner if name is "". It is for a service with
// no private way to send a pairing code.
func (h *Member) Claim(name, channel, account string) error {
	if err := h.NeedsOwner("name an account without a pairing code"); err != nil {
		return err
	}
	p, err := h.other(name, "name someone else's account")
	if err != nil {
		return err
	}
	if _, ok := h.Config.Channel(channel); !ok {
		return core.Invalidf("no channel is named %.100q", channel)
	}
	account = people.Fold(h.Config, channel, strings.TrimPrefix(strings.TrimSpace(account), "@"))
	if account == "" || len(account) > 100 || strings.ContainsFunc(account, unicode.IsSpace) || strings.ContainsAny(account, ":/@") {
		return core.Invalidf("give the login alone, as it stands in the address of the account's profile")
	}
	if old, taken := h.Snap.Identity(channel, account); taken && !standsAlone(old) {
		return core.Invalidf("the account %s already belongs to %s", account, old.Person)
	}
	if p.Name != h.Person.Name {
		tellPrivately(h.tx, h.Config, p, fmt.Sprintf("%s has named the account %s:%s as yours. Whoever has it can act as you.",
			h.Person.Name, channel, account))
	}
	tie(h.tx, channel, account, p.Name)
	h.audit("name an account of "+p.Name, "")
	return nil
}

// Unpair unties a paired account, given as CHANNEL:ACCOUNT, from its person.
func (h *Member) Unpair(name string) error {
	channel, account, _ := strings.Cut(name, ":")
	id, ok := h.Snap.Identity(channel, people.Fold(h.Config, channel, account))
	if !ok {
		return fmt.Errorf("the account %.100q %w; `people` lists each as CHANNEL:ACCOUNT", name, ErrNotFound)
	}
	if _, err := h.other(id.Person, "unpair someone else's account"); err != nil {
		return err
	}
	if id.Source != core.Added {
		return core.Invalidf("%s was not paired: it is a member's by the configuration or by its rights", name)
	}
	h.tx.RemoveIdentity(id.Channel, id.Account)
	h.audit("unpair an account of "+id.Person, "")
	return nil
}
