// Package browser gives a Worker a real Chromium, which runs as a service in its task's sandbox.
//
// A task's own pages and other sites never share a browser. The one for other sites may reach any public host, as
// fetch may, and a page that the model had written could send anything anywhere from there. So it reaches none of
// the task's servers or files, and the one that does reaches no more than a command.
package browser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"superagent/internal/authority"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/job/fleet"
	"superagent/internal/session"
	"superagent/internal/state/grant"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

type kit struct{ fleet *fleet.Fleet }

// Kit is the browser tool.
func Kit(machines *fleet.Fleet) session.Kit {
	k := kit{machines}
	tool := session.Outside("browser",
		"Drive Chromium, on your own servers and files or on the web. It answers with the page's text and [refs], "+
			"its console and its failed requests.",
		k.plan, k.run, job.Options{Origins: core.FromMember, Repeatable: true, Brief: true, Stop: k.stop})
	return session.Kit{Worker: session.Always(tool)}
}

// action is what a call does with the page.
type action string

const (
	open       action = "open"
	read       action = "read"
	console    action = "console"
	click      action = "click"
	typeIn     action = "type"
	press      action = "press"
	eval       action = "eval"
	screenshot action = "screenshot"
	pdf        action = "pdf"
)

// acts reports whether an action does something to the page, and so must not be repeated after a crash.
func (a action) acts() bool { return a == click || a == eval || a.types() }

// types reports whether it gives the page words of the model's own.
func (a action) types() bool { return a == typeIn || a == press }

type args struct {
	Action  action   `json:"action" jsonschema:"open, read, console, click, type, press, eval, screenshot or pdf"`
	URL     string   `json:"url,omitempty" jsonschema:"or a file's path; to open first"`
	Ref     string   `json:"ref,omitempty" jsonschema:"an element's number or text"`
	Text    string   `json:"text,omitempty" jsonschema:"to type, the key to press, or the script"`
	Path    string   `json:"path,omitempty" jsonschema:"to save a picture or PDF at"`
	Width   int      `json:"width,omitempty"`
	Full    bool     `json:"full,omitempty" jsonschema:"picture the whole page"`
	Hosts   []string `json:"hosts,omitempty" jsonschema:"that your own page loads from"`
	Machine string   `json:"machine,omitempty"`
}

// work is what a job of this tool does: it is either a browser, or one step in a browser.
type work struct {
	Serve *reach `json:"serve,omitempty"`

	Browser core.JobID `json:"browser,omitzero"`
	Step    args       `json:"step,omitzero"`
	// Site is the other's site that typing was allowed on.
	Site string `json:"site,omitempty"`
}

// reach is where a browser may go.
type reach struct {
	Own   bool     `json:"own,omitempty"`
	Hosts []string `json:"hosts,omitempty"` // besides the allow list
}

func (a args) check() error {
	const narrowest, widest, longestText = 200, 3840, 100 << 10
	switch {
	case !slices.Contains([]action{open, read, console, click, typeIn, press, eval, screenshot, pdf}, a.Action):
		return fmt.Errorf("there is no action %.40q; there are open, read, console, click, type, press, eval, screenshot and pdf",
			a.Action)
	case a.Action == open && a.URL == "":
		return errors.New("open needs a url")
	case (a.Action == click || a.Action == typeIn) && a.Ref == "":
		return fmt.Errorf("%s needs a ref: the number that the page's text gives an element, or its text", a.Action)
	case a.Action == eval && a.Text == "":
		return errors.New("eval needs the script, as text")
	case a.Width != 0 && (a.Width < narrowest || a.Width > widest):
		return fmt.Errorf("the width must be from %d to %d pixels", narrowest, widest)
	case len(a.Text)+len(a.URL) > longestText:
		return fmt.Errorf("the text and the url may have %d bytes", longestText)
	case len(a.Hosts) > 0 && a.URL == "":
		return errors.New("hosts goes with the url of a page of your own")
	case a.Action == press:
		_, err := keyOf(a.Text)
		return err
	}
	return nil
}

// choice is the browser that a call uses. With no Job, one is to be started.
type choice struct {
	store.Browser
	reach
	machine string
	needs   []authority.Action
	powers  []core.Power
	replace core.Job // a browser of the same kind that reaches something else
}

func (k kit) plan(c *session.Call, a args, launch session.Launch[work]) (session.Plan, error) {
	if err := a.check(); err != nil {
		return session.Plan{}, err
	}
	use, err := k.choose(c, a)
	if err != nil {
		return session.Plan{}, err
	}
	if a.Action == eval && (!use.Own || use.Site != "") {
		return session.Plan{}, errors.New("scripts run only in your own pages; on another's site, click and type")
	}
	allowed := shell.Allowed(k.fleet, c.Snap, c.Task, use.machine)
	site := grant.Host(hostOf(use.Site))
	if use.Site != "" && a.Action.types() {
		use.needs = append(use.needs, authority.Action{Verb: authority.Type, Power: site})
	} else if use.Site != "" && a.Action == click { // a link leads to an address that the page has shown
		confined := len(use.Hosts) == 0 && shell.Listed(allowed, use.Site)
		use.needs = append(use.needs, authority.Action{Verb: authority.Open, Power: site, Shown: true, Listed: confined})
	}
	plan := session.Plan{Needs: use.needs, Summary: a.describe(use)}
	if a.Action.types() {
		plan.Draft = a.Text
	}
	plan.Do = func(tx *store.Tx) (session.Result, error) {
		if use.replace.ID != 0 {
			task.StopJob(tx, use.replace)
		}
		if use.Job == 0 {
			serve := session.Start{Machine: use.machine, Summary: "Chromium", Service: true, Otherwise: "%s"}
			if use.Own {
				serve.Powers, serve.Privileged = use.powers, true
			}
			use.Job = launch(tx, work{Serve: &use.reach}, serve).Job
		}
		how := session.Quick(use.machine, plan.Summary)
		how.Wait, how.Powers = longestStep+how.Wait, use.powers
		if use.Site != "" {
			how.Powers = append(how.Powers, site)
		}
		result := launch(tx, work{Browser: use.Job, Step: a, Site: use.Site}, how)
		tx.UseBrowser(store.Browser{Job: use.Job, Task: c.Task.ID, Site: use.Site, LastStep: result.Job})
		return result, nil
	}
	return plan, nil
}

