package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"superagent/internal/app"
	"superagent/internal/core"
	"superagent/internal/model"
	"superagent/internal/model/scripted"
	"superagent/internal/retry"
	"superagent/internal/store"
)

// Bench is the scheduling experiments.
type Bench struct {
	// Models is nil for the scripted one.
	Models *Models
	Seed   uint64
	Runs   int
	// Speed is how much faster than life the stream, the work and the scripted model run.
	Speed float64
	// Progress hears a line now and then.
	Progress func(string)
}

// Result is one design's runs together. Times are in the stream's own seconds, and counts are for one run.
type Result struct {
	Design     Design  `json:"design"`
	P50        float64 `json:"p50"`
	P95        float64 `json:"p95"`
	Unfinished float64 `json:"unfinished"`
	Decisions  float64 `json:"router_decisions"`
	Calls      float64 `json:"model_calls"`
	Cached     float64 `json:"cached_tokens"`
	Uncached   float64 `json:"uncached_tokens"`
	Output     float64 `json:"output_tokens"`

	times, steps []float64
}

// Report is all that Bench measures.
type Report struct {
	Scripted bool     `json:"scripted"`
	Results  []Result `json:"results"`
	// The limit is each request's own duration, and a typical model call for each step and for the answer.
	LimitP50 float64 `json:"limit_p50"`
	LimitP95 float64 `json:"limit_p95"`
	Load     []Load  `json:"load"`
}

func percentile(all []float64, p int) float64 {
	if len(all) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(all))[(len(all)*p+99)/100-1]
}

// Designs runs the stream under the four designs side by side, Runs times over.
func (b Bench) Designs(ctx context.Context) (Report, error) {
	report := Report{Scripted: b.Models == nil, Results: make([]Result, len(designs))}
	for run := range b.Runs {
		b.Progress(
			fmt.Sprintf("run %d of %d, about %s", run+1, b.Runs, scaled(streamSpan+8*time.Minute, 1/b.Speed).Round(time.Second)),
		)
		group, ctx := errgroup.WithContext(ctx)
		for i, d := range designs {
			report.Results[i].Design = d
			group.Go(func() error { return b.run(ctx, uint64(run), &report.Results[i]) })
		}
		if err := group.Wait(); err != nil {
			return report, err
		}
	}
	for i := range report.Results {
		r := &report.Results[i]
		r.P50 = percentile(r.times, 50)
		r.P95 = percentile(r.times, 95)
	}
	requests, _ := stream(b.Seed)
	var limits []float64
	for _, r := range requests {
		if !r.cancelled {
			limits = append(limits, r.duration().Seconds()+float64(len(r.steps)+1)*percentile(report.Results[0].steps, 50))
		}
	}
	report.LimitP50 = percentile(limits, 50)
	report.LimitP95 = percentile(limits, 95)
	return report, nil
}

// timed is a model that tells of each call.
type timed struct {
	model.Model
	tell func(model.Answer, time.Duration)
}

func (t timed) Complete(ctx context.Context, r model.Request) (model.Answer, error) {
	began := time.Now()
	answer, err := t.Model.Complete(ctx, r)
	t.tell(answer, time.Since(began))
	return answer, err
}

// open starts a server under a design. tell hears of each session's model calls, one at a time.
func (b Bench) open(
	ctx context.Context,
	d Design,
	run uint64,
	requests []request,
	tell func(model.Answer, time.Duration),
) (s *server, err error) {
	models, stop := b.Models, func() {}
	if models == nil {
		p := &player{
			design:    d,
			asked:     map[int]string{},
			cancelled: map[int]bool{},
			taskOf:    func(trigger string) string { return s.taskOf(ctx, trigger) },
		}
		var url string
		if url, stop, err = (&scripted.Model{Script: p.play, Latency: latency(b.Speed, run)}).Serve(); err != nil {
			return nil, err
		}
		models = new(scriptedAt(url))
	}
	var mu sync.Mutex
	s, err = open(ctx, *models, d.options(requests, b.Speed, func(a *app.App) {
		get := a.Loop.Models
		a.Loop.Models = func(role core.SessionRole) model.Model {
			if role == core.TriageRole { // which is no session
				return get(role)
			}
			return timed{
				get(role),
				func(answer model.Answer, took time.Duration) { mu.Lock(); defer mu.Unlock(); tell(answer, took) },
			}
		}
	}))
	if err != nil {
		stop()
		return nil, err
	}
	shut := s.close
	s.close = func() { shut(); stop() }
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		prompt, _ := s.Commands.Settings.Get(tx.Snapshot, core.PromptSetting, string(core.RouterRole))
		prompt.Text = d.prompt(prompt.Text)
		_, err := s.Commands.Settings.Save(tx, prompt, "Priya")
		return err
	})
	if err != nil {
		s.close()
	}
	return s, err
}

func (s *server) taskOf(ctx context.Context, trigger string) (id string) {
	_, n := core.Ref(trigger).Split()
	_ = s.DB.Read(ctx, func(snap *store.Snapshot) error { // it fails only once the trial is over
		for _, t := range snap.TasksFrom(core.TriggerID(n)) {
			if t.State.Open() {
				id = t.ID.String()
			}
		}
		return nil
	})
	return id
}

// play posts each message at its time, and waits until all that follows is done.
func (b Bench) play(ctx context.Context, s *server, messages []message) (began time.Time, err error) {
	began = time.Now()
	for n, m := range messages {
		m.ID = fmt.Sprint(n)
		due := began.Add(scaled(m.at, 1/b.Speed))
		if wait := time.Until(due); wait > time.Second {
			err = s.await(ctx, func(*store.Snapshot) bool { return time.Until(due) < 50*time.Millisecond })
		}
		if err != nil || retry.Sleep(ctx, time.Until(due)) != nil {
			return began, cmp.Or(err, ctx.Err())
		}
		if _, err := s.post(ctx, m.Posted); err != nil {
			return began, err
		}
	}
	limit := time.Now().Add(max(scaled(3*time.Hour, 1/b.Speed), time.Minute))
	return began, s.await(ctx, func(snap *store.Snapshot) bool { return idle(snap) || time.Now().After(limit) })
}

func (b Bench) run(ctx context.Context, run uint64, r *Result) error {
	requests, messages := stream(b.Seed)
	s, err := b.open(ctx, r.Design, run, requests, func(answer model.Answer, took time.Duration) {
		if slices.ContainsFunc(answer.Turn.Calls, func(c model.Call) bool { return c.Name == workName }) {
			r.steps = append(r.steps, took.Seconds()*b.Speed)
		}
	})
	if err != nil {
		return err
	}
	defer s.close()
	began, err := b.play(ctx, s, messages)
	if err != nil {
		return err
	}
	share, told := 1/float64(b.Runs), s.messages()
	for _, asked := range requests {
		if asked.cancelled {
			continue
		}
		if i := slices.IndexFunc(told, func(m sent) bool { return strings.Contains(m.text, asked.code) }); i >= 0 {
			r.times = append(r.times, (scaled(told[i].at.Sub(began), b.Speed) - asked.at).Seconds())
		} else {
			r.Unfinished += share
		}
	}
	return s.DB.Read(ctx, func(snap *store.Snapshot) error {
		for _, u := range snap.UsageSince("") {
			r.Calls += share * float64(u.Calls)
			if u.Role == core.RouterRole {
				r.Decisions += share * float64(u.Calls)
			}
			r.Cached += share * float64(u.CacheRead)
			r.Uncached += share * float64(u.Input+u.CacheWrite)
			r.Output += share * float64(u.Output)
		}
		return nil
	})
}
