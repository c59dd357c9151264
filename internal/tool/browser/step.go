package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

const (
	longestStep = 90 * time.Second
	// forServer is how long a page waits for a service of the task's to begin listening.
	forServer = 30 * time.Second
	// shownText is the most of a page that a model is shown at once.
	shownText = 12_000
)

// step is one call, while it is carried out.
type step struct {
	job.Run
	work
	machine func() machine.Machine
	browser core.Job
	state   store.Browser
	allowed []string
	serving bool // the task has a service besides its browsers

	page    *page
	outcome job.Outcome
}

func (k kit) run(ctx context.Context, r job.Run, w work) (job.Outcome, error) {
	if w.Serve != nil {
		return k.serve(ctx, r)
	}
	if r.State == core.JobStarted && w.Step.Action.acts() {
		return job.Outcome{}, errors.New("it was interrupted, and may or may not have happened; read the page")
	}
	s := &step{Run: r, work: w, machine: func() machine.Machine { return k.fleet.Machine(r.Machine) }}
	if err := k.fleet.DB.Read(ctx, func(snap *store.Snapshot) error {
		s.browser, _ = snap.Job(w.Browser)
		s.state, _ = snap.Browser(w.Browser)
		s.allowed = shell.Allowed(k.fleet, snap, r.Of, r.Machine)
		s.serving = slices.ContainsFunc(snap.FamilyJobs(r.Of.Family()), func(j core.Job) bool {
			return j.Tool != r.Tool && j.Machine == r.Machine
		})
		return nil
	}); err != nil {
		return job.Outcome{}, err
	}
	// The browser's own job starts it too. Whichever comes second finds the key taken.
	if err := s.machine().Start(ctx, k.command(r, s.browser)); err != nil {
		return job.Outcome{}, err
	}
	limited, cancel := context.WithTimeout(ctx, longestStep)
	defer cancel()
	failure := s.take(limited)
	switch {
	case ctx.Err() != nil, errors.Is(failure, machine.ErrOffline):
		return job.Outcome{}, errors.Join(ctx.Err(), failure)
	case errors.Is(failure, errClosed):
		failure = k.whyClosed(ctx, r, s.browser.Key)
	case limited.Err() != nil && !k.fleet.Online(r.Machine):
		return job.Outcome{}, machine.ErrOffline
	case limited.Err() != nil:
		failure = fmt.Errorf("the browser did not answer within %v. If the page hangs, stop %s and open it again", longestStep, w.Browser)
	}
	return s.conclude(ctx, failure)
}

// take carries out the step.
func (s *step) take(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	p, a := s.page, s.Step
	if a.Width != 0 {
		if err := errors.Join(p.resize(a.Width), p.settle(calm)); err != nil {
			return err
		}
	}
	if a.URL != "" {
		if err := s.open(); err != nil {
			return err
		}
	}
	if a.Action.acts() {
		if err := s.act(); err != nil {
			return err
		}
	}
	return s.look(ctx)
}

// connect takes up the browser's stream where the last step left it.
func (s *step) connect(ctx context.Context) error {
	in, err := readSurroundings(ctx, s.machine(), s.browser.Key)
	if err != nil {
		return err
	}
	stream, err := openStream(ctx, s.machine, s.browser.Key, max(s.state.Read, in.size))
	if err != nil {
		return err
	}
	s.page = &page{stream: stream, in: in, target: s.state.Target, session: s.state.Session}
	stream.onEvent = s.page.handle
	if s.state.Session == "" {
		return s.page.begin()
	}
	if _, err := s.page.follow(); err != nil {
		return err
	}
	return s.page.settle(0)
}

func (s *step) open() error {
	u, err := parseAddress(s.Step.URL)
	if err != nil {
		return err
	}
	var patience time.Time
	if s.serving && s.Site == "" {
		patience = time.Now().Add(forServer)
	}
	clear(s.page.news.requests) // those of the last page may never be heard of again
	return s.page.navigate(locate(*u, s.page.in), patience)
}

