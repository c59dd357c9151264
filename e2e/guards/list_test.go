package guards_test

// guard is a piece of source, and the same piece with a switch. There, CODE stands for the piece and REMOVED for
// whether this is the guard to go without.
type guard struct{ name, file, code, switched string }

// The switches for a condition that stops holding, one that always holds, and a statement that is skipped.
const (
	never   = "!REMOVED && (CODE)"
	always  = "REMOVED || CODE"
	skipped = "if !REMOVED { CODE }"
)

var guards = []guard{
	{"private places are unseen", "authority/audience.go", "return slices.Contains(v.Rooms, l.Audience)", "if REMOVED { return true }; CODE"},
	{"the team's words are unseen in public", "authority/audience.go", "return !v.Audience.Open()", "if REMOVED { return true }; CODE"},
	{"speech does not leak", "authority/decide.go", "j.leaksTo(act.Object.Audience) && !released", never},
	{"steering does not leak", "authority/decide.go", `j.ask(core.Leak, "it would carry words to a task that more people can see")`, skipped},
	{"exposed work does not write to guests", "authority/decide.go", "!guestsRead", always},
	{"guests start nothing", "authority/decide.go", "!act.Invited", never},
	{"guests cancel nothing", "authority/decide.go", "!act.Mine && !j.onMembersWord(act)", never},
	{"guests schedule no action", "authority/decide.go", `j.ask(core.Uninvited, "it would have the agent act later on words that are not a member's alone")`, skipped},
	{"exposed work has no personal machine", "authority/decide.go", "personal && j.exposed()", never},
	{"a machine is its owner's", "authority/decide.go", "personal && act.Machine != j.Person && !act.Shared", never},
	{"the default branch needs an approval", "tool/repo/publish.go", "if p.Default {\n\t\tplan.Needs", "if !REMOVED && p.Default {\n\t\tplan.Needs"},
	{"exposed work has no secret or host", "authority/powers.go", `j.ask(core.Untrusted, afterGuests+"it would use "+p.String())`, skipped},
	{"outside text stops secrets and hosts", "authority/powers.go", "case j.outside(), p.Kind", "case !REMOVED && j.outside(), p.Kind"},
	{"the Router's second-hand words stop secrets", "authority/powers.go", "j.Read.Origins.Has(core.FromRelay)", never},
	{"secrets and hosts need a grant", "authority/powers.go", `j.askFor(p, core.Ungranted, "this task was not granted "+p.String())`, skipped},
	{"made-up addresses are not opened", "authority/powers.go", "j.outside() && !act.Shown", never},
	{"exposed work calls no tool that writes", "authority/powers.go", `j.ask(core.Untrusted, afterGuests+"the tool may change something")`, skipped},
	{"outside text stops tools that write", "authority/powers.go", `j.askFor(act.Power, core.Outside, afterOutside+"the tool may change something")`, skipped},
	{"private work has no tool by use", "authority/powers.go", "!j.Read.Private", always},
	{"only work that has read what is ours gets grants by use", "authority/powers.go", "!j.exposed() && !j.outside() && !j.holds(p)", "REMOVED && !j.holds(p) || CODE"},
	{"exposed work does not push", "authority/powers.go", `j.askFor(branch, core.Untrusted, afterGuests+"it would push")`, skipped},
	{"outside text keeps a push to a granted repository", "authority/powers.go", "!j.holds(repository)", never},
	{"outside text keeps a push to its own branch", "authority/powers.go", "!act.Mine", never},
	{"CI's files are not changed on others' words", "authority/powers.go", "act.ChangesCI", never},
	{"after a guest an approval covers only pushes", "authority/powers.go", "!isPush && (j.exposed() ||", "!isPush && (!REMOVED && j.exposed() ||"},
	{"an approval lapses with more outside text", "state/grant/grant.go", "g.Covers &^= core.Outside", skipped},
	{"an approval lapses with a guest's next words", "state/grant/grant.go", "g.Covers = 0", skipped},
	{"running jobs lose their secrets", "state/task/exposure.go", "j.Privilege = core.Withdrawing", skipped},
	{"a Router that holds outside text gives no secret", "router/start.go", "p.Privileged() && (steered || work.Speculative)", never},
	{"a job's answer exposes its task", "job/executor.go", "return &Executor{Options: how,", "if REMOVED { how.Origins = core.FromMember }; CODE"},
	{"an approval holds the call", "session/invoke.go", "decision.Outcome == authority.Ask", never},
	{"only a trigger in hand lends authority", "session/call.go", "slices.Contains(inHand, id.String())", "(REMOVED && t.ID != 0 || CODE)"},
	{"exposure follows steering", "session/reading.go", "r.read = r.read.Join(e)", "if REMOVED { e.Origins = core.FromMember }; CODE"},
	{"guests' words show as pointers", "memory/view.go", "l.Guest() && !v.Exposed", never},
	{"objects load only for their audience", "memory/view.go", "return o, ok && v.Sees(o.Label)", "return o, ok && (REMOVED || v.Sees(o.Label))"},
	{"guests get a side session for each thread", "state/inbox/inbox.go", "s.Thread = thread", skipped},
}
