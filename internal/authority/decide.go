package authority

import (
	"cmp"
	"strings"

	"superagent/internal/core"
)

// Outcome is Decide's answer.
type Outcome int

// The outcomes, strictest first.
const (
	Deny Outcome = iota
	Ask
	Allow
)

// Decision is an outcome with its reason in words. For Ask it has all the grounds that apply, and who may approve.
type Decision struct {
	Outcome   Outcome
	Reason    string
	Grounds   core.Grounds
	Approver  string
	OwnerOnly bool
	// Wants are what approving it would grant, and Takes what doing it grants by use.
	Wants []Want
	Takes []core.Power
}

// Hidden is the answer for what does not exist and for what may not be seen alike.
const Hidden = "it does not exist, or was said where this conversation's audience cannot see it"

const afterGuests = "this work has read a guest's words, and "

// Decide is the one place that says whether a call may happen. Every tool call passes through it with
// all that it needs, and the strictest answer holds.
func Decide(a Actor, needs ...Action) Decision {
	if a.Ended {
		return Decision{Outcome: Deny, Reason: "this task has ended"}
	}
	if len(needs) == 0 {
		return Decision{Outcome: Deny, Reason: unstated}
	}
	j := judgement{Actor: a}
	for _, need := range needs {
		if need.names() && !need.Blind && !a.Sees(need.Object) {
			return Decision{Outcome: Deny, Reason: Hidden}
		}
		if !j.judge(need) {
			return Decision{Outcome: Deny, Reason: unstated}
		}
	}
	return j.decision()
}

const unstated = "the tool did not say what it does"

// names reports whether the action has an object.
func (act Action) names() bool { return act.Object != core.Label{} }

// judgement collects what speaks against a call. It never stops at the first ground: `clear` grants
// what waits only on clearable ones, and would otherwise grant what a later ground forbids.
type judgement struct {
	Actor
	grounds  core.Grounds
	reasons  []string
	approver string
	wants    []Want
	takes    []core.Power
	basis    string // why the first need is allowed, if it is
}

// ask adds a ground. People are told the first, and each further one that clearing would not remove.
func (j *judgement) ask(ground core.Grounds, reason string) {
	isNew := j.grounds&ground != ground
	if j.grounds == 0 || (isNew && !ground.Clearable()) {
		j.reasons = append(j.reasons, reason)
	}
	j.grounds |= ground
}

func (j *judgement) otherwise(basis string) { j.basis = cmp.Or(j.basis, basis) }

func (j *judgement) decision() Decision {
	if j.grounds == 0 {
		return Decision{Outcome: Allow, Reason: j.basis, Takes: j.takes}
	}
	return Decision{
		Outcome:   Ask,
		Reason:    strings.Join(j.reasons, "; and "),
		Grounds:   j.grounds,
		Approver:  j.approver,
		Wants:     j.coverable(),
		OwnerOnly: j.grounds&core.Configures != 0,
	}
}

// judge reports whether it knows the action's verb.
func (j *judgement) judge(act Action) bool {
	switch act.Verb {
	case Think, Look:
		j.otherwise("it stays inside the session")
	case Speak:
		j.speak(act)
	case Steer:
		j.steer(act)
	case Start:
		if !act.Invited {
			j.ask(core.Uninvited, "no member asked for this work")
		}
		j.otherwise("a member's words or policy stand behind it")
	case Cancel:
		if !act.Mine && !j.onMembersWord(act) {
			j.ask(core.Uninvited, "it ends other work on no member's word alone")
		}
		j.otherwise("any member may end work that they can see")
	case Run:
		j.run(act)
	case Remind:
		if j.exposed() && !act.Mine {
			j.ask(core.Untrusted, afterGuests+"the reminder is not for its own member")
		}
		j.speak(act)
	case Delegate:
		if !j.onMembersWord(act) {
			j.ask(core.Uninvited, "it would have the agent act later on words that are not a member's alone")
		}
		j.otherwise("a member asked for it")
	case Reach:
		j.reach(act)
	case Use:
		j.use(act.Power)
	case Open:
		j.open(act)
	case Type:
		j.typeInto(act.Power)
	case CallTool:
		j.callTool(act)
	case CheckOut:
		j.checkOut(act)
	case WriteIn:
		j.writeIn(act.Power)
	case Push:
		j.push(act)
	case Irreversible:
		j.ask(core.Irreversible, "it cannot be undone")
	case Configure:
		j.ask(core.Configures, "it changes how the agent behaves for everyone")
	default:
		return false
	}
	return true
}

