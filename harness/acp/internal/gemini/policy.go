package gemini

import (
	"maps"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
)

// A rule is a [[rule]] table in a policy file. The highest priority wins.
type rule = map[string]any

// Our priorities. All are above 350, where settings such as tools.allowed end.
const (
	askPriority     = 400
	userPriority    = 410 // and up
	agentPriority   = 980
	removedPriority = 999
)

// anyArgs makes a rule about arguments, which is all that keeps Gemini CLI from
// running the commands that it deems safe, such as cat, without asking.
const anyArgs = "."

func builtinAgents() []string {
	return []string{"codebase_investigator", "cli_help", "generalist"}
}

// gate returns the rules that send each call to the client. Subagents have no
// way to reach it and would wait for ever, so they get only what needs no asking.
func gate(p driver.Policy, agents, replaced []string) []rule {
	rules := []rule{
		{"toolName": "*", "decision": "ask_user", "priority": askPriority},
		{"toolName": "*", "decision": "ask_user", "priority": askPriority + 1, "argsPattern": anyArgs},
		{"toolName": "complete_task", "decision": "allow", "priority": removedPriority - 1}, // a subagent's last word
		{"toolName": append(removedTools(p.Permission), replaced...), "decision": "deny", "priority": removedPriority},
	}
	if agents != nil && !p.Denies(event.Other) { // told to ask before starting a subagent, it refuses
		rules = append(rules, rule{"toolName": agents, "decision": "allow", "priority": agentPriority})
	}
	unasked := []string{"get_internal_docs"}
	if !p.Denies(event.Read) { // Gemini CLI keeps these inside the workspace
		unasked = append(unasked, "read_file", "list_directory", "glob", "grep_search")
	}
	for _, agent := range agents {
		rules = append(rules,
			rule{"subagent": agent, "toolName": unasked, "decision": "allow", "priority": agentPriority + 1},
			rule{
				"subagent": agent, "toolName": "*", "decision": "deny", "priority": agentPriority,
				"denyMessage": "A subagent cannot get approval here. Report what should be done, for the main agent to do.",
			})
	}
	return rules
}

// removedTools are never shown to the model.
func removedTools(p driver.Permission) []string {
	// Only a person at Gemini CLI's own terminal can answer these, or end plan mode.
	tools := []string{"ask_user", "enter_plan_mode", "exit_plan_mode"}
	if p == driver.NoShell || p == driver.ReadOnly {
		tools = append(tools, "run_shell_command", "list_background_processes", "read_background_output")
	}
	if p == driver.ReadOnly {
		tools = append(tools, "write_file", "replace")
	}
	return tools
}

// adopt rewrites the user's rules, which the gate would otherwise hide, to stand
// above it in their own order. What they deny stays denied; the rest is asked.
func adopt(rules []rule, agents []string) []rule {
	priority := func(r rule) int64 {
		p, _ := r["priority"].(int64)
		return p
	}
	var ranks []int64
	for _, r := range rules {
		ranks = append(ranks, priority(r))
	}
	ranks = slices.Compact(slices.Sorted(slices.Values(ranks)))

	var adopted []rule
	for _, r := range rules {
		rank, _ := slices.BinarySearch(ranks, priority(r))
		r = with(r, "priority", min(userPriority+rank, agentPriority-1))
		if r["decision"] != "deny" {
			r["decision"] = "ask_user"
			if text(r["argsPattern"]) == "" && r["commandPrefix"] == nil && text(r["commandRegex"]) == "" {
				r["argsPattern"] = anyArgs
			}
			adopted = append(adopted, r)
			continue
		}
		// A denial also has to outrank what the gate lets subagents do.
		adopted = append(adopted, r)
		for _, agent := range agents {
			above := with(r, "priority", agentPriority+2)
			if r["subagent"] == nil || r["subagent"] == agent {
				adopted = append(adopted, with(above, "subagent", agent))
			}
			if slices.Contains(conf.Texts(r["toolName"]), agent) {
				adopted = append(adopted, with(above, "toolName", agent))
			}
		}
	}
	return adopted
}

func with(r rule, key string, value any) rule {
	r = maps.Clone(r)
	r[key] = value
	return r
}
