package reinstest

import (
	"crypto/rand"
	"slices"
	"strings"
)

// A subagent is the script of a child that the model started.
type subagent struct {
	prompt string
	script queue
}

// sent reports whether r comes from the subagent. Its parent's own prompt may
// be the same, but only the parent holds the call that started it.
func (s *subagent) sent(r *request) bool {
	starts := func(c ToolCall) bool { return strings.Contains(c.Input, subagentLabel) }
	return r.Prompt == strings.TrimSpace(s.prompt) && !slices.ContainsFunc(r.Messages, func(m Message) bool {
		return slices.ContainsFunc(m.Calls, starts)
	})
}

const subagentLabel = "scripted_subagent"

func delegate(prompt string) intent {
	return func(r *request) call {
		t := r.pick(toolKind{"Agent", "spawn_agent", "task", "invoke_agent", []string{"Task", "agent"}})
		switch t.name {
		case "spawn_agent":
			name := subagentLabel + "_" + strings.ToLower(rand.Text()[:6]) // must be new in the session
			return t.call(object{"message": prompt, "task_name": name, "fork_turns": "none"})
		case "invoke_agent":
			return t.call(object{"prompt": prompt, "agent_name": "generalist"})
		}
		args := object{"prompt": prompt, "description": subagentLabel, "subagent_type": "general-purpose"}
		if t.name == "task" {
			args["subagent_type"] = "general"
		}
		if t.takes("run_in_background") {
			args["run_in_background"] = false
		}
		return t.call(args)
	}
}
