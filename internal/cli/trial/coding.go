package trial

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"superagent/internal/app"
	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/install/datadir"
	"superagent/internal/job"
	"superagent/internal/machine"
	"superagent/internal/retry"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/text"
	"superagent/internal/tool/shell"
)

// Each exercise is a folder with a request, the files that a Worker starts from, and a test that it never sees.
//
//go:embed exercises/*/*.md exercises/*/*.py
var exercises embed.FS

const (
	requestFile = "request.md"
	testFile    = "judge.py"
	// exerciseTime is how long one may take.
	exerciseTime = 15 * time.Minute
)

// Workshop gives tasks to the engines of an installation, on a scratch server on this host.
type Workshop struct {
	Config *config.Config
	Getenv func(string) string
	// Data is the installation's folder, which no job may read, and Stored are its stored secrets.
	Data   datadir.Data
	Stored []machine.Secret
}

// Attempt is one engine's work on one exercise.
type Attempt struct {
	Engine   string  `json:"engine"`
	Exercise string  `json:"exercise"`
	Passed   bool    `json:"passed"`
	Why      string  `json:"why,omitempty"` // it did not
	Seconds  float64 `json:"seconds"`
	Tokens   int64   `json:"tokens"` // as a budget counts them
	Cost     float64 `json:"cost"`
}

// Attempts are the results of a comparison.
type Attempts struct {
	Attempts []Attempt `json:"attempts"`
}

// Print writes them as a table.
func (all Attempts) Print(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "ENGINE\tTASK\tSECONDS\tTOKENS\tCOST\tRESULT")
	for _, a := range all.Attempts {
		result := "passed"
		if !a.Passed {
			result = "failed: " + text.Line(a.Why, 160)
		}
		fmt.Fprintf(w, "%s\t%s\t%.0f\t%d\t%.2f\t%s\n", a.Engine, a.Exercise, a.Seconds, a.Tokens, a.Cost, result)
	}
	_ = w.Flush() // there is nowhere else to say so
}

func (w Workshop) open(ctx context.Context, engine string) (*server, error) {
	if _, listed := machine.FindCoder(w.Config.HostCoders(), engine); !listed && engine != machine.OwnCoder {
		return nil, fmt.Errorf("no coding agent of this host is named %q; there are %s", engine,
			strings.Join(append(machine.CoderNames(w.Config.HostCoders()), machine.OwnCoder), ", "))
	}
	models := Models{Getenv: w.Getenv} // the Router is given none, since nobody hears the reports
	if engine == machine.OwnCoder {
		if models.Worker = w.Config.Models.For(core.WorkerRole); models.Worker == nil {
			return nil, errors.New("no model is configured for our own Worker; name one under `models`")
		}
	}
	s, err := open(ctx, models, app.Options{Amend: func(c *config.Config) {
		c.Coders, c.Secrets, c.Host = w.Config.Coders, w.Config.Secrets, w.Config.Host
		c.Host.Read, c.Host.Write = slices.Concat(c.Host.Write, c.Host.Read), nil
		c.Host.Hide = append([]string{string(w.Data)}, c.Host.Hide...)
	}})
	for i := 0; err == nil && i < len(w.Stored); i++ {
		if err = s.Secrets.Store(w.Stored[i]); err != nil {
			s.close()
		}
	}
	return s, err
}

// Greet has a coding agent answer one prompt, which tries its program, its sandbox and its key.
func (w Workshop) Greet(ctx context.Context, coder string) error {
	s, err := w.open(ctx, coder)
	if err != nil {
		return err
	}
	defer s.close()
	t, err := s.work(ctx, coder, "This is a test of your connection. Use no tool, and answer with the word OK.", nil, 3*time.Minute)
	if err == nil && t.State != core.Done {
		err = errors.New(text.Line(t.Result, 1000))
	}
	return err
}

