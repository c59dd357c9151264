package panel

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"superagent/internal/server/api"
	"superagent/internal/server/command"
)

// page is a body, with what its frame needs to know.
type page struct {
	Name, Title string
	Section     string // the path of its entry in the navigation
	Body        templ.Component
	// Ticks asks for a refresh every second, for what changes with no commit. Still asks for none.
	Ticks, Still bool
}

func (pg page) refresh() string { return either(pg.Still, "never", either(pg.Ticks, "often", "live")) }

type loader func(*api.Request) (page, error)

func reading(load func(*api.Request, *command.Reader) (page, error)) loader {
	return func(r *api.Request) (pg page, err error) {
		err = r.Reading(func(h *command.Reader) (err error) { pg, err = load(r, h); return err })
		return pg, err
	}
}

// markup is HTML in which all of people's text is already escaped.
type markup string

// Render makes it a component.
func (m markup) Render(_ context.Context, w io.Writer) error {
	_, err := io.WriteString(w, string(m))
	return err
}

func render(ctx context.Context, c templ.Component) (markup, error) {
	var b strings.Builder
	err := c.Render(ctx, &b)
	return markup(b.String()), err
}

func (p *Panel) write(w http.ResponseWriter, r *http.Request, status int, document templ.Component) {
	html, err := render(context.WithoutCancel(r.Context()), document) // a browser that has gone is no fault to log
	if err != nil {
		p.Log.Error("could not render a page", "page", r.Pattern, "error", err)
		http.Error(w, "This page could not be rendered. The server's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, string(html)) // it fails only when the browser has gone
}

func (p *Panel) show(load loader) http.HandlerFunc {
	return p.raw(func(w http.ResponseWriter, r *api.Request) error {
		status := http.StatusOK
		pg, err := load(r)
		if err != nil {
			p.LogFault(r.Request, err)
			refusal := api.Refusal(err)
			status = refusal.Status
			pg = page{Name: "refusal", Title: http.StatusText(refusal.Status), Body: refusalHTML(p.sentence(refusal))}
		}
		var f frame
		err = r.Reading(func(h *command.Reader) error { f = p.frameOf(r, h, pg); return nil })
		if err == nil {
			p.write(w, r.Request, status, frameHTML(f))
		}
		return err
	})
}

// raw serves a member with a handler that writes its own answer, unless it returns an error.
func (p *Panel) raw(serve func(http.ResponseWriter, *api.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, err := p.member(r)
		if err == nil {
			err = serve(w, request)
		}
		if err != nil {
			p.refuse(w, r, err)
		}
	}
}

func (p *Panel) refuse(w http.ResponseWriter, r *http.Request, err error) {
	p.LogFault(r, err)
	if refusal := api.Refusal(err); refusal == errSignedOut {
		noteDestination(w, r)
		http.Redirect(w, r, "/signin", http.StatusSeeOther)
	} else {
		http.Error(w, p.sentence(refusal), refusal.Status)
	}
}

func (p *Panel) sentence(e *api.Error) string {
	words := capital(strings.TrimSuffix(p.Secrets.Mask(e.Message), "."))
	return words + either(strings.HasSuffix(words, "”"), "", ".")
}
