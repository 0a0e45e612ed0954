package claude

import (
	"strings"

	"github.com/reins/reins/driver"
)

// levers returns the arguments that fit Claude Code to p. They only spare the
// model from trying what the gate would refuse: the hooks decide every call.
func levers(p driver.Policy) []string {
	// These wait for a person in ways that Reins cannot pass on.
	removed := []string{"AskUserQuestion", "EnterPlanMode", "ExitPlanMode"}
	if p.Permission == driver.NoShell || p.Permission == driver.ReadOnly {
		removed = append(removed, "Bash", "PowerShell", "Monitor")
	}
	if p.Permission == driver.ReadOnly {
		removed = append(removed, "Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree")
	}
	args := []string{
		"--permission-mode=default",
		"--permission-prompt-tool=stdio",
		"--disallowedTools=" + strings.Join(removed, ","),
	}
	if p.Permission != driver.Auto {
		// Unless these are named, it searches through the shell, which asks.
		args = append(args, "--allowedTools=Glob,Grep")
	}
	for _, dir := range p.Dirs {
		args = append(args, "--add-dir="+dir)
	}
	return args
}

// settingSources returns the argument that says whose config is loaded: settings,
// hooks, MCP servers, skills, commands, agents and instruction files alike.
func settingSources(user, project bool) string {
	var sources []string
	if user {
		sources = append(sources, "user")
	}
	if project {
		sources = append(sources, "project", "local")
	}
	return "--setting-sources=" + strings.Join(sources, ",")
}
