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

const (
	// A subagent of Gemini CLI can finish only by calling this tool.
	reportTool = "complete_task"
)

// sent reports whether r comes from the subagent. Its parent's own prompt may
// be the same, but only the parent holds the call that started it.
func (s *subagent) sent(r *request) bool {
	starts := func(c ToolCall) bool {
		name := strings.ToLower(c.Name)
		delegates := name == "task" || name == "sessions_spawn" || strings.HasSuffix(name, "agent") || strings.Contains(c.Input, hubStarter)
		return delegates && countInJSON([]byte(c.Input), s.prompt) > 0
	}
	isParent := slices.ContainsFunc(r.Messages, func(m Message) bool { return slices.ContainsFunc(m.Calls, starts) })
	return r.Prompt == unwrap(s.prompt) && !isParent
}

// delegation returns the step that starts a subagent: the hub's, if r has been
// told of that.
func delegation(r *request, prompt string) Step {
	if r.Count(hubStarter) > 0 {
		return Delegate(Task{Prompt: prompt})
	}
	return Subagent(prompt)
}

func delegate(prompt string) intent {
	return func(r *request) call {
		t := r.pick(toolKind{"Agent", "spawn_agent", "task", "invoke_agent", []string{"Task", "agent", "spawn_subagent", "sessions_spawn"}})
		switch {
		case t.name == "sessions_spawn":
			return t.call(object{"task": prompt})
		case t.name == "invoke_agent":
			return t.call(object{"prompt": prompt, "agent_name": "generalist"})
		case t.name == "task" && t.takes("agent_type"):
			return t.call(object{"prompt": prompt, "name": "scripted", "description": "Scripted subagent", "agent_type": "general-purpose"})
		case t.name == "spawn_agent" && t.takes("task_name"):
			name := "scripted_" + strings.ToLower(rand.Text()[:6]) // must be new in the session
			return t.call(object{"message": prompt, "task_name": name, "fork_turns": "none"})
		case t.name == "spawn_agent":
			if namespace := "multi_agent_v1"; r.defers(namespace) {
				t.namespace = namespace
			}
			return t.call(object{"message": prompt})
		}
		args := object{"prompt": prompt, "description": "Scripted subagent", "subagent_type": "general-purpose"}
		if t.name == "task" {
			args["subagent_type"] = "general"
		}
		if t.name == "Agent" && r.API == apiChat { // Kimi Code has no type of that name
			delete(args, "subagent_type")
		}
		if param := t.param("run_in_background", "background"); t.takes(param) {
			args[param] = false
		}
		return t.call(args)
	}
}
