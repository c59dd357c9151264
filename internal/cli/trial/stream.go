package trial

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"superagent/internal/server/api"
)

// The workload. It was fixed before anything was measured, and figures compare only while it stays so.
const (
	streamMessages = 300
	streamRequests = 20
	streamSpan     = 30 * time.Minute
)

// request is one piece of work: some steps that take time and need a model's thought between them.
type request struct {
	at        time.Duration
	steps     []time.Duration
	code      string // what the last step gives, and the person must be told
	cancelled bool
}

func (r request) duration() (sum time.Duration) {
	for _, step := range r.steps {
		sum += step
	}
	return sum
}

type message struct {
	at time.Duration
	api.Posted
}

var (
	authors = []string{"Priya", "Tom", "Wei"}
	chatter = []string{
		"lunch at 1?",
		"thanks, that worked",
		"I am out tomorrow morning",
		"has anyone seen my charger?",
		"nice demo yesterday",
		"the coffee machine is back",
		"running five minutes late",
		"Wei, can we talk after stand-up?",
		"happy Friday",
		"that talk was worth watching",
	}
)

func say(at time.Duration, author, thread string, mention bool, format string, args ...any) message {
	return message{
		at,
		api.Posted{
			Channel: "chat",
			Place:   "eng",
			Author:  author,
			Thread:  thread,
			Mention: mention,
			Text:    new(fmt.Sprintf(format, args...)),
		},
	}
}

// stream makes the messages of half an hour, in order. Of the requests, three in ten do not mention
// the agent and one in ten is called off. Each gets two follow-ups and three CI results while it runs.
func stream(seed uint64) (requests []request, all []message) {
	random := rand.New(rand.NewPCG(seed, 0))
	within := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	for n := range streamRequests {
		r := request{at: within(streamSpan), code: fmt.Sprintf("R%d-%04x", n, random.IntN(1<<16)), cancelled: n%10 == 9}
		for range 3 + random.IntN(6) {
			r.steps = append(r.steps, 20*time.Second+within(80*time.Second))
		}
		author := authors[n%3]
		thread := fmt.Sprint("item", n)
		span := r.duration()
		if n%10 < 3 {
			all = append(
				all,
				say(r.at, author, thread, false,
					"Our export fails with a 500 since today. It is filed as work item %d, and nobody has it.", n),
			)
		} else {
			all = append(all, say(r.at, author, thread, true, "Please do work item %d and tell me its result code.", n))
		}
		if r.cancelled {
			span /= 2
			all = append(all, say(r.at+span, author, thread, false, "Cancel work item %d, it is no longer needed.", n))
		}
		for i := range 5 {
			if at := r.at + 5*time.Second + within(span-5*time.Second); i < 2 {
				all = append(
					all,
					say(at, author, thread, false, "For work item %d, bear in mind that customer %d is affected too.",
						n, random.IntN(900)),
				)
			} else {
				all = append(all, say(at, "CI", thread, false, "CI run %d for work item %d passed.", random.IntN(9000), n))
			}
		}
		requests = append(requests, r)
	}
	for len(all) < streamMessages {
		all = append(all,
			say(within(streamSpan), authors[random.IntN(3)], "", false, "%s", chatter[random.IntN(len(chatter))]))
	}
	slices.SortStableFunc(all, func(a, b message) int { return cmp.Compare(a.at, b.at) })
	return requests, all
}
