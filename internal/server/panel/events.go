package panel

import (
	"cmp"
	"slices"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/store"
)

// event is a trigger with what became of it.
type event struct {
	core.Trigger
	Who, Where string
	Tasks      []core.Task
}

// Missed reports whether the agent let the event go, and no work has come of it since, though some still could.
func (e event) Missed() bool {
	return e.Verdict != nil && e.Verdict.Outcome != core.Routed && e.Verdict.Outcome != core.Passed && len(e.Tasks) == 0 &&
		!store.Erased(e.Trigger)
}

func eventOf(h *command.Reader, t core.Trigger) event {
	return event{t, cmp.Or(t.Person, t.Author, t.Account), placeOf(h, t.Thread),
		slices.DeleteFunc(h.Snap.TasksFrom(t.ID), func(work core.Task) bool { return !h.View.Sees(work.Label) })}
}

// placeOf names a thread's place as people know it.
func placeOf(h *command.Reader, id core.ThreadID) string {
	thread, err := command.Find[core.Thread](h, id.Ref())
	switch {
	case err != nil:
		return "a private place"
	case thread.Channel == core.LocalChannel:
		return "private chat"
	case thread.Place == "":
		return thread.Channel
	}
	return thread.Channel + " / " + cmp.Or(thread.PlaceName, thread.Place)
}

type eventsView struct {
	api.TriggerQuery
	Events []event
	Next   core.Ref
}

func eventsPage(r *api.Request, h *command.Reader) (page, error) {
	var data eventsView
	if err := api.FromValues(r.URL.Query(), &data.TriggerQuery); err != nil {
		return page{}, err
	}
	listed, err := api.ListTriggers(r, h, api.TriggerQuery{Page: api.Page{Cursor: data.Cursor}, Outcome: data.Outcome})
	for _, t := range listed.Triggers {
		data.Events = append(data.Events, eventOf(h, t))
	}
	data.Next = listed.Cursor
	return page{Name: "events", Title: "Events", Section: "/events", Body: eventsHTML(data)}, err
}
