package session

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/model"
	"superagent/internal/state/budget"
	"superagent/internal/text"
)

const (
	maxItems = 200
	// maxShrink is how often a request that overflows even a fresh epoch is halved.
	maxShrink = 4
)

// prepared is a request, and all that its commit must record.
type prepared struct {
	tools       []Tool
	request     model.Request
	fingerprint string
	fresh       bool // the turn opens a new epoch
	turn        model.Turn
	items       []core.Item
	reading     reading
	work        budget.Work
	estimate    int64 // of the request's tokens, for providers that do not count
}

// prepare builds the next request. It writes nothing.
func (l *Loop) prepare(c *Call) *prepared {
	s, role := c.Session, l.Roles[c.Session.Role]
	p := &prepared{tools: role.offered(), turn: model.Turn{Speaker: model.User}}
	p.request = model.Request{System: l.Settings.Prompt(c.Snap, s.Role), Tools: describe(p.tools)}
	spec, window := c.Config.Models.For(s.Role), 128_000
	if spec != nil {
		window = spec.Window()
	}
	p.fingerprint = fingerprint(p.request, spec)
	epoch, _ := c.Snap.Epoch(s.Epoch)
	p.fresh = s.Fold || epoch.Fingerprint != p.fingerprint || s.Tokens > int64(foldAt*float64(window))
	p.fresh = p.fresh || s.Refusals >= withoutHistory
	if s.Task == 0 {
		p.request.Patience = Patience(s.Failures)
	}
	room := window / 2 // bytes: a sixth of the window
	if p.fresh {
		shrink := min(max(s.Failures-1, 0), maxShrink)
		c.View.Epoch = 0
		c.View.Budget = c.View.Budget >> shrink
		room = room >> shrink
	}

	c.Shelter()
	p.turn.Results = l.results(c, p)
	items := append(c.Snap.QuietItems(s.ID), c.Snap.UnreadItems(s.ID, maxItems)...)
	if s.Refusals >= oneItemBare {
		c.View.Bare, items = true, c.Snap.UnreadItems(s.ID, 1)
	}
	items = slices.DeleteFunc(items, func(i core.Item) bool {
		return slices.ContainsFunc(p.items, func(taken core.Item) bool { return taken.ID == i.ID })
	})
	var b strings.Builder
	if p.fresh {
		b.WriteString(role.Opening(c.View, s, s.Epoch != 0))
		if s.Refusals < withoutHistory {
			b.WriteString(digest(c, min(room, maxDigest)))
		}
		for _, r := range p.turn.Results {
			// Their calls are gone, and a result without its call is refused.
			b.WriteString(strings.TrimRight(text.Clip(r.Text, room), "\n") + "\n")
		}
		p.turn.Results = nil
	}
	b.WriteString(c.View.Standing())
	b.WriteString(l.drain(c, p, items, room))
	if s.Task != 0 && !p.fresh && s.Tokens > int64(warnAt*float64(window)) {
		b.WriteString(foldWarning(c))
	}
	if b.Len() > 0 || len(p.turn.Results) == 0 {
		p.turn.Text = b.String() + "NOW " + memory.Stamp(c.Snap.Now, c.View.Zone)
	}
	p.turn.Images = c.View.Images
	p.noteReading(c)
	p.work = budget.WorkOf(c.Snap, s)
	p.estimate = s.Tokens
	if p.fresh {
		p.estimate = int64(text.Tokens(p.request.System + string(Marshal(p.request.Tools))))
	} else {
		for _, turn := range c.Snap.Turns(s.Epoch, 0) {
			p.request.Turns = append(p.request.Turns, turn.Turn)
		}
	}
	p.request.Turns = append(p.request.Turns, p.turn)
	p.estimate += tokens(p.turn)
	return p
}

// noteReading works out what the rendered items expose the session to.
func (p *prepared) noteReading(c *Call) {
	p.reading = c.reading(false)
	for _, item := range p.items {
		p.reading.addItem(c, item)
	}
}

