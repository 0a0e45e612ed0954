package kimi

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/shadow"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// Action returns what the call would do on h.
func (c Call) Action(h driver.Harness) driver.Action {
	var input shadow.Table
	_ = wire.Unmarshal(c.Input, &input) // the gate doubts a call that lacks its arguments
	a := driver.Action{Tool: event.Tool{ID: c.ID, Kind: Kind(c.Name), Name: c.Name, Input: c.Input}, Inert: isInert(c.Name)}
	path := input.Text("path")
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		path = vet.Home(h) + path[1:]
	}
	switch c.Name {
	case "Bash":
		a.Command, a.Dir = input.Text("command"), input.Text("cwd")
	case "FetchURL":
		a.URL = input.Text("url")
	case "Glob", "Grep":
		path = cmp.Or(path, ".")
	case "Write":
		a.Diff = udiff.Unified(path, path, "", input.Text("content"))
	case "Edit":
		a.Diff = udiff.Unified(path, path, input.Text("old_string"), input.Text("new_string"))
	}
	if path != "" && (a.Kind == event.Read || a.Kind == event.Edit) {
		a.Paths = []string{filepath.Clean(path)} // as it does, before it follows any link
	}
	return a
}

// Kind returns that of a tool.
func Kind(tool string) event.Kind {
	switch tool {
	case "Read", "ReadMediaFile", "Glob", "Grep":
		return event.Read
	case "Write", "Edit":
		return event.Edit
	case "Bash":
		return event.Shell
	case "FetchURL", "WebSearch":
		return event.Fetch
	}
	return event.Other
}

func isInert(tool string) bool {
	switch tool {
	case "Agent", "AgentSwarm", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "NotifyUser", "Skill",
		"TaskList", "TaskOutput", "TaskStop", "TodoList", "WaitFor", "select_tools":
		return true
	}
	return false
}
