package coder

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	acp "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"superagent/internal/core"
	"superagent/internal/install/version"
	"superagent/internal/machine/bridge"
	"superagent/internal/session"
	"superagent/internal/store"
)

// This file is our side of MCP. As with the agent's own protocol, the SDK gives the types and the row keeps the state.

const (
	serverName = "superagent"
	reportTool = "report"
	// mcpVersion is the revision that we answer with. It is the newest that all three known agents speak.
	mcpVersion = "2025-06-18"
	// longestCall is under the minute after which agents give a call up.
	longestCall = 45 * time.Second
)

// readyTools does the slow part of a message for our tools, and gives the part that belongs in the commit.
func (e *Engine) readyTools(ctx context.Context, id core.SessionID, outer message) func(*conversation) {
	var from bridge.Tools
	var m message
	if json.Unmarshal(outer.Params, &from) != nil || json.Unmarshal(from.Message, &m) != nil || m.ID == nil || m.Method == "" {
		return nil
	}
	answer := message{ID: m.ID}
	switch m.Method {
	case "initialize":
		answer.Result = session.Marshal(mcp.InitializeResult{ProtocolVersion: mcpVersion,
			Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
			ServerInfo:   &mcp.Implementation{Name: serverName, Version: version.Version()}})
	case "ping":
		answer.Result = json.RawMessage("{}")
	case "tools/list":
		var list mcp.ListToolsResult
		for _, t := range e.Loop().ExternalTools() {
			list.Tools = append(list.Tools, &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema()})
		}
		answer.Result = session.Marshal(list)
	case "tools/call":
		call := mcp.CallToolParamsRaw{Arguments: json.RawMessage("{}")}
		_ = json.Unmarshal(m.Params, &call) // with no name, it is told which tools there are
		do := e.Loop().Ready(ctx, id, call.Name, call.Arguments)
		return func(c *conversation) {
			w := store.AwaitedCall{Client: from.Client, Request: m.ID, Tool: call.Name, Args: call.Arguments}
			if !c.holdBack(w) {
				c.call(w, do)
			}
		}
	default:
		answer.Error = acp.NewMethodNotFound(m.Method)
	}
	return func(c *conversation) { c.answerClient(from.Client, answer) }
}

// holdBack keeps a call that may depend on the agent's files until its own commands and edits have ended. Agents
// run the calls of one answer side by side, and a commit would miss what the others are still writing.
func (c *conversation) holdBack(w store.AwaitedCall) bool {
	turn := &c.Process.Turn
	changes := []acp.ToolKind{acp.ToolKindExecute, acp.ToolKindEdit, acp.ToolKindMove, acp.ToolKindDelete}
	for _, own := range turn.Running {
		if !own.Outlasted && !isOurs(own) && slices.Contains(changes, acp.ToolKind(own.Kind)) {
			w.After = append(w.After, own.ID)
		}
	}
	depends := func(t session.Tool) bool {
		usesFiles := t.Job != nil && !t.Job.Unordered
		return t.Name == w.Tool && t.Load == nil && (t.Claims || usesFiles)
	}
	if w.After == nil || !slices.ContainsFunc(c.engine.Loop().ExternalTools(), depends) {
		return false
	}
	w.Until = c.tx.Now.Add(longestCall)
	turn.Waits = append(turn.Waits, w)
	return true
}

// release makes a call that was held back once its way is free, and reports whether it is still held.
func (c *conversation) release(w store.AwaitedCall) (held bool) {
	running, gaveUp := c.Process.Turn.Running, false
	for i := range running {
		switch {
		case !slices.Contains(w.After, running[i].ID):
		case w.Until.After(c.tx.Now):
			return true
		default: // it may be a server, which never ends
			running[i].Outlasted, gaveUp = true, true
		}
	}
	if gaveUp {
		c.refuseCall(w, "a command of yours is still running. Call again when it has ended, or now if it changes no file")
	} else {
		c.call(w, c.engine.Loop().Ready(context.Background(), c.task().Session, w.Tool, w.Args)) // such a tool loads nothing
	}
	return false
}

func (c *conversation) refuseCall(w store.AwaitedCall, why string) {
	c.answerCall(w, session.Answer{CallResult: core.CallResult{Failed: true, Text: "Error: not done, since " + why}})
}

// call makes a call and answers it, or leaves it to its job to answer.
func (c *conversation) call(w store.AwaitedCall, do func(*store.Tx) session.Answer) {
	turn := &c.Process.Turn
	if c.Process.Phase != store.Working || turn.Interrupted || c.halted() {
		c.refuseCall(w, "your turn is over")
		return
	}
	c.Told = c.Newest
	answer := do(c.tx)
	// A report of progress has a result to read, and one of a result or a question has none.
	turn.Reported = turn.Reported || w.Tool == reportTool && answer.Mute
	if answer.Job == 0 || answer.Wait == 0 && !answer.Long {
		c.answerCall(w, answer)
		return
	}
	w.Job, w.Text, w.After, w.Args = answer.Job, answer.Text, nil, nil
	if w.Until.IsZero() {
		w.Until = c.tx.Now.Add(longestCall)
	}
	turn.Waits = append(turn.Waits, w)
}

// answerWaits answers the calls whose jobs have ended, or have taken too long.
func (c *conversation) answerWaits() {
	turn := &c.Process.Turn
	waits := turn.Waits
	turn.Waits = nil
	for _, w := range waits {
		if w.After != nil && c.release(w) || w.After == nil && !c.answerByJob(w) {
			turn.Waits = append(turn.Waits, w)
		}
	}
}

func (c *conversation) answerByJob(w store.AwaitedCall) (answered bool) {
	answer, ended := c.engine.Loop().TakeJob(c.tx, c.task().Session, w.Job)
	if !ended && w.Until.After(c.tx.Now) && c.task().State.Open() {
		return false
	} else if !ended {
		answer.Text = w.Text
	}
	c.answerCall(w, answer)
	return true
}

// isOurs reports whether a running call is one to our own tools, which Codex gives as a command with their server's name.
func isOurs(call store.RunningCall) bool { return gjson.Get(call.Input, "server").Str == serverName }

func (c *conversation) answerCall(w store.AwaitedCall, answer session.Answer) {
	result := mcp.CallToolResult{IsError: answer.Failed, Content: []mcp.Content{&mcp.TextContent{Text: answer.Text}}}
	for _, image := range answer.Images {
		result.Content = append(result.Content, &mcp.ImageContent{Data: image.Data, MIMEType: image.Type})
	}
	c.answerClient(w.Client, message{ID: w.Request, Result: session.Marshal(result)})
}

func (c *conversation) answerClient(client string, m message) {
	line, _ := bridge.Line(bridge.ToolsMethod, bridge.Tools{Client: client, Message: m.line()}) // it is our own JSON
	c.send(line)
}
