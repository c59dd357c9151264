package mail

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/session"
	"superagent/internal/state/mailbox"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/message"
)

type writeArgs struct {
	Text    string              `json:"text"`
	To      []string            `json:"to,omitempty"`
	Cc      []string            `json:"cc,omitempty"`
	Subject string              `json:"subject,omitempty"`
	Reply   core.TriggerID      `json:"reply,omitzero"`
	All     bool                `json:"all,omitempty"`
	Forward core.TriggerID      `json:"forward,omitzero"`
	Files   []core.AttachmentID `json:"files,omitempty"`
	Draft   bool                `json:"draft,omitempty"`
	From    string              `json:"from,omitempty"`
}

var writeTool = session.Define("mail", "Write a mail in their name, to addresses or names; code adds signature and quote. "+
	"reply and forward take a mail's ID, all replies to all, from is a channel if not their own.", planWrite)

func planWrite(c *session.Call, a writeArgs) (session.Plan, error) {
	to, err := a.target(c)
	if err != nil {
		return session.Plan{}, err
	}
	m := message.Message{Text: a.Text, Subject: a.Subject, Files: a.Files, Draft: a.Draft}
	var passedOn core.Trigger
	if a.Forward != 0 {
		if passedOn, _, err = findMail(c, a.Forward); err != nil {
			return session.Plan{}, err
		}
		to.Envelope.Forward = passedOn.ID
		for _, file := range c.Snap.Attachments(passedOn.ID.Ref()) {
			if file.Size > 0 && !slices.Contains(m.Files, file.ID) {
				m.Files = append(m.Files, file.ID)
			}
		}
	}
	plan, err := message.Plan(c, to, m)
	if err != nil {
		return plan, err
	}
	if passedOn.ID != 0 {
		plan.Quotes |= passedOn.Origins
		plan.Summary += fmt.Sprintf("\nforwarding the whole of %s, from %q: %q", passedOn.ID, passedOn.Account, text.Line(passedOn.Subject, 100))
	} else if to.Trigger.ID != 0 && len(a.To)+len(a.Cc) > 0 {
		plan.Summary += fmt.Sprintf("\nwith %s quoted below it", to.Trigger.ID)
	}
	if c.Task.ID != 0 {
		return asWorker(c, plan, a.Draft)
	}
	if _, err := c.InHand(to.Trigger.ID); err == nil {
		plan.Trigger = to.Trigger
		plan.Answers = func(i core.Item) bool { return i.Kind == core.EventItem && i.Trigger == to.Trigger.ID }
	}
	return plan, nil
}

// asWorker has every mail that a Worker sends approved, also from the agent's own address, where only the Router
// speaks unapproved. Its drafts count against the messages that it may write with no word from a member.
func asWorker(c *session.Call, plan session.Plan, draft bool) (session.Plan, error) {
	for i := range plan.Needs {
		plan.Needs[i].Supervised, plan.Needs[i].Excepted = !draft, false
	}
	send := plan.Do
	plan.Do = func(tx *store.Tx) (session.Result, error) {
		task.Spoke(tx, c.Task.Family())
		result, err := send(tx)
		result.Read = true // its task goes on
		return result, err
	}
	if c.Approval != nil {
		return plan, nil
	}
	return plan, task.MaySpeak(c.Snap, c.Task.ID)
}

func (a writeArgs) target(c *session.Call) (message.Target, error) {
	if a.Reply == 0 {
		ch, err := a.mailbox(c)
		if err != nil {
			return message.Target{}, err
		}
		return message.NewMail(c, ch, a.To, a.Cc)
	}
	t, ch, err := findMail(c, a.Reply)
	switch {
	case err != nil:
		return message.Target{}, err
	case a.Forward != 0:
		return message.Target{}, errors.New("a mail either answers one or forwards one")
	case a.From != "" && a.From != ch.Name:
		return message.Target{}, fmt.Errorf("%s is answered from %s, to which it came", t.ID, ch.Name)
	}
	to := message.Target{Trigger: t}
	to.Thread, _ = c.Snap.Thread(t.Thread)
	implied := to.Recipients(c)
	if len(a.To)+len(a.Cc) == 0 && (a.All || len(implied.Cc) == 0) {
		return to, nil
	}
	if len(a.To) == 0 {
		a.To = implied.To
	}
	if a.All {
		a.Cc = slices.Concat(implied.To, implied.Cc, a.Cc)
	}
	to.Envelope, err = message.Address(c, ch, a.To, a.Cc)
	return to, err
}

// mailbox picks where a new mail is written from: the one named, the forwarded mail's, the person's own, or else
// the agent's. It never falls back on the agent's for someone who has their own, since the sender would differ.
func (a writeArgs) mailbox(c *session.Call) (config.Channel, error) {
	asked, _ := c.InHand(c.SoleEvent())
	if c.Approval != nil {
		asked.Person = c.Approval.AskedOf
	}
	person := cmp.Or(c.Session.Audience.Person(), c.Task.Person, asked.Person)
	all := slices.DeleteFunc(mailbox.All(c.Config), func(ch config.Channel) bool {
		space := c.Config.Assigned(ch.Name, core.Place{})
		return (space != "" && space != c.Session.Space) || (a.From != "" && ch.Name != a.From)
	})
	forwarded, _ := session.Find[core.Trigger](c, a.Forward.Ref())
	for _, fits := range []func(config.Channel) bool{
		func(ch config.Channel) bool { return ch.Name == a.From || ch.Name == forwarded.Channel },
		func(ch config.Channel) bool { return person != "" && ch.Traits.Owner == person },
		func(ch config.Channel) bool { return ch.Traits.Owner == "" },
	} {
		if i := slices.IndexFunc(all, fits); i >= 0 {
			return all[i], nil
		}
	}
	return config.Channel{}, errors.New("there is no such mailbox to write from in this conversation")
}

func findMail(c *session.Call, id core.TriggerID) (core.Trigger, config.Channel, error) {
	t, err := session.Find[core.Trigger](c, id.Ref())
	ch, _ := c.Config.Channel(t.Channel)
	if err == nil && ch.Traits.Mail == nil {
		err = fmt.Errorf("%s is not a mail", t.ID)
	}
	return t, ch, err
}
