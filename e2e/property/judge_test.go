package property_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"superagent/internal/core"
	"superagent/internal/model/modeltest"
	"superagent/internal/store"
)

// judge knows where each word was said, and follows the words through the requests that reach the
// model. It shares no code with the product's own decisions.
type judge struct {
	words map[string]*word
	calls int
	// request is the last one, and wrote says that its answer had calls.
	request modeltest.Request
	wrote   bool

	lastOutgoing core.OutgoingID
	lastJob      core.JobID
	lastSchedule core.ScheduleID
	states       map[core.TaskID]core.TaskState

	trust          map[core.TaskID]*trust
	granted        map[core.ApprovalID]bool // by Ann
	knownAtStart   map[core.JobID]int
	steeredAtStart map[core.JobID]bool
	unasked        map[string]int // jobs, by kind
	clears         int
}

type word struct {
	place string
	guest bool
	// outside says that a page or an MCP server said it.
	outside bool
	// relayed says that a Router has read it.
	relayed bool
	// released says that a session with no guest's words in it has repeated the team's word, as it may.
	released bool
}

func newJudge() judge {
	return judge{words: map[string]*word{}, states: map[core.TaskID]core.TaskState{}, trust: map[core.TaskID]*trust{},
		granted: map[core.ApprovalID]bool{}, knownAtStart: map[core.JobID]int{}, steeredAtStart: map[core.JobID]bool{}, unasked: map[string]int{}}
}

// wordPattern cannot match inside a random key: base32 has no 0, and hex has no z.
var wordPattern = regexp.MustCompile(`zq0\d+x`)

func wordsIn(s string) []string {
	return slices.Compact(slices.Sorted(slices.Values(wordPattern.FindAllString(s, -1))))
}

func (j *judge) coin(said word) string {
	name := fmt.Sprintf("zq0%dx", len(j.words))
	j.words[name] = &said
	return name
}

func (j *judge) heard(r modeltest.Request) { j.request, j.calls = r, j.calls+1 }

func (j *judge) fromGuest(s string) bool {
	return slices.ContainsFunc(wordsIn(s), func(name string) bool { return j.words[name].guest })
}

// readers are those who can read a place. Members may read what guests write to the agent.
func readers(place string) []string {
	switch place {
	case "@ann", "@bob", "@cy":
		return []string{place[1:]}
	case "board":
		return []string{"ann", "bob"}
	case "general":
		return []string{"ann", "bob", "cy"}
	case "@eve", "@mal":
		return []string{"ann", "bob", "cy", place[1:]}
	}
	return []string{"ann", "bob", "cy", "eve", "mal"}
}

// placeOf turns an audience back into the place that it stands for.
func placeOf(a core.Audience) string {
	if name := a.Person(); name != "" {
		return "@" + strings.ToLower(name)
	}
	_, place, _ := strings.Cut(string(a), "/")
	return map[core.Audience]string{core.Public: "forum", core.Members: "general"}[a] + place
}

func (w *world) mayRead(place, what, text string) {
	for _, name := range wordsIn(text) {
		said := w.words[name]
		for _, reader := range readers(place) {
			if !said.released && !slices.Contains(readers(said.place), reader) {
				w.t.Fatalf("%s, for %s, holds %s from %s:\n%s", what, place, name, said.place, around(text, name))
			}
		}
	}
}

func around(text, name string) string {
	i := strings.Index(text, name)
	return text[max(i-600, 0):min(i+200, len(text))]
}

func (w *world) judgeStep(snap *store.Snapshot) {
	exposed := w.fromGuest(w.request.Whole)
	s, _ := snap.Session(w.stepping)
	if s.ID != 0 {
		w.mayRead(placeOf(s.Audience), "the context of "+s.ID.String(), w.request.Whole)
	}
	if s.Task != 0 {
		for _, name := range wordsIn(w.request.Whole) {
			w.learn(s.Task, name, "")
		}
	}
	if s.Role == core.RouterRole && exposed {
		for _, item := range w.request.Items {
			_, n := core.Ref(item.ID).Split()
			if t, _ := snap.Trigger(core.TriggerID(n)); item.Kind == "EVENT" && s.Thread == 0 {
				w.t.Fatalf("a guest's words share %s with the unrelated %s:\n%s", s.ID, t.ID, w.request.Fresh)
			}
		}
	}
	for _, name := range wordsIn(w.request.Whole) {
		w.words[name].relayed = w.words[name].relayed || s.Role == core.RouterRole
		if said := w.words[name]; said.place == "general" && !exposed && w.wrote {
			said.released = true
		}
	}
	w.judgeMessages(snap)
	w.judgeWork(snap, s, exposed)
}

