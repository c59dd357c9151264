package panel

import (
	"strconv"
	"strings"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

type memoryView struct {
	Query string
	Hits  []api.Hit
	Notes []core.Note
	Next  core.Ref
}

func memoryPage(r *api.Request) (page, error) {
	var data memoryView
	data.Query = strings.TrimSpace(r.URL.Query().Get("q"))
	err := r.Reading(func(h *command.Reader) error {
		if data.Query == "" {
			listed, err := api.ListNotes(r, h, api.NoteQuery{Page: api.Page{Cursor: core.Ref(r.URL.Query().Get("cursor"))}})
			data.Notes, data.Next = listed.Notes, listed.Cursor
			return err
		}
		if o, err := h.Load(core.Ref(data.Query)); err == nil {
			data.Hits = []api.Hit{{ID: o.Ref, About: o.About, Author: o.Author, Place: o.Place, Time: o.Time, Text: o.Text}}
		}
		return nil
	})
	if err == nil && data.Query != "" {
		var found api.Hits
		found, err = api.Find(r, api.Search{Q: data.Query, Limit: 30})
		data.Hits = append(data.Hits, found.Hits...)
	}
	if err == nil && len(data.Hits) > 0 {
		err = r.Reading(func(h *command.Reader) error {
			for i, hit := range data.Hits {
				if letter, _ := hit.ID.Split(); letter != core.TaskLetter {
					continue
				}
				if o, ok := h.View.Load(hit.ID); ok {
					data.Hits[i].Text = summary(o, 300)
				}
			}
			return nil
		})
	}
	// A search may cost a call for an embedding, so it is not made again at each commit.
	return page{Name: "memory", Title: "Memory", Section: "/memory", Body: memoryHTML(data), Still: data.Query != ""}, err
}

// remember adds a note, or corrects the one in the path. From that one's own page it leads on to the correction's.
func remember(r *api.Request, h *command.Member) (outcome, error) {
	n, err := h.Remember(field(r, "text"), core.NoteKind(field(r, "kind")), field(r, "private") != "", r.ID())
	return outcome{Said: "Remembered.", To: either(field(r, "follow") != "", to("/o/", n.ID), "")}, err
}

// forget first shows what would be erased, with a button that confirms that many objects and no more.
func forget(r *api.Request) (outcome, error) {
	shown, _ := strconv.Atoi(field(r, "confirm")) // the first step has none
	gone, err := api.Erase(r, api.Forget{ID: r.ID(), Confirm: shown > 0, Objects: shown})
	if gone.Erased {
		return outcome{Said: "Forgotten."}, err
	}
	return showing(r, forgettingHTML(gone), err)
}
