package api

import (
	"encoding/json"
	"mime"
	"net/http"

	"superagent/internal/core"
	"superagent/internal/memory"
	"superagent/internal/server/command"
)

// Object is a stored row's own fields, with these beside them.
type Object struct {
	Row any `json:"-"`

	About       string            `json:"about"`
	Attachments []core.Attachment `json:"attachments"`
	Relatives   []core.Ref        `json:"relatives"`
}

// MarshalJSON joins the row's fields and the object's.
func (o Object) MarshalJSON() ([]byte, error) {
	type own Object
	row, err := json.Marshal(o.Row)
	if err != nil {
		return nil, err
	}
	more, err := json.Marshal(own(o))
	if err != nil {
		return nil, err
	}
	more[0] = ','
	return append(row[:len(row)-1], more...), nil
}

// Text is an object as a model would read it.
type Text struct {
	Text string `json:"text"`
}

// Why is the chain from an effect back to the words that allowed it.
type Why struct {
	Chain []command.Cause `json:"chain"`
}

var objectRoutes = []Route{
	Query("GET /v1/objects/{id}", "Read any object, with the fields of its kind.",
		func(r *Request, h *command.Reader, _ None) (Object, error) {
			o, err := h.Load(r.ID())
			if err != nil {
				return Object{}, err
			}
			out := Object{Row: o.Value, About: o.About, Attachments: list(h.FilesOf(o.Ref)), Relatives: []core.Ref{}}
			for _, relative := range h.View.Relatives(o) {
				out.Relatives = append(out.Relatives, relative.Ref)
			}
			return out, nil
		}),
	Query("GET /v1/objects/{id}/text", "Read one page of an object as text.",
		func(r *Request, h *command.Reader, part memory.Range) (Text, error) {
			o, err := h.Load(r.ID())
			if err != nil {
				return Text{}, err
			}
			page, err := h.View.Read(o, part)
			return Text{page}, err
		}),
	Query("GET /v1/objects/{id}/why", "Follow the audit trail back from an effect.",
		func(r *Request, h *command.Reader, _ None) (Why, error) {
			chain, err := h.Why(r.ID())
			return Why{chain}, err
		}),
	Raw("GET /v1/objects/{id}/content", "Download an attachment.", Download),
}

// Download answers with the attachment named in the path, in a form that no browser runs.
func Download(w http.ResponseWriter, r *Request) error {
	var f core.File
	err := r.Reading(func(h *command.Reader) error {
		a, err := command.Find[core.Attachment](h, r.ID())
		if err == nil {
			f, err = h.Snap.File(a.ID)
		}
		return err
	})
	if err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
		_, _ = w.Write(f.Data)
	}
	return err
}
