package memory

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/text"
)

// How far inlining looks.
const (
	threadLines    = 20
	nearLines      = 5
	reviewComments = 100
	nearInSpace    = 6 * time.Hour
	nearInTime     = 10 * time.Minute
)

// Event renders a trigger under the EVENT head, then its context. The remark is by code.
func (v *View) Event(t core.Trigger, remark string) string {
	var b strings.Builder
	h, _ := v.Snap.Thread(t.Thread)
	if !v.Reads(t.Label) {
		o := OfTrigger(t)
		if t.Origins == core.FromApp {
			o.About += ", " + text.Quote(t.Author)
		}
		fmt.Fprintf(&b, "EVENT [%s] %s, %s (%s; reading it makes this work exposed)\n", t.ID, o.About, t.Thread,
			Pointer(t.Label))
		return b.String()
	}
	fmt.Fprintf(&b, "EVENT %s\n", v.eventHead(t, h, remark))
	if body := OfTrigger(t).Text; body != "" {
		b.WriteString(v.Cut(t.ID.Ref(), body, v.Budget) + "\n")
	}
	v.Mark(t.ID.Ref(), true)
	v.Context(&b, t)
	return b.String()
}

func (v *View) eventHead(t core.Trigger, h core.Thread, remark string) string {
	who := text.Quote(t.Author) + " (" + standing(t) + ")"
	zone := v.Zone
	if p, ok := v.Snap.Person(t.Person); ok {
		zone = v.Config.Zone(p.Timezone)
		if p.Source == core.Configured || p.Source == core.Added {
			who = fmt.Sprintf("%s (%s)", text.Quote(p.Name), p.Role)
		}
	}
	parts := []string{
		fmt.Sprintf("[%s] %s from %s in %s", t.ID, t.Kind, who, v.Place(h)),
		"thread " + t.Thread.String(),
		Stamp(t.Time, zone),
	}
	if t.Direct {
		parts = append(parts, "addressed to you")
	}
	if ch, _ := v.Config.Channel(t.Channel); ch.Traits.Mail != nil && t.Person == "" {
		// Anyone can mail under any name, and standing instructions often give an address.
		if t.Account != t.Author {
			parts = append(parts, "sent from "+text.Quote(t.Account))
		}
		if v.Snap.HasWrittenTo(t.Channel, t.Account) {
			parts = append(parts, "an address that this mailbox has written to")
		}
	}
	if t.Automatic != "" {
		parts = append(parts, "automatic, answered only if a member asks")
	}
	if t.NewText != "" {
		parts = append(parts, "quotes left out")
	}
	if remark != "" {
		parts = append(parts, remark)
	}
	return strings.Join(parts, ", ")
}

// Place says where a thread is, how to write there, and who reads it.
func (v *View) Place(h core.Thread) string {
	ch, _ := v.Config.Channel(h.Channel)
	name, traits := h.Channel, string(ch.Style)
	if h.PlaceName != "" {
		name += "/" + h.PlaceName
	} else if h.Place != "" {
		name = h.Where()
	}
	if h.Audience.Private() {
		traits += ", private"
	}
	if h.GuestsRead {
		traits += ", guests read it"
	}
	return fmt.Sprintf("%s (%s)", text.Quote(name), traits)
}

