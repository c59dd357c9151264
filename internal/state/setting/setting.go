// Package setting keeps the policies, prompts, rules and exceptions that people change while the
// agent runs. Every change is a new version, and none overwrites a change that its author had not seen.
package setting

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/state/people"
	"superagent/internal/store"
)

//go:embed policies/*.md
var policies embed.FS

// Proactive is the rule that stands in for the configuration's key of that name.
const Proactive = "proactive"

const maxText = 32 << 10

// Settings is the settings in force: what we ship, under what people have changed.
type Settings struct {
	config  *config.Live
	shipped []core.Setting
}

// New takes each role's prompt as it is shipped.
func New(c *config.Live, prompts map[core.SessionRole]string) *Settings {
	b := &Settings{config: c}
	for role, text := range prompts {
		b.shipped = append(b.shipped, core.Setting{Kind: core.PromptSetting, Name: string(role), Text: text})
	}
	files, _ := policies.ReadDir("policies") // embedded, so it cannot fail
	for _, f := range files {
		text, _ := policies.ReadFile("policies/" + f.Name())
		b.shipped = append(b.shipped, core.Setting{
			Kind: core.PolicySetting, Name: strings.TrimSuffix(f.Name(), ".md"), Text: strings.TrimSpace(string(text)),
		})
	}
	return b
}

func (b *Settings) original(kind core.SettingKind, name string) (core.Setting, bool) {
	if i := slices.IndexFunc(b.shipped, func(s core.Setting) bool { return s.Kind == kind && s.Name == name }); i >= 0 {
		return b.shipped[i], true
	}
	return core.Setting{Kind: kind, Name: name}, false
}

// fill lets a version with no text of its own follow what we ship, through upgrades too.
func (b *Settings) fill(s core.Setting) core.Setting {
	original, _ := b.original(s.Kind, s.Name)
	s.Text = cmp.Or(s.Text, original.Text)
	return s
}

// spelled gives a rule on an account the one name by which intake looks it up.
func (b *Settings) spelled(kind core.SettingKind, name string) string {
	if channel, account, ok := strings.Cut(name, ":"); ok && kind == core.RuleSetting {
		return channel + ":" + people.Fold(b.config.Load(), channel, account)
	}
	return name
}

// Get is a setting's version in force.
func (b *Settings) Get(snap *store.Snapshot, kind core.SettingKind, name string) (core.Setting, bool) {
	name = b.spelled(kind, name)
	if s, ok := snap.Setting(kind, name); ok {
		return b.fill(s), true
	}
	return b.original(kind, name)
}

