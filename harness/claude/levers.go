package claude

import (
	"maps"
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
	return args
}

// settings lays what the driver needs over the harness's native options.
func settings(options object, p driver.Policy) object {
	all := merged(options, nil)
	all["env"] = merged(options["env"], pinnedEnv())
	if len(p.Dirs) > 0 {
		// Unlike --add-dir, this loads no skills or plugins from the folders.
		all["permissions"] = merged(options["permissions"], object{"additionalDirectories": p.Dirs})
	}
	return all
}

func merged(table any, over object) object {
	all := object{}
	base, _ := table.(object)
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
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
