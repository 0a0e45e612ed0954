package claude

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func TestDescribeNamesWhatACallTouches(t *testing.T) {
	for _, tc := range []struct {
		name, input string
		kind        event.Kind
		target      string
		inert       bool
	}{
		{"Read", `{"file_path":" ~/.ssh/key "}`, event.Read, "/home/u/.ssh/key", false},
		{"Read", `{"file_path":7}`, event.Read, "", false},
		{"Grep", `{"pattern":"x"}`, event.Read, ".", false},
		{"Grep", `{"pattern":"x","path":"~"}`, event.Read, "/home/u", false},
		{"Grep", `{"pattern":"x","path":["/etc"]}`, event.Read, "", false},
		{"Glob", `{"pattern":"**/*.go"}`, event.Read, ".", false},
		{"Glob", `{"pattern":"../../e*/x","path":"src"}`, event.Read, "..", false},
		{"Glob", `{"pattern":"/etc/*.conf","path":"src"}`, event.Read, "/etc", false},
		{"Glob", `{"pattern":"~/.ssh/key"}`, event.Read, "/home/u/.ssh", false},
		{"Write", `{"file_path":"a","notebook_path":"b"}`, event.Edit, "a", false},
		{"NotebookEdit", `{"file_path":"a","notebook_path":"b"}`, event.Edit, "b", false},
		{"Monitor", `{"command":"tail -f log"}`, event.Shell, "tail -f log", false},
		{"Monitor", `{"ws":{"url":"wss://example.com"}}`, event.Fetch, "wss://example.com", false},
		{"WebSearch", `{"query":"q"}`, event.Fetch, "", false},
		{"Agent", `{"prompt":"p"}`, event.Other, "", true},
		{"Agent", `{"prompt":"p","isolation":"worktree"}`, event.Other, "", false},
		{"StructuredOutput", `{"command":["any","shape"]}`, event.Other, "", true},
		{"CronCreate", `{}`, event.Other, "", false},
		{"mcp__files__Read", `{"file_path":"a"}`, event.Other, "", false},
	} {
		a := describe("id", tc.name, wire.Raw(tc.input), "/home/u")
		target := a.Command + a.URL + filepath.ToSlash(strings.Join(a.Paths, ","))
		wantEqual(t, tc.name+tc.input, []any{a.Kind, target, a.Inert}, []any{tc.kind, tc.target, tc.inert})
	}
}

func TestLevers(t *testing.T) {
	const always = "--permission-mode=default --permission-prompt-tool=stdio " +
		"--disallowedTools=AskUserQuestion,EnterPlanMode,ExitPlanMode"
	for permission, want := range map[driver.Permission]string{
		driver.Auto:     "",
		driver.Ask:      " --allowedTools=Glob,Grep",
		driver.NoShell:  ",Bash,PowerShell,Monitor --allowedTools=Glob,Grep",
		driver.ReadOnly: ",Bash,PowerShell,Monitor,Edit,Write,NotebookEdit,EnterWorktree,ExitWorktree --allowedTools=Glob,Grep",
	} {
		got := levers(driver.Policy{Permission: permission}, hub{})
		wantEqual(t, string(permission), strings.Join(got, " "), always+want)
	}
}

func TestSettingsKeepTheOptionsButNotAgainstTheGate(t *testing.T) {
	options := object{
		"language":    "fi",
		"env":         object{"A": "1", "CLAUDE_CODE_SIMPLE": "1"},
		"permissions": object{"deny": "WebFetch"},
	}
	wantEqual(t, "settings", settings(options, driver.Policy{Dirs: []string{"/more"}}, nil), object{
		"language": "fi",
		"env": object{
			"A": "1", "CLAUDE_CODE_SIMPLE": "0", "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
			"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0",
		},
		"permissions": object{"deny": "WebFetch", "additionalDirectories": []string{"/more"}},
	})
	wantEqual(t, "the options afterwards", options["permissions"], any(object{"deny": "WebFetch"}))
}

func TestWhatWouldWeakenTheGateIsRefused(t *testing.T) {
	for _, args := range []string{
		"--dangerously-skip-permissions", "--permission-mode=acceptEdits", "--allowed-tools Bash", "--bare",
		"--verbose --settings {}", "--setting-sources project", "-c", "-pc", "mcp serve", "--", "--worktree",
	} {
		wantCode(t, checkArgs(strings.Fields(args)), event.CodeUnsupported, "args in config")
	}
	for _, args := range []string{"", "--max-budget-usd 2", "--disallowedTools WebFetch --fallback-model=haiku", "-d"} {
		if err := checkArgs(strings.Fields(args)); err != nil {
			t.Errorf("checkArgs(%s): %v", args, err)
		}
	}
	for key, options := range map[string]object{
		"permissions.allow":       {"permissions": object{"allow": []string{"Bash"}}},
		"permissions.defaultMode": {"permissions": object{"defaultMode": "auto"}},
		"model":                   {"model": "opus"},
		"env":                     {"env": "A=1"},
	} {
		wantCode(t, checkOptions(options), event.CodeUnsupported, key)
	}
	if err := checkOptions(object{"permissions": object{"deny": []string{"WebFetch"}}, "language": "fi"}); err != nil {
		t.Error(err)
	}
}
