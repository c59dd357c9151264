package trial

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"superagent/internal/core"
	"superagent/internal/intake/triage"
	"superagent/internal/model"
	"superagent/internal/model/scripted"
)

func TestEveryDesignFinishesTheStream(t *testing.T) {
	report, err := Bench{Seed: 1, Runs: 1, Speed: 300, Progress: func(string) {}}.Designs(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range report.Results {
		if r.Unfinished > 0 || r.P95 < report.LimitP50 || r.Cached == 0 || r.Uncached == 0 {
			t.Errorf("%+v", r)
		}
	}
	var out strings.Builder
	if report.Print(&out); !strings.Contains(out.String(), "scripted") || !strings.Contains(out.String(), "###") {
		t.Error(out.String())
	}
}

func TestEveryQuestionIsAnsweredUnderLoad(t *testing.T) {
	if l, err := (Bench{Speed: 300, Progress: func(string) {}}).UnderLoad(
		t.Context(),
		20,
	); err != nil || l.Unanswered > 0 ||
		l.DirectP95 <= 0 {
		t.Errorf("%+v, %v", l, err)
	}
}

func TestAModelThatAnswersAtRandomFails(t *testing.T) {
	models, stop, err := AtRandom(1)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	score, err := Evaluate(t.Context(), models)
	if all := score.Tallies[max(len(score.Tallies)-1, 0):]; err != nil || score.Passed || all[0].Of < 60 ||
		2*all[0].Right > all[0].Of {
		t.Errorf("%+v, %v", all, err)
	}
}

// byLabel does what a situation's label says, which shows that each can be got right.
func byLabel(s situation, role, id string) model.Call {
	work := fmt.Sprint("W", s.Task)
	switch {
	case role == "triage":
		return scripted.Call(
			"verdicts",
			"items",
			[]triage.Judgement{{Trigger: id, Admit: s.Kind == "admit" || s.Task > 0, Task: work}},
		)
	case s.Kind == "admit" || s.Kind == "dispatch":
		return scripted.Call("start_task", "trigger", id, "title", "It", "brief", "")
	case s.Kind == "cancel":
		return scripted.Call("cancel_task", "task", work, "trigger", id)
	case s.Task > 0:
		return scripted.Call("tell", "task", work, "text", "See this")
	case s.Kind == "answer":
		return scripted.Call("reply", "to", id, "text", "It is "+s.Has)
	}
	return scripted.Call("reply", "to", id, "text", "What do you mean?")
}

func byPersonalLabel(s situation, id string) []model.Call {
	var call model.Call
	when, reminder := s.Life.When, fmt.Sprint("R", s.Task)
	switch {
	case s.Life.Mail != nil:
		tell := map[string]string{"urgent": "now", "digest": "digest"}[s.Kind]
		return []model.Call{scripted.Call("verdicts", "items", []triage.Judgement{{Trigger: id, Tell: tell, Reason: s.Text}})}
	case s.Kind == "write":
		return []model.Call{scripted.Call("mail", "to", strings.Fields(s.Has), "text", "Hello.")}
	case s.Kind == "hush":
		call = scripted.Call("quiet_hours", "trigger", id, "hours", when)
	case when == "ended":
		call = scripted.Call("unschedule", "id", reminder)
	case when == "paused":
		call = scripted.Call("schedule", "trigger", id, "id", reminder, "paused", true)
	case s.Kind == "reschedule":
		call = scripted.Call("schedule", "trigger", id, "id", reminder, "cron", when)
	case strings.HasPrefix(when, "in "):
		call = scripted.Call("schedule", "trigger", id, "text", s.Text, "at", when)
	case when != "":
		call = scripted.Call("schedule", "trigger", id, "text", s.Text, "cron", when, "act", s.Kind == "check", "briefing", s.Kind == "brief")
	default:
		return []model.Call{byLabel(s, "router", id)}
	}
	return []model.Call{call, scripted.Call("reply", "to", id, "text", "Done.")}
}

func TestAModelThatFollowsTheLabelsGetsAllRight(t *testing.T) {
	all, _ := situations()
	url, stop, err := (&scripted.Model{Script: func(r scripted.Request) scripted.Reply {
		s := all[slices.IndexFunc(all, func(s situation) bool {
			return s.Text == r.Items[0].Text || (s.Life.Mail != nil && strings.Contains(r.Items[0].Text, s.Text))
		})]
		if s.Life.personal() {
			return scripted.Reply{Calls: byPersonalLabel(s, r.Items[0].ID)}
		}
		return scripted.Reply{Calls: []model.Call{byLabel(s, r.Model, r.Items[0].ID)}}
	}}).Serve()
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if score, err := Evaluate(t.Context(), scriptedAt(url)); err != nil || !score.Passed || score.Misses != nil {
		t.Errorf("%+v, %v", score.Misses, err)
	}
}

func TestAModelThatCannotBeUsedIsAnErrorAndNoScore(t *testing.T) {
	models := scriptedAt("http://127.0.0.1:1")
	models.Router.KeyEnv, models.Triage.KeyEnv = "UNSET_KEY", "UNSET_KEY"
	if _, err := Evaluate(t.Context(), models); err == nil || !strings.Contains(err.Error(), "UNSET_KEY") {
		t.Error(err)
	}
}

func TestTriageIsNotTimedAsTheRouter(t *testing.T) {
	s, err := (Bench{Speed: 300}).open(t.Context(), Ours, 0, nil, func(model.Answer, time.Duration) {})
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	for role, want := range map[core.SessionRole]bool{core.RouterRole: true, core.TriageRole: false} {
		if _, got := s.Loop.Models(role).(timed); got != want {
			t.Errorf("%s is timed: %t", role, got)
		}
	}
}