// List is every setting of a kind, by name.
func (b *Settings) List(snap *store.Snapshot, kind core.SettingKind) []core.Setting {
	all := snap.Settings(kind)
	for i, s := range all {
		all[i] = b.fill(s)
	}
	for _, s := range b.shipped {
		if s.Kind == kind && !slices.ContainsFunc(all, func(o core.Setting) bool { return o.Name == s.Name }) {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b core.Setting) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// History is every version of a setting, newest first, down to version 0.
func (b *Settings) History(snap *store.Snapshot, kind core.SettingKind, name string) []core.Setting {
	name = b.spelled(kind, name)
	all := snap.SettingHistory(kind, name)
	for i, s := range all {
		all[i] = b.fill(s)
	}
	original, _ := b.original(kind, name)
	return append(all, original)
}

// Version finds one version of a setting.
func (b *Settings) Version(snap *store.Snapshot, kind core.SettingKind, name string, version int) (core.Setting, bool) {
	all := b.History(snap, kind, name)
	if i := slices.IndexFunc(all, func(s core.Setting) bool { return s.Version == version }); i >= 0 {
		return all[i], true
	}
	return core.Setting{}, false
}

// ErrConflict means that someone else changed the setting first.
var ErrConflict = errors.New("someone else changed it first")

// Save stores s as the version after s.Version, which must be the one in force.
func (b *Settings) Save(tx *store.Tx, s core.Setting, author string) (core.Setting, error) {
	if err := b.Check(s); err != nil {
		return s, err
	}
	if current, _ := b.Get(tx.Snapshot, s.Kind, s.Name); current.Version != s.Version {
		return s, fmt.Errorf("%w: the %s %s is now at version %d, by %s; read it and make your change again",
			ErrConflict, s.Kind, s.Name, current.Version, current.Author)
	}
	if original, _ := b.original(s.Kind, s.Name); s.Text == original.Text {
		s.Text = ""
	}
	s.Version++
	s.Author = author
	s.Time = tx.Now
	tx.AddSetting(s)
	return b.fill(s), nil
}

// Check says what is wrong with a setting. An empty mode is always right: it means "as configured".
func (b *Settings) Check(s core.Setting) error {
	if s.Name == "" || len(s.Name) > 200 || strings.ContainsAny(s.Name, "\r\n") {
		return core.Invalidf("a setting needs a name of one line and at most 200 bytes")
	}
	if name := strings.TrimSpace(s.Name); s.Version == 0 && (name == "" || name == "." || name == "..") {
		return core.Invalidf("%q cannot be part of a page's address; choose another name", s.Name)
	}
	if len(s.Text) > maxText {
		return core.Invalidf("the text has %d bytes, and the limit is %d", len(s.Text), maxText)
	}
	_, shipped := b.original(s.Kind, s.Name)
	var modes []core.Mode
	switch s.Kind {
	case core.PromptSetting:
		if !shipped {
			return core.Invalidf("there is no prompt named %q; the prompts are router, worker and triage", s.Name)
		}
	case core.PolicySetting:
		modes = []core.Mode{core.Off, core.Observe, core.Auto}
		if !shipped && s.Text == "" && (s.Mode != core.Off || s.Version == 0) {
			return core.Invalidf("the policy %q is new, and needs a text", s.Name)
		}
	case core.RuleSetting, core.ExceptionSetting:
		var err error
		if modes, err = b.ruleModes(s); err != nil {
			return err
		}
	default:
		return core.Invalidf("there is no kind of setting named %q; the kinds are policy, prompt, rule and exception", s.Kind)
	}
	if s.Mode != "" && !slices.Contains(modes, s.Mode) {
		return core.Invalidf("the mode of the %s %s can be one of %v, not %q", s.Kind, s.Name, modes, s.Mode)
	}
	return nil
}

func (b *Settings) ruleModes(s core.Setting) ([]core.Mode, error) {
	if s.Kind == core.RuleSetting && s.Name == Proactive {
		return []core.Mode{core.Off, core.Observe, core.Auto}, nil
	}
	channel, account := s.Name, false
	if i := strings.IndexAny(s.Name, "/:"); i >= 0 {
		channel, account = s.Name[:i], s.Name[i] == ':'
	}
	if _, ok := b.config.Load().Channel(channel); !ok {
		return nil, core.Invalidf(
			"no channel is named %q; a %s is named CHANNEL or CHANNEL/PLACE, and a rule may also be CHANNEL:ACCOUNT", channel,
			s.Kind)
	}
	switch {
	case s.Kind == core.ExceptionSetting && account:
		return nil, core.Invalidf("an exception covers a CHANNEL or CHANNEL/PLACE, not an account")
	case s.Kind == core.ExceptionSetting:
		return []core.Mode{core.On, core.Off}, nil
	case account:
		return []core.Mode{core.Ignore, core.Candidate}, nil
	}
	return []core.Mode{core.Ignore, core.Explicit, core.Candidate}, nil
}

// Prompt is a role's system prompt.
func (b *Settings) Prompt(snap *store.Snapshot, role core.SessionRole) string {
	s, _ := b.Get(snap, core.PromptSetting, string(role))
	return s.Text
}

// Rule is the mode of the first of the named rules that has one, and that rule's name.
func Rule(snap *store.Snapshot, names ...string) (core.Mode, string) {
	s := firstWithMode(snap, core.RuleSetting, names)
	return s.Mode, s.Name
}

// Exception is the one that governs a thread's place. If it is on, the agent answers guests there unasked.
func Exception(snap *store.Snapshot, h core.Thread) core.Setting {
	return firstWithMode(snap, core.ExceptionSetting, []string{h.Where(), h.Channel + "/" + h.PlaceName, h.Channel})
}

func firstWithMode(snap *store.Snapshot, kind core.SettingKind, names []string) core.Setting {
	for _, name := range slices.Compact(names) {
		if s, _ := snap.Setting(kind, name); s.Mode != "" {
			return s
		}
	}
	return core.Setting{}
}

// Proactivity is the mode of the agent as a whole.
func (b *Settings) Proactivity(snap *store.Snapshot) core.Mode {
	mode, _ := Rule(snap, Proactive)
	return cmp.Or(mode, b.config.Load().Proactive)
}

// Policies lists the policies that are not off, each with the mode in force for it. Off for the
// whole agent outranks every policy's own mode.
func (b *Settings) Policies(snap *store.Snapshot) []core.Setting {
	agent := b.Proactivity(snap)
	var on []core.Setting
	for _, p := range b.List(snap, core.PolicySetting) {
		p.Mode = cmp.Or(p.Mode, agent)
		if p.Mode != core.Off && agent != core.Off {
			on = append(on, p)
		}
	}
	return on
}

// Unnamed is the mandate of speculative work for which triage named no policy.
var Unnamed = core.Setting{
	Kind: core.PolicySetting,
	Name: "unnamed",
	Text: "Look into this, if that is likely to help. Change nothing outside your sandbox unless the result is certain, and speak only with a result.",
}
