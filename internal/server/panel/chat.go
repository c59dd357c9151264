package panel

import (
	"io"
	"mime/multipart"
	"slices"
	"time"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/state/budget"
)

const shownMessages = 100

// message is one entry of a conversation: a trigger, or something that the agent sent.
type message struct {
	ID           core.Ref
	Author, Text string
	Ours, Guest  bool
	Time         time.Time
	Files        []core.Attachment
	Tasks        []core.Task
	Approval     *approval
	State        core.SendState
}

// conversation merges what the person may see of both sides, oldest first.
func conversation(r *api.Request, h *command.Reader, heard []core.Trigger, sent []core.Outgoing) (all []message) {
	for _, t := range slices.Backward(heard) {
		if h.View.Sees(t.Label) {
			e := eventOf(h, t)
			all = append(all, message{
				ID:     t.ID.Ref(),
				Author: e.Who,
				Text:   t.Words(),
				Guest:  t.Guest(),
				Time:   t.Received,
				Files:  h.FilesOf(t.ID.Ref()),
				Tasks:  e.Tasks,
			})
		}
	}
	for _, o := range slices.Backward(sent) {
		if !h.View.Sees(o.Label) {
			continue
		}
		m := message{
			ID:     o.ID.Ref(),
			Author: "Superagent",
			Text:   r.Secrets.Mask(o.Text),
			Ours:   true,
			Time:   o.Created,
			Files:  findFiles(h, o.Files),
			State:  o.State,
		}
		if a, err := command.Find[core.Approval](h, o.Approval.Ref()); err == nil && a.State == core.Pending {
			m.Approval = &approval{Approval: a}
		}
		all = append(all, m)
	}
	slices.SortStableFunc(all, func(a, b message) int { return a.Time.Compare(b.Time) })
	return all[max(len(all)-shownMessages, 0):]
}

type chatView struct {
	Messages []message
	Setup    *setup
	Spaces   []string
	Progress string // of the answer to the last message
}

func (p *Panel) chatPage(r *api.Request, h *command.Reader) (page, error) {
	end := core.Trigger{Channel: core.LocalChannel, Place: r.Person, Time: h.Snap.Now.Add(time.Hour)}
	heard := h.Snap.PlaceTriggers(end, shownMessages)
	data := chatView{
		Setup:    p.setupOf(h),
		Spaces:   h.Config.SpacesOf(h.Person),
		Messages: conversation(r, h, heard, h.Snap.PlaceOutgoing(core.LocalChannel, r.Person, 0, shownMessages)),
	}
	if len(heard) > 0 && data.Setup == nil && h.Snap.PausedBy() == "" {
		data.Progress = progressOf(h, heard[0])
	}
	return page{Name: "chat", Title: "Chat", Section: "/chat", Body: chatHTML(data)}, nil
}

// progressOf says why a message has no answer yet. It is "" once the Router has dealt with it.
func progressOf(h *command.Reader, t core.Trigger) string {
	items := h.Snap.RouterItems(t.Thread)
	at := slices.IndexFunc(items, func(i core.Item) bool { return i.Kind == core.EventItem && i.Trigger == t.ID })
	if at < 0 {
		return ""
	}
	s, _ := h.Snap.Session(items[at].Session)
	if stopping := budget.Stopping(h.Snap, h.Config, budget.WorkOf(h.Snap, s)); stopping != nil {
		return budget.Title(stopping[0]) + " is spent. Your message is kept, and is answered once that is lifted under Needs you."
	}
	if s.Failures > 0 {
		return "The model does not answer just now. Your message is kept and tried again, so there is no need to repeat it."
	}
	return "Thinking…"
}

// say also gives the message the form's key, which holds even if the server dies just after storing it.
func say(r *api.Request) (outcome, error) {
	key, err := formKey(r.Request)
	if err != nil {
		return outcome{}, err
	}
	said := api.Said{Text: field(r, "text"), Space: field(r, "space"), Key: key}
	if r.MultipartForm != nil {
		for _, header := range r.MultipartForm.File["files"] {
			data, err := upload(header)
			if err != nil {
				return outcome{}, err
			}
			said.Attachments = append(said.Attachments,
				core.File{Name: header.Filename, Type: header.Header.Get("Content-Type"), Data: data})
		}
	}
	_, err = api.Say(r, said)
	return outcome{}, err
}

func upload(header *multipart.FileHeader) ([]byte, error) {
	file, err := header.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, header.Size)
	_, err = io.ReadFull(file, data)
	return data, err
}
