package api

import (
	"context"
	"errors"
	"fmt"

	"superagent/internal/core"
	"superagent/internal/server/command"
	"superagent/internal/store"
	"superagent/internal/upkeep/forget"
)

// NoteQuery is a Page that may include the notes that have been replaced.
type NoteQuery struct {
	Page
	History bool `json:"history,omitempty"`
}

// Notes is a page of notes, newest first.
type Notes struct {
	Notes  []core.Note `json:"notes"`
	Cursor core.Ref    `json:"cursor,omitempty"`
}

// Noted is a person's own note, or their correction of one.
type Noted struct {
	Text     string        `json:"text"`
	Kind     core.NoteKind `json:"kind,omitempty"`
	Private  bool          `json:"private,omitempty"`
	Replaces core.Ref      `json:"replaces,omitempty"`
}

// Forget names an object or a person. Without Confirm, nothing is erased.
type Forget struct {
	ID      core.Ref `json:"id,omitempty"`
	Person  string   `json:"person,omitempty"`
	Confirm bool     `json:"confirm,omitempty"`
	// Objects, if set, is how many the caller was shown. Nothing is erased if the number has changed since.
	Objects int `json:"objects,omitempty"`
}

// Forgotten is what was erased, or would be.
type Forgotten struct {
	Erased bool `json:"erased"`
	// Objects counts them all, and IDs lists the first that the person may see.
	Objects     int        `json:"objects"`
	IDs         []core.Ref `json:"ids"`
	Transcripts int        `json:"transcripts"`
	// Folders counts the tasks whose folders go too, with any work in them that was not pushed.
	Folders int `json:"folders"`
	// Beyond says where copies may stay.
	Beyond []string `json:"beyond"`
}

const listedForgotten = 100

var memoryRoutes = []Route{
	Query("GET /v1/notes", "List what is remembered.", ListNotes),
	Action("POST /v1/notes", "Add a note, or correct one.",
		func(r *Request, h *command.Member, in Noted) (core.Note, error) {
			return h.Remember(in.Text, in.Kind, in.Private, in.Replaces)
		}),
	Define("POST /v1/forget", "Erase an object's or a person's content, or show what that would erase.", Erase),
}

// ListNotes gives a page of those that the person may see.
func ListNotes(_ *Request, h *command.Reader, q NoteQuery) (Notes, error) {
	all, cursor, err := Paged(q.Page, h.Snap.Notes, func(n core.Note) (core.NoteID, bool) {
		return n.ID, h.View.Sees(n.Label) && (q.History || n.ReplacedBy == 0)
	})
	return Notes{all, cursor}, err
}

// Erase forgets, and answers once the words have left the database's files.
func Erase(r *Request, in Forget) (out Forgotten, err error) {
	if (in.ID == "") == (in.Person == "") {
		return out, core.Invalidf("give either an ID or a person")
	}
	// The plan reads files, to find what quotes them. A first one fetches those, since a write cannot.
	files := &store.Files{}
	err = r.DB.ReadInto(r.Context(), files, func(snap *store.Snapshot) error {
		return r.read(snap, func(h *command.Reader) (err error) { _, out, err = r.planForget(h, in); return err })
	})
	if err != nil || !in.Confirm {
		return out, err
	}
	err = r.Writing(func(h *command.Member) error {
		h.Snap.Use(files)
		plan, listed, err := r.planForget(h.Reader, in)
		if err == nil {
			h.Erase(plan)
		}
		out = listed
		return err
	})
	if err != nil {
		return out, err
	}
	lasting := context.WithoutCancel(r.Context())
	if err := errors.Join(r.DB.Scrub(lasting), r.Leftovers.Follow(lasting)); err != nil {
		return out, fmt.Errorf("it is erased, but old copies stay on disk until the next forget succeeds: %w", err)
	}
	return out, nil
}

func (s *Server) planForget(h *command.Reader, in Forget) (plan *forget.Plan, out Forgotten, err error) {
	if in.ID != "" {
		plan, err = h.Forgetting(in.ID)
	} else {
		plan, err = h.ForgettingPerson(in.Person)
	}
	if err != nil {
		return nil, out, err
	}
	if in.Objects != 0 && in.Objects != len(plan.Objects) {
		return nil, out, fmt.Errorf("%w: this would now erase %d objects, and not the %d that you were shown; look again",
			command.ErrTooLate, len(plan.Objects), in.Objects)
	}
	out = Forgotten{Erased: in.Confirm, Objects: len(plan.Objects), IDs: []core.Ref{}, Transcripts: plan.Transcripts(),
		Folders: len(plan.Folders()), Beyond: append(plan.Beyond(h.View), s.Leftovers.Beyond()...)}
	for _, ref := range plan.Objects[:min(len(plan.Objects), listedForgotten)] {
		if _, ok := h.View.Load(ref); ok {
			out.IDs = append(out.IDs, ref)
		}
	}
	return plan, out, nil
}
