package render

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// A hubTool is shown in one line, since its output is for the model.
type hubTool struct {
	verb string
	// keys name the arguments that are worth showing.
	keys []string
	// unseen is set if other events show all that it does, and asks if those are a request.
	unseen, asks bool
}

var hubTools = map[string]hubTool{
	"ask_user":       {verb: "Ask", unseen: true, asks: true},
	"plan_propose":   {verb: "Propose a plan", unseen: true, asks: true},
	"plan_update":    {verb: "Update the plan", unseen: true},
	"tool_wait":      {verb: "Wait for a call", unseen: true},
	"artifact_add":   {verb: "Keep", keys: []string{"path"}, unseen: true},
	"tool_find":      {verb: "Find tools", keys: []string{"query"}},
	"skill_find":     {verb: "Find skills", keys: []string{"query"}},
	"skill_load":     {verb: "Load skill", keys: []string{"name", "file"}},
	"history_search": {verb: "Search history", keys: []string{"query"}},
	"history_read":   {verb: "Read turn", keys: []string{"turn"}},
	"agent_start":    {verb: "Delegate", keys: []string{"prompt"}},
	"agent_message":  {verb: "Tell", keys: []string{"name", "message"}},
	"agent_wait":     {verb: "Wait for subagents"},
	"agent_cancel":   {verb: "Stop", keys: []string{"name"}},
}

// asHub returns nothing for a call that edits, runs or fetches, whatever it is named.
func asHub(tool event.Tool) hubTool {
	if tool.Kind != event.Other && tool.Kind != event.Read {
		return hubTool{}
	}
	return hubTools[tool.Name]
}

func (h hubTool) object(input json.RawMessage) string {
	var args map[string]any
	_ = json.Unmarshal(input, &args) // the call's failure says what is wrong with them
	var values []string
	for _, key := range h.keys {
		if value := args[key]; value != nil {
			values = append(values, fmt.Sprint(value))
		}
	}
	return strings.Join(values, ": ")
}

// ArtifactID returns the short name by which a command finds an artifact.
func ArtifactID(a event.Attachment) string { return a.Blob[max(len(a.Blob)-8, 0):] }

// Size words a number of bytes.
func Size(bytes int64) string {
	if bytes < 1000 {
		return Short(bytes) + " B"
	}
	text := Short(bytes)
	return text[:len(text)-1] + " " + text[len(text)-1:] + "B"
}

func (t *Transcript) artifact(agent string, a event.Attachment) {
	t.enter(block{toolCall, agent, a.Blob})
	t.Activity.Line(t.label(agent), console.Cyan("◆ "), console.Bold(console.OneLine(a.Name)),
		console.Dim(fmt.Sprintf(" %s · save: reins artifacts %s %s FILE", Size(a.Size), t.Session, ArtifactID(a))))
}
