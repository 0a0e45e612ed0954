package codex

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"mvdan.cc/sh/v3/shell"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const noFile = "/dev/null"

// An item is one thing that happened in a turn. Its type says which fields it has.
type item struct {
	Type    string   `json:"type"`
	ID      string   `json:"id"`
	Status  string   `json:"status"`
	Text    string   `json:"text"`
	Summary []string `json:"summary"`

	Command  string   `json:"command"`
	Output   string   `json:"aggregatedOutput"`
	ExitCode *int     `json:"exitCode"`
	Changes  []change `json:"changes"`
	Path     string   `json:"path"`

	Server    string   `json:"server"`
	Tool      string   `json:"tool"`
	Arguments wire.Raw `json:"arguments"`
	Result    wire.Raw `json:"result"`
	Error     struct {
		Message string `json:"message"`
	} `json:"error"`
	ofHub bool

	Query  string `json:"query"`
	Action struct {
		URL string `json:"url"`
	} `json:"action"`

	Kind      string   `json:"kind"`
	AgentPath string   `json:"agentPath"`
	Agent     string   `json:"agentThreadId"`
	Receivers []string `json:"receiverThreadIds"`
	Prompt    string   `json:"prompt"`
	SavedPath string   `json:"savedPath"`
}

// tool returns the call that the item stands for, if it is one.
func (it item) tool() (event.Tool, bool) {
	t := event.Tool{ID: it.ID, Kind: event.Other}
	switch it.Type {
	case "commandExecution":
		t.Kind, t.Name, t.Command = event.Shell, shellTool, unwrap(it.Command)
		t.Output, t.ExitCode = it.Output, it.ExitCode
	case "fileChange":
		t.Kind, t.Name = event.Edit, patchTool
		for _, c := range it.Changes {
			t.Paths = append(t.Paths, slices.Compact([]string{c.Path, c.target()})...)
			t.Diff += c.unified()
		}
	case "imageView":
		t.Kind, t.Name, t.Paths = event.Read, imageTool, []string{it.Path}
	case "webSearch":
		t.Kind, t.Name, t.Title, t.URL = event.Fetch, "web_search", it.Query, it.Action.URL
	case "mcpToolCall":
		t.Name, t.Input = mcpName(it.Server, it.Tool), json.RawMessage(it.Arguments)
		t.Output = cmp.Or(it.Error.Message, mcpText(it.Result))
	case "collabAgentToolCall":
		t.Name = it.Tool
		t.Title, _, _ = strings.Cut(it.Prompt, "\n")
	case "subAgentActivity":
		t.Name, t.Title = "subagent", it.AgentPath+" "+it.Kind
	case "imageGeneration":
		t.Name, t.Output = "image_generation", it.SavedPath
	case "sleep":
		t.Name = it.Type
	default:
		return event.Tool{}, false
	}
	return t, true
}

// spawned returns the threads of the subagents that the item started.
func (it item) spawned() []string {
	switch {
	case it.Type == "subAgentActivity" && it.Kind == "started":
		return []string{it.Agent}
	case it.Type == "collabAgentToolCall" && it.Tool == "spawnAgent" && !it.failed():
		return it.Receivers
	}
	return nil
}

func (it item) failed() bool {
	return it.Status == "failed" || it.Status == "declined" || it.ExitCode != nil && *it.ExitCode != 0
}

// unwrap returns the script in a command such as /bin/bash -lc 'SCRIPT'.
func unwrap(command string) string {
	words, err := shell.Fields(command, func(string) string { return "" })
	if n := len(words); err == nil && n >= 3 && slices.Contains([]string{"-lc", "-c", "-Command", "/c"}, words[n-2]) {
		return words[n-1]
	}
	return command
}

func mcpName(server, tool string) string { return "mcp__" + server + "__" + tool }

func mcpText(result wire.Raw) string {
	var r struct {
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
	}
	_ = wire.Unmarshal(result, &r) // there is none until the call ends
	var parts []string
	for _, part := range r.Content {
		if part.Type != "text" {
			part.Text = "[" + part.Type + "]"
		}
		parts = append(parts, part.Text)
	}
	return strings.Join(parts, "\n")
}

type change struct {
	Path string `json:"path"`
	Kind struct {
		Type   string `json:"type"`
		MoveTo string `json:"move_path"`
	} `json:"kind"`
	// Diff is the hunks of an update, and otherwise the file's text.
	Diff string `json:"diff"`
}

func (c change) target() string { return cmp.Or(c.Kind.MoveTo, c.Path) }

func (c change) unified() string {
	switch c.Kind.Type {
	case "add":
		return udiff.Unified(noFile, c.Path, "", c.Diff)
	case "delete":
		return udiff.Unified(c.Path, noFile, c.Diff, "")
	}
	return diffHeader(c.Path, c.target()) + strings.TrimSuffix(c.Diff, "\n\nMoved to: "+c.Kind.MoveTo)
}

func diffHeader(from, to string) string { return "--- " + from + "\n+++ " + to + "\n" }
