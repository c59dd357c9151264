// Package email is a mailbox: IMAP in, SMTP out. It is the agent's own address, or a person's
// mailbox that the agent watches. It marks and moves mail only when told to, deletes none, and takes
// a sender's address for proven only on the word of our own mail server.
package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/oauth"
	"superagent/internal/text"
)

// Kind is `kind: email`.
var Kind = channel.Kind{
	Name:     "email",
	Style:    channel.Letter,
	Setups:   setups,
	Settings: func() channel.Settings { return &settings{} },
}

type settings struct {
	Address     string          `yaml:"address"`
	DisplayName string          `yaml:"display_name"`
	Aliases     []string        `yaml:"aliases"`
	Owner       string          `yaml:"owner"`
	IMAP        string          `yaml:"imap"`
	SMTP        string          `yaml:"smtp"`
	CAFile      string          `yaml:"ca_file"`
	User        string          `yaml:"user"`
	PasswordEnv string          `yaml:"password_env"`
	OAuth       *oauth.Settings `yaml:"oauth"`
	Folders     []string        `yaml:"folders"`
	Sent        string          `yaml:"sent"`
	Drafts      string          `yaml:"drafts"`
	Signature   string          `yaml:"signature"`
	HistoryDays *int            `yaml:"history_days"`
	AuthServer  string          `yaml:"auth_server"`
}

func (s *settings) Check() error {
	_, imapErr := serverOf("imap", s.IMAP)
	_, smtpErr := serverOf("smtp", s.SMTP)
	all := []error{imapErr, smtpErr, s.OAuth.Check()}
	if s.IMAP+s.SMTP != "" {
		all = append(all, chatkit.Require("address", s.Address, "the mailbox's address"))
	}
	if s.IMAP != "" && (s.PasswordEnv == "") == (s.OAuth == nil) {
		all = append(all, errors.New("give either password_env or oauth"))
	}
	if s.HistoryDays != nil && (*s.HistoryDays < 0 || *s.HistoryDays > 36_500) {
		all = append(all, errors.New("history_days must be from 0 to 36500"))
	}
	for _, address := range append([]string{s.Address}, s.Aliases...) {
		if address != "" && !plainAddress(address) {
			all = append(all, fmt.Errorf("%.60q is not a plain mail address, such as name@example.com", address))
		}
	}
	return errors.Join(all...)
}

func plainAddress(s string) bool {
	a, err := mail.ParseAddress(s)
	return err == nil && a.Address == s && len(s) <= 254
}

func (s *settings) Traits() channel.Traits {
	return channel.Traits{
		Threading:           channel.ByMailChain,
		Unsupervised:        s.Owner == "", // a mail from a person's own mailbox goes out in their name
		StartsConversations: true,
		StartsPrivately:     true,
		KeepsDrafts:         s.Owner != "" && s.IMAP != "",
		Owner:               s.Owner,
		Triable:             s.IMAP != "",
		WhyNotTried:         "it has no imap server",
		FoldAccount:         fold,
		Mail:                &channel.MailFacts{Addresses: s.addresses(), Sends: s.SMTP != "", Files: s.IMAP != "", Recipients: recipients},
	}
}

// Access implements oauth.Account.
func (s *settings) Access() oauth.Access {
	return oauth.Access{Settings: s.OAuth, Login: cmp.Or(s.User, s.Address), Scopes: map[string][]string{
		"google": {"https://mail.google.com/"},
		"microsoft": {
			"https://outlook.office.com/IMAP.AccessAsUser.All",
			"https://outlook.office.com/SMTP.Send",
			"offline_access",
		},
	}}
}

func recipients(route string) channel.Recipients {
	r := readRoute(route)
	return channel.Recipients{To: r.To, Cc: r.Cc, Redirected: r.Redirected}
}

// fold lowers ASCII only: Unicode's rules would turn a look-alike such as the Kelvin sign into a k.
func fold(address string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.TrimSpace(address))
}

// addresses are all that reach the mailbox.
func (s *settings) addresses() (all []string) {
	for _, address := range append([]string{s.Address}, s.Aliases...) {
		if address != "" {
			all = append(all, fold(address))
		}
	}
	return all
}

func (s *settings) ours(address string) bool { return slices.Contains(s.addresses(), address) }

// server is where to connect, and how the link is protected.
type server struct {
	host, port      string
	implicit, plain bool // TLS from the first byte, or none; otherwise STARTTLS is required
}

func serverOf(protocol, address string) (server, error) {
	if address == "" {
		return server{}, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.User != nil ||
		!slices.Contains([]string{protocol, protocol + "s", protocol + "+plain"}, u.Scheme) {
		return server{}, fmt.Errorf("%s must be %[1]ss://HOST for TLS, or %[1]s://HOST for STARTTLS", protocol)
	}
	ports := map[string]string{
		"imaps":      "993",
		"imap":       "143",
		"imap+plain": "143",
		"smtps":      "465",
		"smtp":       "587",
		"smtp+plain": "25",
	}
	s := server{
		host:     u.Hostname(),
		port:     cmp.Or(u.Port(), ports[u.Scheme]),
		implicit: u.Scheme == protocol+"s",
		plain:    u.Scheme == protocol+"+plain",
	}
	if s.plain && !text.IsLoopback(s.host) {
		return s, fmt.Errorf("%s+plain has no encryption, and is only for a server on this machine", protocol)
	}
	return s, nil
}

type mailbox struct {
	*chatkit.Link
	*settings
	in, out  server
	password string
	tokens   *oauth.Source // nil with a password
	roots    *x509.CertPool
	history  progress
}

func (s *settings) Open(env channel.Env) (channel.Channel, error) {
	b := &mailbox{Link: chatkit.NewLink("mail", env, channel.Speech{}), settings: s}
	b.in, _ = serverOf("imap", s.IMAP)
	b.out, _ = serverOf("smtp", s.SMTP)
	b.password = b.Secret(s.PasswordEnv, "the mailbox's password")
	b.tokens = s.OAuth.Open(b.Link)
	if s.CAFile != "" {
		pem, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		b.roots = x509.NewCertPool()
		if !b.roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca_file: %s holds no certificate in PEM", s.CAFile)
		}
	}
	return b, b.Missing()
}

func (b *mailbox) user() string { return cmp.Or(b.User, b.Address) }

func (b *mailbox) tls(s server) *tls.Config { return &tls.Config{ServerName: s.host, RootCAs: b.roots} }

// dial opens a connection that closes when ctx ends.
func (b *mailbox) dial(ctx context.Context, s server) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(s.host, s.port))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if s.implicit {
		return tls.Client(conn, b.tls(s)), nil
	}
	return conn, nil
}

func (*mailbox) Split(markdown string) []string { return []string{markdown} }
