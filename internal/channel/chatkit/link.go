// Package chatkit holds what the chat channels have in common: requests, sockets, files, pacing and
// the marks from which they catch up. No error that it returns holds an address or a credential.
package chatkit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"superagent/internal/channel"
	"superagent/internal/text"
)

// Link is one channel's side of its connection to a service.
type Link struct {
	channel.Env
	service string

	mu       sync.Mutex
	secrets  []string
	missing  []error
	problems map[string]error

	listMu sync.Mutex // held across the load and save of a list
}

// NewLink returns a link to the service of that name. Read its credentials, then call Missing. speech
// is the channel's own endpoint, if it has one.
func NewLink(service string, env channel.Env, speech channel.Speech) *Link {
	l := &Link{Env: env, service: service, problems: map[string]error{}}
	l.Speech = cmp.Or(speech, env.Speech)
	l.Secret(speech.KeyEnv, "the key of the speech endpoint")
	if l.Speech.KeyEnv != "" {
		l.Getenv(l.Speech.KeyEnv) // what has been read is masked from then on
	}
	return l
}

// Secret reads a credential from the environment. With no variable named, there is none.
func (l *Link) Secret(variable, what string) string {
	if variable == "" {
		return ""
	}
	value := strings.TrimSpace(l.Getenv(variable))
	if value == "" {
		l.missing = append(l.missing, fmt.Errorf("%s is not set: put %s in it", variable, what))
	} else {
		l.secrets = append(l.secrets, value)
	}
	return value
}

// Missing names every credential that Secret did not find.
func (l *Link) Missing() error { return errors.Join(l.missing...) }

func (l *Link) redact(s string) string {
	for _, secret := range l.secrets {
		s = strings.ReplaceAll(s, secret, "[secret]")
	}
	return s
}

// Report sets or, with nil, clears the problem under one topic. Health shows all that stand, so
// that a send which works does not hide a missing scope.
func (l *Link) Report(topic string, problem error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if problem != nil {
		l.problems[topic] = problem
	} else if _, stood := l.problems[topic]; stood {
		delete(l.problems, topic)
	} else {
		return
	}
	l.show()
}

// Connected replaces the error that the last Run ended with by the problems that still stand.
func (l *Link) Connected() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.show()
}

func (l *Link) show() {
	var all []error
	for _, topic := range slices.Sorted(maps.Keys(l.problems)) {
		all = append(all, l.problems[topic])
	}
	l.Inlet.Health(errors.Join(all...))
}

// Skip notes an item that cannot be read. Failing on it would hold up all that follow, for ever.
func (l *Link) Skip(err error) {
	l.Log.Warn("skipped an item that cannot be read", "service", l.service, "error", err)
}

// CheckURL is the mistake in an optional address, if there is one.
func CheckURL(key, value string) error {
	if value != "" && !text.IsWebURL(value) {
		return fmt.Errorf("%s must be an address that starts with https:// or http://", key)
	}
	return nil
}

// Require is the mistake of leaving out a key, if it was made.
func Require(key, value, what string) error {
	if value == "" {
		return fmt.Errorf("%s is missing: give %s", key, what)
	}
	return nil
}
