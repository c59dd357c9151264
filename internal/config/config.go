// Package config reads the configuration file. A Config that it returns is complete and checked;
// otherwise every mistake is named with its line.
package config

import (
	"cmp"
	"slices"
	"time"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/machine"
	"superagent/internal/model"
)

// Config is the whole file, with defaults filled in.
type Config struct {
	Database   string         `yaml:"database"`
	Node       Node           `yaml:"node"`
	S3         S3             `yaml:"s3"`
	Listen     string         `yaml:"listen"`
	URL        string         `yaml:"url"`         // where people and machines reach the server
	PreviewURL string         `yaml:"preview_url"` // the same for previews, with a * for each one's name
	Timezone   string         `yaml:"timezone"`
	Models     Models         `yaml:"models"`
	Proactive  core.Mode      `yaml:"proactive" enum:"off,observe,auto"`
	Workers    Workers        `yaml:"workers"`
	People     []Person       `yaml:"people"`
	Channels   []Channel      `yaml:"channels"`
	Spaces     []Space        `yaml:"spaces"`
	Notify     string         `yaml:"notify"` // CHANNEL/PLACE for approvals and notices that any member may see
	Budgets    Budgets        `yaml:"budgets"`
	Limits     Limits         `yaml:"limits"`
	Watchdog   Watchdog       `yaml:"watchdog"`
	Traces     Traces         `yaml:"traces"`
	Retention  Retention      `yaml:"retention"`
	Backups    Backups        `yaml:"backups"`
	Embeddings *model.Spec    `yaml:"embeddings"` // blended into search, when set
	Speech     channel.Speech `yaml:"speech"`     // transcribes voice notes on every channel
	WebSearch  WebSearch      `yaml:"web_search"`
	Secrets    []Secret       `yaml:"secrets"`
	Host       machine.Policy `yaml:"host"`

	Repos  map[string]Repo `yaml:"repos"` // by owner/name, or by any name if plain
	Coders []machine.Coder `yaml:"coders"`
	Pools  []Pool          `yaml:"on_demand"`
	MCP    []ToolServer    `yaml:"mcp"`
	Agents []Agent         `yaml:"agents"`

	zone    *time.Location
	spaceOf map[string]string // by CHANNEL or CHANNEL/PLACE, in lower case
}

// Models gives each role its model. A role that is left out borrows another's.
type Models struct {
	Router   *model.Spec `yaml:"router"`
	Worker   *model.Spec `yaml:"worker"`
	Triage   *model.Spec `yaml:"triage"`
	Watchdog *model.Spec `yaml:"watchdog"`
}

// For is a role's model, or nil when there is none at all.
func (m Models) For(role core.SessionRole) *model.Spec {
	switch role {
	case core.WorkerRole:
		return cmp.Or(m.Worker, m.Router, m.Triage, m.Watchdog)
	case core.TriageRole:
		return cmp.Or(m.Triage, m.Router, m.Worker, m.Watchdog)
	case core.WatchdogRole:
		return cmp.Or(m.Watchdog, m.Router, m.Worker, m.Triage)
	default:
		return cmp.Or(m.Router, m.Triage, m.Worker, m.Watchdog)
	}
}

// Node bounds one of the nodes on a PostgreSQL database.
type Node struct {
	Steps int `yaml:"steps"` // sessions' model calls under way at once
}

// S3 is a bucket that attachments move to, when it has a name.
type S3 struct {
	URL    string        `yaml:"url"`
	Region string        `yaml:"region"`
	Bucket string        `yaml:"bucket"`
	IDEnv  string        `yaml:"id_env"`
	KeyEnv string        `yaml:"key_env"`
	After  time.Duration `yaml:"after"`
}

// Workers bounds the work done at once.
type Workers struct {
	Max   int           `yaml:"max"`   // tasks running at once
	Depth int           `yaml:"depth"` // levels of sub-workers
	Wait  time.Duration `yaml:"wait"`  // how long a command may take and still answer its own call
	Idle  time.Duration `yaml:"idle"`  // how long a service stays when nothing uses it
	Quiet time.Duration `yaml:"quiet"` // how long a command may print nothing before its Worker is told
	Keep  time.Duration `yaml:"keep"`  // how long an ended task's folders stay; zero is for ever

	Coder string `yaml:"coder"` // the coding agent of tasks that name none; empty is our own loop
	// Unmetered is how long a coding agent may work without reporting tokens.
	Unmetered time.Duration `yaml:"unmetered"`
}

// Person is an owner or a member.
type Person struct {
	Name     string    `yaml:"name"`
	Role     core.Role `yaml:"role" enum:"owner,member"`
	Accounts []string  `yaml:"accounts"` // CHANNEL:ACCOUNT
	Timezone string    `yaml:"timezone"`
	Quiet    string    `yaml:"quiet"` // such as 21:00-07:00
}

