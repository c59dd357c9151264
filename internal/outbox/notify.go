package outbox

import (
	"superagent/internal/channel"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/state/people"
	"superagent/internal/store"
)

// Notice is something that code must tell a member.
type Notice struct {
	// Label says who may see the text, and whose words it quotes. An empty one means every member.
	Label core.Label
	// Person is who should hear. Empty means the owner.
	Person string
	// Personal says that no one else can act on it, so a team's common place will not do.
	Personal bool
	// AtOnce gets it through quiet hours. That is for an answer to what the person has just done, and for the
	// few faults that cannot wait.
	AtOnce bool
	// Near is the thread to use if no guest reads it.
	Near     core.ThreadID
	Text     string
	Files    []core.AttachmentID
	Task     core.TaskID
	Approval core.ApprovalID
}

// Notify posts a notice where its person will see it, and nobody who may not.
func Notify(tx *store.Tx, c *config.Config, n Notice) core.OutgoingID {
	if n.Label == (core.Label{}) {
		n.Label = core.Label{Space: core.DefaultSpace, Audience: core.Members}
	}
	n.Label.Origins |= core.FromMember // code frames it
	h := Reach(tx, c, n)
	label := h.From(n.Label.Origins)
	id := Post(tx, core.Outgoing{Label: label, Thread: h.ID, Text: n.Text, Files: n.Files, Task: n.Task, Approval: n.Approval})
	tx.Audit(core.Audit{Effect: id.Ref(), Action: "notice", Basis: byCode, Task: n.Task, Approval: n.Approval})
	if !n.AtOnce && !AwaitedTask(tx.Snapshot, n.Task) {
		HoldIfQuiet(tx, c, id, n.disturbed(tx.Snapshot, c, h))
	}
	return id
}

// recipient is the person whom a notice is for.
func (n Notice) recipient(snap *store.Snapshot, c *config.Config) string {
	if person := n.Label.Audience.Person(); person != "" {
		return person
	}
	if p, _ := snap.Person(n.Person); !c.In(n.Label.Space, p) {
		return people.Owner(c)
	}
	return n.Person
}

// disturbed is the person whose quiet hours a notice in a thread must keep. A team's own thread and its place
// for notices are nobody's in particular, and someone who is awake may act on it there.
func (n Notice) disturbed(snap *store.Snapshot, c *config.Config, h core.Thread) string {
	name, place := c.NotifyPlace(n.Label.Space)
	if h.ID == n.Near || (h.Channel == name && (h.Place == place || h.PlaceName == place)) {
		return SoleReader(snap, h)
	}
	return n.recipient(snap, c)
}

// Reach finds or begins the thread for a notice.
func Reach(tx *store.Tx, c *config.Config, n Notice) core.Thread {
	n.Person = n.recipient(tx.Snapshot, c)
	fits := func(h core.Thread) bool {
		ch, known := c.Channel(h.Channel)
		return h.ID != 0 && !h.GuestsRead && !h.Audience.Open() && (known || h.Channel == core.LocalChannel) &&
			ch.Traits.Threading == channel.ByRoom && people.Viewer(tx.Snapshot, h.Label).Sees(n.Label)
	}
	if h, _ := tx.Thread(n.Near); fits(h) {
		return h
	}
	if name, place := c.NotifyPlace(n.Label.Space); name != "" && !n.Personal && !n.Label.Audience.Private() {
		h, ok := tx.LastThreadIn(name, place)
		if ch, _ := c.Channel(name); !ok && !ch.Public && !ch.Place(core.Place{Key: place}).Public {
			return Begin(tx,
				core.Thread{Label: core.Label{Space: n.Label.Space, Audience: core.Members}, Channel: name, Place: place})
		} else if fits(h) {
			return beside(tx, h)
		}
	}
	for _, t := range tx.Requests(n.Person, 20) {
		if h, _ := tx.Thread(t.Thread); fits(h) {
			return beside(tx, h)
		}
	}
	private := core.Thread{
		Label:   core.Label{Space: n.Label.Space, Audience: core.Only(n.Person)},
		Channel: core.LocalChannel,
		Place:   n.Person,
	}
	if !people.Viewer(tx.Snapshot, private.Label).Sees(n.Label) {
		private.Label = n.Label // the person has left that room; the notice stays with it
		private.Place = ""
		return Begin(tx, private)
	}
	for _, id := range tx.Identities() {
		ch, known := c.Channel(id.Channel)
		membersChat := known && ch.Traits.Threading == channel.ByRoom && !ch.Public
		if id.Person == n.Person && membersChat && startsWith(ch, n.Label) {
			private.Channel = id.Channel
			private.Place = ""
			private.Account = id.Account
			break
		}
	}
	return Begin(tx, private)
}

// beside begins a thread in the same place as another.
func beside(tx *store.Tx, h core.Thread) core.Thread {
	h.Title = ""
	return Begin(tx, h)
}

// startsWith reports whether a channel can start a conversation with one account and keep it as
// private as the label needs.
func startsWith(ch config.Channel, l core.Label) bool {
	return ch.Traits.StartsConversations && (ch.Traits.StartsPrivately || !l.Audience.Private())
}

// Alert tells the owner of a fault, unless they have been told since it last cleared.
func Alert(tx *store.Tx, c *config.Config, key, message string) {
	if tx.OpenIncident(key, message) {
		Notify(tx, c, Notice{Text: message})
	}
}
