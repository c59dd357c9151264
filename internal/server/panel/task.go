package panel

import (
	"cmp"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/server/api"
	"superagent/internal/server/command"
	"superagent/internal/server/preview"
	"superagent/internal/state/budget"
	"superagent/internal/state/setting"
	"superagent/internal/store"
)

const (
	shownJobs  = 30
	mostJobs   = 1000
	shownTurns = 80
)

type taskView struct {
	core.Task
	steering
	Reading   string // the version of what it has read
	Retries   []core.Task
	Tab       string
	Cause     *event
	Mandate   string // the policy's text, for work that nobody asked for
	Threads   []place
	Helpers   []core.Task
	Approvals []approval
	Folders   []folder
	Spend     core.Spend
	Grants    []string
	Read      string // the origins of what it has read
	Files     []core.Attachment
	Jobs      []*job
	Diffs     []diff
	Script    transcript
	Previews  []store.Preview
	Budget    string
	Schedules []core.Schedule
	History   []core.Exchange
	Patch     *diff // the latest, beside its result
	Cut       bool  // it has more jobs than are shown
}

// steering is what a person needs in order to step into a task.
type steering struct {
	Seen, PausedBy string
	AwaitsBudget   bool
	Shown          []core.Attachment // with its question
}

func steeringOf(h *command.Reader, t core.Task) steering {
	s := steering{Seen: taskVersion(h, t), PausedBy: h.PausedBy(t), AwaitsBudget: awaitsBudget(h, t)}
	if t.Question != "" {
		s.Shown = findFiles(h, h.Snap.LastExchange(t.ID, core.QuestionAsked).Files)
	}
	return s
}

type place struct {
	ID   core.ThreadID
	Name string
}

// folder is where a task's files are on one machine. Only the server's own paths are known.
type folder struct{ Machine, Path string }

func taskPage(r *api.Request, h *command.Reader, t core.Task) (page, []*job) {
	v := taskView{
		Task:     t,
		steering: steeringOf(h, t),
		Reading:  readingVersion(h, t),
		Retries:  h.Retries(t),
		Tab:      cmp.Or(r.URL.Query().Get("tab"), either(t.Engine == "", "jobs", "transcript")),
		Spend:    h.Snap.Spend(t.Family().String()),
		Files:    h.FilesOf(t.ID.Ref()),
	}
	v.Grants, v.Read = h.Trust(t)
	v.History = historyOf(h, t)
	v.Schedules = slices.DeleteFunc(h.Snap.TaskSchedules(t.ID), func(s core.Schedule) bool { return !h.View.Sees(s.Label) })
	for _, u := range budget.Uses(h.Snap, h.Config, budget.Work{Space: t.Space, Task: core.Task{ID: t.Family()}}) {
		if u.Name == t.Family().String() {
			v.Budget = used(u)
		}
	}
	if patches := patchesOf(h, t); len(patches) > 0 && t.Result != "" && v.Tab != "changes" {
		v.Patch = new(diffOf(h, patches[len(patches)-1]))
	}
	if t.Person == r.Person {
		v.Previews = h.Snap.LivePreviews(t.ID)
	}
	if cause, err := command.Find[core.Trigger](h, t.Trigger.Ref()); err == nil {
		v.Cause = new(eventOf(h, cause))
	}
	if t.Policy != "" {
		policy, _ := h.Settings.Version(h.Snap, core.PolicySetting, t.Policy, t.PolicyVersion)
		v.Mandate = cmp.Or(policy.Text, setting.Unnamed.Text)
	}
	threads := append(h.Snap.Subscriptions(t.ID), t.Thread)
	slices.Sort(threads)
	for _, id := range slices.Compact(threads) {
		if _, err := h.Load(id.Ref()); err == nil {
			v.Threads = append(v.Threads, place{id, placeOf(h, id)})
		}
	}
	v.Helpers = slices.DeleteFunc(h.Snap.Family(t.Family()),
		func(member core.Task) bool { return member.Parent != t.ID || !h.View.Sees(member.Label) })
	for _, a := range h.Approvals() {
		if a.Task == t.Family() || h.Snap.Linked(a.ID.Ref(), core.SpeaksFor, t.ID.Ref()) {
			v.Approvals = append(v.Approvals, approvalOf(h, a))
		}
	}
	limit := shownJobs
	if r.URL.Query().Has("all") {
		limit = mostJobs
	}
	jobs := h.Snap.TaskJobs(t.ID, limit+1)
	v.Cut = len(jobs) > limit
	for _, j := range jobs[:min(len(jobs), limit)] {
		if !h.View.Sees(j.Label) {
			continue
		}
		v.Jobs = append(v.Jobs, &job{Job: j, Open: len(v.Jobs) == 0 || j.State != core.JobEnded})
		f := folder{Machine: j.Machine}
		if j.Machine == core.HostMachine && r.Fleet.Node == "" {
			f.Path = filepath.Join(r.Fleet.Dir, "work", "tasks", t.Folder)
		}
		if f.Machine != "" && !slices.Contains(v.Folders, f) {
			v.Folders = append(v.Folders, f)
		}
	}
	switch v.Tab {
	case "changes":
		v.Diffs, v.Jobs = changesOf(h, t), nil
	case "transcript":
		if s, err := command.Find[core.Session](h, t.Session.Ref()); err == nil {
			v.Script = transcriptOf(h, s.ID, s.Epoch, shownTurns)
		}
		v.Jobs = nil
	}
	return page{
		Name:    "task",
		Title:   t.Title,
		Section: "/work",
		Body:    taskHTML(v),
		Ticks:   t.State == core.Running && v.Tab == "jobs",
	}, v.Jobs
}

// outlinePage is an owner's view of someone's private task.
func outlinePage(h *command.Reader, t core.Task) page {
	body := outlineHTML(t, h.Snap.Spend(t.ID.String()), taskVersion(h, t))
	return page{Name: "task", Title: t.Title, Section: "/work", Body: body}
}

// historyOf merges the notes that a task was sent, here and in its threads, with its earlier results. The newest is first.
func historyOf(h *command.Reader, t core.Task) []core.Exchange {
	all := slices.DeleteFunc(h.Snap.Exchanges(t.ID), func(e core.Exchange) bool { return e.Text == "" && e.Person == "" })
	for _, said := range h.Snap.MembersWords(t.ID, shownMessages) {
		if h.View.Sees(said.Label) && said.Words() != "" {
			all = append(all, core.Exchange{Kind: core.NoteSent, Person: said.Person, Time: said.Received, Text: said.Words()})
		}
	}
	slices.SortStableFunc(all, func(a, b core.Exchange) int { return a.Time.Compare(b.Time) })
	slices.Reverse(all)
	return all
}

// coderOf names the coding agent that takes a task's steps.
func coderOf(t core.Task) string {
	name, on := config.SplitCoder(t.Engine)
	return name + either(on == core.HostMachine, "", " on "+on)
}

// openPreview vouches for a member at their preview's own host.
func openPreview(w http.ResponseWriter, r *api.Request) error {
	_, path, _ := strings.Cut(strings.TrimPrefix(r.URL.RequestURI(), "/preview/"), "/")
	return preview.Admit(w, r, cookieOf(r.Request), r.PathValue("name"), "/"+path)
}
