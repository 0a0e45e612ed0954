package codex

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// guarded reports whether setting key, a dotted path, could weaken the gate.
func guarded(key string) bool {
	key = strings.TrimSpace(key) + "."
	return slices.ContainsFunc([]string{
		"approval_policy.", "approvals_reviewer.", "sandbox_mode.", "default_permissions.", "permissions.",
		"bypass_hook_trust.", "hooks.PreToolUse.", "hooks.state.", "projects.", "project_root_markers.",
		"features.goals.", "features.hooks.", "features.codex_hooks.", "features.shell_tool.", "features.unified_exec_tty.",
		"mcp_servers." + gateServer + ".",
	}, func(ours string) bool { return strings.HasPrefix(key, ours) || strings.HasPrefix(ours, key) })
}

func checkArgs(args []string) error {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if short, ok := strings.CutPrefix(flag, "-c"); ok && short != "" {
			flag, value = "-c", short
		} else if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch key, _, _ := strings.Cut(value, "="); flag {
		case "-c", "--config":
			if guarded(key) {
				return weakens("args", flag+" "+key)
			}
		case "--enable", "--disable":
			if guarded("features." + key) {
				return weakens("args", flag+" "+key)
			}
		case "--listen":
			return weakens("args", flag)
		}
	}
	return nil
}

// optionsOf returns the harness's options by dotted path, so that each adds to
// its table and does not replace it.
func optionsOf(h driver.Harness) (table, error) {
	flat := table{}
	flatten(flat, "", h.Options)
	for _, key := range slices.Sorted(maps.Keys(flat)) {
		if guarded(key) {
			return nil, weakens("options", key)
		}
	}
	return flat, nil
}

func flatten(into table, prefix string, from table) {
	dotted := func(key string) bool { return strings.Contains(key, ".") } // cannot be part of a path
	for key, value := range from {
		if inner, ok := value.(table); ok && !slices.ContainsFunc(slices.Collect(maps.Keys(inner)), dotted) {
			flatten(into, prefix+key+".", inner)
		} else {
			into[prefix+key] = value
		}
	}
}

func weakens(where, setting string) error {
	return &driver.Error{
		Code: event.CodeUnsupported,
		Err:  fmt.Errorf("%q in its %s could weaken the permission gate", setting, where),
		Fix:  "Remove it, and use --permission, --allow or --trust instead.",
	}
}
