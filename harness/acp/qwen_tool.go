package acp

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// qwenTool takes a call's name from its _meta, and a command's own output from
// the report that the model gets.
func qwenTool(c *call, p *toolCall) {
	var meta struct {
		Name  string `json:"toolName"`
		Phase string `json:"phase"`
	}
	if wire.Unmarshal(p.Meta, &meta) == nil && meta.Name != "" {
		c.name, c.Name = meta.Name, meta.Name
	}
	c.unlogged = meta.Phase == "preparing" && !c.ended() // it has no arguments yet
	describeQwenCall(&c.Action)

	var result struct {
		Type   string `json:"type"`
		Output string `json:"output"`
		Error  string `json:"error"`
	}
	if wire.Unmarshal(p.Output, &result) == nil && result.Type == "shell_result" && c.ExitCode != nil && result.Error == "" {
		c.Output = result.Output
	}
}

func qwenHubCall(h *driver.Hub, name string) hubMatch {
	return matchHubAfter(h, "mcp__"+h.Name+"__", name)
}

func qwenShape(tool string) toolShape {
	file, folder := []string{"file_path"}, []string{"path"}
	switch tool {
	case "run_shell_command", "monitor":
		return toolShape{kind: event.Shell, targets: []string{"command"}, dir: "directory"}
	case "read_file", "zoom_image", "display_image":
		return toolShape{kind: event.Read, targets: file}
	case "grep_search", "list_directory":
		return toolShape{kind: event.Read, targets: folder, searches: true}
	case "glob":
		return toolShape{kind: event.Read, targets: folder, searches: true, glob: "pattern"}
	case "write_file":
		return toolShape{kind: event.Edit, targets: file, after: "content"}
	case "edit":
		return toolShape{kind: event.Edit, targets: file, before: "old_string", after: "new_string"}
	case "notebook_edit":
		return toolShape{kind: event.Edit, targets: []string{"notebook_path"}}
	case "web_fetch":
		return toolShape{kind: event.Fetch, targets: []string{"url"}}
	case "web_search":
		return toolShape{kind: event.Fetch}
	case "agent", "list_agents", "send_message", "task_stop", "skill", "todo_write", "tool_search",
		"get_goal", "update_goal", "record_artifact", "report_findings":
		return toolShape{inert: true}
	}
	return toolShape{}
}

// describeQwenCall adds to a tool's shape that a subagent in a worktree makes one.
func describeQwenCall(a *driver.Action) {
	qwenShape(a.Name).describe(a)
	var input struct {
		Isolation string `json:"isolation"`
	}
	if a.Name == "agent" && wire.Unmarshal(a.Input, &input) == nil && input.Isolation == "worktree" {
		a.Kind, a.Inert = event.Edit, false
	}
}