// Compare gives each engine every exercise, and judges the work by its tests.
func (w Workshop) Compare(ctx context.Context, engines []string, progress func(Attempt)) (all Attempts, _ error) {
	folders, _ := exercises.ReadDir("exercises") // they are built in
	for _, engine := range engines {
		s, err := w.open(ctx, engine)
		if err != nil {
			return all, err
		}
		defer s.close()
		for _, folder := range folders {
			a, err := s.attempt(ctx, engine, folder.Name())
			if err != nil {
				return all, err
			}
			progress(a)
			all.Attempts = append(all.Attempts, a)
		}
	}
	return all, nil
}

func (s *server) attempt(ctx context.Context, engine, name string) (Attempt, error) {
	files := map[string][]byte{}
	paths, _ := fs.Glob(exercises, "exercises/"+name+"/*") // the pattern is well formed
	for _, file := range paths {
		files[path.Base(file)], _ = exercises.ReadFile(file)
	}
	request, test := string(files[requestFile]), files[testFile]
	delete(files, requestFile)
	delete(files, testFile)
	began := time.Now()
	t, err := s.work(ctx, engine, request+"\nThe files are in your folder. There is nothing to commit.", files, exerciseTime)
	a := Attempt{Engine: engine, Exercise: name, Seconds: time.Since(began).Seconds()}
	if err != nil {
		return a, err
	}
	of := job.Run{Of: t}.For()
	if err := shell.Put(ctx, s.Fleet.Host, of, testFile, test); err != nil {
		return a, err
	}
	judged, err := shell.Execute(ctx, s.Fleet.Host, machine.Command{Key: t.Folder + "-judge", Task: of,
		Script: "python3 -B " + testFile, Timeout: time.Minute})
	const noProgram = 127
	if err != nil || judged.Code == noProgram {
		return a, cmp.Or(err, errors.New("the exercises need python3, which jobs do not find on this host"))
	}
	lines := strings.Split(strings.TrimSpace(judged.Text), "\n")
	if a.Passed = judged.Code == 0; !a.Passed {
		a.Why = cmp.Or(lines[len(lines)-1], judged.Head)
	}
	if !a.Passed && t.State == core.Failed {
		a.Why = t.Result
	}
	return a, s.DB.Read(ctx, func(snap *store.Snapshot) error {
		spent := snap.Spend(t.ID.String())
		a.Tokens, a.Cost = spent.Tokens, spent.Money
		return nil
	})
}

// work runs a task until it has ended, needs a person, or is out of time. Its jobs are over by then.
func (s *server) work(ctx context.Context, engine, request string, files map[string][]byte, limit time.Duration) (t core.Task, err error) {
	if engine == machine.OwnCoder {
		engine = ""
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		key := fmt.Sprint("request", len(tx.Tasks(0, 100)))
		asked, _ := tx.Trigger(s.Intake.Take(tx, "chat", core.Event{Key: key, Message: key, Place: core.Place{Key: key},
			Author: core.Account{ID: "Priya"}, Text: request, History: true}))
		t = task.Start(tx, core.Task{Label: asked.Label, Title: text.Line(request, 60), Trigger: asked.ID, Thread: asked.Thread,
			Person: asked.Person, Engine: engine})
		task.SetPaused(tx, t.ID, true)
		return nil
	})
	for name, data := range files {
		err = errors.Join(err, shell.Put(ctx, s.Fleet.Host, job.Run{Of: t}.For(), name, data))
	}
	if err == nil {
		err = s.DB.Write(ctx, func(tx *store.Tx) error { task.SetPaused(tx, t.ID, false); return nil })
	}
	for end, over := time.Now().Add(limit), false; err == nil && !over; {
		err = errors.Join(retry.Sleep(ctx, 50*time.Millisecond), s.DB.Write(ctx, func(tx *store.Tx) error {
			t, _ = tx.Task(t.ID)
			session, _ := tx.Session(t.Session)
			stuck := t.Question != "" || t.Awaits == core.ForApproval || t.Awaits == core.ForBudget || session.Failures > 2
			if t.State.Open() && (stuck || tx.Now.After(end)) {
				task.End(tx, t.ID, core.Failed, cmp.Or(t.Question, fmt.Sprintf("It had no result after %v.", tx.Now.Sub(t.Created).Round(time.Second))))
			}
			over = !t.State.Open() && len(tx.FamilyJobs(t.ID)) == 0
			return nil
		}))
	}
	return t, err
}