// Context writes the sections that follow a trigger: what is near it in space and time.
func (v *View) Context(b *strings.Builder, t core.Trigger) {
	if v.Bare {
		return
	}
	left := min(v.Budget, v.Spare)
	if t.Detail != "" {
		detail := t.Detail
		if len(detail) > left/2 { // a diff hunk starts with its file, and ends at the line in question
			detail = fmt.Sprintf("%s\n[cut: read(%s) has it whole]\n%s", text.Head(detail, left/8), t.ID,
				text.Tail(detail, 3*left/8))
		}
		left -= len(detail)
		Section(b, "DETAIL", []string{detail})
	}
	ch, _ := v.Config.Channel(t.Channel)
	if t.Files > 0 {
		share := 2 * left / 3
		if ch.Style == channel.Letter {
			share = 0 // a mail says what its attachments are for, so they stay pointers
		}
		b.WriteString(v.attached(t.ID.Ref(), share, &left))
	}
	// A mail answers the whole chain, so the one before it gets a line like the others.
	if parent, ok := v.Load(t.Parent); ok && ch.Style != channel.Letter {
		Section(b, "PARENT", []string{v.parent(parent, &left)})
		if answered, ok := parent.Value.(core.Trigger); ok && answered.Files > 0 && v.Reads(parent.Label) {
			b.WriteString(v.attached(parent.Ref, left/2, &left))
		}
	}
	if h, _ := v.Snap.Thread(t.Thread); t.Direct && t.Kind != core.Opened {
		if first, ok := v.opening(h); ok {
			Section(b, "DESCRIPTION", []string{v.parent(first, &left)})
		}
	}
	Section(b, "REST OF THE REVIEW", v.review(t, &left))
	if v.role != core.TriageRole {
		share := left / 2
		left -= share
		Section(b, "NOTES", v.notes(t, &share))
		left += share
	}
	Section(b, "LINKED", v.linked(t))
	Section(b, "THREAD "+t.Thread.String(), v.lines(v.thread(t.Thread, t.ID, threadLines), &left))
	Section(b, "TASKS ON THIS THREAD", v.threadTasks(t.Thread))
	if v.Hurried || v.Discreet {
		return
	}
	if v.role == core.TriageRole {
		Section(b, "MAY CONTINUE, likeliest first", v.continues(t))
	}
	Section(b, "NEAR IN SPACE", v.lines(v.near(t, v.Snap.PlaceTriggers(t, nearLines), nearInSpace), &left))
	var recent []core.Trigger
	if !v.Exposed {
		recent = v.Snap.TriggersElsewhere(t, t.Time.Add(-nearInTime), 4*nearLines)
	}
	Section(b, "NEAR IN TIME", append(v.lines(v.near(t, recent, nearInTime), &left), v.calendar(t)...))
}

func (v *View) parent(o Object, left *int) string {
	if _, whole := v.has(o.Ref); whole {
		return fmt.Sprintf("[%s], above", o.Ref)
	}
	if !v.Reads(o.Label) {
		return v.Line(o)
	}
	body := v.Cut(o.Ref, o.Text, *left/2)
	*left -= len(body)
	return v.Heading(o) + "\n" + body
}

// review renders the other comments of a trigger's review, whether they came before it or after.
func (v *View) review(t core.Trigger, left *int) (lines []string) {
	if ch, _ := v.Config.Channel(t.Channel); t.Group == "" || ch.Traits.Threading != channel.ByIssue {
		return nil
	}
	for _, other := range slices.Backward(v.Snap.ThreadTriggers(t.Thread, t.ID+reviewComments, 2*reviewComments)) {
		o := OfTrigger(other)
		if some, _ := v.has(o.Ref); other.Group != t.Group || some || !v.Sees(o.Label) {
			continue
		}
		if *left <= 0 {
			return append(lines, fmt.Sprintf("[more: read(%s)]", t.Thread))
		}
		lines = append(lines, v.parent(o, left))
		*left -= len(v.Heading(o))
	}
	return lines
}

// echoes reports whether a trigger is only the service's copy of our own message. It would be shown as a guest's,
// and a Worker that read it to see who had written would be exposed for nothing.
func (v *View) echoes(t core.Trigger) bool {
	if t.Verdict == nil || t.Verdict.Outcome != core.Ignored {
		return false
	}
	if t.Kind == core.Opened { // its webhook can overtake the answer to the call that opened it
		return t.Guest() && v.Snap.Linked(v.Task.Ref(), core.Opens, t.Thread.Ref())
	}
	if t.Kind != core.Message || t.Message == "" {
		return false
	}
	_, ours := v.Snap.OutgoingByMessage(t.Channel, t.Place, t.Message)
	return ours
}

