package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"superagent/internal/core"
	"superagent/internal/intake/triage"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

type settingView struct {
	core.Setting
	Owner, Written, Replayable bool
	Modes                      []core.Mode
	History                    []core.Setting
}

func settingPage(r *api.Request, h *command.Reader) (page, error) {
	kind := core.SettingKind(r.PathValue("kind"))
	name := cmp.Or(r.PathValue("name"), r.URL.Query().Get("name"))
	s, ok := h.Settings.Get(h.Snap, kind, name)
	if !ok {
		return page{}, fmt.Errorf("the %.20s %.100q %w", kind, name, command.ErrNotFound)
	}
	data := settingView{
		Setting:    s,
		Owner:      h.Person.Role == core.Owner,
		History:    h.Settings.History(h.Snap, kind, name),
		Written:    kind == core.PolicySetting || kind == core.PromptSetting,
		Replayable: kind == core.PolicySetting || name == string(core.TriageRole),
	}
	for _, s.Mode = range []core.Mode{core.On, core.Off, core.Observe, core.Auto, core.Ignore, core.Explicit, core.Candidate} {
		if h.Settings.Check(s) == nil {
			data.Modes = append(data.Modes, s.Mode)
		}
	}
	return page{Name: "setting", Title: name, Section: "/behaviour", Body: settingHTML(data)}, nil
}

// trialOf reads a form's change to a setting. A field that the form lacks changes nothing.
func trialOf(r *api.Request) api.Trial {
	t := api.Trial{Kind: core.SettingKind(field(r, "kind")), Name: field(r, "name")}
	if r.PostForm.Has("text") {
		t.Text = new(field(r, "text"))
	}
	if r.PostForm.Has("mode") {
		t.Mode = new(core.Mode(field(r, "mode")))
	}
	if n, err := strconv.Atoi(field(r, "rollback")); err == nil {
		t.Rollback = &n
	}
	return t
}

func changeSetting(r *api.Request, h *command.Member) (outcome, error) {
	t := trialOf(r)
	s, err := h.Change(t.Kind, t.Name, t.Change)
	return outcome{Said: fmt.Sprintf("Saved as version %d.", s.Version)}, err
}

func replay(r *api.Request) (outcome, error) {
	again, err := api.Replay(r, trialOf(r))
	judged := len(again.Triggers)
	changed := slices.DeleteFunc(again.Triggers, func(t triage.Replayed) bool { return t.Was.Outcome == t.Now.Outcome })
	return showing(r, replayedHTML(judged, changed), err)
}
