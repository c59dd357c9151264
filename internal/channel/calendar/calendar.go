// Package calendar follows one calendar: a CalDAV collection, which it can also write, or an ICS
// feed. It stores what changed, and never takes a failed download for an empty calendar.
package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/oauth"
	"superagent/internal/retry"
)

// Kind is `kind: calendar`.
var Kind = channel.Kind{Name: "calendar", Style: channel.Letter, Setups: setups, Settings: func() channel.Settings {
	return &settings{Every: 5 * time.Minute, Notice: 15 * time.Minute}
}}

type settings struct {
	ICSURL      string          `yaml:"ics_url"`
	ICSURLEnv   string          `yaml:"ics_url_env"` // for an address that is itself a secret
	CalDAVURL   string          `yaml:"caldav_url"`
	Name        string          `yaml:"calendar"`
	User        string          `yaml:"user"`
	PasswordEnv string          `yaml:"password_env"`
	OAuth       *oauth.Settings `yaml:"oauth"`
	Owner       string          `yaml:"owner"`
	Address     string          `yaml:"address"`
	Outside     bool            `yaml:"outside"`
	ReadOnly    bool            `yaml:"read_only"`
	Every       time.Duration   `yaml:"every"`
	Notice      time.Duration   `yaml:"notice"`
}

func web(address string) string {
	if rest, ok := strings.CutPrefix(address, "webcal://"); ok {
		return "https://" + rest
	}
	return address
}

func (s *settings) Check() error {
	checkFeed := chatkit.CheckURL
	if s.PasswordEnv != "" || s.OAuth != nil {
		checkFeed = oauth.CheckURL
	}
	all := []error{checkFeed("ics_url", web(s.ICSURL)), oauth.CheckURL("caldav_url", s.CalDAVURL), s.OAuth.Check()}
	if source := cmp.Or(s.ICSURL, s.ICSURLEnv, s.CalDAVURL); source == "" || source != s.ICSURL+s.ICSURLEnv+s.CalDAVURL {
		all = append(all, errors.New("give one of ics_url, ics_url_env and caldav_url"))
	}
	if s.PasswordEnv != "" {
		all = append(all, chatkit.Require("user", s.User, "the name that goes with the password"))
	}
	if s.Every <= 0 {
		all = append(all, errors.New("every must be longer than 0s"))
	}
	return errors.Join(all...)
}

func (s *settings) facts() channel.CalendarFacts {
	facts := channel.CalendarFacts{Owner: s.Owner, Address: strings.ToLower(s.Address), Outside: s.Outside,
		Writable: s.CalDAVURL != "" && !s.ReadOnly, Notice: s.Notice}
	if facts.Address == "" && strings.Contains(s.User, "@") {
		facts.Address = strings.ToLower(s.User)
	}
	return facts
}

// Access implements oauth.Account.
func (s *settings) Access() oauth.Access {
	return oauth.Access{
		Settings: s.OAuth,
		Login:    cmp.Or(s.User, s.Address),
		Scopes:   map[string][]string{"google": {"https://www.googleapis.com/auth/calendar"}},
	}
}

func (s *settings) Traits() channel.Traits {
	return channel.Traits{
		Threading: channel.ByMailChain,
		Owner:     s.Owner,
		Triable:   true,
		Calendar:  new(s.facts()),
		Writable:  func(string) bool { return false },
	}
}

type calendar struct {
	*chatkit.Link
	*settings
	feed     string
	password string
	tokens   *oauth.Source

	// mu keeps a write and a poll apart, or the poll would report our own change as news.
	mu         sync.Mutex
	collection string // the CalDAV collection's path, once found
	feedETag   string
}

func (s *settings) Open(env channel.Env) (channel.Channel, error) {
	c := &calendar{Link: chatkit.NewLink("calendar", env, channel.Speech{}), settings: s}
	c.feed = web(cmp.Or(s.ICSURL, c.Secret(s.ICSURLEnv, "the feed's address")))
	c.password = c.Secret(s.PasswordEnv, "the calendar's password")
	c.tokens = s.OAuth.Open(c.Link)
	return c, c.Missing()
}

func (c *calendar) Run(ctx context.Context) error {
	for {
		if err := c.poll(ctx); err != nil {
			return err
		}
		c.Connected()
		if retry.Sleep(ctx, c.Every) != nil {
			return nil
		}
	}
}

func (c *calendar) poll(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.sync(ctx)
}

// sync brings the stored events up to date, in silence the first time for each source. mu must be held.
func (c *calendar) sync(ctx context.Context) error {
	source := digest(c.feed + c.CalDAVURL + c.User + c.Name)
	synced, err := c.Inlet.Load(ctx, "synced")
	if err != nil {
		return err
	}
	held, err := c.Calendar.Versions(ctx)
	if err != nil {
		return err
	}
	read := c.readCollection
	if c.CalDAVURL == "" {
		read = c.readFeed
	}
	err = read(ctx, held, func(changed []channel.CalendarObject, removed []string) error {
		return c.Calendar.Record(ctx, changed, removed, synced != source)
	})
	if err != nil || synced == source {
		return err
	}
	return c.Inlet.Save(ctx, "synced", source)
}

// recorder takes one batch of changes.
type recorder func(changed []channel.CalendarObject, removed []string) error

// batch bounds one request to the server, and one transaction.
const batch = 100

func (c *calendar) reportUnread(problems []error) {
	var problem error
	if len(problems) > 0 {
		problem = fmt.Errorf("%d events cannot be read and are left out, such as %w", len(problems), problems[0])
	}
	c.Report("unread", problem)
}

func (*calendar) Split(markdown string) []string { return []string{markdown} }

func (*calendar) Send(context.Context, channel.Message) (string, error) {
	return "", channel.Never(errors.New("a calendar takes no messages"))
}
