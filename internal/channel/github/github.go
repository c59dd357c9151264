// Package github is the channel for issues, pull requests and CI results, one thread for each issue
// or pull request. Webhooks and polling give an object the same key, so either may come first, and
// no failure of GitHub's API keeps a signed delivery from being stored.
package github

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
	"superagent/internal/channel/forgekit"
	"superagent/internal/forge"
)

// Kind is `kind: github`.
var Kind = channel.Kind{
	Name:     "github",
	Style:    channel.Forge,
	Setups:   forgekit.Questions("GITHUB_TOKEN", channel.AskAPIURL),
	Settings: func() channel.Settings { return new(Settings) },
}

// Settings are the channel's own keys.
type Settings struct {
	Repos            []string `yaml:"repos"`
	Login            string   `yaml:"login"`
	APIURL           string   `yaml:"api_url"`
	TokenEnv         string   `yaml:"token_env"`
	AppID            int64    `yaml:"app_id"`
	PrivateKeyEnv    string   `yaml:"private_key_env"`
	WebhookSecretEnv string   `yaml:"webhook_secret_env"`
	Members          string   `yaml:"members" enum:"listed,writers"`
	PollSeconds      int      `yaml:"poll_seconds"`
}

// Check implements channel.Settings.
func (s *Settings) Check() error {
	common := forgekit.Settings{Repos: s.Repos, Login: s.Login, APIURL: s.APIURL, Members: s.Members, PollSeconds: s.PollSeconds}
	mistakes := []error{common.Check(false)}
	need := func(holds bool, mistake string) {
		if !holds {
			mistakes = append(mistakes, errors.New(mistake))
		}
	}
	need((s.AppID != 0) == (s.PrivateKeyEnv != ""), "app_id and private_key_env go together")
	need(s.AppID == 0 || s.TokenEnv == "", "give token_env or app_id, not both")
	return errors.Join(mistakes...)
}

// Traits implements channel.Settings.
func (s *Settings) Traits() channel.Traits { return forgekit.Traits(s.Repos, s.PollSeconds) }

// Open implements channel.Settings.
func (s *Settings) Open(env channel.Env) (channel.Channel, error) {
	variable := cmp.Or(s.PrivateKeyEnv, s.TokenEnv, "GITHUB_TOKEN")
	credential := strings.TrimSpace(env.Getenv(variable))
	if credential == "" {
		return nil, fmt.Errorf("the environment variable %s is not set; put the GitHub token or App key in it", variable)
	}
	a, err := newAPI(cmp.Or(s.APIURL, "https://api.github.com"), variable, env.Log)
	if err != nil {
		return nil, fmt.Errorf("api_url: %w", err)
	}
	c := &Channel{env: env, api: a, repos: s.Repos, login: s.Login, writers: s.Members == "writers", interval: time.Minute}
	c.rights.For = rightsLife
	if s.AppID == 0 {
		a.token = credential
	} else {
		key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(credential))
		if err != nil {
			return nil, fmt.Errorf("%s must hold the text of the App's .pem file: %w", variable, err)
		}
		a.app = &app{id: s.AppID, key: key, tokens: map[string]installationToken{}}
		c.login = strings.TrimSuffix(c.login, "[bot]") + "[bot]"
	}
	if s.WebhookSecretEnv != "" {
		c.secret = env.Getenv(s.WebhookSecretEnv)
		if c.secret == "" {
			return nil, fmt.Errorf("the environment variable %s is not set; put the webhook's secret in it", s.WebhookSecretEnv)
		}
		c.interval = 10 * time.Minute // GitHub never repeats a failed delivery, so polling stays as a net
	}
	c.interval = cmp.Or(time.Duration(s.PollSeconds)*time.Second, c.interval)
	return c, nil
}

// Channel is one account's view of some repositories.
type Channel struct {
	env        channel.Env
	api        *api
	repos      []string
	login      string
	secret     string
	writers    bool
	interval   time.Duration
	rights     chatkit.Cache[bool] // who can write where
	signatures chatkit.Cache[forge.Signature]

	changing sync.Mutex // held from dropTold until its news is stored
}

var (
	_ channel.Acknowledger = (*Channel)(nil)
	_ forge.Service        = (*Channel)(nil)
)

func (c *Channel) listed(name string) (string, error) { return forgekit.Listed(c.repos, name) }

// Split implements channel.Channel.
func (*Channel) Split(markdown string) []string { return forgekit.Split(markdown) }