// onMembersWord reports whether a member asked for the action, and no guest can have had a say in it.
func (a Actor) onMembersWord(act Action) bool { return act.Invited && !a.exposed() }

// leaksTo reports whether the actor's words would reach people who may not see what it has read.
// What every member may see is theirs to publish, so only private words and exposed work can leak.
func (a Actor) leaksTo(to core.Audience) bool {
	readers := Viewer{Space: a.Space, Audience: to}
	if readers.Sees(core.Label{Space: a.Space, Audience: a.Audience}) {
		return false
	}
	mayBeSteered := a.exposed() && to.Open()
	return a.keepsSecrets() || mayBeSteered
}

func (j *judgement) speak(act Action) {
	guestsRead := act.GuestsRead || act.Object.Audience.Open()
	released := act.Power != core.Power{} && j.released(act.Power)
	if j.leaksTo(act.Object.Audience) && !released {
		j.ask(core.Leak, "it would carry words to people who cannot see where they came from")
	}
	// An exposed session with an open audience knows nothing that the place's guests may not.
	knowsTooMuch := j.exposed() && !j.Audience.Open()
	if guestsRead && act.Excepted && !knowsTooMuch {
		j.otherwise("an owner's standing exception covers the place")
		return
	}
	if act.Supervised {
		j.ask(core.Supervised, "everything written there needs a member's approval")
	}
	if !guestsRead {
		j.otherwise("only members read it")
		return
	}
	if j.exposed() {
		j.ask(core.Untrusted, afterGuests+"guests can read what it writes there")
	} else if j.outside() && !act.Home {
		j.ask(core.Outside, afterOutside+"it would write to guests where nobody asked")
	}
	j.otherwise("no guest's words have shaped it")
}

// steer judges putting words in a task. After a guest's words that exposes the task and takes its running jobs'
// secrets, so a stranger could otherwise stall any work that the session can see.
func (j *judgement) steer(act Action) {
	if j.leaksTo(act.Object.Audience) {
		j.ask(core.Leak, "it would carry words to a task that more people can see")
	}
	if j.exposed() && !act.Mine {
		j.ask(core.Untrusted, afterGuests+"it would steer other work, which then counts as having read them too")
	}
	j.otherwise("any member may steer a task that they can see")
}

func (j *judgement) run(act Action) {
	personal := act.Machine != ""
	switch {
	case personal && j.exposed():
		j.ask(core.OthersMachine|core.Untrusted, afterGuests+"the machine is a person's own")
		j.approver = act.Machine
	case personal && act.Machine != j.Person && !act.Shared:
		j.ask(core.OthersMachine, "the machine is someone else's")
		j.approver = act.Machine
	}
	j.otherwise("it runs in the sandbox, within its mandate")
}

// reach judges an effect outside. Object, when set, labels those who will see it.
func (j *judgement) reach(act Action) {
	if j.exposed() {
		j.ask(core.Untrusted, afterGuests+"this has an effect outside")
	} else if j.outside() && !act.Home {
		j.ask(core.Outside, afterOutside+"this has an effect on another service")
	}
	if act.Supervised {
		j.ask(core.Supervised, "it always needs a member's approval")
	}
	if act.names() && j.leaksTo(act.Object.Audience) {
		j.ask(core.Leak, "it would carry work from a private conversation to where others see it")
	}
	j.otherwise("it is within a member's mandate, and no guest's words have shaped it")
}
