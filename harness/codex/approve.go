package codex

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// check decides a call for the hook.
func (c *conn) check(ctx context.Context, call call) driver.Verdict {
	if tool, ours := c.hub.tool(call.Name); ours {
		c.pass(item{Type: "mcpToolCall", ID: call.ID, Tool: tool, Arguments: call.Input, ofHub: true})
		return driver.Verdict{Allow: true}
	}
	action := call.action(vet.Home(c.cfg.Harness))
	origin := c.origin(call.Turn)
	if origin == nil {
		return driver.Verdict{Reason: "No run is in progress."}
	}
	if action.Kind == event.Shell { // Codex reports no item for a command that its sandbox refuses
		origin.sink.Emit(event.ToolStarted(action.Tool))
	}
	verdict := c.authorize(ctx, call.Thread, action)
	if verdict.Allow && call.Name == asyncQuestionTool {
		return c.askAhead(ctx, origin, call)
	}
	if !verdict.Allow {
		action.Input, action.Output = nil, verdict.Reason
		origin.sink.Emit(event.ToolFailed(action.Tool))
	}
	return verdict
}

// authorize asks the latest turn, since a script may outlive the turn that
// started it.
func (c *conn) authorize(ctx context.Context, thread string, action driver.Action) driver.Verdict {
	t := c.origin("")
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()

	// Otherwise a script stops waiting for its call, and the model goes on
	// while a person is still deciding.
	c.tell("thread/increment_elicitation", table{"threadId": thread})
	defer c.tell("thread/decrement_elicitation", table{"threadId": thread})

	action.Sandboxed = c.levers.sandboxed && action.Kind == event.Shell
	verdict := t.sink.Authorize(ctx, action)
	if !verdict.Allow || ctx.Err() != nil {
		return driver.Verdict{Reason: cmp.Or(verdict.Reason, "The call was not allowed.")}
	}
	if !action.Inert { // of which Codex asks nothing
		c.clear(action.Tool)
	}
	if action.Sandboxed {
		c.sandboxNotice.Do(func() {
			t.sink.Emit(event.Notice{
				Topic: "sandbox",
				Text:  "Commands run in Codex's read-only sandbox, with no network and no temporary files.",
			})
		})
	}
	return verdict
}

// tell sends a request whose outcome changes nothing for us. If app-server is
// gone, the turn finds out by itself.
func (c *conn) tell(method string, params table) {
	_ = c.server.Go(method, params, func(wire.Message) {})
}

// A question is a request from Codex.
type question struct {
	Thread string `json:"threadId"`
	Item   string `json:"itemId"`
	Kind   string `json:"kind"`
	Dir    string `json:"cwd"`
	Server string `json:"serverName"`
	Meta   struct {
		Kind string `json:"codex_approval_kind"`
		Tool string `json:"tool_name"`
	} `json:"_meta"`

	Form []formField `json:"questions"`
	// These are of an MCP server's own request.
	Mode    string   `json:"mode"`
	Message string   `json:"message"`
	Schema  wire.Raw `json:"requestedSchema"`
	URL     string   `json:"url"`
}

// answer replies to a request. It may wait for a person.
func (c *conn) answer(ctx context.Context, m wire.Message) error {
	var q question
	_ = wire.Unmarshal(m.Params, &q) // what cannot be read is declined
	switch m.Method {
	case "item/commandExecution/requestApproval", "item/fileChange/requestApproval":
		// Input to a terminal is approved under its command's id.
		return c.server.Reply(m.ID, table{"decision": decision(q.Kind != "writeStdin" && c.approve(ctx, q))})
	case "mcpServer/elicitation/request":
		if q.Meta.Kind != "mcp_tool_call" {
			return c.server.Reply(m.ID, c.elicit(ctx, q))
		}
		q.Item = c.runningCall(mcpName(q.Server, q.Meta.Tool))
		return c.server.Reply(m.ID, table{"action": decision(c.approve(ctx, q)), "content": table{}})
	case "item/tool/requestUserInput":
		return c.server.Reply(m.ID, c.fillIn(ctx, q.Form))
	case "item/permissions/requestApproval":
		return c.server.Reply(m.ID, table{"permissions": table{}, "scope": "turn"})
	}
	return c.server.Refuse(m.ID, wire.MethodNotFound, "Reins does not serve "+m.Method)
}

func decision(allow bool) string {
	if allow {
		return "accept"
	}
	return "decline"
}

// approve confirms what the gate has allowed. It asks afresh about a call that
// missed the gate, or a patch that touches more than the gate saw.
func (c *conn) approve(ctx context.Context, q question) bool {
	tool, cleared := c.call(q.Item)
	if tool.ID == "" || c.origin("") == nil {
		return false
	}
	unseen := func(path string) bool { return !slices.Contains(cleared.Paths, path) }
	if cleared.ID != "" && (cleared.Kind != event.Edit || !slices.ContainsFunc(tool.Paths, unseen)) {
		return true
	}
	return c.authorize(ctx, q.Thread, driver.Action{Tool: tool, Dir: q.Dir}).Allow
}