// choose finds the browser for a call: the last one used or, for an address, one that may open it.
func (k kit) choose(c *session.Call, a args) (use choice, err error) {
	live := k.live(c)
	if len(live) > 0 {
		use = live[0]
	}
	var run authority.Action
	if use.machine, run, err = shell.On(c, cmp.Or(a.Machine, use.machine)); err != nil {
		return use, err
	}
	live = slices.DeleteFunc(live, func(b choice) bool { return b.machine != use.machine })
	switch {
	case a.URL != "":
		use, err = k.forAddress(c, a, use.machine)
		use.reuse(c.Snap, live)
	case len(live) == 0:
		return use, errors.New("no page is open; give a url. A browser closes when it has not been used for a while")
	default:
		use = live[0]
	}
	use.needs = append(session.Needs(run), use.needs...)
	return use, err
}

// live lists the task's browsers, the last used first.
func (k kit) live(c *session.Call) (all []choice) {
	for _, b := range c.Snap.LiveBrowsers(c.Task.ID) {
		j, _ := c.Snap.Job(b.Job)
		all = append(all, choice{Browser: b, reach: reachOf(j), machine: job.ShownName(j.Machine), powers: j.Powers})
	}
	return all
}

// forAddress says what a browser must reach to open an address, and what authority that takes.
func (k kit) forAddress(c *session.Call, a args, machine string) (use choice, err error) {
	use.machine = machine
	allowed := shell.Allowed(k.fleet, c.Snap, c.Task, machine)
	u, err := parseAddress(a.URL)
	if err != nil {
		return use, err
	}
	if use.Site = siteOf(u.String(), allowed); use.Site == "" {
		use.reach = reach{Own: true, Hosts: a.Hosts}
		use.powers, err = shell.HostPowers(a.Hosts, allowed)
		for _, p := range use.powers {
			use.needs = append(use.needs, authority.Action{Verb: authority.Use, Power: p})
		}
		return use, err
	}
	opening := shell.Opening(c, u)
	opening.Listed = shell.Listed(allowed, use.Site)
	// A page's scripts read what follows the #, so that can carry words out like any other part.
	opening.Shown = opening.Shown && u.Fragment == ""
	if !c.Session.Guest() || !opening.Listed {
		use.Hosts = []string{"*"}
	}
	use.needs = session.Needs(opening)
	return use, nil
}

// reuse takes a running browser that reaches what is wanted, with its cookies. Another of the same kind is replaced.
func (use *choice) reuse(snap *store.Snapshot, live []choice) {
	for _, b := range live {
		if b.Own != use.Own {
			continue
		}
		j, _ := snap.Job(b.Job)
		lostHosts := j.Privilege == core.Withdrawing || j.Privilege == core.Stripped
		anyWillDo := use.Own && len(use.Hosts) == 0
		if anyWillDo || (slices.Equal(b.Hosts, use.Hosts) && !lostHosts) {
			use.Job, use.powers = b.Job, b.powers
		} else {
			use.replace = j
		}
	}
}

func (a args) describe(use choice) string {
	var steps []string
	if a.URL != "" {
		steps = append(steps, fmt.Sprintf("open %q", a.URL))
	}
	for _, host := range a.Hosts {
		steps = append(steps, fmt.Sprintf("let it load from %q", host))
	}
	where := "the task's own page"
	if use.Site != "" {
		where = text.Quote(use.Site)
	}
	switch a.Action {
	case open:
	case click:
		steps = append(steps, fmt.Sprintf("click %q on %s", a.Ref, where))
	case typeIn:
		steps = append(steps, fmt.Sprintf("type this into %q on %s", a.Ref, where))
	case press:
		steps = append(steps, "press this key on "+where)
	case eval:
		steps = append(steps, fmt.Sprintf("run the script %q in %s", a.Text, where))
	case screenshot, pdf:
		steps = append(steps, fmt.Sprintf("save %s as %q", where, a.file()))
	default:
		steps = append(steps, "read "+where)
	}
	return fmt.Sprintf("In the browser on %s, %s", use.machine, strings.Join(steps, ", and "))
}

// file is where a screenshot or a PDF goes.
func (a args) file() string {
	if a.Action == pdf {
		return cmp.Or(a.Path, "page.pdf")
	}
	return cmp.Or(a.Path, "screenshot.png")
}
