package grok

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

// LongInput is a size in bytes, safely under that at which a hook's input is cut.
const LongInput = 64 << 10

// A Call is what the hook is told. An MCP tool has the name SERVER__TOOL.
type Call struct {
	ID   string `json:"toolUseId"`
	Name string `json:"toolName"`
	// Input is a string, and no object, if it is too long.
	Input      wire.Raw `json:"toolInput"`
	Dir        string   `json:"cwd"`
	Transcript string   `json:"transcriptPath"`
}

// Action returns what the call would do on h.
func (c Call) Action(h driver.Harness) driver.Action {
	var input conf.Table
	a := driver.Action{Tool: event.Tool{ID: c.ID, Kind: Kind(c.Name), Name: c.Name}, Dir: c.Dir}
	if wire.Unmarshal(c.Input, &input) == nil { // the gate doubts a call that lacks its arguments
		a.Input = json.RawMessage(c.Input)
	}
	switch a.Kind {
	case event.Shell:
		a.Command = input.Text("command")
	case event.Fetch:
		if c.Name == "web_fetch" {
			a.URL = input.Text("url")
		}
	case event.Read, event.Edit:
		a.Paths = paths(input, vet.Home(h))
		if c.Name == "grep" && a.Paths == nil && input["pattern"] != nil {
			a.Paths = []string{"."}
		}
		if a.Kind == event.Edit && a.Paths != nil {
			a.Diff = udiff.Unified(a.Paths[0], a.Paths[0], input.Text("old_string"), input.Text("new_string")+input.Text("content"))
		}
	default:
		if a.Inert = isInert(c.Name, input); a.Inert && c.Name == "spawn_subagent" {
			if _, files := Defuse(input.Text("prompt"), cmp.Or(input.Text("cwd"), c.Dir)); files != nil {
				a.Kind, a.Paths, a.Inert = event.Read, files, false
			}
		}
	}
	return a
}

// paths reads each argument that may name a file, as forgivingly as Grok Build does.
func paths(input conf.Table, home string) (all []string) {
	for _, key := range []string{"file_path", "filePath", "target_file", "target_directory", "path"} {
		path := strings.TrimSpace(strings.Trim(strings.TrimSpace(input.Text(key)), `"'`))
		if path != input.Text(key) && strings.Contains(path, `\`) { // it would also drop a final \n
			return []string{string(filepath.Separator)}
		}
		path = fspath.Expand(home, path)
		if path != "" {
			all = append(all, path)
		}
	}
	return all
}

// Kind returns that of a tool.
func Kind(tool string) event.Kind {
	switch tool {
	case "read_file", "list_dir", "grep", "hashline_read", "hashline_grep":
		return event.Read
	case "write", "search_replace", "hashline_edit", "apply_patch":
		return event.Edit
	case "run_terminal_command", "monitor":
		return event.Shell
	case "web_fetch", "web_search":
		return event.Fetch
	}
	return event.Other
}

func isInert(tool string, input conf.Table) bool {
	if tool == "spawn_subagent" { // a worktree changes the repository
		return input != nil && slices.Contains([]string{"", "none"}, input.Text("isolation"))
	}
	return slices.Contains([]string{
		"todo_write", "search_tool", "get_command_or_subagent_output", "kill_command_or_subagent",
		"enter_plan_mode", "exit_plan_mode", "ask_user_question", "scheduler_list",
	}, tool)
}
