package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/retry"
	"superagent/internal/store"
	"superagent/internal/text"
)

// triesInDoubt is how often a contact that may have got an alert is tried before any other way.
const triesInDoubt = 3

// letter is the state of one alert that the Watchdog sends by itself.
type letter struct {
	Key   string
	Tries int
	Next  time.Time
	Doubt string // the contact at which an attempt may have arrived
}

// contacts lists where an alert may go with the server down, best first, as CHANNEL/PLACE or
// CHANNEL:ACCOUNT. Unless the configuration names one, they are chats that no guest reads.
func contacts(s *Setup, known []string) (all []string) {
	if s.Watchdog.Alert != "" {
		return []string{s.Watchdog.Alert}
	}
	if s.Notify != "" {
		all = append(all, s.Notify)
	}
	for _, p := range s.People {
		if p.Role == core.Owner {
			all = append(all, p.Accounts...)
		}
	}
	return slices.DeleteFunc(append(all, known...), func(contact string) bool {
		name, to := address(contact)
		ch, ok := s.Channel(name)
		chat := ok && ch.Traits.Threading == channel.ByRoom && ch.Traits.Unsupervised
		public := ch.Public || ch.Place(core.Place{Key: to.Place}).Public
		reachable := to.Account == "" || ch.Traits.StartsConversations
		return !chat || public || !reachable
	})
}

func address(contact string) (name string, to channel.Address) {
	i := strings.IndexAny(contact, "/:")
	switch {
	case i < 0:
		return contact, to
	case contact[i] == '/':
		return contact[:i], channel.Address{Place: contact[i+1:]}
	}
	return contact[:i], channel.Address{Account: contact[i+1:]}
}

// Reachable says where an alert goes with the server down, or "".
func Reachable(s Setup, owners []string) string { return append(contacts(&s, owners), "")[0] }

// send reports whether the words have reached a contact, or may have and cannot safely be sent again.
func (p *patrol) send(ctx context.Context, l *letter, words string) bool {
	if time.Now().Before(l.Next) {
		return false
	}
	l.Tries++
	l.Next = time.Now().Add(retry.Backoff(l.Tries, p.limits().Every, 5*time.Minute))
	for _, contact := range contacts(p.setup.Load(), p.Owners) {
		again := l.Doubt == contact
		l.Doubt = contact
		p.kept.save(ctx)
		err := p.sendTo(ctx, contact,
			channel.Message{Key: l.Key + "0000", Again: again, Subject: "Superagent needs you", Text: words})
		failure, certain := errors.AsType[*channel.Failure](err)
		if err == nil || certain && failure.Outcome == channel.Unknown {
			return true
		}
		p.Log.Error("could not send an alert", "to", contact, "error", err)
		if !certain && l.Tries < triesInDoubt {
			return false // it may have arrived, so try there again before anywhere else
		} else if certain && !again {
			l.Doubt = ""
		}
	}
	p.Log.Error("no owner could be told; set watchdog.alert", "what", words)
	return false
}

func (p *patrol) sendTo(ctx context.Context, contact string, m channel.Message) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	setup := p.setup.Load()
	name, to := address(contact)
	ch, _ := setup.Channel(name)
	secrets := []string{p.Server().Token}
	getenv := func(variable string) string {
		secrets = append(secrets, setup.Getenv(variable))
		return setup.Getenv(variable)
	}
	opened, err := ch.Settings.Open(channel.Env{Name: name, Inlet: deaf{p.Watchdog, name}, Log: p.Log, Getenv: getenv})
	if err != nil {
		return channel.Never(err)
	}
	m.To = to
	m.Text = machine.NewMasker(secrets...).Mask(text.Clip(m.Text, 1500)) // which fits one message everywhere
	_, err = opened.Send(ctx, m)
	return err
}

// deaf is the inlet of a channel that only sends.
type deaf struct {
	w    *Watchdog
	name string
}

func (d deaf) Accept(context.Context, ...core.Event) ([]core.TriggerID, error) {
	return nil, fmt.Errorf("the Watchdog takes no events from %s", d.name)
}

func (d deaf) Load(ctx context.Context, key string) (string, error) {
	return d.w.notes.load(ctx, store.ChannelCursor(d.name, key)), nil
}

func (d deaf) Save(ctx context.Context, key, value string) error {
	d.w.notes.save(ctx, store.ChannelCursor(d.name, key), value)
	return nil
}

func (deaf) Knows(context.Context, string, string) (bool, error) { return true, nil }
func (deaf) Health(error)                                        {}
func (deaf) Undelivered(context.Context, string, string) error   { return nil }