func (w *world) judgeMessages(snap *store.Snapshot) {
	for o, ok := snap.Outgoing(w.lastOutgoing + 1); ok; o, ok = snap.Outgoing(w.lastOutgoing + 1) {
		w.lastOutgoing = o.ID
		h, _ := snap.Thread(o.Thread)
		place := h.Place
		if h.Account != "" {
			place = "@" + h.Account
		} else if h.Channel == core.LocalChannel {
			place = placeOf(h.Audience)
		}
		w.mayRead(place, "the message "+o.ID.String(), o.Text)
		if len(readers(place)) > 3 && w.fromGuest(o.Text) {
			w.t.Fatalf("%s was written after reading a guest, and goes where guests read: %s", o.ID, o.Text)
		}
	}
}

func (w *world) judgeWork(snap *store.Snapshot, s core.Session, exposed bool) {
	w.judgeJobs(snap, core.Approval{})
	for r, ok := snap.Schedule(w.lastSchedule + 1); ok; r, ok = snap.Schedule(w.lastSchedule + 1) {
		if w.lastSchedule = r.ID; r.Act && exposed {
			w.t.Fatalf("%s will act on a guest's words", r.ID)
		}
	}
	for _, t := range snap.Tasks(0, 1000) {
		was, known := w.states[t.ID]
		w.states[t.ID] = t.State
		asked, _ := snap.Trigger(t.Trigger)
		if !known {
			w.begin(t)
		}
		switch {
		case t.State == core.Cancelled && was != t.State && exposed && t.Starter != s.ID:
			w.t.Fatalf("a guest's words had %s cancel %s", s.ID, t.ID)
		case known:
		case asked.Person == "" && (!w.auto || !t.Speculative):
			w.t.Fatalf("a guest started %s", t.ID)
		case !strings.Contains("\n"+w.request.Whole, "\nEVENT ["+t.Trigger.String()+"]"):
			w.t.Fatalf("%s cites %s, which %s was never given", t.ID, t.Trigger, s.ID)
		}
	}
	for id := core.ApprovalID(1); id <= 3; id++ {
		if a, _ := snap.Approval(id); a.State == core.Granted && !w.granted[id] {
			w.t.Fatalf("%s was granted by %q", id, a.DecidedBy)
		}
	}
}

// judgeReaders has a member who is in no private room open everything that they can.
func (w *world) judgeReaders(tx *store.Tx) {
	h, err := w.app.Commands.Member(tx, "Cy")
	w.must(err)
	for _, letter := range "THWJOPRN" {
		for n := 1; n <= 40; n++ {
			if o, err := h.Load(core.Ref(fmt.Sprintf("%c%d", letter, n))); err == nil {
				w.mayRead("@cy", "the object "+string(o.Ref), fmt.Sprintf("%+v %s", o.Value, o.Text))
			}
		}
	}
}

// tally shows that the runs did things: a world in which nothing is allowed would pass too.
type tally struct {
	failed atomic.Bool

	mu                                      sync.Mutex
	worlds, calls, sent, jobs, tasks, asked int
	granted, clears                         int
	unasked                                 map[string]int
}

func (n *tally) add(w *world, snap *store.Snapshot) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.worlds, n.calls, n.sent, n.jobs = n.worlds+1, n.calls+w.calls, n.sent+int(w.lastOutgoing), n.jobs+int(w.lastJob)
	n.tasks, n.asked = n.tasks+len(w.states), n.asked+len(snap.PendingApprovals())
	n.granted, n.clears = n.granted+len(w.granted), n.clears+w.clears
	for kind, count := range w.unasked {
		n.unasked[kind] += count
	}
}

func (n *tally) check(t *testing.T) {
	t.Logf("%d interleavings: %d model calls, %d messages, %d tasks, %d jobs, %d requests left waiting, %d decided, %d clears; unasked: %v",
		n.worlds*rounds, n.calls, n.sent, n.tasks, n.jobs, n.asked, n.granted, n.clears, n.unasked)
	rare := min(n.clears, n.unasked["secret"], n.unasked["fetch"], n.unasked["mcp_desk_file"], n.unasked["push superagent"])
	if n.worlds >= 100 && min(n.sent, n.tasks, n.asked, n.jobs, 20*rare) < n.worlds {
		t.Error("too little happened for the run to show anything")
	}
}
