package claude

import (
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/harness/internal/vet"
)

const (
	usePermissions = "Reins decides permissions: use --permission, --allow and --add-dir"
	useModel       = "use --model and --effort, or model and effort in config"
)

// checkArgs refuses the native arguments that would weaken the gate, or take
// over what the driver controls.
func checkArgs(args []string) error {
	for i, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		why := reserved(flag)
		switch {
		case flag == "--", i == 0 && !strings.HasPrefix(flag, "-"):
			why = "it would be taken for a prompt or a subcommand"
		case len(flag) > 2 && flag[0] == '-' && flag[1] != '-' && !strings.ContainsAny(flag, " \n"):
			why = "short flags may be hiding in it; write each as a long flag, and a value as --flag=VALUE"
		}
		if why != "" {
			return vet.Refuse("args", flag, why)
		}
	}
	return nil
}

// reserved says why flag cannot be passed on, if it cannot.
func reserved(flag string) string {
	switch flag {
	case "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions",
		"--permission-mode", "--permission-prompt-tool", "--permission-prompts",
		"--allowedTools", "--allowed-tools", "--add-dir":
		return usePermissions
	case "--bare":
		return "it switches off the hooks by which Reins decides permissions; use --no-user-config"
	case "--setting-sources", "--safe-mode", "--restricted":
		return "Reins chooses whose config is loaded: use --trust and --no-user-config"
	case "--settings":
		return "put settings in the harness's options"
	case "--model", "--effort":
		return useModel
	case "--json-schema":
		return "use --schema"
	case "--append-system-prompt", "--append-system-prompt-file":
		return "use --instructions"
	case "-c", "--continue", "-r", "--resume", "--session-id", "--fork-session", "--from-pr",
		"--no-session-persistence":
		return "Reins chooses the session: use --session and --continue"
	case "--input-format", "--output-format", "--sdk-url":
		return "Reins speaks to it over stream-json"
	case "--bg", "--background", "--cloud", "--environment", "--teleport", "--desktop",
		"--remote-control", "-w", "--worktree", "--tmux":
		return "the session would run where Reins cannot decide its permissions"
	}
	return ""
}

// checkOptions does the same for native settings.
func checkOptions(options map[string]any) error {
	for _, key := range []string{"model", "effortLevel"} {
		if _, ok := options[key]; ok {
			return vet.Refuse("options", key, useModel)
		}
	}
	for _, key := range []string{"env", "permissions"} {
		if _, table := options[key].(map[string]any); !table && options[key] != nil {
			return vet.Refuse("options", key, "it must be a table")
		}
	}
	permissions, _ := options["permissions"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(permissions)) {
		if key == "allow" || key == "defaultMode" || key == "additionalDirectories" {
			return vet.Refuse("options", "permissions."+key, usePermissions)
		}
	}
	return nil
}
