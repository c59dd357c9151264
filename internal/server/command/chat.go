package command

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"superagent/internal/core"
	"superagent/internal/intake"
	"superagent/internal/outbox"
	"superagent/internal/state/budget"
	"superagent/internal/store"
)

// typed is a command as typed: VERB [OBJECT [WORDS]].
type typed struct{ verb, object, words string }

// grammar matches a command's verb and object. The rest of the message is its words.
var grammar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`^(?:@\S+\s+)?[` + "`" + `/]?([A-Za-z]+)(?:[ \t]+([A-Za-z0-9]+))?` + "`" + `?[.!]?(?:[:,]?\s+|$)`,
	)
})

// parse reads a message that is a command and nothing else. Talk that only starts like one ("approve
// P3 if the tests pass", "start with the tests") is not.
func parse(message string) (l typed, ok bool) {
	if verb := yesOrNo(message); verb != "" {
		return typed{verb: verb}, true
	}
	message = strings.TrimSpace(message)
	m := grammar().FindStringSubmatch(message)
	if m == nil {
		return l, false
	}
	l = typed{strings.ToLower(m[1]), m[2], strings.TrimSpace(message[len(m[0]):])}
	letter, _ := core.Ref(l.object).Split()
	switch l.verb {
	case "edit":
		return l, letter == core.ApprovalLetter && l.words != ""
	case "refuse":
		return l, letter == core.ApprovalLetter || l.object == "" && l.words == ""
	case "approve":
		if l.object != "" && strings.EqualFold(strings.TrimRight(l.words, ".!`"), "always") {
			return typed{"always", l.object, ""}, letter == core.ApprovalLetter
		}
		ok = letter == core.ApprovalLetter || l.object == ""
	case "revoke":
		ok = letter == core.GrantLetter
	case "grants", "reminders":
		ok = l.object == ""
	case "clear":
		ok = letter == core.TaskLetter
	case "cancel":
		ok = letter == core.TaskLetter || letter == core.ScheduleLetter
	case "start":
		ok = letter == core.TriggerLetter
	case "resend", "dismiss":
		ok = letter == core.OutgoingLetter
	case "lift":
		ok = letter == core.TaskLetter || strings.EqualFold(l.object, budget.Today) ||
			strings.EqualFold(l.object, budget.Speculative)
	case "pause", "resume":
		ok = letter == core.TaskLetter || letter == core.ScheduleLetter || l.object == ""
	case "pair":
		ok = len(l.object) > 20
	}
	return l, ok && l.words == ""
}

// Chat carries out a trigger that is a command, and reports whether it was one. An edit never is:
// on some services other people can edit a member's words. Nor is what a member's own agent wrote.
func (d *Commands) Chat(tx *store.Tx, t core.Trigger, in core.Place) bool {
	if !in.Direct {
		d.spendCodes(tx, t)
	}
	if t.Kind != core.Message && t.Kind != core.Button || t.Automatic != "" || t.Hops > 0 || len(t.Words()) > 64<<10 {
		return false
	}
	l, ok := parse(t.Words())
	// "@tom approve P3" asks Tom to, and not the agent.
	if !ok || !t.Direct && strings.HasPrefix(strings.TrimSpace(t.Words()), "@") {
		return false
	}
	if l.verb == "pair" {
		d.answerPairing(tx, t, in, l.object)
		return true
	}
	h, err := d.Member(tx, t.Person)
	if err != nil {
		return false
	}
	if l.object == "" && (l.verb == "approve" || l.verb == "refuse") {
		request, certain := requestAnswered(tx.Snapshot, t)
		if request == 0 {
			return false
		}
		if l.object = request.String(); !certain {
			l.verb = "unclear"
		}
	} else if l.object == "" && !t.Direct {
		return false
	}
	h.said = t.ID
	if h.Person.Source == core.Vouched { // the service has proved their rights in this place only
		h.View.Space, h.View.Also = t.Space, nil
	}
	n := outbox.Notice{Person: t.Person, Personal: true, AtOnce: true, Near: t.Thread}
	if l.verb == "reminders" {
		n.Text, n.Label = h.listSchedules(t.Space)
	} else if err := tx.Try(func() (err error) { n.Text, err = h.carry(l); return err }); err != nil {
		n.Text = "Not done: " + err.Error() + "."
	}
	if o, ok := h.View.Load(core.Ref(l.object)); ok {
		n.Label = o.Label // a refusal may quote it
	}
	if l.verb == "grants" {
		n.Label = core.Label{Space: t.Space, Audience: core.Only(t.Person)}
	}
	if n.Text != "" {
		outbox.Notify(tx, h.Config, n)
	}
	return true
}

// confirmation tells what an approval has set going. For a message it is "": the outbox says so once that is sent.
func (h *Member) confirmation() string {
	for _, effect := range h.effects {
		switch letter, _ := effect.Split(); letter {
		case core.OutgoingLetter:
			h.tx.AddLink(effect, core.Confirms, h.said.Ref())
			return ""
		case core.JobLetter, core.TaskLetter:
			return "Going ahead."
		}
	}
	return "Done."
}

func (h *Member) carry(l typed) (string, error) {
	id := strings.ToUpper(l.object)
	ref := core.Ref(id)
	if letter, _ := ref.Split(); letter == core.ScheduleLetter {
		return h.carryForSchedule(l.verb, ref)
	}
	switch l.verb {
	case "approve", "edit":
		err := h.Decide(ref, true, l.words)
		return h.confirmation(), err
	case "unclear":
		return fmt.Sprintf("I cannot be sure what that answers, so I did nothing. Write `approve %s` or `refuse %[1]s`, or say what you mean.", id), nil
	case "always":
		return "Going ahead, and I will not ask for that again. Write `grants` to see or revoke what stands.", h.ApproveAlways(ref)
	case "refuse":
		return "Refused, so it will not be done.", h.Decide(ref, false, l.words)
	case "grants":
		lines := []string{"These grants stand. To end one, write `revoke` and its ID."}
		for _, g := range h.StandingGrants() {
			lines = append(lines, fmt.Sprintf("- %s: %s, for %s", g.ID, g.Power, cmp.Or(g.For, "everyone")))
		}
		if len(lines) == 1 {
			return "There are no standing grants.", nil
		}
		return strings.Join(lines, "\n"), nil
	case "revoke":
		return id + " is revoked.", h.Revoke(ref)
	case "clear":
		return id + " may now act on all that it has read so far.", h.Clear(ref)
	case "cancel":
		return id + " is cancelled.", h.Cancel(ref)
	case "start":
		t, err := h.Start(ref)
		return "Started " + t.ID.String() + ".", err
	case "resend":
		return "Sending " + id + " again.", h.Resend(ref)
	case "dismiss":
		return id + " is dismissed.", h.Dismiss(ref)
	case "lift":
		return "The budget is lifted.", h.Lift(l.object)
	case "pause":
		if ref != "" {
			return id + " is paused.", h.PauseTask(ref)
		}
		return "Paused. Messages are kept, and nothing is done until someone writes `resume`.", h.Pause(true)
	}
	if ref != "" {
		return id + " goes on.", h.ResumeTask(ref, "")
	}
	return "Resumed.", h.Pause(false)
}

// Say stores an event in the person's own private chat, and returns its thread.
func (h *Member) Say(in *intake.Intake, e core.Event) core.Thread {
	t, _ := h.tx.Trigger(in.Take(h.tx, core.LocalChannel, e))
	thread, _ := h.tx.Thread(t.Thread)
	return thread
}
