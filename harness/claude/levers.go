package claude

import (
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

// levers returns the arguments that fit Claude Code to p and h. They only
// spare the model from trying what the gate would refuse, or the hub does instead:
// the hooks decide every call.
func levers(p driver.Policy, h hub) []string {
	var removed []string
	if !h.KeepNative {
		removed = append(removed, askTool, "EnterPlanMode", proposeTool)
	}
	if h.on() && !h.KeepNative {
		// Without Skill it lists no skills to the model, yet slash commands work.
		removed = append(removed, "Agent", "Workflow", "Skill", "ToolSearch",
			"TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList")
	}
	if p.Permission == driver.NoShell || p.Permission == driver.ReadOnly {
		removed = append(removed, "Bash", "PowerShell", "Monitor")
	}
	if p.Permission == driver.ReadOnly {
		removed = append(removed, "Edit", "Write", "NotebookEdit", "EnterWorktree", "ExitWorktree")
	}
	args := []string{"--permission-mode=default", "--permission-prompt-tool=stdio"}
	if len(removed) > 0 {
		args = append(args, "--disallowedTools="+strings.Join(removed, ","))
	}
	if p.Permission != driver.Auto {
		// Unless these are named, it searches through the shell, which asks.
		args = append(args, "--allowedTools=Glob,Grep")
	}
	return args
}

// settings lays what the driver needs over the harness's native options.
func settings(options object, p driver.Policy, serversOff []string) object {
	all := merged(options, nil)
	all["env"] = merged(options["env"], pinnedEnv())
	if len(p.Dirs) > 0 {
		// Unlike --add-dir, this loads no skills or plugins from the folders.
		all["permissions"] = merged(options["permissions"], object{"additionalDirectories": p.Dirs})
	}
	if len(serversOff) > 0 {
		denied, _ := options["deniedMcpServers"].([]any)
		denied = slices.Clone(denied)
		for _, name := range serversOff {
			denied = append(denied, deniedServer{name})
		}
		all["deniedMcpServers"] = denied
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
