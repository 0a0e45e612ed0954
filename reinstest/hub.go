package reinstest

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	hubServer     = "reins"
	hubDispatcher = "tool_call"
	hubStarter    = "agent_start"
)

// dispatch calls a tool that the hub does not list.
func dispatch(name, args string) intent {
	var value any = json.RawMessage(args)
	if !json.Valid([]byte(args)) { // the hub is to refuse it
		value = args
	}
	input := marshal(object{"tool": name, "args": value})
	return func(r *request) call {
		if t, ok := r.declared("mcp__" + hubServer + "__" + hubDispatcher); ok { // Qwen Code has a tool_call too
			return t.call(input)
		}
		return named(hubDispatcher, input)(r)
	}
}

// indexes reports whether the hub has named the tool among those that it does not
// list. Its index is in the instructions or, where a harness takes none, in a prompt.
func (r *request) indexes(name string) bool {
	has := func(text string) bool {
		_, primer, _ := strings.Cut(text, `The MCP server "`+hubServer+`"`)
		_, index, _ := strings.Cut(primer, "\nTools:\n")
		index, _, _ = strings.Cut(index, "\n\n")
		return slices.Contains(strings.Fields(strings.ReplaceAll(index, ",", " ")), name)
	}
	return name != hubDispatcher && (has(r.System) || slices.ContainsFunc(r.Messages, func(m Message) bool { return has(m.Text) }))
}
