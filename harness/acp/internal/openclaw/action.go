package openclaw

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
)

// inertTools act only within the private gateway.
var inertTools = []string{
	"agents_list", "agents_wait", "create_goal", "get_goal", "update_goal", "progress_card", "session_status",
	"sessions_history", "sessions_list", "sessions_search", "sessions_send", "sessions_yield", "subagents",
}

// Action says what a call of one of OpenClaw's tools would do.
func Action(name string, input json.RawMessage) driver.Action {
	var args table
	_ = json.Unmarshal(input, &args) // with none, no allow pattern matches
	a := driver.Action{Tool: event.Tool{Name: name, Input: input, Kind: event.Other}}
	paths := append([]string{text(args["path"]), text(args["file_path"])}, conf.Texts(args["paths"])...)
	switch name {
	case "exec":
		a.Kind, a.Command, a.Dir = event.Shell, commandOf(args), repair(text(args["workdir"]))
	case "process":
		// The other actions type into a running command.
		if a.Inert = slices.Contains([]string{"list", "poll", "log", "kill", "clear", "remove"}, text(args["action"])); !a.Inert {
			a.Kind = event.Shell
		}
	case "ls":
		paths[0] = cmp.Or(paths[0], ".")
		a.Kind = event.Read
	case "read", "view_image":
		a.Kind = event.Read
		if name == "view_image" && slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(path, "://") }) {
			a.Kind = event.Other // it may both fetch and read
		}
	case "write":
		a.Kind, a.Diff = event.Edit, udiff.Unified(paths[0], paths[0], "", text(args["content"]))
	case "edit":
		a.Kind = event.Edit
		edits, _ := args["edits"].([]any)
		for _, edit := range edits {
			a.Diff += udiff.Unified(paths[0], paths[0], text(asTable(edit)["oldText"])+"\n", text(asTable(edit)["newText"])+"\n")
		}
	case "apply_patch":
		a.Kind, paths = event.Edit, patched(text(args["input"]))
	case "web_fetch":
		a.Kind, a.URL = event.Fetch, text(args["url"])
	case "web_search", "x_search":
		a.Kind = event.Fetch
	case "sessions_spawn":
		a.Inert = isPlainSubagent(args)
	default:
		a.Inert = slices.Contains(inertTools, name)
	}
	if a.Kind == event.Read || a.Kind == event.Edit {
		for _, path := range paths {
			a.Paths = append(a.Paths, meanings(path)...)
		}
	}
	return a
}

// commandOf spells out the call's variables, as they can change what a command does.
func commandOf(args table) string {
	var line strings.Builder
	env := asTable(args["env"])
	for _, name := range slices.Sorted(maps.Keys(env)) {
		value, err := syntax.Quote(text(env[name]), syntax.LangBash)
		if err != nil || !syntax.ValidName(name) {
			return ""
		}
		line.WriteString("export " + name + "=" + value + "; ")
	}
	return line.String() + repair(text(args["command"]))
}

// isPlainSubagent reports whether it works in the same folder, and starting it makes no file.
func isPlainSubagent(args table) bool {
	plain := []string{"task", "taskName", "label", "model", "thinking", "context", "mode", "cleanup", "runTimeoutSeconds", "lightContext"}
	for key, value := range args {
		if !slices.Contains(plain, key) && (key != "runtime" || value != "subagent") {
			return false
		}
	}
	return true
}

func patched(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}

// repair drops the stray markup that OpenClaw drops from the end of an argument.
func repair(arg string) string {
	if before, ok := strings.CutSuffix(strings.TrimRight(arg, ">"), "</arg_value"); ok && strings.HasSuffix(arg, ">>") {
		return before
	}
	return arg
}

// meanings returns each file that OpenClaw may take a path for.
func meanings(path string) []string {
	if path = repair(path); path == "" {
		return nil
	}
	if strings.HasSuffix(strings.ToLower(path), "odex") { // it takes .docodex for .docx
		path = regexp.MustCompile(`(?i)\.(doc|ppt|xls)x?c?odex$`).ReplaceAllString(path, ".${1}x")
	}
	bare, marked := strings.CutPrefix(path, "@")
	if u, err := url.Parse(bare); err == nil && strings.HasPrefix(bare, "file://") {
		if runtime.GOOS == "windows" {
			u.Path = strings.TrimPrefix(u.Path, "/")
		}
		return []string{filepath.FromSlash(u.Path)}
	}
	if marked && !filepath.IsAbs(bare) && !strings.HasPrefix(bare, "~/") { // a file of that very name comes first
		return []string{path, bare}
	}
	return []string{bare}
}
