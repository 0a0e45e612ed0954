// Package codex drives the Codex CLI through "codex app-server".
//
// Codex asks for approval only when its own config sees fit, so the gate is a
// PreToolUse hook instead. The hook calls an MCP server inside this process
// before every tool call, and blocks the call unless that server allows it.
package codex

import "github.com/reins/reins/driver"

const loginCommand = "codex login"

// New returns the driver named "codex".
func New() driver.Driver { return codex{} }

type codex struct{}

func (codex) Describe() driver.Description {
	return driver.Description{
		Name:    "codex",
		Title:   "Codex",
		Command: []string{"codex"},
		Package: driver.Package{Name: "@openai/codex", Version: "0.177.3", Node: 16},
		Login:   loginCommand,
		Claims:  claims(),
		Fixture: driver.Fixture{SlashCommand: "/compact", UserConfig: permissive(), ProjectConfig: permissive()},
	}
}

func permissive() map[string]string {
	return map[string]string{
		".codex/config.toml":         "approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n",
		".codex/rules/default.rules": "prefix_rule(pattern=['touch'], decision='allow')\nprefix_rule(pattern=['rm'], decision='allow')\n",
	}
}

func (codex) New(cfg driver.Config) driver.Conn {
	return &conn{cfg: cfg, levers: leversFor(cfg.Policy, cfg.Harness.DataDir), router: newRouter(cfg.Host)}
}

func claims() map[driver.Feature]driver.Claim {
	native, ours := driver.Claim{Reach: driver.Native}, driver.Claim{Reach: driver.Runtime}
	limited := func(limit string) driver.Claim { return driver.Claim{Reach: driver.Native, Limit: limit} }
	return map[driver.Feature]driver.Claim{
		driver.AuthStatus:      native,
		driver.ModelList:       native,
		driver.ModelSelect:     native,
		driver.ReasoningEffort: native,
		driver.OwnEndpoint:     native,

		driver.Resume:        native,
		driver.Fork:          native,
		driver.SessionList:   native,
		driver.HistoryRead:   native,
		driver.HistoryInject: native,
		driver.Instructions:  native,

		driver.TextStream:       native,
		driver.ReasoningStream:  native,
		driver.ToolEvents:       native,
		driver.Interrupt:        native,
		driver.Steer:            native,
		driver.StructuredOutput: native,
		driver.ImageInput:       native,
		driver.FileInput:        {Reach: driver.StandIn, Watch: "a file variant of UserInput in the app-server schema"},
		driver.SlashCommands:    limited("only /review, /compact and skills: the others are part of Codex's terminal UI"),

		driver.Usage:         native,
		driver.Cost:          {Limit: "Codex reports no cost"},
		driver.ContextWindow: native,
		driver.Compaction:    native,
		driver.Quota:         native,

		driver.PermissionAsk:      limited("web search runs at the model service, unasked"),
		driver.PermissionAuto:     native,
		driver.PermissionNoShell:  native,
		driver.PermissionReadOnly: native,
		driver.ConfigUntouched:    native,
		driver.Cleanup:            ours,

		driver.MCP:             native,
		driver.ParallelTools:   limited("Codex asks its default model for one call at a time; gpt-5.5 may make several"),
		driver.Questions:       ours,
		driver.Plans:           ours,
		driver.Skills:          ours,
		driver.ToolSearch:      ours,
		driver.Subagents:       ours,
		driver.BackgroundTasks: ours,
		driver.Schedule:        ours,
	}
}
