// Package forgekit holds what the channels of forges have in common. For a service with no better way, Channel
// does the listening: it reads a thread whole whenever that has changed, and tells what is new in it. A webhook
// only says where to look, so webhooks, polling, catching up and reading on demand all give the same events.
package forgekit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"superagent/internal/channel"
	"superagent/internal/channel/chatkit"
)

// Settings are the keys of a forge's channel.
type Settings struct {
	Repos            []string `yaml:"repos"`
	Login            string   `yaml:"login"`
	APIURL           string   `yaml:"api_url"`
	TokenEnv         string   `yaml:"token_env"`
	WebhookSecretEnv string   `yaml:"webhook_secret_env"`
	Members          string   `yaml:"members" enum:"listed,writers"`
	PollSeconds      int      `yaml:"poll_seconds"`
}

var repoName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-][\w.-]*(/[\w.-]*[\w-][\w.-]*)+$`) })

// Check names each mistake. nested says that the service has groups within groups.
func (s Settings) Check(nested bool) error {
	mistakes := []error{chatkit.CheckURL("api_url", s.APIURL)}
	need := func(holds bool, format string, args ...any) {
		if !holds {
			mistakes = append(mistakes, fmt.Errorf(format, args...))
		}
	}
	need(len(s.Repos) > 0, "repos is empty; list at least one, as owner/name")
	for _, name := range s.Repos {
		depthFits := nested || strings.Count(name, "/") == 1
		need(repoName().MatchString(name) && depthFits, "repos: %q is not of the form owner/name", name)
	}
	need(s.Login != "" && !strings.ContainsAny(s.Login, "@ /"), "login must be the agent's own account, without the @")
	need(slices.Contains([]string{"", "listed", "writers"}, s.Members), "members is %q; write listed or writers", s.Members)
	need(s.PollSeconds >= 0 && s.PollSeconds <= 86400, "poll_seconds must be between 1 and 86400")
	return errors.Join(mistakes...)
}

// Traits are those of a forge.
func Traits(repos []string, pollSeconds int) channel.Traits {
	return channel.Traits{
		Threading:       channel.ByIssue,
		Unsupervised:    true,
		WorkersMayWrite: true,
		InstallsBots:    true,
		Triable:         true,
		Repositories:    repos,
		LookEvery:       cmp.Or(time.Duration(pollSeconds)*time.Second, time.Minute),
		FoldAccount:     strings.ToLower, // forges ignore the case of a login
		// A branch or a commit has a colon in its key, and no conversation.
		Writable: func(thread string) bool { return !strings.Contains(thread, ":") },
	}
}

// Listed returns a repository's name as the configuration spells it; forges ignore case.
func Listed(repos []string, name string) (string, error) {
	for _, repo := range repos {
		if strings.EqualFold(repo, name) {
			return repo, nil
		}
	}
	return "", fmt.Errorf("%q is not among this channel's repos (%s)", name, strings.Join(repos, ", "))
}

// Questions are what `init` and the panel ask. variable is where the token is kept.
func Questions(variable string, address channel.Question) []channel.Setup {
	return []channel.Setup{{Questions: []channel.Question{
		{Key: "repos", Words: "Repositories, as owner/name with commas between", List: true},
		{Key: "login", Words: "The agent's own login"},
		{Key: "token_env", Words: "That account's token", Variable: variable},
		address,
	}}}
}