// thread lists what was said in a thread before a trigger, by anyone, newest first.
func (v *View) thread(id core.ThreadID, before core.TriggerID, limit int) (all []Object) {
	h, _ := v.Snap.Thread(id)
	for _, t := range v.Snap.ThreadTriggers(id, before, limit) {
		if !v.echoes(t) {
			all = append(all, OfTrigger(t))
		}
	}
	for _, o := range v.Snap.ThreadOutgoing(id, limit) {
		all = append(all, OfOutgoing(o, h))
	}
	slices.SortStableFunc(all, func(a, b Object) int { return b.Time.Compare(a.Time) })
	return all[:min(len(all), limit)]
}

// near keeps the neighbours that may share a model call with t. Guests' words and members'
// unrelated ones never do, so a view shows only neighbours of its own kind.
func (v *View) near(t core.Trigger, others []core.Trigger, within time.Duration) (all []Object) {
	for _, o := range others {
		ignored := o.Bot && o.Verdict != nil && o.Verdict.Outcome == core.Ignored
		if o.Thread != t.Thread && o.Guest() == v.Exposed && !ignored && t.Time.Sub(o.Time) <= within &&
			len(all) < nearLines {
			all = append(all, OfTrigger(o))
		}
	}
	return all
}

// lines renders, oldest first, the newest objects that are new to the transcript and fit.
func (v *View) lines(newestFirst []Object, left *int) (lines []string) {
	for _, o := range newestFirst {
		if some, _ := v.has(o.Ref); some || !v.Sees(o.Label) {
			continue
		}
		if *left <= 0 {
			lines = append(lines, fmt.Sprintf("[more: read(%s)]", o.Thread))
			break
		}
		line := v.Line(o)
		*left -= len(line)
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return lines
}

func (v *View) threadTasks(thread core.ThreadID) (lines []string) {
	tasks := v.Snap.Subscribers(thread)
	for _, t := range tasks[max(len(tasks)-nearLines, 0):] {
		if v.Sees(t.Label) && t.ID != v.Task {
			lines = append(lines, v.TaskLine(t))
		}
	}
	return lines
}

// TaskLine is a task's state and title, and what it has asked or is doing.
func (v *View) TaskLine(t core.Task) string {
	o := OfTask(t)
	o.Text = t.Title
	if t.Question != "" {
		o.Text += " — it asks: " + t.Question
	} else if _, rest, ok := strings.Cut("\n"+t.Plan, "\n"+core.StepUnderWay); ok && t.State.Open() {
		step, _, _ := strings.Cut(rest, "\n")
		o.Text += " — now at: " + step
	}
	line := v.Line(o)
	if v.Shown[o.Ref] {
		v.Shown[o.Ref] = false
	}
	return line
}

// Seen renders something that happened elsewhere, under the SEEN head.
func (v *View) Seen(ref core.Ref, remark string) string {
	o, ok := v.Load(ref)
	if !ok {
		return ""
	}
	if !v.Reads(o.Label) {
		return fmt.Sprintf("SEEN %s, %s (%s)\n", v.Heading(o), remark, Pointer(o.Label))
	}
	v.Mark(o.Ref, false)
	return fmt.Sprintf("SEEN %s, %s\n  %s\n", v.Heading(o), remark, text.Line(v.words(o.Ref, o.Text), lineBytes))
}

// Words renders the trigger behind a note, so that a Worker has the person's own words.
func (v *View) Words(t core.Trigger) string {
	if _, whole := v.has(t.ID.Ref()); whole || !v.Sees(t.Label) {
		return ""
	}
	o := OfTrigger(t)
	if !v.Reads(t.Label) {
		return "BECAUSE OF " + v.Line(o) + "\n"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "THEIR OWN WORDS %s\n%s\n", v.Heading(o), v.Cut(o.Ref, o.Text, v.Budget))
	v.Context(&b, t)
	return b.String()
}
