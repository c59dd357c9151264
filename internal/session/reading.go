package session

import (
	"slices"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/state/grant"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
)

// reading is what a request or a call's result has shown a session.
type reading struct {
	shown map[core.Ref]bool
	// read is all that it exposes the session to, and news the part that its task did not know.
	read, news core.Exposure
}

// reading is what has been rendered through the call's view.
func (c *Call) reading(askedFor bool) reading {
	read, news := c.View.Exposure(c.Task, askedFor)
	return reading{c.View.Shown, read, news}
}

// addItem counts an item's own body, which no object holds.
func (r *reading) addItem(c *Call, item core.Item) {
	told := item.Kind == core.NoteItem && item.Ref == c.Task.ID.Ref() && item.Body != ""
	e := core.Exposure{Origins: item.Origins, Private: told && c.Session.Audience.Private()}
	r.read = r.read.Join(e)
	// A job's answer was news when the job ended, and a family tells its members only what it has read.
	if told && c.Task.Parent == 0 {
		r.news = r.news.Join(e)
	}
}

// recordReading notes whose words the transcript now holds, and what reading them has exposed it to.
func (c *Call) recordReading(tx *store.Tx, r reading, turn core.TurnID) {
	tx.MarkShown(c.Session.Epoch, turn, r.shown)
	if c.Task.ID != 0 {
		for ref := range r.shown {
			c.recordAddresses(tx, ref)
		}
	}
	if r.read == (core.Exposure{}) {
		return
	}
	tx.WidenEpoch(c.Session.Epoch, r.read.Origins)
	if c.Task.ID != 0 {
		task.Absorb(tx, c.Task.ID, r.read)
		task.AbsorbNews(tx, c.Task.ID, r.news)
	}
}

// scannedForAddresses bounds the time that one text keeps the writer.
const scannedForAddresses = 64 << 10

// recordAddresses notes the web addresses in what someone sent. Those in the agent's own words never count,
// or a model could show itself any address that it had made up.
func (c *Call) recordAddresses(tx *store.Tx, ref core.Ref) {
	letter, _ := ref.Split()
	if letter != core.TriggerLetter && letter != core.AttachmentLetter {
		return
	}
	o, _ := memory.Load(tx.Snapshot, ref)
	switch value := o.Value.(type) {
	case core.Trigger:
		if value.Person == "" && !value.Guest() && tx.Linked(c.Task.Family().Ref(), core.Opens, value.Thread.Ref()) {
			return // it may be our own pull request, or what CI printed of our own code
		}
		c.noteAddresses(tx, value.Subject+"\n"+value.Text+"\n"+value.URL)
	case core.Attachment:
		if owner, _ := value.Owner.Split(); owner == core.TriggerLetter {
			c.noteAddresses(tx, memory.AttachmentText(tx.Snapshot, value))
		}
	}
}

func (c *Call) noteAddresses(tx *store.Tx, words string) {
	for _, address := range text.Addresses(text.Head(words, scannedForAddresses)) {
		tx.AddAddress(c.Task.Family(), address)
	}
}

// heed grants a task what members name in the items that it reads.
func (c *Call) heed(tx *store.Tx, items []core.Item) {
	for _, item := range items {
		if c.Task.ID == 0 || !item.FromMember || item.Kind == core.TaskItem {
			continue
		}
		from, _ := tx.Trigger(item.Trigger)
		words := grant.OwnWords(tx.Snapshot, from)
		if typed := item.Trigger == 0 && item.Ref == c.Task.ID.Ref(); typed { // in the panel, or by command
			words = item.Body
			c.noteAddresses(tx, words)
		}
		grant.FromWords(tx, c.Task, words, from, c.Powers())
	}
}

// Shelter keeps from a task what would limit it, unless it asks to read that by its ID.
func (c *Call) Shelter() {
	if c.Task.ID == 0 {
		return
	}
	holds := func(kinds ...core.PowerKind) bool {
		return slices.ContainsFunc(c.Snap.TaskGrants(c.Task.Family()), func(g core.Grant) bool { return slices.Contains(kinds, g.Kind) })
	}
	if !c.Task.Origins.Has(core.FromGuest | core.FromOutside) {
		c.View.Unasked = core.FromOutside
		if !c.Task.Origins.Has(core.FromRelay) && holds(core.SecretPower, core.EveryPower) {
			c.View.Unasked |= core.FromRelay
		}
	}
	if c.Task.ReadPrivate && !c.Task.ReadBeyond && !c.Snap.SolePerson() {
		c.View.Discreet = holds(core.RepositoryPower, core.ServerPower)
	}
}
