package config

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/text"
)

// Repo is what a repository needs before work on it can begin. With a URL it is a plain git repository, which
// belongs to no channel.
type Repo struct {
	URL      string   `yaml:"url"`
	TokenEnv string   `yaml:"token_env"`
	Setup    string   `yaml:"setup"`   // runs in each new checkout, in the sandbox
	Secrets  []string `yaml:"secrets"` // those that it gets
}

// Source is a repository that Workers can use. A plain one has no Channel.
type Source struct {
	Channel string `json:"channel"`
	Repo    string `json:"repo"`
}

// Sources lists the channels' repositories, and then the plain ones.
func (c *Config) Sources() (all []Source) {
	for _, ch := range c.Channels {
		for _, name := range ch.Traits.Repositories {
			all = append(all, Source{ch.Name, name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Repos)) {
		if c.Repos[name].URL != "" {
			all = append(all, Source{Repo: name})
		}
	}
	return all
}

// LabelOf says who may know of a repository: those let in, where the configuration calls it private, and
// otherwise any task of its space, since work for a guest needs the code too.
func (c *Config) LabelOf(s Source) core.Label {
	if s.Channel == "" {
		return core.Label{Space: append(c.Listing(Repos, s.Repo), core.DefaultSpace)[0], Audience: core.Public}
	}
	place := core.Place{Key: s.Repo}
	l := core.Label{Space: c.SpaceOf(s.Channel, place), Audience: core.Public}
	ch, _ := c.Channel(s.Channel)
	if private := ch.Place(place).Private; private != nil && *private {
		l.Audience = core.Room(s.Channel, s.Repo)
	}
	return l
}

func (d *decoder) checkRepos(c *Config) {
	for name, repo := range c.Repos {
		path := "repos." + name
		switch {
		case repo.URL != "":
			d.checkPlainRepo(c, name, repo)
		case !strings.Contains(name, "/"):
			d.at(path, "repos: %q is not of the form owner/name; a plain git repository needs a \"url\"", name)
		case repo.TokenEnv != "":
			d.at(path, "token_env goes with the \"url\" of a plain git repository; a channel's has the channel's token")
		}
	}
}

func (d *decoder) checkPlainRepo(c *Config, name string, repo Repo) {
	path := "repos." + name
	oddPart := func(part string) bool { return strings.Trim(part, ".") == "" }
	if !plain(name, "-_./") || len(name) > 100 || slices.ContainsFunc(strings.Split(name, "/"), oddPart) {
		d.at(path, "a repository's name is made of letters, digits, - _ . and /, unlike %.100q", name)
	}
	sameName := func(s Source) bool { return s != Source{Repo: name} && strings.EqualFold(s.Repo, name) }
	if slices.ContainsFunc(c.Sources(), sameName) {
		d.at(path, "another repository is named %s; leave out \"url\", or choose another name", name)
	}
	if len(c.Listing(Repos, name)) > 1 {
		d.at(path, "%s is listed in more than one space", name)
	}
	d.checkVariable(path+".token_env", repo.TokenEnv)
	u, err := url.Parse(repo.URL)
	if err != nil || !text.IsWebURL(repo.URL) {
		d.at(path+".url", "url must start with https://; SSH and local paths are not supported")
		return
	}
	if _, hasPassword := u.User.Password(); hasPassword {
		d.at(path+".url", "url must hold no password; put that in the variable that token_env names")
	} else if u.Scheme == "http" && repo.TokenEnv != "" && !text.IsLoopback(u.Hostname()) {
		d.at(path+".url", "the token would cross the network unencrypted; use https://")
	}
}
