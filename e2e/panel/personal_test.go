package panel_test

import (
	"strings"
	"testing"

	"superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/testenv"
)

func TestRemindersAndKeptFiles(t *testing.T) {
	t.Parallel()
	a := rig.Start(t, rig.Options{Script: rig.Script{
		Router: func(i rig.Item) rig.Calls {
			if i.Says("EVENT", "plants") {
				return append(rig.Call("schedule", rig.Args{"trigger": i.ID, "text": "<b>plants</b>", "cron": "0 9 1 1 *"}), rig.Reply(i, "I will.")...)
			}
			return rig.Dispatch(i)
		},
		Worker: func(rig.Item) rig.Calls {
			return append(rig.Call("keep_file", rig.Args{"attachment": "A1", "name": "2027/expenses.csv"}), rig.Done("It is kept.")...)
		},
	}})
	a.Write(api.Posted{Author: "priya", Direct: true}, "remind me: <b>plants</b>")
	a.Await("I will.")
	a.Write(api.Posted{Author: "priya", Direct: true, Attachments: []core.File{{Name: "a.csv", Data: []byte("glue,42")}}}, "keep this")
	a.Await("It is kept.")

	b := signIn(t, a, "Priya")
	b.tour("personal", "/files", "/reminders")
	b.visit("/reminders")
	b.sees("<b>plants</b>")
	b.press("Change")
	b.write("[name=cron]", "*/90 * * * *")
	b.press("Save")
	b.sees("would not fire at even steps")
	b.write("[name=cron]", "first Monday 08:30")
	b.press("Save")
	b.sees("08:30 · Mon")
	b.press("Pause")
	b.press("Resume")
	b.press("Run now")
	a.Await("<b>plants</b>")
	b.press("End")
	b.sees("Nothing is scheduled")
	b.write("[name=hours]", "22:00-06:30")
	b.press("Set quiet hours")
	b.sees("are 22:00-06:30")

	b.visit("/files")
	b.sees("2027/expenses.csv")
	if got := rig.Get[api.Files](a, "/v1/files").Files; len(got) != 1 {
		t.Fatalf("the folder is %+v", got)
	}
	b.press("Forget…")
	b.press("Erase for good")
	testenv.Until(t, "the file to leave the page", func() bool { return !strings.Contains(b.text(), "expenses.csv") })
}
