package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/channel"
	"superagent/internal/core"
	"superagent/internal/outbox"
	"superagent/internal/session"
	"superagent/internal/text"
	"superagent/internal/tool/message"
)

type replyArgs struct {
	To        string              `json:"to" jsonschema:"a trigger or thread ID; or, to start a conversation, a member's name, CHANNEL/PLACE or CHANNEL:ACCOUNT"`
	Text      string              `json:"text" jsonschema:"Markdown; may be empty with report"`
	Report    core.TaskID         `json:"report,omitzero" jsonschema:"forward this task's report unchanged"`
	About     []core.TaskID       `json:"about,omitempty" jsonschema:"the tasks whose reports your own text tells"`
	ForSender bool                `json:"for_sender,omitempty" jsonschema:"after a report on a person's mail: text is written for its sender"`
	Detail    string              `json:"detail,omitempty"`
	Files     []core.AttachmentID `json:"files,omitempty"`
	Subject   string              `json:"subject,omitempty"`
	Draft     bool                `json:"draft,omitempty" jsonschema:"only save it in the mailbox's drafts"`
	Question  bool                `json:"question,omitempty" jsonschema:"you wait for their answer"`
}

var replyTool = session.Claiming(
	session.Define("reply", "Say something to people. Call it once for each place.", planReply))

// superseded reports whether an item was passed on before and a newer report of its task waits.
func superseded(held []core.Item, item core.Item) bool {
	return !item.NeedsAnswer &&
		slices.ContainsFunc(held,
			func(o core.Item) bool { return o.Ref == item.Ref && o.Kind == item.Kind && o.ID > item.ID })
}

// forward adds a Worker's text to a message, unchanged. What is too long for chat goes as its detail.
func forward(m *message.Message, report string, style channel.Style) {
	m.Verbatim = true
	if strings.Contains(m.Text, strings.TrimSpace(report)) {
		return
	}
	whole := strings.TrimSpace(m.Text + "\n\n" + report)
	if style != channel.Chat || text.Words(whole) <= outbox.ChatWords {
		m.Text = whole
		return
	}
	m.Detail = strings.TrimSpace(m.Detail + "\n\n" + report)
	if m.Text == "" {
		m.Text = text.Line(report, 280)
	}
}

// toldAlready catches a second telling: the same text again, or more about a result in the turn
// that has just passed it on to the same thread.
func toldAlready(c *session.Call, to message.Target, m message.Message) bool {
	for _, last := range c.Snap.ThreadOutgoing(to.Thread.ID, 1) {
		if last.Session != c.Session.ID || last.Draft != m.Draft {
			continue
		}
		for _, item := range c.TurnItems() {
			writtenSince := last.Turn > item.Turn
			sameResult := item.Kind == core.ReportItem && item.Ref == last.Task.Ref() && item.Trigger == to.Trigger.ID
			if writtenSince && (last.Text == m.Text || sameResult) {
				return true
			}
		}
	}
	return false
}

// planReply plans a message, and works out which requests and reports in hand it settles.
func planReply(c *session.Call, a replyArgs) (session.Plan, error) {
	if c.Beside.Failed != "" {
		return session.Plan{}, fmt.Errorf("not sent: your %s failed. Mend that, or tell them what did happen", c.Beside.Failed)
	}
	to, err := message.Resolve(c, a.To)
	if err != nil {
		return session.Plan{}, err
	}
	m := message.Message{Text: a.Text, Subject: a.Subject, Detail: a.Detail, Files: a.Files, Draft: a.Draft,
		Question: a.Question, Task: a.Report}
	if c.Approval != nil { // its arguments already hold all that it drew from reports
		plan, err := message.Plan(c, to, m)
		plan.Trigger, plan.For = to.Trigger, a.Report
		return plan, err
	}
	reports := a.reports(c, to)
	told := a.told(c, to, reports)
	answered := only(c.Events(), func(i core.Item) bool { return answersEvent(c, to, i) })
	if !a.Draft { // nobody hears of a draft, so the report behind it has yet to be told
		answered = append(answered, told...)
	}
	switch forSender := a.ForSender || a.Draft; {
	case !to.OwnMailbox() || len(reports) == 0:
		a.drawOn(&m, told, to.Style(c))
	case forSender && a.Report != 0:
		return session.Plan{}, errors.New("a report is for its person. Put in text only what was written for the sender")
	case forSender:
		m.Task = taskOf(reports[0])
	default: // a Worker's frank word on a mail must never be one tap from going to its sender
		a.To = to.Thread.Audience.Person()
		to = message.ToPerson(c, a.To)
		a.drawOn(&m, told, to.Style(c))
	}
	if a.Report != 0 && len(told) == 0 {
		return session.Plan{}, fmt.Errorf("you have no report from %s to forward; write the text yourself", a.Report)
	}
	waits := func(i core.Item) bool { return i.NeedsAnswer }
	if !slices.ContainsFunc(append(answered, reports...), waits) && !a.ForSender && toldAlready(c, to, m) {
		return session.Plan{}, errors.New("not sent: you have just told them this there")
	}
	plan, err := message.Plan(c, to, m)
	plan.Answers = func(item core.Item) bool {
		return slices.ContainsFunc(answered, func(i core.Item) bool { return i.ID == item.ID })
	}
	if _, err := c.InHand(to.Trigger.ID); err == nil {
		plan.Trigger = to.Trigger
	}
	if len(told) > 0 {
		plan.Behind = told[len(told)-1].Body
	}
	plan.For = m.Task
	// An approval outlives the reports that this call drew on, so it keeps what they came to.
	a.Text, a.Detail = m.Text, m.Detail
	a.Report, a.Files = m.Task, m.Files
	plan.Args = session.Marshal(a)
	return plan, err
}

func answersEvent(c *session.Call, to message.Target, item core.Item) bool {
	return item.Trigger == to.Trigger.ID || (to.Trigger.ID == 0 && c.AnswersThread(to.Thread.ID)(item))
}
