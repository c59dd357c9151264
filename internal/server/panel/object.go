package panel

import (
	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/text"
)

const (
	shownText    = 100 << 10
	longestEpoch = 2000
)

// objectView is any object but a task. The fields for its kind are set.
type objectView struct {
	memory.Object
	Kind, Body  string
	Prose       bool // Body is Markdown, and not someone's words as they wrote them
	Forgettable bool
	Files       []core.Attachment
	Relatives   []memory.Object
	Why         []command.Cause

	Event    *event
	Note     *core.Note
	Approval *approval
	Job      *job
	Diff     *diff
	Script   *transcript
	Messages []message
}

func objectPage(r *api.Request) (pg page, err error) {
	var jobs []*job
	err = r.Reading(func(h *command.Reader) error {
		o, err := h.Load(r.ID())
		if err != nil {
			t, err := h.FindOutline(r.ID())
			if err == nil {
				pg = outlinePage(h, t)
			}
			return err
		}
		if t, ok := o.Value.(core.Task); ok {
			pg, jobs = taskPage(r, h, t)
			return nil
		}
		v := objectOf(r, h, o)
		pg = page{Name: "object", Title: v.Kind + " " + string(o.Ref), Body: objectHTML(v)}
		if v.Job != nil {
			jobs = []*job{v.Job}
			pg.Ticks = v.Job.State != core.JobEnded
		}
		return nil
	})
	fetchOutput(r, jobs)
	return pg, err
}

func objectOf(r *api.Request, h *command.Reader, o memory.Object) objectView {
	v := objectView{Object: o, Forgettable: true, Files: h.FilesOf(o.Ref), Relatives: h.View.Relatives(o)}
	if why, _ := h.Why(o.Ref); len(why) > 1 {
		v.Why = why[1:]
	}
	switch value := o.Value.(type) {
	case core.Trigger:
		v.Kind = "Event"
		v.Event = new(eventOf(h, value))
		v.Body = h.View.Body(o)
	case core.Thread:
		v.Kind, v.About = "Thread", "in "+placeOf(h, value.ID)
		v.Messages = conversation(r, h, h.Snap.ThreadTriggers(value.ID, 0, shownMessages),
			h.Snap.ThreadOutgoing(value.ID, shownMessages))
	case core.Outgoing:
		v.Kind = "Message"
		v.Body = r.Secrets.Mask(value.Text)
		v.Prose = true
	case core.Note:
		v.Kind = "Note"
		v.About = string(value.Kind)
		v.Note = &value
		v.Forgettable = value.Text != "" && value.ReplacedBy != 0 // the one in force has the button in its row
	case core.Approval:
		v.Kind = "Approval"
		v.Approval = new(approvalOf(h, value))
	case core.Job:
		v.Kind = "Job"
		v.About = "for the task " + value.Task.String()
		v.Job = &job{Job: value, Open: true}
	case core.Attachment:
		v.Kind = "File"
		if isPatch(value) {
			v.Diff = new(diffOf(h, value))
		} else {
			v.Body, v.Files = h.View.Body(o), []core.Attachment{value}
		}
	case core.Session:
		v.Kind = "Transcript"
		v.Script = new(transcriptOf(h, value.ID, value.Epoch, shownTurns))
		v.Forgettable = false
	case core.Epoch:
		v.Kind = "Transcript"
		v.Script = new(transcriptOf(h, value.Session, value.ID, longestEpoch))
		v.Forgettable = false
	case core.Schedule:
		v.Kind, v.Body = "Schedule", o.Text
	default:
		v.Kind = "Entry"
		v.Body = h.View.Body(o)
		v.Forgettable = false
	}
	v.Body = text.Clip(v.Body, shownText)
	return v
}
