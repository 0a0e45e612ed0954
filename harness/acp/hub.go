package acp

import (
	"cmp"
	"slices"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

var (
	_ driver.HubClient    = (*conn)(nil)
	_ driver.NameReserver = (*conn)(nil)
)

// defaultPatience is under the minute at which MCP's TypeScript SDK gives up.
const defaultPatience = 45 * time.Second

// provenPatience is how long both Copilot CLI and Qwen Code were seen to wait for
// a call that reports progress.
const provenPatience = 10 * time.Minute

func (c *conn) ReservedNames() []string { return c.profile.reserved }

func (c *conn) UseHub(h driver.Hub) { c.hub = &h }

func (c *conn) HubTerms() driver.HubTerms {
	// Before Open, a built-in agent is known to take the hub.
	takes := c.launch.hasHub || c.profile.takesHTTP || c.agent.Can.MCP.HTTP || c.rpc == nil && c.profile.extend != nil
	return driver.HubTerms{
		Unreachable: c.hub == nil || c.launch.noHub || !takes,
		Patience:    cmp.Or(c.profile.patience, defaultPatience),
	}
}

// reachableHub returns the hub if the agent is given it, and otherwise nil.
func (c *conn) reachableHub() *driver.Hub {
	if c.HubTerms().Unreachable {
		return nil
	}
	return c.hub
}

// mcpServers returns the servers that a session is to connect to.
func (c *conn) mcpServers() []object {
	h := c.reachableHub()
	if h == nil || c.launch.hasHub {
		return nil
	}
	return []object{{
		"type": "http", "name": h.Name, "url": h.URL,
		"headers": []object{{"name": "Authorization", "value": "Bearer " + h.Token}},
	}}
}

// A hubMatch says which of the hub's tools a call seems to be of, if any.
type hubMatch struct {
	tool string
	// sure is set if it can be of no other tool. Only then does it skip the gate.
	sure bool
}

// recognise updates c.hub after p, and reports whether to keep the call out of
// the log. One that is in doubt is held back only until it starts or fails.
func (c *call) recognise(p *toolCall) (hide bool) {
	h, match := c.turn.hub, c.turn.profile.hubCall
	if h == nil {
		return false
	}
	if match == nil {
		match = matchHubByName
	}
	c.hub = match(h, c, p)
	switch {
	case c.hub.tool == "" || c.announced != nil:
		return false
	case c.hub.sure:
		return true
	case c.status == "failed": // before it reached any server
		c.Name = c.hub.tool
	}
	return c.status == "" || c.status == "pending"
}

// matchHubByName takes a call's name, or failing that its title, in the forms
// that agents give an MCP tool. A lone "_" is no separator, as it would let the
// server "reins_tool" pass off its "call".
func matchHubByName(h *driver.Hub, c *call, _ *toolCall) hubMatch {
	// The model writes the titles of commands, edits and the like.
	if c.name == "" && !slices.Contains([]string{"", "other"}, c.kind) ||
		c.Kind == event.Shell || c.Diff != "" || len(c.Paths) > 0 {
		return hubMatch{}
	}
	label := cmp.Or(c.name, c.Title)
	for _, separator := range []string{"__", "/", ".", ":", ": ", "-"} {
		for _, prefix := range []string{"", "mcp" + separator} {
			if tool := hubToolAfter(h, prefix+h.Name+separator, label); tool != "" {
				return hubMatch{tool, true}
			}
		}
	}
	return hubMatch{}
}

// hubToolAfter returns the hub's tool that label names after prefix, if any.
func hubToolAfter(h *driver.Hub, prefix, label string) string {
	if i := slices.IndexFunc(h.Tools, func(tool string) bool { return prefix+tool == label }); i >= 0 {
		return h.Tools[i]
	}
	return ""
}

// isHubTool reports whether name is that of one of the hub's tools, where an MCP
// tool is called prefix, server, "__", tool.
func (m *mapper) isHubTool(prefix, name string) bool {
	return m.hub != nil && matchHubAfter(m.hub, prefix+m.hub.Name+"__", name).sure
}

// matchHubAfter is for an agent that has one way to name a server's tool.
func matchHubAfter(h *driver.Hub, prefix, name string) hubMatch {
	tool := hubToolAfter(h, prefix, name)
	return hubMatch{tool, tool != ""}
}
