package reinstest

import (
	"fmt"
	"net/http"
	"path"
	"strings"
)

const summary = "This is a scripted summary of the conversation."

// sideAnswer answers a request that is no part of an agent's loop. Agents
// declare tools, and of the side calls only compaction may do so too.
func sideAnswer(r *request) (Step, bool) {
	step := Step{side: true}
	system := strings.ToLower(r.System)
	switch {
	case strings.Contains(r.Prompt, "Your task is to create a detailed summary of"),
		strings.Contains(r.Prompt, "respond only with the summary text"),
		strings.Contains(r.Prompt, "CONTEXT CHECKPOINT COMPACTION"):
		step.text = summary
	case strings.Contains(r.Prompt, "Create a handoff summary for the"):
		step.text = summary
	case strings.Contains(r.Prompt, "Your task is to produce a faithful, concise summary"):
		step.text = summary + strings.Repeat(" Grok Build rejects a short one.", 16)
	case len(r.tools) == 1 && r.tools[0].name == "session_title":
		step.intents = []intent{named("session_title", `{"session_title":"Scripted session"}`)}
	case strings.Contains(r.Prompt, "produce the <state_snapshot>"):
		step = step.WithInput(5000) // Qwen Code rejects a summary that saves nothing
		step.text = "<state_snapshot>" + summary + "</state_snapshot>"
	case len(r.tools) > 0:
		return Step{}, false
	case r.Schema != nil:
		step.text = marshal(parseSchema(r.Schema).sample())
	case strings.Contains(system, "<state_snapshot>"):
		step.text = "<state_snapshot>" + summary + "</state_snapshot>"
	case strings.Contains(system, "context summarization"):
		step.text = summary
	case strings.Contains(system, "title"):
		step.text = "Scripted session"
	default:
		step.text = "This is a scripted answer to a request that declares no tools."
	}
	return step, true
}

// serveMetadata answers what needs no model. Each body has the fields of all
// the APIs at once.
func serveMetadata(w http.ResponseWriter, hr *http.Request) {
	switch last := path.Base(hr.URL.Path); {
	case hr.Method == http.MethodHead: // a harness warming up its connection
	case last == "count_tokens", last == "input_tokens", strings.HasSuffix(last, ":countTokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": InputTokens, "totalTokens": InputTokens})
	case last == "models":
		list := []object{{"id": "scripted", "name": "models/scripted", "object": "model", "type": "model"}}
		writeJSON(w, http.StatusOK, object{"object": "list", "data": list, "models": list, "has_more": false})
	default:
		message := fmt.Sprintf("the scripted model does not serve %s %s", hr.Method, hr.URL.Path)
		writeJSON(w, http.StatusNotFound, object{"error": object{"message": message}})
	}
}
