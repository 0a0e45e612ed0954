package acp

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// tool names a call, and keeps what it is from being replaced by what a request
// for permission says of it.
func (c *copilotConn) tool(call *call, p *toolCall) {
	first := call.name == ""
	if first {
		call.name = cmp.Or(c.session.takeName(call.ID), copilotName(call))
		call.Name = call.name
	} else if was := call.announced; was != nil {
		call.Kind, call.Title, call.Input, call.Command = was.Kind, was.Title, was.Input, was.Command
	}
	if call.name != call.kind && p.Input != nil {
		describeCopilotCall(&call.Action)
	}
	copilotOutput(call, p)

	switch _, replayed := call.turn.sink.(*replay); {
	case replayed || c.hub != nil && c.profile.hubCall(c.hub, call, p).sure:
	case call.ended():
		if c.gate.end(call.ID) && call.status == "completed" && !call.Inert {
			call.turn.sink.Emit(event.Notice{Topic: "leak", Text: "Copilot CLI ran " + call.Name +
				" without calling Reins's hook, which a managed policy may have turned off. Only its own prompts are gated."})
		}
	case first:
		c.gate.expect(call.Tool)
	}
}

// copilotName does without the session event. An MCP tool's title is its name,
// unless the model wrote it.
func copilotName(c *call) string {
	var input struct {
		Description string `json:"description"`
	}
	_ = wire.Unmarshal(c.Input, &input) // not every input is an object
	if c.kind == "other" && input.Description != c.Title {
		return c.Title
	}
	return cmp.Or(c.kind, "tool")
}

func describeCopilotCall(a *driver.Action) {
	copilotShape(a.Name).describe(a)
	switch a.Name {
	case "apply_patch":
		a.Paths, a.Diff = copilotPatch(a.Input)
	case "sql": // its database is the session's own, unless it opens another
		query := strings.ToLower(string(a.Input))
		a.Inert = !strings.Contains(query, "attach") && !strings.Contains(query, "vacuum")
	}
}

func copilotShape(tool string) toolShape {
	path := []string{"path"}
	switch tool {
	case "bash", "powershell":
		return toolShape{kind: event.Shell, targets: []string{"command"}}
	case "write_bash", "write_powershell":
		return toolShape{kind: event.Shell}
	case "view":
		return toolShape{kind: event.Read, targets: path}
	case "grep", "rg":
		return toolShape{kind: event.Read, targets: []string{"paths"}, searches: true}
	case "glob":
		return toolShape{kind: event.Read, targets: []string{"paths"}, searches: true, glob: "pattern"}
	case "create":
		return toolShape{kind: event.Edit, targets: path, after: "file_text"}
	case "edit", "str_replace", "str_replace_editor":
		return toolShape{kind: event.Edit, targets: path, before: "old_str", after: "new_str"}
	case "apply_patch":
		return toolShape{kind: event.Edit}
	case "web_fetch":
		return toolShape{kind: event.Fetch, targets: []string{"url"}}
	case "web_search":
		return toolShape{kind: event.Fetch}
	case "read_bash", "stop_bash", "list_bash", "read_powershell", "stop_powershell", "list_powershell",
		"task", "read_agent", "list_agents", "write_agent", "skill", "ask_user", "report_intent", "update_todo",
		"task_complete", "tool_search_tool", "tool_search_tool_regex", "fetch_copilot_cli_documentation":
		return toolShape{inert: true}
	}
	return toolShape{}
}

// copilotPatch returns the files that a patch names. It is the input, or its one argument.
func copilotPatch(input []byte) (paths []string, patch string) {
	if wire.Unmarshal(input, &patch) != nil {
		var arguments map[string]string
		if wire.Unmarshal(input, &arguments) != nil || len(arguments) != 1 {
			return nil, ""
		}
		patch = cmp.Or(arguments["input"], arguments["patch"])
	}
	for line := range strings.Lines(patch) {
		if header, ok := strings.CutPrefix(strings.TrimSpace(line), "*** "); ok {
			if _, path, ok := strings.Cut(header, ":"); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths, patch
}

// copilotOutput finds a call's output and exit code, live or final.
func copilotOutput(c *call, p *toolCall) {
	if c.Kind == event.Shell && p.Status == "" && p.Content != nil {
		c.status = "in_progress"
		c.readContent(p.Content)
	}
	var result struct {
		Content string `json:"content"`
		Message string `json:"message"`
		Parts   []struct {
			ExitCode *int `json:"exitCode"`
		} `json:"contents"`
	}
	if wire.Unmarshal(p.Output, &result) != nil {
		return
	}
	c.Output = cmp.Or(result.Message, c.Output, result.Content)
	for _, part := range result.Parts {
		if c.Kind == event.Shell && part.ExitCode != nil {
			c.ExitCode, c.Output = part.ExitCode, copilotTrailer().ReplaceAllString(c.Output, "")
		}
	}
}

var copilotTrailer = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<shellId: [^<>]*>$`) })
