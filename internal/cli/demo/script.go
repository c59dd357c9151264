package demo

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"superagent/internal/intake/triage"
	"superagent/internal/model"
	"superagent/internal/model/scripted"
)

const unscripted = "This demo's model is a script, so it knows only this morning's story. To talk to a real one, run `superagent up` with a provider's key."

func (s *Stage) answer(r scripted.Request) (reply scripted.Reply) {
	if r.Model == "scripted-triage" {
		return scripted.Reply{Calls: call("verdicts", "items", judge(r.Items))}
	}
	play := route
	if r.Model == "scripted-worker" {
		play = s.work
	}
	for _, item := range r.Items {
		reply.Calls = append(reply.Calls, play(item)...)
	}
	return reply
}

func call(tool string, pairs ...any) []model.Call { return []model.Call{scripted.Call(tool, pairs...)} }

func judge(items []scripted.Item) (verdicts []triage.Judgement) {
	for _, item := range items {
		j := triage.Judgement{Trigger: item.ID, Policy: "ignore-social", Reason: "Small talk between colleagues."}
		if strings.Contains(item.Text, "59.97") {
			j.Admit = true
			j.Policy = "reproduce-and-fix"
			j.Reason = "A concrete fault with steps, and nobody has time for it."
		} else if strings.Contains(item.Text, "auditor") {
			j.Admit = true
			j.Policy = "draft-answer"
			j.Reason = "A customer asks something that we can answer."
		}
		verdicts = append(verdicts, j)
	}
	return verdicts
}

func route(i scripted.Item) []model.Call {
	says := func(words string) bool { return strings.Contains(i.Text, words) }
	start := func(title, brief string) []model.Call {
		return call("start_task", "trigger", i.ID, "title", title, "brief", brief)
	}
	reply := func(text string) []model.Call { return call("reply", "to", i.ID, "text", text) }
	switch {
	case i.Kind == "REPORT":
		return call("reply", "to", regexp.MustCompile(`T\d+`).FindString(i.Head), "text", "", "report", i.ID)
	case i.Kind != "EVENT":
		return nil
	case says("every package"):
		return start("Check every package before 2.4", "Tom tags the release once all of them pass.")
	case says("59.97"):
		return start("Fix invoice totals that lose cents", "Reproduce it first, and speak only with a fix.")
	case says("sign-ups"):
		return start("Count this week's sign-ups by plan", "A short table will do.")
	case says("announcement"):
		return start("Draft the 2.4 announcement", "Ask if the audience is unclear.")
	case says("never on a Friday"):
		note := call("remember", "text", "We release on Tuesdays, and never on a Friday.", "kind", "decision",
			"sources", []string{i.ID})
		return append(note, reply("Noted: Tuesdays.")...)
	case says("When do we release"):
		return reply(
			"On **Tuesdays**, and never on a Friday: you decided so this morning, in N1. Tom is waiting for W1 before he tags 2.4.",
		)
	case says("auditor"):
		return reply(
			"Hi Dana, yes. Open Billing → Invoices, choose last quarter and press Export. You get one CSV with a line for each invoice, including tax.",
		)
	}
	return reply(unscripted)
}

func (s *Stage) work(i scripted.Item) []model.Call {
	says := func(kind, words string) bool { return i.Kind == kind && strings.Contains(i.Text, words) }
	run := func(command string) []model.Call {
		return call("start", "command",
			strings.ReplaceAll(command, "$PAUSE", fmt.Sprintf("%.3g", s.scaled(8*time.Second).Seconds())))
	}
	done := func(text string) []model.Call { return call("report", "text", text, "done", true) }
	switch {
	case says("TASK", "every package"):
		return run(checkPackages)
	case says("JOB", "packages checked"):
		return done("All 16 packages pass, so 2.4 can be tagged.")
	case says("TASK", "59.97"):
		return run(reproduce)
	case says("JOB", "FAIL: want"):
		return run(fix)
	case says("JOB", "patch written"):
		return append(call("attach", "path", "keep-cents.patch"), run(retest)...)
	case says("JOB", "PASS: cents"):
		return done(
			"Mei's invoice bug is fixed. `total.awk` cut each price to a whole number before it multiplied, so 3 × 19.99 came to 57. A new test failed before the one-line patch, and passes now.",
		)
	case says("TASK", "sign-ups"):
		return run(countSignups)
	case says("JOB", "- Free:"):
		return done("Sign-ups this week:\n\n" + strings.ReplaceAll(i.Text, "\n  ", "\n"))
	case says("TASK", "announcement"):
		s.asking.Store(i.ID, true)
		return call("report", "text",
			"Is the announcement for **customers** or for **the team**? For customers I would leave out the database migration.",
			"question", true)
	case says("NOTE", "I may have changed files"):
		return nil
	case i.Kind == "NOTE" && strings.Contains(i.Head, "from the member"):
		if _, asked := s.asking.LoadAndDelete(i.ID); asked { // whatever the answer says
			return done(
				"Here is a draft:\n\n> **2.4 arrives on Tuesday.** Export a whole quarter's invoices as one CSV, and totals now keep every cent.",
			)
		}
		return call("report", "text", "Your note reached the Worker. "+unscripted)
	case i.Kind == "NOTE" && strings.Contains(i.Head, "nothing to wait for"):
		return done(unscripted)
	case i.Kind == "JOB" && strings.Contains(i.Head, "exit -1"):
		return done("The demo's command could not run on this computer:" + i.Head)
	case i.Kind == "TASK":
		return done(unscripted)
	}
	return nil
}
