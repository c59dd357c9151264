package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/authority"
	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/session"
	"superagent/internal/store"
)

const (
	maxFiled = 200
	// done takes a mail off the list of unanswered ones. Only we keep that mark.
	done channel.Mark = "done"
)

type fileArgs struct {
	Mails  []core.TriggerID `json:"mails"`
	Mark   channel.Mark     `json:"mark,omitempty"`
	Folder string           `json:"folder,omitempty"`
}

func (a fileArgs) check() error {
	marks := []channel.Mark{"", channel.Read, channel.Unread, channel.Flagged, channel.Unflagged, done}
	switch {
	case len(a.Mails) == 0 || len(a.Mails) > maxFiled:
		return fmt.Errorf("name from 1 to %d mails", maxFiled)
	case !slices.Contains(marks, a.Mark):
		return errors.New("mark must be read, unread, flagged, unflagged or done; mail is never deleted")
	case a.Mark == "" && strings.TrimSpace(a.Folder) == "":
		return errors.New("give a mark, a folder or both")
	}
	return nil
}

// planFile needs no approval when the mailbox's person has asked: nothing leaves the mailbox, and all of it can be
// undone. Otherwise a stranger's mail could have another one hidden from them.
func planFile(c *session.Call, a fileArgs, launch session.Launch[fileArgs]) (session.Plan, error) {
	plan := session.Plan{Summary: fmt.Sprintf("File the mails %v, with the mark %q and in the folder %q", a.Mails, a.Mark, a.Folder)}
	if err := a.check(); err != nil {
		return plan, err
	}
	for _, id := range a.Mails {
		t, ch, err := findMail(c, id)
		if err != nil {
			return plan, err
		}
		if ch.Traits.Owner == "" || !ch.Traits.Mail.Files {
			return plan, fmt.Errorf("%s is not in a person's own mailbox", id)
		}
		need := authority.Action{Verb: authority.Reach, Object: t.Label, Supervised: true}
		if askedBy(c, ch.Traits.Owner) {
			need = authority.Action{Verb: authority.Speak, Object: t.Label}
		}
		plan.Needs = append(plan.Needs, need)
	}
	plan.Do = func(tx *store.Tx) (session.Result, error) {
		return launch(tx, a, session.Quick("", "file mail")), nil
	}
	return plan, nil
}

func askedBy(c *session.Call, person string) bool {
	if c.Task.ID != 0 {
		return !c.Task.Speculative && c.Task.Person == person
	}
	return slices.ContainsFunc(c.Events(), func(item core.Item) bool {
		t, _ := c.Snap.Trigger(item.Trigger)
		return t.Person == person
	})
}

func (m *Tools) file(ctx context.Context, _ job.Run, a fileArgs) (job.Outcome, error) {
	byChannel := map[string][]core.Trigger{}
	err := m.DB.Read(ctx, func(snap *store.Snapshot) error {
		for _, id := range a.Mails {
			t, _ := snap.Trigger(id)
			byChannel[t.Channel] = append(byChannel[t.Channel], core.Trigger{ID: id, Message: t.Message})
		}
		return nil
	})
	var filed, missing []core.TriggerID
	for name, mails := range byChannel {
		var notFound []string
		if err == nil {
			notFound, err = m.fileIn(ctx, name, mails, a)
		}
		for _, t := range mails {
			if slices.Contains(notFound, t.Message) {
				missing = append(missing, t.ID)
			} else {
				filed = append(filed, t.ID)
			}
		}
	}
	o := job.Outcome{Text: fmt.Sprintf("Done for %d of %d.", len(filed), len(a.Mails))}
	if missing != nil {
		o.Text += fmt.Sprintf(" The server no longer has %v.", missing)
	}
	o.Then = func(tx *store.Tx, _ *job.Outcome) {
		for _, id := range filed {
			if a.Mark == done || a.Folder != "" {
				tx.AddLink(id.Ref(), core.Settled, "")
			}
		}
	}
	return o, err
}

func (m *Tools) fileIn(ctx context.Context, name string, mails []core.Trigger, a fileArgs) (missing []string, _ error) {
	how := channel.Filing{Mark: a.Mark, Folder: strings.TrimSpace(a.Folder)}
	if how.Mark == done {
		how.Mark = ""
	}
	if how == (channel.Filing{}) {
		return nil, nil
	}
	ch, err := m.Channel(name)
	filer, ok := ch.(channel.Filer)
	if !ok {
		return nil, cmp.Or(err, fmt.Errorf("%s cannot file mail", name))
	}
	var messages []string
	for _, t := range mails {
		messages = append(messages, t.Message)
	}
	return filer.File(ctx, messages, how)
}
