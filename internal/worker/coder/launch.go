package coder

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	acp "github.com/coder/acp-go-sdk"

	"superagent/internal/config"
	"superagent/internal/core"
	"superagent/internal/job"
	"superagent/internal/session"
	"superagent/internal/state/inbox"
	"superagent/internal/state/task"
	"superagent/internal/store"
	"superagent/internal/tool/shell"
)

const toolName = task.CoderTool

// startPatience is how long an agent may take over each stage of its start.
const startPatience = 3 * time.Minute

// Kit has the tool that starts an agent. Only code calls it, but as a tool it is judged like any command.
func (e *Engine) Kit() session.Kit {
	tool := session.Outside(toolName, "Start the task's coding agent.", e.planLaunch, e.serve,
		job.Options{Origins: core.FromMember, Repeatable: true, Unordered: true, Unheard: true, Stop: e.windDown})
	tool.Internal = true
	return session.Kit{Worker: session.Always(tool)}
}

func (e *Engine) planLaunch(c *session.Call, _ struct{}, launch session.Launch[struct{}]) (session.Plan, error) {
	name, on := config.SplitCoder(c.Task.Engine)
	on, action, err := shell.On(c, on)
	if err == nil {
		err = e.Fleet.CheckCoderKeys(name, on)
	}
	return session.Plan{
		Needs:   session.Needs(action),
		Summary: fmt.Sprintf("Let the coding agent %q work on %s, running commands of its own in the sandbox", name, on),
		Do: func(tx *store.Tx) (session.Result, error) {
			return launch(tx, struct{}{}, session.Start{Machine: on, Summary: name, Otherwise: "It runs as %s."}), nil
		},
	}, err
}

// findJob takes up a job that an approval has started.
func (c *conversation) findJob() {
	if c.Process.Job != 0 {
		return
	}
	for _, j := range c.tx.LiveJobs(c.task().Session) {
		if j.Tool == toolName && !j.Stop {
			c.Process.Job, c.Asked = j.ID, 0
		}
	}
}

// launch starts the agent if there is something to tell it.
func (c *conversation) launch() {
	t := c.task()
	if !t.State.Open() || c.Newest <= c.Told {
		c.Asked = 0
		return
	}
	switch asked, _ := c.tx.Approval(c.Asked); {
	case c.Asked == 0:
	case slices.ContainsFunc(c.tx.SessionApprovals(t.Session), func(a core.Approval) bool { return a.ID == c.Asked }):
		if t.State == core.Running && !c.tx.HasUnread(t.Session) {
			task.Wait(c.tx, t.ID, core.ForApproval)
		}
		return
	case asked.State != core.Granted:
		c.Asked = 0
		c.fail(fmt.Sprintf("was not allowed on its machine: the request %s was %s", asked.ID, asked.State))
		return
	}
	if !c.mayWork() {
		return
	}
	if _, err := c.engine.Loop().Invoke(c.tx, c.session(), toolName, struct{}{}); err != nil {
		c.fail("could not be started: " + err.Error())
		return
	}
	for _, a := range c.tx.SessionApprovals(t.Session) {
		if a.Tool == toolName {
			c.Asked = a.ID
			task.Wait(c.tx, t.ID, core.ForApproval)
		}
	}
	c.findJob()
}

type checkoutArgs struct {
	Repo    string `json:"repo"`
	Machine string `json:"machine"`
}

// repositories are those that the task was given, or else the only one that there is.
func (c *conversation) repositories() []config.Source {
	all, grants := c.config.Sources(), c.tx.TaskGrants(c.task().Family())
	if len(all) == 1 {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(s config.Source) bool {
		return !slices.ContainsFunc(grants, func(g core.Grant) bool { return g.Kind == core.RepositoryPower && g.Name == s.Repo })
	})
}

// checkOut gets them while the agent starts. Any that would need an approval is left for the agent to ask for.
func (c *conversation) checkOut() {
	t, loop := c.task(), c.engine.Loop()
	if c.Session != "" || len(c.tx.Checkouts(t.Family())) > 0 || len(c.otherJobs()) > 0 {
		return
	}
	_, on := config.SplitCoder(t.Engine)
	for _, s := range c.repositories() {
		if args := (checkoutArgs{s.Repo, on}); loop.Allows(c.tx.Snapshot, c.session(), "checkout", args) {
			result, _ := loop.Invoke(c.tx, c.session(), "checkout", args) // if it fails, so will the agent's own call, which says why
			c.Process.Checkouts = append(c.Process.Checkouts, result.Job)
		}
	}
}

// prepare takes a started agent as far towards Ready as it can go without an answer from it.
func (c *conversation) prepare() {
	p := &c.Process
	checkingOut := slices.ContainsFunc(c.otherJobs(), func(j core.Job) bool { return slices.Contains(p.Checkouts, j.ID) })
	switch {
	case p.Phase == store.Preparing && !checkingOut:
		c.open()
	case p.Phase != store.Initializing && p.Phase != store.Opening:
	case c.job().Offline:
		p.Deadline = c.tx.Now.Add(startPatience)
	case c.tx.Now.After(p.Deadline):
		c.stop()
		c.stumble(fmt.Sprintf("did not answer within %v of its start; does its command speak the Agent Client Protocol?", startPatience))
	default:
		c.lookAgain(p.Deadline)
	}
}

// open begins the conversation, or loads it. An agent finds its conversations by their folder, so that stays.
func (c *conversation) open() {
	tools := toolServers(c.Process.ToolServer)
	if c.Session != "" {
		c.request(store.Opening, acp.AgentMethodSessionLoad,
			acp.LoadSessionRequest{SessionId: acp.SessionId(c.Session), Cwd: c.Dir, McpServers: tools})
		return
	}
	c.Dir, c.Context, c.Cost = c.Process.Folder, 0, 0
	here := job.CheckoutsOn(c.tx.Snapshot, c.task(), c.job().Machine)
	if len(here) == 1 && !path.IsAbs(here[0].Dir) { // there it finds the repository's guidance
		c.Dir = path.Join(c.Dir, here[0].Dir)
	}
	c.request(store.Opening, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: c.Dir, McpServers: tools})
}

// ended deals with the end of the agent's job.
func (c *conversation) ended(j core.Job) {
	p := c.Process
	if p.Phase == store.Working {
		c.closeTranscript()
	}
	c.Process = store.CoderProcess{}
	if !p.Loads && p.Phase >= store.Ready {
		c.beginAfresh()
	}
	t := c.task()
	how := cmp.Or(j.Output, "It said nothing.")
	switch {
	case !t.State.Open():
	case p.Phase == store.Launching && !j.Stop:
		c.fail("could not be started. " + how)
	case p.Phase == store.Working && !p.Turn.Interrupted, p.Phase < store.Ready && !j.Stop:
		c.stumble("stopped by itself, again and again. " + how)
	case p.Phase == store.Working:
		c.interrupted()
	case c.Newest <= c.Told && !c.tx.HasUnread(t.Session):
		task.EndTurn(c.tx, t.ID)
	}
}

// beginAfresh gives up the agent's own record of the conversation. The next prompt opens with a digest of ours.
func (c *conversation) beginAfresh() {
	c.Session = ""
	inbox.Refold(c.tx, c.task().Session)
	if c.Newest > c.Told {
		c.Told = c.Newest
		c.wakeWith("your earlier conversation could not be loaded. Go on from where you were")
	}
}
