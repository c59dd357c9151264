package api

import (
	"superagent/internal/core"
	"superagent/internal/server/command"
)

// TaskStates are all that a task can be in.
var TaskStates = []core.TaskState{core.Queued, core.Running, core.Waiting, core.Done, core.Failed, core.Cancelled}

// Tasks is a page of tasks, newest first.
type Tasks struct {
	Tasks  []ListedTask `json:"tasks"`
	Cursor core.Ref     `json:"cursor,omitempty"`
}

// ListedTask is a task with what it has used of its budget.
type ListedTask struct {
	core.Task
	Tokens int64   `json:"tokens"`
	Cost   float64 `json:"cost"`
}

// TaskQuery is a Page with a filter.
type TaskQuery struct {
	Page
	State core.TaskState `json:"state,omitempty"`
}

// Budget names a budget: today, speculative, or a task's ID.
type Budget struct {
	Name string `json:"name"`
}

var taskRoutes = []Route{
	Query("GET /v1/tasks", "List tasks, newest first.", func(_ *Request, h *command.Reader, q TaskQuery) (Tasks, error) {
		if err := oneOf("state", q.State, TaskStates...); err != nil {
			return Tasks{}, err
		}
		all, cursor, err := Paged(q.Page, h.Snap.Tasks, func(t core.Task) (core.TaskID, bool) {
			_, listed := h.Outline(t)
			return t.ID, listed && (q.State == "" || t.State == q.State)
		})
		out := Tasks{Tasks: []ListedTask{}, Cursor: cursor}
		for _, t := range all {
			outline, _ := h.Outline(t)
			spent := h.Snap.Spend(t.ID.String())
			out.Tasks = append(out.Tasks, ListedTask{outline, spent.Tokens, spent.Money})
		}
		return out, err
	}),
	onObject("POST /v1/tasks/{id}/cancel", "End a task for good.", (*command.Member).Cancel),
	onObject("POST /v1/tasks/{id}/pause", "Keep a task from taking another step.", (*command.Member).PauseTask),
	onObject("POST /v1/tasks/{id}/clear", "Trust a task with all that it has read so far.", (*command.Member).Clear),
	Action("POST /v1/tasks/{id}/resume", "Let a paused task go on.",
		func(r *Request, h *command.Member, in Text) (None, error) {
			return None{}, h.ResumeTask(r.ID(), in.Text)
		}),
	Action("POST /v1/tasks/{id}/tell", "Send a task a note.", func(r *Request, h *command.Member, in Text) (None, error) {
		return None{}, h.Tell(r.ID(), in.Text)
	}),
	Action("POST /v1/tasks/{id}/retry", "Start a task that has ended afresh.",
		func(r *Request, h *command.Member, _ None) (core.Task, error) {
			return h.Retry(r.ID())
		}),
	Action("POST /v1/lift", "Allow a budget's amount once more.",
		func(_ *Request, h *command.Member, in Budget) (None, error) {
			return None{}, h.Lift(in.Name)
		}),
}
