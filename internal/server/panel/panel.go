// Package panel is the web panel: pages rendered on the server, which small scripts keep live.
// Each request stands for one member, and sees and does only what that member's command.Member may.
package panel

import (
	"context"
	"net/http"

	"superagent/internal/server/api"
)

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate

// contentPolicy lets a page load only our own files, and run nothing inline.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Panel is what the pages need.
type Panel struct {
	*api.Server
	// Banner stands above every page.
	Banner string
	// Keys lists the variables that a model's key can be given for, and SetKey tries one, keeps it and reloads.
	Keys   func() []Key
	SetKey func(ctx context.Context, variable, key string) error

	Connector Connector
}

// Key is a variable that holds, or could hold, a model provider's key.
type Key struct {
	Variable, Provider string
	Set                bool
}

// Mount adds the panel to a mux.
func (p *Panel) Mount(mux *http.ServeMux) {
	guard := http.NewCrossOriginProtection()
	handle := func(pattern string, serve http.HandlerFunc) {
		mux.Handle(pattern, guard.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", contentPolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Referrer-Policy", "same-origin")
			w.Header().Set("Cache-Control", "no-store")
			serve(w, r)
		})))
	}
	for path, load := range p.pages() {
		handle("GET "+path, p.show(load))
	}
	for path, serve := range p.others() {
		handle("GET "+path, serve)
	}
	for path, f := range p.forms() {
		handle("POST /do/"+path, p.act(f))
	}
	handle("POST /signin", p.signIn) // its code is good once, and so is its key
}

// others lists what can be fetched and is no page in the frame.
func (p *Panel) others() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"/assets/{name}":            asset,
		"/files/{id}":               p.raw(api.Download),
		"/output/{id}":              p.raw(wholeOutput),
		"/preview/{name}/{path...}": p.raw(openPreview),
		"/live":                     p.raw(p.live),
		"/signin":                   p.signInPage,
	}
}

func (p *Panel) pages() map[string]loader {
	return map[string]loader{
		"/{$}":                        p.leading(p.needsPage),
		"/chat":                       p.leading(p.chatPage),
		"/work":                       reading(workPage),
		"/events":                     reading(eventsPage),
		"/reminders":                  reading(remindersPage),
		"/files":                      reading(filesPage),
		"/memory":                     memoryPage,
		"/behaviour":                  reading(behaviourPage),
		"/behaviour/{kind}/{name...}": reading(settingPage),
		"/people":                     reading(peoplePage),
		"/connections":                p.leading(p.connectionsPage),
		"/connect":                    p.servicesPage,
		"/connect/{service}":          p.servicePage,
		"/connected/{name}":           reading(trialPage),
		"/cost":                       reading(costPage),
		"/watchdog":                   reading(watchdogPage),
		"/o/{id}":                     objectPage,
	}
}
