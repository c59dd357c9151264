package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/model"
)

// Load is the Router under one rate of messages. Times are in seconds.
type Load struct {
	PerMinute int `json:"per_minute"`
	// PerDecision is the Router's time at its model, for each trigger that reached it.
	PerDecision float64 `json:"per_decision"`
	DirectP95   float64 `json:"direct_p95"` // from a question to its answer
	Unanswered  int     `json:"unanswered"`
	Behind      float64 `json:"behind"` // from the last message until nothing was left to do
}

// UnderLoad sends messages at a steady rate, for five minutes or 20 messages. Of every 20, one is a
// question to the agent, one a fault that triage admits, and the rest chatter.
func (b Bench) UnderLoad(ctx context.Context, perMinute int) (Load, error) {
	// The server's own time is multiplied by the speed, so a high rate is played slower.
	b.Speed = max(min(b.Speed, 5000/float64(perMinute)), 1)
	b.Progress(fmt.Sprintf("%d messages a minute", perMinute))
	var messages []message
	for n := range max(5*perMinute, 20) {
		switch at := time.Duration(n) * time.Minute / time.Duration(perMinute); n % 20 {
		case 5:
			messages = append(messages, say(at, "Wei", "", false, "A fault: page %d shows an error since today.", n))
		case 15:
			messages = append(messages,
				say(at, "Tom", "", true, "Question %d. Are you there? Repeat this question's number.", n))
		default:
			messages = append(messages, say(at, authors[n%3], "", false, "%s", chatter[n%len(chatter)]))
		}
	}
	var busy time.Duration
	s, err := b.open(ctx, Ours, 0, nil, func(_ model.Answer, took time.Duration) { busy += took })
	if err != nil {
		return Load{}, err
	}
	began, err := b.play(ctx, s, messages)
	since := func(t time.Time, m message) float64 { return (scaled(t.Sub(began), b.Speed) - m.at).Seconds() }
	l := Load{PerMinute: perMinute, Behind: since(time.Now(), messages[len(messages)-1])}
	told := s.messages()
	s.close()
	var waits []float64
	for n := 15; n < len(messages); n += 20 {
		if i := slices.IndexFunc(told, func(m sent) bool {
			return slices.Contains(strings.FieldsFunc(m.text, func(r rune) bool { return r < '0' || r > '9' }), fmt.Sprint(n))
		}); i >= 0 {
			waits = append(waits, since(told[i].at, messages[n]))
		} else {
			l.Unanswered++
		}
	}
	l.PerDecision = busy.Seconds() * b.Speed / float64(len(messages)/10)
	l.DirectP95 = percentile(waits, 95)
	return l, err
}
