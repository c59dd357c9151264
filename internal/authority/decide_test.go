package authority

import (
	"math/rand/v2"
	"testing"

	"superagent/internal/core"
)

var audiences = []core.Audience{core.Public, core.Shared("forum", "a"), core.Members, core.Room("team", "hr"), core.Only("Ann")}

func label(a core.Audience) core.Label { return core.Label{Space: core.DefaultSpace, Audience: a} }

// everyActor is Ann's work in each audience, after each kind of reading.
func everyActor() (all []Actor) {
	for _, audience := range audiences {
		for bits := range 16 {
			a := Actor{Viewer: Viewer{Space: core.DefaultSpace, Audience: audience}, Person: "Ann", Alone: bits&1 != 0}
			a.Read = core.Exposure{Origins: core.GuestIf(bits&2 != 0), Private: bits&4 != 0 && audience.Private()}
			if bits&8 != 0 {
				a.Read.Origins |= core.FromWeb
			}
			all = append(all, a)
		}
	}
	return all
}

func everyAction() (all []Action) {
	objects := []core.Label{{}, {Space: "other", Audience: core.Public}}
	for _, audience := range audiences {
		objects = append(objects, label(audience))
	}
	for verb := Think; verb <= Configure; verb++ {
		if verb >= Use && verb <= Push {
			continue // powers_test.go has those
		}
		for _, object := range objects {
			for _, machine := range []string{"", "Ann", "Bob"} {
				for bits := range 1 << 8 {
					on := func(n int) bool { return bits>>n&1 != 0 }
					all = append(all, Action{Verb: verb, Object: object, Machine: machine, Blind: on(0), GuestsRead: on(1), Excepted: on(2),
						Supervised: on(3), Mine: on(4), Invited: on(5), Home: on(6), Shared: on(7)})
				}
			}
		}
	}
	return all
}

// mustAsk states the rules apart from the code that applies them.
func mustAsk(a Actor, act Action) bool {
	exposed := a.Read.Origins.Has(core.FromGuest)
	astray := a.Read.Origins.Has(core.FromWeb) && !act.Home
	to := act.Object.Audience
	wider := !(Viewer{Space: a.Space, Audience: to}).Sees(label(a.Audience))
	leaks := wider && ((a.Read.Private && !a.Alone) || (exposed && to.Open()))
	guestsRead := act.GuestsRead || to.Open()
	excepted := guestsRead && act.Excepted && (!exposed || a.Audience.Open())
	speech := leaks || (!excepted && (act.Supervised || (guestsRead && (exposed || astray))))
	onAMembersWord := act.Invited && !exposed
	switch act.Verb {
	case Speak:
		return speech
	case Remind:
		return speech || (exposed && !act.Mine)
	case Steer:
		return leaks || (exposed && !act.Mine)
	case Start:
		return !act.Invited
	case Cancel:
		return !act.Mine && !onAMembersWord
	case Delegate:
		return !onAMembersWord
	case Run:
		othersMachine := act.Machine == "Bob" && !act.Shared
		return othersMachine || (exposed && act.Machine != "")
	case WriteIn: // these actors have no grants
		return exposed || a.Read.Origins.Has(core.FromWeb) || (a.Read.Private && !a.Alone)
	case Reach:
		return exposed || astray || act.Supervised || (act.Object != core.Label{} && leaks)
	}
	return act.Verb == Irreversible || act.Verb == Configure
}

func TestEveryActorWithEveryAction(t *testing.T) {
	actions := everyAction()
	for _, a := range everyActor() {
		cleared := a
		cleared.Read = core.Exposure{Origins: core.FromMember}
		for _, act := range actions {
			want := Allow
			if hidden := act.names() && !act.Blind && !a.Sees(act.Object); hidden {
				want = Deny
			} else if mustAsk(a, act) {
				want = Ask
			}
			d := Decide(a, act)
			var wrong string
			switch {
			case d.Outcome != want:
				wrong = "the outcome is wrong"
			case d.Reason == "" || (d.Grounds != 0) != (want == Ask):
				wrong = "it lacks a reason or grounds"
			case d.Grounds.Clearable() && Decide(cleared, act).Outcome != Allow:
				wrong = "clearing would grant what a cleared task may not do"
			case (d.Approver != "") != (d.Grounds&core.OthersMachine != 0), d.OwnerOnly != (want == Ask && act.Verb == Configure):
				wrong = "the wrong people may approve"
			}
			if wrong != "" {
				t.Fatalf("%s:\n%+v\n%+v\n%+v", wrong, a, act, d)
			}
		}
	}
}

func TestTheStrictestOfSeveralNeedsHolds(t *testing.T) {
	actions, random := everyAction(), rand.New(rand.NewPCG(1, 2))
	for _, a := range everyActor() {
		for range 2000 {
			first, second := actions[random.IntN(len(actions))], actions[random.IntN(len(actions))]
			x, y, both := Decide(a, first), Decide(a, second), Decide(a, first, second)
			if both.Outcome != min(x.Outcome, y.Outcome) || (both.Outcome == Ask && both.Grounds != x.Grounds|y.Grounds) {
				t.Fatalf("%+v and %+v together gave %+v", x, y, both)
			}
		}
	}
}

func TestWhatIsNotStatedIsRefused(t *testing.T) {
	think := Action{Verb: Think}
	for name, d := range map[string]Decision{
		"no need":            Decide(Actor{}),
		"no verb":            Decide(Actor{}, think, Action{}),
		"after a task's end": Decide(Actor{Ended: true}, think),
	} {
		if d.Outcome != Deny {
			t.Errorf("%s: %+v", name, d)
		}
	}
}
