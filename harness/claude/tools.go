package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// toolInput has the fields of the built-in tools' inputs that say what they do.
type toolInput struct {
	Description string `json:"description"`
	Command     string `json:"command"`
	File        string `json:"file_path"`
	Notebook    string `json:"notebook_path"`
	Path        string `json:"path"`
	Pattern     string `json:"pattern"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Skill       string `json:"skill"`
	Isolation   string `json:"isolation"`
	Socket      struct {
		URL string `json:"url"`
	} `json:"ws"`
}

// describe says what a call would do. A tool that it does not know is of kind
// other, so it asks.
func describe(id, name string, input wire.Raw, home string) driver.Action {
	a := driver.Action{Tool: event.Tool{ID: id, Kind: event.Other, Name: name, Input: json.RawMessage(input)}}
	var in toolInput
	understood := wire.Unmarshal(input, &in) == nil
	if !understood {
		in = toolInput{} // half of a call is no ground to allow it
	}
	paths := func(path string) []string {
		if path == "" || !understood {
			return nil
		}
		return []string{expandHome(path, home)}
	}
	switch name {
	case "Bash", "PowerShell", "Monitor":
		a.Kind, a.Command, a.Title = event.Shell, in.Command, in.Description
		if name == "Monitor" && in.Command == "" && in.Socket.URL != "" {
			a.Kind, a.URL = event.Fetch, in.Socket.URL
		}
	case "Read":
		a.Kind, a.Paths = event.Read, paths(in.File)
	case "Grep":
		a.Kind, a.Paths, a.Title = event.Read, paths(cmp.Or(trimSpace(in.Path), ".")), in.Pattern
	case "Glob":
		a.Kind, a.Paths, a.Title = event.Read, paths(globRoot(expandHome(in.Path, home), expandHome(in.Pattern, home))), in.Pattern
	case "Edit", "Write", "NotebookEdit":
		a.Kind, a.Paths = event.Edit, paths(in.File)
		if name == "NotebookEdit" {
			a.Paths = paths(in.Notebook)
		}
	case "WebFetch":
		a.Kind, a.URL = event.Fetch, in.URL
	case "WebSearch":
		a.Kind, a.Title = event.Fetch, in.Query
	case "Agent", "Task":
		// Isolation makes a git worktree, or moves the subagent to another machine.
		a.Title, a.Inert = in.Description, understood && in.Isolation == ""
	case "Skill":
		a.Title, a.Inert = in.Skill, true
	case "ToolSearch", "StructuredOutput", "ReportFindings", "TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet",
		"TaskList", "TaskOutput", "TaskStop", "CronList", "ListAgents", askTool, "EnterPlanMode", proposeTool:
		a.Inert = true
	}
	return a
}

// globRoot returns the folder that a search for pattern starts in.
func globRoot(dir, pattern string) string {
	fixed := pattern
	if wildcard := strings.IndexAny(pattern, "*?[{"); wildcard >= 0 {
		fixed = pattern[:wildcard]
	}
	fixed = fixed[:strings.LastIndexAny(fixed, "/"+string(filepath.Separator))+1]
	if filepath.IsAbs(fixed) || strings.HasPrefix(fixed, "/") {
		return filepath.Clean(fixed)
	}
	return filepath.Join(cmp.Or(dir, "."), fixed)
}