func (s *step) act() error {
	p, a := s.page, s.Step
	address, _, err := p.location()
	if err != nil {
		return err
	}
	// The page may have moved since the call was allowed, and words for one site must not go to another.
	s.state.Site = s.siteOf(address)
	if s.state.Site != s.Site && s.state.Site != "" {
		return fmt.Errorf("nothing was done, because the page has moved to %.200s; read it, and then call again", address)
	}
	switch a.Action {
	case click:
		err = p.click(a.Ref)
	case typeIn:
		err = p.fill(a.Ref, a.Text)
	case press:
		err = p.press(a.Text)
	default:
		s.outcome.Text, err = p.script("Runtime.evaluate", params{"expression": a.Text, "replMode": true})
	}
	if err == nil {
		err = p.settle(calm)
	}
	if err != nil {
		return err
	}
	moved, err := p.follow()
	if moved && err == nil {
		p.news.note("this is another tab")
		err = p.settle(calm)
	}
	return err
}

// siteOf counts every page of the browser for other sites as another's, even one with no address to speak of.
func (s *step) siteOf(address string) string {
	site := siteOf(address, s.allowed)
	if site == "" && !reachOf(s.browser).Own {
		return "an unknown site"
	}
	return site
}

// look fills in what the model is shown.
func (s *step) look(ctx context.Context) error {
	address, title, err := s.page.location()
	if err != nil {
		return err
	}
	s.state.Site = s.siteOf(address)
	where := text.Line(title, 200) + " (" + text.Line(address, 300) + ")\n"
	switch s.Step.Action {
	case eval:
	case console:
		s.outcome.Text = where
		if len(s.page.news.lines) == 0 {
			s.outcome.Text += "Nothing has been logged, and no request has failed, since your last call."
		}
	case screenshot, pdf:
		file, err := s.page.capture(s.Step)
		if err != nil {
			return err
		}
		s.outcome.Files, s.outcome.Text = []core.File{file}, where+"Saved as "+s.Step.file()
		return shell.Put(ctx, s.machine(), s.For(), s.Step.file(), file.Data)
	default:
		o, err := s.page.outline()
		if err != nil {
			return err
		}
		s.outcome.Text = where + o.String()
		// On the task's own pages a model can show itself any address that it has made up.
		if !reachOf(s.browser).Own {
			s.outcome.Addresses = text.Addresses(strings.Join(append(o.links, address, o.String()), "\n"))
		}
	}
	return nil
}

// conclude gives the outcome. A failure is one too, since the stream has moved on and the page may have been read.
func (s *step) conclude(ctx context.Context, failure error) (job.Outcome, error) {
	o := s.outcome
	traffic, err := s.machine().Stdout(ctx, s.browser.Key, 0, 1)
	if err != nil {
		return o, err
	}
	if failure != nil {
		o = job.Outcome{Head: "browser failed", Code: -1, Text: failure.Error()}
		if s.Site != "" && strings.Contains(traffic.Refused, hostOf(s.Site)) {
			o.Text += "\n" + traffic.Refused
		}
	}
	// Its servers may have downloaded what the page shows.
	byServers := shell.Downloading(ctx, s.machine(), s.For())
	outside := !reachOf(s.browser).Own || traffic.Outside || byServers
	happened := ""
	if p := s.page; p != nil {
		s.state.Target, s.state.Session, s.state.Read = p.target, p.session, p.read
		outside = outside || slices.ContainsFunc(p.news.answered, func(address string) bool { return s.siteOf(address) != "" })
		happened = p.news.String()
	}
	if outside {
		o.Origins = core.FromWeb
	}
	whole := o.Text
	o.Then = func(tx *store.Tx, o *job.Outcome) {
		tx.SaveBrowser(s.state, s.ID)
		if len(whole) > shownText {
			id := tx.AddAttachment(s.Task.Ref(), s.From(s.Origins|o.Origins), core.File{Name: "page.txt", Type: "text/plain", Data: []byte(whole)})
			o.Text = text.Head(whole, shownText) + fmt.Sprintf("\n[cut; read(%s) has it all]", id)
		}
		o.Text = strings.TrimSpace(o.Text + "\n" + happened)
	}
	return o, nil
}
