package codex

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

var _ driver.HubClient = (*conn)(nil)

// omitKey lists the ways in which a server's tools are not to be offered.
const omitKey = "omit_tools_from"

// A hub is Reins's MCP server. Its Name is empty if there is none.
type hub struct{ driver.Hub }

func (c *conn) UseHub(h driver.Hub) { c.hub = hub{h} }

func (c *conn) HubTerms() driver.HubTerms {
	// Codex reads files through its shell.
	return driver.HubTerms{NoReader: !c.levers.readsFiles}
}

// tool returns our name for a tool as the hook has it, if it is the hub's.
func (h hub) tool(name string) (string, bool) {
	tool, ok := strings.CutPrefix(name, mcpName(h.Name, ""))
	return tool, ok && slices.Contains(h.Tools, tool)
}

// apart returns the hub under a name that none of servers answers to. Codex
// would merge two entries of one name, and the hook cannot tell apart names that
// differ only in punctuation.
func (h hub) apart(servers mcpServers) hub {
	stems := map[string]bool{}
	for name := range servers {
		stems[stem(name)] = true
	}
	if stems[""] { // the tools of such a server can spell any name that it foresees
		h.Name += "_" + strings.ToLower(rand.Text()[:8])
	}
	for stems[stem(h.Name)] {
		h.Name += "_hub"
	}
	return h
}

// stem returns what is sure to remain of a server's name in those of its tools.
func stem(server string) string {
	words := strings.FieldsFunc(strings.ToLower(server), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return strings.TrimPrefix(strings.Join(words, ""), "mcp")
}

// join adds the hub to a thread's servers, and switches off those it replaces.
func (h hub) join(servers mcpServers, layers []layer) {
	for name, entry := range servers {
		definesIt := func(l layer) bool { return l.Name.Type == "project" && l.servers()[name] != nil }
		if slices.Contains(h.Replaces, name) && !slices.ContainsFunc(layers, definesIt) {
			entry["enabled"] = false
		}
		omitsAlready := func(l layer) bool { return l.servers()[name][omitKey] != nil }
		if !h.KeepNative && entry[omitKey] == nil && !slices.ContainsFunc(layers, omitsAlready) {
			entry[omitKey] = []string{"deferred"} // Codex offers its search while any tool is deferred
		}
	}
	servers[h.Name] = table{
		"url":                         h.URL,
		"http_headers":                table{"Authorization": "Bearer " + h.Token},
		"required":                    true,
		"tool_timeout_sec":            patience,
		"default_tools_approval_mode": "approve",
		// Otherwise the tools hide behind a search, or in a script, which stops
		// waiting for a call after 30 seconds.
		omitKey: []string{"deferred", "code_mode"},
	}
}

// natives returns the settings for those of Codex's tools that the hub has too.
func (h hub) natives() table {
	if !h.KeepNative {
		return table{"agents.enabled": false, planSwitch: false, "skills.include_instructions": false}
	}
	return table{
		questionSwitch: true,
		// Codex otherwise asks only in its own plan mode.
		"features.default_mode_request_user_input": true,
		"suppress_unstable_features_warning":       true,
	}
}

// hubEvents returns what to report of a call to the hub: only that it never got
// there, since the hub logs the rest.
func hubEvents(it item) []event.Data {
	if it.Error.Message == "" {
		return nil
	}
	tool, _ := it.tool()
	tool.Name = it.Tool
	return []event.Data{event.ToolFailed(tool)}
}
