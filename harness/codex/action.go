package codex

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// Codex's names for its tools, as the model knows them.
const (
	shellTool = "exec_command"
	patchTool = "apply_patch"
	imageTool = "view_image"
)

// bookkeeping reports whether a tool touches nothing outside Codex. The hook
// joins a namespace and a name with nothing between them. Whatever a subagent
// does is gated in its turn.
func bookkeeping(name string) bool {
	switch name {
	case "update_plan", "request_user_input", asyncQuestionTool, "tool_search", "list_agent_models", "send_message_to_user_async",
		"list_mcp_resources", "list_mcp_resource_templates", "clocksleep", "clockcurr_time":
		return true
	}
	switch withoutNamespace(name) {
	case "spawn_agent", "wait_agent", "list_agents", "interrupt_agent", "resume_agent", "close_agent",
		"send_message", "send_input", "followup_task":
		return true
	}
	return false
}

// withoutNamespace returns a subagent tool's own name, for rules to match.
func withoutNamespace(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "collaboration"), "multi_agent_v1")
}

// action says what the call would do. Codex reads a leading ~ as home.
func (c call) action(home string) driver.Action {
	resolve := func(path string) string {
		if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
			return filepath.Join(home, rest)
		}
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(c.Dir, path)
	}
	var input map[string]wire.Raw       // so that one of the wrong type hides no other
	_ = wire.Unmarshal(c.Input, &input) // other tools have other inputs
	text := func(name string) (value string) {
		_ = wire.Unmarshal(input[name], &value) // Codex refuses a call that lacks it
		return value
	}

	tool := event.Tool{ID: c.ID, Kind: event.Other, Name: withoutNamespace(c.Name), Input: json.RawMessage(c.Input)}
	switch c.Name {
	case "Bash":
		tool.Kind, tool.Name, tool.Command = event.Shell, shellTool, text("command")
	case patchTool:
		tool.Kind = event.Edit
		tool.Paths, tool.Diff = previewPatch(text("command"), resolve)
	case imageTool:
		tool.Kind, tool.Paths = event.Read, []string{resolve(text("path"))}
	case "webrun":
		tool.Kind = event.Fetch
	}
	return driver.Action{Tool: tool, Dir: c.Dir, Inert: bookkeeping(c.Name)}
}

// previewPatch returns the files that a patch names, and the patch in unified
// form but for its line numbers, which only applying it would tell. It takes
// every line that Codex might for a header.
func previewPatch(patch string, resolve func(string) string) (paths []string, diff string) {
	var out strings.Builder
	var from, to string // the header, held back in case the file moves
	flush := func() {
		if from != "" {
			out.WriteString(diffHeader(from, to))
			from = ""
		}
	}
	for line := range strings.Lines(patch) {
		directive, isDirective := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, name, named := strings.Cut(directive, ": ")
		path := resolve(name)
		switch {
		case isDirective && verb == "Move to" && named:
			to, paths = path, append(paths, path)
		case isDirective && strings.HasSuffix(verb, " File") && named:
			flush()
			from, to, paths = path, path, append(paths, path)
			switch verb {
			case "Add File":
				from = noFile
			case "Delete File":
				to = noFile
			}
		case !strings.HasPrefix(line, "*** "):
			flush()
			out.WriteString(line)
		}
	}
	flush()
	return paths, out.String()
}
