package panel

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

// outcome is the answer to a form.
type outcome struct {
	Said  string `json:"said,omitempty"`
	To    string `json:"to,omitempty"`   // a page to go to
	HTML  markup `json:"html,omitempty"` // shown in the form, which is then not cleared
	Error string `json:"error,omitempty"`
	// Seen is the version of the form's subject that the person now knows of: the one that their action has
	// made, or that a refusal describes.
	Seen string `json:"seen,omitempty"`
}

// forms lists every route under /do/.
func (p *Panel) forms() map[string]form {
	return map[string]form{
		"signout": writing(signOut),
		"say":     reaching(say),
		"pause": about(theAgent, func(_ *api.Request, h *command.Member) (outcome, error) {
			return outcome{Said: "Paused."}, h.Pause(true)
		}),
		"resume": about(theAgent, func(_ *api.Request, h *command.Member) (outcome, error) {
			return outcome{Said: "Resumed."}, h.Pause(false)
		}),

		"approve/{id}": about(theApproval, approve),
		"refuse/{id}":  about(theApproval, refuseApproval),
		"always/{id}":  about(theApproval, approveAlways),
		"revoke/{id}":  writing(onObject("Revoked.", (*command.Member).Revoke)),
		"resend/{id}":  about(theMessage, onObject("Sending it again.", (*command.Member).Resend)),
		"dismiss/{id}": about(theMessage, onObject("Dismissed.", (*command.Member).Dismiss)),

		"tell/{id}":    about(theTask, withWords("Sent.", (*command.Member).Tell)),
		"release/{id}": about(theTask, withWords("Handed back.", (*command.Member).ResumeTask)),
		"hold/{id}":    about(theTask, onObject("Paused.", (*command.Member).PauseTask)),
		"cancel/{id}":  about(theTask, onObject("Cancelled.", (*command.Member).Cancel)),
		"aside/{id}":   about(theTask, onObject("Dismissed.", (*command.Member).PutAside)),
		"failures":     about(theFailures, dismissFailures),
		"retry/{id}":   about(theTask, starting((*command.Member).Retry)),
		"clear/{id}":   about(theReading, onObject("It may now act on all that it has read.", (*command.Member).Clear)),
		"lift/{id}": about(theBudget, onObject("The budget is lifted.",
			func(h *command.Member, id core.Ref) error { return h.Lift(string(id)) })),
		"start/{id}": about(theEvent, starting((*command.Member).Start)),

		"schedule/change/{id}": about(theSchedule, changeSchedule),
		"schedule/pause/{id}":  about(theSchedule, onObject("Paused.", pausing(true))),
		"schedule/resume/{id}": about(theSchedule, onObject("Resumed.", pausing(false))),
		"schedule/run/{id}":    about(theSchedule, onObject("It runs now.", (*command.Member).RunSchedule)),
		"schedule/end/{id}":    about(theSchedule, onObject("Ended.", (*command.Member).EndSchedule)),
		"quiet":                about(theQuietHours, setQuietHours),

		"remember":     writing(remember),
		"correct/{id}": about(theNote, remember),
		"forget/{id}":  reaching(forget),
		"policy":       writing(addPolicy),
		"setting":      about(theSetting, changeSetting),
		"replay":       reaching(replay),
		"watchdog":     writing(askWatchdog),

		"person":        writing(addPerson),
		"person/remove": about(thePerson, removePerson),
		"person/signin": about(thePerson, invitePerson),
		"person/pair":   about(thePerson, pairPerson),

		"machine":        writing(inviteMachine),
		"machine/code":   about(theMachine, inviteAgain),
		"machine/revoke": about(theMachine, revokeMachine).then(disconnectMachine),

		"key":               reaching(p.setKey),
		"key/replace":       reaching(p.replaceKey),
		"connect/{service}": reaching(p.connect),
		"pair":              writing(pairPerson),
		"claim":             writing(claimAccount),
		"try":               reaching(sayFirst),
	}
}

func (p *Panel) act(f form) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out, err := p.carry(w, r, f)
		if err == nil {
			err = api.Answer(w, http.StatusOK, out)
		}
		if err != nil {
			refusal := api.Refusal(err)
			p.LogFault(r, err)
			out = outcome{Error: p.sentence(refusal)}
			if late, ok := errors.AsType[*stale](err); ok {
				out.Seen = late.Version
			}
			_ = api.Answer(w, refusal.Status, out) // strings can always be encoded
		}
	}
}

func (p *Panel) carry(w http.ResponseWriter, r *http.Request, f form) (outcome, error) {
	request, err := p.member(r)
	if err != nil {
		return outcome{}, err
	}
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("X-CSRF-Token")), []byte(csrfToken(r))) != 1 {
		return outcome{}, &api.Error{Status: http.StatusForbidden, Message: "this page is from an earlier sign-in; reload it"}
	}
	done, err := p.Members.Admit(w, r)
	if err != nil {
		return outcome{}, err
	}
	defer done()
	err = r.ParseMultipartForm(api.MaxBody)
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return outcome{}, core.AsInvalid(err)
	}
	return f.submit(request)
}

// field is what a person typed, with the line ends that they had before the browser sent it.
func field(r *api.Request, name string) string {
	return strings.ReplaceAll(r.PostFormValue(name), "\r\n", "\n")
}

func onObject(said string, do func(*command.Member, core.Ref) error) change {
	return func(r *api.Request, h *command.Member) (outcome, error) { return outcome{Said: said}, do(h, r.ID()) }
}

func withWords(said string, do func(*command.Member, core.Ref, string) error) change {
	return func(r *api.Request, h *command.Member) (outcome, error) {
		return outcome{Said: said}, do(h, r.ID(), field(r, "text"))
	}
}

func starting(do func(*command.Member, core.Ref) (core.Task, error)) change {
	return func(r *api.Request, h *command.Member) (outcome, error) {
		t, err := do(h, r.ID())
		return outcome{To: to("/o/", t.ID)}, err
	}
}

// exists refuses to add what is there, since the commands behind "Add" would change it.
func exists(what, name string) error {
	return &api.Error{Status: http.StatusConflict, Message: fmt.Sprintf("the %s %.100q already exists", what, name)}
}

// showing answers a form with a piece of a page.
func showing(r *api.Request, piece templ.Component, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	html, err := render(r.Context(), piece)
	return outcome{HTML: html}, err
}