func tokens(t model.Turn) int64 {
	n := text.Tokens(t.Text) + 1500*len(t.Images)
	for _, r := range t.Results {
		n += text.Tokens(r.Text)
	}
	for _, call := range t.Calls {
		n += text.Tokens(call.Args)
	}
	return int64(n)
}

// fingerprint changes whenever the start of a request would, which no transcript may outlive.
func fingerprint(r model.Request, spec *model.Spec) string {
	sum := sha256.New()
	fmt.Fprintln(sum, r.System)
	for _, t := range r.Tools {
		fmt.Fprintln(sum, t.Name, t.Description, string(t.Schema))
	}
	if spec != nil {
		fmt.Fprintln(sum, spec.API, spec.URL, spec.Name, spec.Sees())
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// results answers each call of the last answer. A job that has ended answers its own.
func (l *Loop) results(c *Call, p *prepared) (all []model.Result) {
	for _, r := range c.Session.Results {
		result := model.Result{Call: r.Call, Text: r.Text, Failed: r.Failed}
		if r.Job != 0 {
			if item, ok := c.Snap.JobItem(c.Session.ID, r.Job); ok {
				result.Text = l.render(c, item)
				result.Failed = item.Failed
				p.items = append(p.items, item)
			} else if j, _ := c.Snap.Job(r.Job); j.Offline {
				result.Text = fmt.Sprintf(
					"%s waits for the machine %s, which is offline. Its person has been told, and the result will arrive here.",
					j.ID, j.Machine)
				if m, _ := c.Snap.Machine(j.Machine); m.Pool != "" {
					result.Text = fmt.Sprintf("%s waits for the machine %s to come up. The result will arrive here.", j.ID, m.Pool)
				}
			}
		}
		all = append(all, result)
	}
	return all
}

// drain renders items while there is room, and shows them in the order in which they came.
func (l *Loop) drain(c *Call, p *prepared, items []core.Item, room int) string {
	var taken []core.Item
	woken := 0
	for _, item := range items {
		if !item.Quiet {
			t, _ := c.Snap.Trigger(item.Trigger)
			if room -= 300 + min(len(item.Body)+len(t.Text), c.View.Budget); room < 0 && woken > 0 {
				break
			}
			woken++
		}
		taken = append(taken, item)
	}
	slices.SortFunc(taken, func(a, b core.Item) int { return int(a.ID - b.ID) })
	// Context shares what room is left, so that a large batch cannot overflow the window.
	c.View.Spare = max(room, 0) / max(woken, 1)
	var b strings.Builder
	for _, item := range taken {
		b.WriteString(l.render(c, item))
	}
	p.items = append(p.items, taken...)
	return b.String()
}

func (l *Loop) render(c *Call, item core.Item) string {
	v := c.View
	switch item.Kind {
	case core.EventItem:
		t, _ := c.Snap.Trigger(item.Trigger)
		if item.Ref != t.ID.Ref() {
			return v.Event(t, item.Head) + v.Moved(t, item.Ref)
		}
		return v.Event(t, item.Head) + reason(item)
	case core.TaskItem:
		return l.Roles[c.Session.Role].Mandate(v, c.Task)
	case core.SeenItem:
		return v.Seen(item.Ref, item.Head)
	}
	s := fmt.Sprintf("%s [%s] %s\n", item.Kind, item.Ref, item.Head)
	if item.Body != "" {
		s += v.Cut(item.Ref, item.Body, v.Budget) + "\n"
	}
	if item.Kind == core.NoteItem && item.Trigger != 0 {
		t, _ := c.Snap.Trigger(item.Trigger)
		s += v.Words(t)
	}
	return s + v.Files(item.Files)
}

// reason shows what another model said of an event, such as why it was admitted or handed back.
func reason(item core.Item) string {
	if item.Body == "" {
		return ""
	}
	return "REASON\n" + text.Indent(text.Clip(item.Body, 1000)) + "\n"
}
