package config

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // people's zones must load on a host that has none installed

	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/model"
	"superagent/internal/text"
	"superagent/internal/text/yamlfile"
)

// at records a mistake on the line of a path, or of the nearest thing around it that was written.
func (d *decoder) at(path, format string, args ...any) {
	for d.Lines[path] == 0 && strings.Contains(path, ".") {
		path = path[:strings.LastIndex(path, ".")]
	}
	d.Add(max(d.Lines[path], 1), format, args...)
}

// all records each line of a joined error.
func (d *decoder) all(path, what string, err error) {
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			d.at(path, "%s: %s", what, strings.TrimSpace(line))
		}
	}
}

// check finds what is wrong beyond spelling, and fills in the defaults that depend on other keys.
func (d *decoder) check(c *Config) {
	d.checkStorage(c)
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		d.at("listen", "listen must be HOST:PORT, such as %s", DefaultListen)
	}
	d.checkURL("url", c.URL)
	d.checkPreviewURL(c.PreviewURL)
	if zone := d.checkZone("timezone", c.Timezone); zone != nil {
		c.zone = zone
	}
	if c.Workers.Max < 1 {
		d.at("workers.max", "max must be at least 1")
	}
	if c.Workers.Idle <= 0 {
		d.at("workers.idle", "idle must be longer than 0s")
	}
	if c.Limits.ApprovalLife < time.Second {
		d.at("limits.approval_life", "approval_life must be at least 1s")
	}
	d.checkModel("models.router", c.Models.Router)
	d.checkModel("models.triage", c.Models.Triage)
	d.checkModel("models.worker", c.Models.Worker)
	d.checkModel("models.watchdog", c.Models.Watchdog)
	d.checkModel("embeddings", c.Embeddings)
	d.all("speech", "speech", c.Speech.Check())
	d.checkVariable("speech.key_env", c.Speech.KeyEnv)
	d.checkWebSearch(&c.WebSearch)
	d.checkChannels(c)
	d.checkPeople(c)
	d.checkBudgets(c, "budgets", c.Budgets)
	d.checkSpaces(c)
	d.checkPools(c)
	d.checkToolServers(c)
	d.checkRepos(c)
	d.checkCoders(c)
	d.checkAgents(c)
	d.checkWatchdog(c)
	d.checkBackups(c)
	d.checkURL("traces.url", c.Traces.URL)
	d.checkVariable("traces.headers_env", c.Traces.HeadersEnv)
	if name, _, _ := strings.Cut(c.Notify, "/"); c.Notify != "" {
		if _, ok := c.Channel(name); !ok {
			d.at("notify", "notify must be CHANNEL/PLACE, and no channel is named %q", name)
		}
	}
	d.checkSecrets(c)
	d.all("host", "host", c.Host.Check())
}

func (d *decoder) checkStorage(c *Config) {
	u, err := url.Parse(c.Database)
	postgres := err == nil && (u.Scheme == "postgres" || u.Scheme == "postgresql")
	if c.Database != "" && !postgres {
		d.at("database", "database must look like postgres://USER@HOST/NAME; leave it out for SQLite")
	}
	d.checkURL("s3.url", c.S3.URL)
	if (c.S3.URL == "") != (c.S3.Bucket == "") {
		d.at("s3", "s3 needs both \"url\" and \"bucket\"")
	}
	d.checkVariable("s3.id_env", c.S3.IDEnv)
	d.checkVariable("s3.key_env", c.S3.KeyEnv)
	if c.Node.Steps < 1 || c.Node.Steps > 10_000 {
		d.at("node.steps", "steps must be from 1 to 10000")
	}
}

func (d *decoder) checkSecrets(c *Config) {
	for i, s := range c.Secrets {
		path := fmt.Sprint("secrets.", i)
		d.all(path, "secrets", machine.Secret{Name: s.Name, Hosts: s.Hosts}.Check())
		d.checkVariable(path+".env", cmp.Or(s.Env, s.Name))
		c.Secrets[i].Env = cmp.Or(s.Env, s.Name)
		if slices.Contains(c.Host.Env, c.Secrets[i].Env) {
			d.at("host.env", "env cannot pass on %s, which holds a secret that jobs must not see", c.Secrets[i].Env)
		}
	}
}

// checkName checks the name of one entry in a list, and adds it to those that are taken.
func (d *decoder) checkName(path, kind, name string, taken map[string]bool) {
	if name == "" || len(name) > 24 || !plain(name, "-") {
		d.at(path, "each %s needs a \"name\" of 1 to 24 letters, digits and dashes, unlike %.40q", kind, name)
	} else if taken[name] {
		d.at(path, "the %s's name %q is taken", kind, name)
	}
	taken[name] = true
}

func (d *decoder) checkURL(path, address string) {
	if address != "" && !text.IsWebURL(address) {
		d.at(path, "%s must start with http:// or https:// and name a host", yamlfile.LastKey(path))
	}
}

func (d *decoder) checkZone(path, name string) *time.Location {
	if name == "" {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		d.at(path, "unknown time zone %q; write one such as Europe/Berlin", name)
	}
	return zone
}

