package api

import (
	"net/http"
	"time"

	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/server/command"
	"superagent/internal/state/budget"
	"superagent/internal/store"
)

// watchdogPause keeps the Watchdog's waits, which never end, from reading after every commit.
const watchdogPause = 50 * time.Millisecond

// Activities are the running tasks. Held says that a pause or a budget forbids model calls.
type Activities struct {
	Tasks []store.Activity `json:"tasks"`
	Held  bool             `json:"held"`
}

// Spent is one of the Watchdog's model calls.
type Spent struct {
	Model string        `json:"model"`
	Usage model.Usage   `json:"usage"`
	Took  time.Duration `json:"took"`
}

// Wait is how many seconds a request may wait for news, up to 60.
type Wait struct {
	Wait int `json:"wait,omitempty"`
}

// Assignments are questions for the Watchdog. Stopping says that the server is stopping on purpose.
type Assignments struct {
	Errands  []command.Assignment `json:"errands"`
	Stopping bool                 `json:"stopping,omitempty"`
}

// Reply answers a question.
type Reply struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

func overseeing[In, Out any](pattern, summary string, fn func(*Request, *command.Member, In) (Out, error)) Route {
	return Action(pattern, summary, func(r *Request, h *command.Member, in In) (out Out, err error) {
		if err := h.NeedsOwner("act as the Watchdog"); err != nil {
			return out, err
		}
		return fn(r, h, in)
	})
}

var watchdogRoutes = []Route{
	Define("GET /v1/watchdog/vitals", "Try the database, and show the facts from which faults are told.", vitals),
	Define("GET /v1/watchdog/log", "Read the end of this server's log.", func(r *Request, _ None) (Text, error) {
		return Text{r.Logged()}, r.NeedsOwner("read the log")
	}),
	overseeing("POST /v1/watchdog/alerts", "Open or close an incident, and tell an owner once.",
		func(_ *Request, h *command.Member, a command.Alert) (None, error) {
			return None{}, h.Alert(a)
		}),
	overseeing("POST /v1/watchdog/wake", "Wake all that has work.",
		func(_ *Request, h *command.Member, _ None) (None, error) {
			h.WakeAll()
			return None{}, nil
		}),
	onObject("POST /v1/watchdog/sessions/{id}/recover", "Give a broken session an empty transcript.",
		(*command.Member).Recover),
	Query("GET /v1/watchdog/tasks", "Show how far each running task has come.",
		func(_ *Request, h *command.Reader, _ None) (Activities, error) {
			spent, _ := budget.Spent(h.Snap, h.Config, budget.Work{Space: core.DefaultSpace})
			return Activities{list(h.Snap.Activities()), spent || h.Snap.PausedBy() != ""}, h.NeedsOwner("act as the Watchdog")
		}),
	Query("GET /v1/watchdog/tasks/{id}", "Read a running task's mandate and last turns.",
		func(r *Request, h *command.Reader, _ None) (command.TaskReview, error) {
			return h.TaskReview(r.ID())
		}),
	Action("POST /v1/watchdog/tasks/{id}", "Nudge a task, restart its Worker, or tell its person.",
		func(r *Request, h *command.Member, in command.Remedy) (None, error) {
			return None{}, h.Remedy(r.ID(), in)
		}),
	overseeing("POST /v1/watchdog/usage", "Count a model call of the Watchdog's against the budgets.",
		func(_ *Request, h *command.Member, s Spent) (None, error) {
			return None{}, h.ChargeWatchdog(s.Model, s.Usage, s.Took)
		}),
	Action("POST /v1/watchdog/proposals", "Ask for approval of a change to a setting.",
		func(_ *Request, h *command.Member, p command.Proposal) (Text, error) {
			said, err := h.Propose(p)
			return Text{said}, err
		}),
	Action("POST /v1/watchdog/question", "Ask the Watchdog.",
		func(r *Request, h *command.Member, in Text) (store.Question, error) {
			return h.AskWatchdog(in.Text)
		}),
	Define("GET /v1/watchdog/question", "Wait for the answer to the caller's last question.",
		func(r *Request, in Wait) (q store.Question, err error) {
			err = r.await(in.Wait, watchdogPause, func(h *command.Reader) bool { q = h.Question(); return q.ID == "" || q.Answer != "" })
			if problem := command.Problem(q, time.Now()); err == nil && problem != "" {
				err = &Error{http.StatusConflict, problem}
			}
			return q, err
		}),
	Define("POST /v1/watchdog/errands", "Wait for owners' questions, and take them.", errands),
	overseeing("POST /v1/watchdog/answer", "Answer the caller's question.",
		func(r *Request, h *command.Member, in Reply) (None, error) {
			return None{}, h.AnswerQuestion(in.ID, in.Text)
		}),
}

func errands(r *Request, in Wait) (Assignments, error) {
	if err := r.NeedsOwnToken("take the Watchdog's questions"); err != nil {
		return Assignments{}, err
	}
	out := Assignments{Errands: []command.Assignment{}}
	some := false
	err := r.await(in.Wait, watchdogPause, func(h *command.Reader) bool { some = h.HasAssignments(); return some })
	out.Stopping = r.Context().Err() != nil
	if out.Stopping { // or the caller has gone, and reads nothing
		return out, nil
	}
	if err == nil && some {
		err = r.Writing(func(h *command.Member) error { out.Errands = list(h.TakeAssignments()); return nil })
	}
	return out, err
}
