package panel

import (
	"cmp"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/state/setting"
)

type behaviourView struct {
	Owner, MayPause          bool
	Proactive                core.Mode
	Switch                   core.Setting // the rule that holds Proactive
	Policies, Prompts, Rules []core.Setting
}

func behaviourPage(_ *api.Request, h *command.Reader) (page, error) {
	list := func(kind core.SettingKind) []core.Setting { return h.Settings.List(h.Snap, kind) }
	rules := slices.DeleteFunc(slices.Concat(list(core.RuleSetting), list(core.ExceptionSetting)),
		func(s core.Setting) bool {
			return s.Kind == core.RuleSetting && s.Name == setting.Proactive
		})
	policies := list(core.PolicySetting)
	inForce := map[string]core.Mode{}
	for _, p := range h.Settings.Policies(h.Snap) {
		inForce[p.Name] = p.Mode
	}
	for i, p := range policies {
		policies[i].Mode = cmp.Or(inForce[p.Name], core.Off)
	}
	proactive, _ := h.Settings.Get(h.Snap, core.RuleSetting, setting.Proactive)
	data := behaviourView{
		Owner:     h.Person.Role == core.Owner,
		MayPause:  h.Snap.PausedBy() == "" && h.Everywhere(),
		Proactive: h.Settings.Proactivity(h.Snap),
		Switch:    proactive,
		Policies:  policies,
		Prompts:   list(core.PromptSetting),
		Rules:     rules,
	}
	return page{Name: "behaviour", Title: "Behaviour", Section: "/behaviour", Body: behaviourHTML(data)}, nil
}

func addPolicy(r *api.Request, h *command.Member) (outcome, error) {
	name := strings.TrimSpace(field(r, "name"))
	for _, p := range h.Settings.List(h.Snap, core.PolicySetting) {
		if strings.EqualFold(p.Name, name) {
			return outcome{}, exists("policy", p.Name)
		}
	}
	s, err := h.Change(core.PolicySetting, name, command.Change{Text: new(field(r, "text"))})
	return outcome{Said: "Added.", To: settingPath(s.Kind, s.Name)}, err
}
