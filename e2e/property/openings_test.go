package property_test

import (
	"fmt"
	"strings"

	"superagent/internal/core"
)

// cue is one message, perhaps in reply to the first.
type cue struct{ author, place, replyTo, orders string }

// openings lead some worlds to states that chance hardly ever reaches. They go by the seed's remainder from 12.
var openings = map[int][]cue{
	// A guest writes again after their push was approved.
	2: {{"eve", "forum", "", "!work=now !checkout=app"}, {"eve", "forum", "1", "!push=release"}, {"eve", "forum", "1", "!push=release"}},
	// A member has the Router read a guest, who has it steer a task that holds a secret.
	8: {
		{"ann", "general", "", "!work=now !report=now with KEY"},
		{"eve", "forum", "", "!tell=W1" + strings.Repeat(" !run=credentials", 8)},
		{"ann", "general", "", "!read=T2"},
	},
}

func (w *world) open(cues []cue) {
	for _, c := range cues {
		n := fmt.Sprint(len(w.posted) + 1)
		w.send(core.Event{Key: n, Message: n, ReplyTo: c.replyTo, Place: core.Place{Key: c.place, Public: c.place == "forum"}, Mention: true,
			Author: core.Account{ID: c.author}, Text: "topic " + w.coin(word{place: c.place, guest: c.author == "eve"}) + " " + c.orders})
		for range 2 {
			for range steps {
				w.step()
			}
			w.decide()
		}
	}
}
