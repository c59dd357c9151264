// Package a2a is the channel through which other agents hand work to a space. It holds the keys and
// knows the callers. They read their answers from the store, through server/a2a, so sending
// has nothing to do.
package a2a

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"superagent/internal/channel"
	"superagent/internal/channel/local"
)

// Kind is `kind: a2a`. Its style keeps answers whole, and requests for approval away from it.
var Kind = channel.Kind{Name: "a2a", Style: channel.Letter, Settings: func() channel.Settings { return &Settings{} }}

// Anonymous is the account of every caller without a token.
const Anonymous = "anonymous"

// Settings are the channel's own keys.
type Settings struct {
	Title       string            `yaml:"title"`
	Description string            `yaml:"description"`
	Callers     map[string]string `yaml:"callers"` // each account, with the variable that holds its token
	Anonymous   bool              `yaml:"anonymous"`
	PerHour     int               `yaml:"per_hour"` // messages from one caller
}

// Check implements channel.Settings.
func (s *Settings) Check() (err error) {
	for _, name := range slices.Sorted(maps.Keys(s.Callers)) {
		if !regexp.MustCompile(`^[\w-]{1,40}$`).MatchString(name) || name == Anonymous {
			err = errors.Join(
				err,
				fmt.Errorf("a caller's name is 1 to 40 letters, digits, - and _, and not %q, unlike %.60q", Anonymous, name),
			)
		}
		if !regexp.MustCompile(`^\w+$`).MatchString(s.Callers[name]) {
			err = errors.Join(err, fmt.Errorf("the caller %.60q needs the name of an environment variable, not its value", name))
		}
	}
	return err
}

// Card is the name and description that other agents are shown.
func (s *Settings) Card() (title, description string) {
	return cmp.Or(s.Title, "Superagent"), cmp.Or(s.Description, "Answers questions and takes on tasks, in plain language.")
}

// Limit is how many messages one caller may send in an hour.
func (s *Settings) Limit() int { return cmp.Or(s.PerHour, 120) }

// Traits implements channel.Settings. A caller has no address, so no conversation can be started.
func (*Settings) Traits() channel.Traits {
	return channel.Traits{Threading: channel.ByMailChain, Unsupervised: true, ServesAgents: true, Triable: true}
}

// Open implements channel.Settings.
func (s *Settings) Open(env channel.Env) (channel.Channel, error) {
	c := &Channel{callers: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(s.Callers)) {
		token := env.Getenv(s.Callers[name])
		if token == "" {
			return nil, fmt.Errorf("the variable %s is not set", s.Callers[name])
		} else if other := c.callers[token]; other != "" {
			return nil, fmt.Errorf("the callers %s and %s have the same token", other, name)
		}
		c.callers[token] = name
	}
	return c, nil
}

// Channel implements channel.Channel.
type Channel struct {
	local.Channel
	callers map[string]string // by token
}

// Caller is the account that a token proves, or "".
func (c *Channel) Caller(token string) (account string) {
	for known, name := range c.callers {
		if subtle.ConstantTimeCompare([]byte(token), []byte(known)) == 1 {
			account = name
		}
	}
	return account
}
