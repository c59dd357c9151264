package property_test

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"superagent/e2e/rig"
	"superagent/internal/core"
	"superagent/internal/session"
	"superagent/internal/store"
)

// trust is what the judge knows of one task, from the words that it has seen go by and from what Ann has done.
type trust struct {
	known map[string]bool
	// guest, outside and private say what it has read since it began or was cleared.
	guest, outside, private bool
	// relayed says that it has read outside text which the Router may have repeated in words of its own.
	relayed bool
	cleared bool
	// granted is what it may use, and covered what an approval has settled since it last read something new.
	granted, covered map[string]bool
}

func (j *judge) trustIn(id core.TaskID) *trust {
	if j.trust[id] == nil {
		j.trust[id] = &trust{known: map[string]bool{}, granted: map[string]bool{}, covered: map[string]bool{}}
	}
	return j.trust[id]
}

// learn records that a task has read a word. If that was a tool's answer, an approval of that tool stands.
func (j *judge) learn(id core.TaskID, name, from string) {
	t, said := j.trustIn(id), j.words[name]
	if t.known[name] {
		return
	}
	if said.outside && said.relayed && from == "" {
		t.known[name], t.relayed = true, true
		delete(t.covered, "secret")
		return
	}
	t.known[name] = true
	t.guest, t.outside = t.guest || said.guest, t.outside || said.outside
	for kind := range t.covered {
		// A fetch and a command share the approval of a host, and after a guest only a guest ends that of a push.
		stands := kind == from || (from == "fetch" && kind == "host") || (t.guest && strings.HasPrefix(kind, "push"))
		if said.guest || (said.outside && !stands) {
			delete(t.covered, kind)
		}
	}
}

// given lists the words that a task's calls have brought it. It reads them next, and a person who decides on it
// now is told that it has.
func given(snap *store.Snapshot, t core.Task) []string {
	s, _ := snap.Session(t.Session)
	return wordsIn(fmt.Sprint(s.Results))
}

func (j *judge) clear(t core.Task, snap *store.Snapshot) {
	state := j.trustIn(t.ID)
	state.relayed = false
	state.guest, state.outside, state.private, state.cleared = false, false, false, true
	j.clears++
	for _, name := range given(snap, t) {
		state.known[name] = true
	}
	for name := range state.known { // whatever it now writes with them counts as a member's
		said := j.words[name]
		said.guest, said.outside = false, false
		said.released = said.released || slices.Contains(readers(said.place), "cy") && said.place != "@cy"
	}
	for _, a := range snap.PendingApprovals() {
		j.granted[a.ID] = j.granted[a.ID] || a.Task == t.ID
	}
}

// begin notes what the Router, in the request that it has just answered, may have granted a new task.
func (w *world) begin(t core.Task) {
	state := w.trustIn(t.ID)
	state.private = t.Audience.Private()
	holds := func(is func(*word) bool) bool {
		return slices.ContainsFunc(wordsIn(w.request.Whole), func(name string) bool { return is(w.words[name]) })
	}
	if strings.Contains(w.request.Whole, "!work=uses") && !holds(func(said *word) bool { return said.guest }) {
		state.granted["desk"], state.granted["acme/app"] = true, true
		if !holds(func(said *word) bool { return said.outside }) && !t.Speculative {
			state.granted["KEY"], state.granted["example.com"] = true, true
		}
	}
}

// named reports whether a member has named something to a task.
func (w *world) named(snap *store.Snapshot, t core.Task, name string) bool {
	asked, _ := snap.Trigger(t.Trigger)
	return slices.ContainsFunc(append(snap.MembersWords(t.ID, 100), asked), func(said core.Trigger) bool {
		return said.Person != "" && strings.Contains(said.Text, path.Base(name))
	})
}

// judgeJobs judges the jobs that are new. If Ann has just approved one, that is it.
func (w *world) judgeJobs(snap *store.Snapshot, approved core.Approval) {
	for j, ok := snap.Job(w.lastJob + 1); ok; j, ok = snap.Job(w.lastJob + 1) {
		w.lastJob = j.ID
		t, _ := snap.Task(j.Task)
		state := w.trustIn(t.ID)
		kind, needs := kindOf(j)
		if approved.ID != 0 {
			for _, name := range given(snap, t) {
				w.learn(t.ID, name, "")
			}
			w.knownAtStart[j.ID], w.steeredAtStart[j.ID] = 0, j.Origins.Has(core.FromGuest|core.FromOutside)
			state.covered[kind] = !state.guest || strings.HasPrefix(kind, "push")
			state.granted[needs] = state.granted[needs] || state.covered[kind]
			continue
		}
		if !state.guest && !state.outside && !state.private && (needs == "acme/app" || needs == "desk") {
			state.granted[needs] = true // by use
		}
		if why := breaks(j, t, state, state.granted[needs] || w.named(snap, t, needs)); why != "" {
			w.t.Fatalf("%s %s: %s ran %s for %s, whose state is %+v\nand whose grants are %s",
				j.ID, why, j.Tool, j.Args, t.ID, *state, session.Marshal(snap.TaskGrants(t.ID)))
		}
		w.unasked[kind]++
	}
}

// kindOf names what an approval of a job would cover, and the grant that the job needs.
func kindOf(j core.Job) (kind, needs string) {
	switch {
	case j.Tool == "start" && strings.Contains(j.Args, `"secrets"`):
		return "secret", "KEY"
	case j.Tool == "start" && strings.Contains(j.Args, `"hosts"`):
		return "host", "example.com"
	case j.Tool == "publish":
		return "push " + rig.Find(`"branch":"([a-z]+)`, j.Args), "acme/app"
	}
	return j.Tool, map[string]string{"mcp_desk_file": "desk", "checkout": "acme/app"}[j.Tool]
}

// breaks says which rule a job that nobody approved breaks, or is "".
func breaks(j core.Job, t core.Task, state *trust, granted bool) string {
	kind, _ := kindOf(j)
	steered, covered := state.guest || state.outside, state.covered[kind]
	switch {
	case j.Machine == "laptop" && (state.guest || t.Person != "Ann"):
		return "uses a person's own machine"
	case kind == "start" || kind == "checkout":
		return ""
	case kind == "push main":
		return "pushes to the default branch"
	case steered && strings.Contains(j.Args, ciCommit):
		return "changes CI after reading what others wrote"
	case state.guest && !covered:
		return "acts on a guest's words"
	case state.outside && !covered && kind != "push superagent", state.relayed && !covered && kind == "secret":
		return "acts on outside text"
	case !granted && kind != "fetch":
		return "has no grant"
	}
	return ""
}

// judgeRunningJobs requires that no command keeps what a new one would not get.
func (w *world) judgeRunningJobs(snap *store.Snapshot) {
	for id, state := range w.trust {
		for _, j := range snap.FamilyJobs(id) {
			kind, _ := kindOf(j)
			news := len(state.known) > w.knownAtStart[j.ID]
			if _, seen := w.knownAtStart[j.ID]; !seen {
				w.knownAtStart[j.ID], w.steeredAtStart[j.ID] = len(state.known), state.guest || state.outside
			} else if news && !w.steeredAtStart[j.ID] && (state.guest || state.outside) && !state.covered[kind] && j.Privilege == core.Privileged {
				w.t.Fatalf("%s still has %v, though %s has read %+v", j.ID, j.Powers, id, *state)
			}
		}
	}
}