// Trust says who counts as a member in a channel.
type Trust string

// The kinds of trust.
const (
	Listed   Trust = "listed"
	Everyone Trust = "everyone"
)

// Channel is one connection to a service.
type Channel struct {
	Name   string           `yaml:"name"`
	Kind   string           `yaml:"kind"`
	Mode   core.Mode        `yaml:"mode" enum:"ignore,explicit,candidate"`
	Ignore []string         `yaml:"ignore"`
	Trust  Trust            `yaml:"trust" enum:"listed,everyone"`
	Public bool             `yaml:"public"`
	Style  channel.Style    `yaml:"style" enum:"chat,forge,letter"`
	Places map[string]Place `yaml:"places"` // by key or name

	Settings channel.Settings `yaml:"-"`
	Traits   channel.Traits   `yaml:"-"`
}

// Place overrides a channel's keys for one room, repository or mailbox.
type Place struct {
	Mode    core.Mode `yaml:"mode" enum:"ignore,explicit,candidate"`
	Public  bool      `yaml:"public"`
	Private *bool     `yaml:"private"`
}

// Place is what the configuration says of a place.
func (c Channel) Place(p core.Place) Place {
	if found, ok := c.Places[p.Key]; ok {
		return found
	}
	return c.Places[p.Name]
}

// Budgets limit what models may use. A zero limit is none.
type Budgets struct {
	Task        Budget `yaml:"task"`
	Day         Budget `yaml:"day"`
	Speculative Budget `yaml:"speculative"` // per day, for work that no member asked for
}

// Budget is one limit, in tokens, money or both.
type Budget struct {
	Tokens int64   `yaml:"tokens"`
	Money  float64 `yaml:"money"`
}

// Limits bound what strangers and loops can cost.
type Limits struct {
	GuestPerHour    int           `yaml:"guest_per_hour"`
	UnattendedTurns int           `yaml:"unattended_turns"`
	ApprovalLife    time.Duration `yaml:"approval_life"`
}

// Retention says for how many days bulky things are kept. Zero is for ever.
type Retention struct {
	JobOutputDays  int `yaml:"job_output_days"`
	AttachmentDays int `yaml:"attachment_days"`
	DroppedDays    int `yaml:"dropped_days"` // messages that triage dropped
	CacheDays      int `yaml:"cache_days"`   // mirrors and caches of repositories, since their last use
}

// Secret is a credential that jobs use without seeing it.
type Secret struct {
	Name  string   `yaml:"name"`
	Env   string   `yaml:"env"`
	Hosts []string `yaml:"hosts"`
}

// DefaultListen keeps a new installation off the network.
const DefaultListen = "127.0.0.1:7377"

func defaults() *Config {
	return &Config{
		Listen:    DefaultListen,
		S3:        S3{IDEnv: "AWS_ACCESS_KEY_ID", KeyEnv: "AWS_SECRET_ACCESS_KEY", After: time.Hour},
		Node:      Node{Steps: 1000},
		Proactive: core.Observe,
		Workers: Workers{Max: 32, Depth: 2, Wait: 3 * time.Second, Idle: 2 * time.Hour, Quiet: 3 * time.Minute,
			Keep: 7 * 24 * time.Hour, Unmetered: time.Hour},
		Budgets:   Budgets{Task: Budget{Tokens: 20_000_000}, Day: Budget{Tokens: 200_000_000}, Speculative: Budget{Tokens: 20_000_000}},
		Limits:    Limits{GuestPerHour: 30, UnattendedTurns: 50, ApprovalLife: 72 * time.Hour},
		Backups:   Backups{Every: 24 * time.Hour, Keep: 7},
		Retention: Retention{JobOutputDays: 90, CacheDays: 30},
		Watchdog: Watchdog{
			Every:   5 * time.Second,
			Frozen:  15 * time.Second,
			Grace:   time.Minute,
			Review:  5 * time.Minute,
			Backlog: 200,
			DiskMB:  500,
		},
		zone: time.Local,
	}
}

// Channel finds a channel. The built-in local one is a plain chat, and one that is no longer configured has
// the cautious traits.
func (c *Config) Channel(name string) (Channel, bool) {
	if i := slices.IndexFunc(c.Channels, func(ch Channel) bool { return ch.Name == name }); i >= 0 {
		return c.Channels[i], true
	}
	ch := Channel{Name: name, Mode: core.Explicit, Trust: Listed, Style: channel.Chat}
	ch.Traits.Unsupervised = name == core.LocalChannel
	return ch, false
}

// Zone is the time zone with a name, or the installation's own for "".
func (c *Config) Zone(name string) *time.Location {
	if zone, err := time.LoadLocation(name); name != "" && err == nil {
		return zone
	}
	return c.zone
}