// checkVariable does not print the value: a common mistake is to paste the key itself.
func (d *decoder) checkVariable(path, name string) {
	if !plain(name, "_") {
		d.at(path, "%s must be the name of an environment variable, not its value", yamlfile.LastKey(path))
	}
}

func plain(s, extra string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(extra, r)
	})
}

func (d *decoder) checkModel(path string, spec *model.Spec) {
	if spec == nil {
		return
	}
	if spec.Name == "" {
		d.at(path, "the model for %s needs the key \"name\"", yamlfile.LastKey(path))
	}
	spec.API = model.API(strings.ToLower(strings.TrimSpace(string(spec.API))))
	spec.Kind = d.kinds.Models.Find(spec.API)
	if spec.API == "" {
		d.at(path, "the model for %s needs the key \"api\", one of %s",
			yamlfile.LastKey(path), strings.Join(d.kinds.Models.Names(), ", "))
	} else if spec.Kind == nil {
		likely := yamlfile.Suggest(string(spec.API), d.kinds.Models.Names())
		d.at(path+".api", "api cannot be %.60q; %s", spec.API, likely)
	}
	d.checkURL(path+".url", spec.URL)
	d.checkVariable(path+".key_env", spec.KeyEnv)
	for name, value := range spec.Headers {
		if err := model.CheckHeader(name, value); err != nil {
			d.at(path+".headers", "%v", err)
		}
	}
	for name, variable := range spec.HeadersEnv {
		if err := model.CheckHeader(name, ""); err != nil {
			d.at(path+".headers_env", "%v", err)
		} else if variable == "" || !plain(variable, "_") {
			d.at(path+".headers_env", "%s must be given the name of an environment variable, not its value", name)
		}
	}
	d.checkModel(path+".fallback", spec.Fallback)
}

func (d *decoder) checkChannels(c *Config) {
	seen := map[string]bool{}
	for i := range c.Channels {
		ch, path := &c.Channels[i], fmt.Sprint("channels.", i)
		ch.Name = cmp.Or(ch.Name, ch.Kind)
		ch.Mode = cmp.Or(ch.Mode, core.Candidate)
		ch.Trust = cmp.Or(ch.Trust, Listed)
		switch {
		case !plain(ch.Name, "-_"):
			d.at(path+".name", "a channel's name may hold only letters, digits, - and _, unlike %q", ch.Name)
		case ch.Name == core.LocalChannel || ch.Name == core.ScheduleChannel:
			d.at(path+".name", "%q is a built-in channel; choose another name", ch.Name)
		case seen[ch.Name]:
			d.at(path+".name", "two channels are named %q", ch.Name)
		}
		seen[ch.Name] = true
		d.all(path, "channel "+ch.Name, ch.Settings.Check())
		ch.Traits = ch.Settings.Traits()
		owner := ch.Traits.Owner
		if owner != "" && !slices.ContainsFunc(c.People, func(p Person) bool { return p.Name == owner }) {
			d.at(path+".owner", "channel %s: owner must be a name under `people`, and nobody is named %q", ch.Name, owner)
		}
	}
}

func (d *decoder) checkPeople(c *Config) {
	names, owners := map[string]bool{}, map[string]string{}
	for i := range c.People {
		p, path := &c.People[i], fmt.Sprint("people.", i)
		p.Name = strings.TrimSpace(p.Name)
		p.Role = cmp.Or(p.Role, core.Member)
		if p.Name == "" || strings.Contains(p.Name, ":") {
			d.at(path, "each person needs a \"name\", with no colon in it")
		} else if names[p.Name] {
			d.at(path, "two people are named %q; list all of one person's accounts together", p.Name)
		}
		names[p.Name] = true
		d.checkZone(path+".timezone", p.Timezone)
		_, err := core.ParseQuietHours(p.Quiet)
		d.all(path+".quiet", "quiet", err)
		for j, account := range p.Accounts {
			at := fmt.Sprint(path, ".accounts.", j)
			name, id, _ := strings.Cut(account, ":")
			name = strings.TrimSpace(name)
			id = strings.TrimSpace(id)
			p.Accounts[j] = name + ":" + id
			if id == "" {
				d.at(at, "the account %q must be written CHANNEL:ACCOUNT", account)
			} else if _, ok := c.Channel(name); !ok {
				d.at(at, "the account %q is in no configured channel", account)
			} else if other := owners[p.Accounts[j]]; other != "" && other != p.Name {
				d.at(at, "the account %q already belongs to %s", account, other)
			}
			owners[p.Accounts[j]] = p.Name
		}
	}
}

func (d *decoder) checkBudgets(c *Config, path string, b Budgets) {
	if b.Task.Money+b.Day.Money+b.Speculative.Money == 0 {
		return
	}
	for _, role := range []core.SessionRole{core.RouterRole, core.WorkerRole, core.TriageRole} {
		if spec := c.Models.For(role); spec == nil || !spec.Priced() {
			d.at(path, "a budget in money needs a \"price\" for the %s's model", role)
		}
	}
}
