// Package codex drives the Codex CLI through "codex app-server".
//
// Codex asks for approval only when its own config sees fit, so the gate is a
// PreToolUse hook instead. The hook calls an MCP server inside this process
// before every tool call, and blocks the call unless that server allows it.
package codex

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/claim"
)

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

func claims() claim.Table {
	return claim.AllBut(claim.Table{
		driver.FileInput:     claim.StandIn("a file variant of UserInput in the app-server schema"),
		driver.SlashCommands: claim.Limited("only /review, /compact and skills: the others are part of Codex's terminal UI"),
		driver.Cost:          claim.Absent("Codex reports no cost"),
		driver.PermissionAsk: claim.Limited("web search runs at the model service, unasked"),
		driver.ParallelTools: claim.Limited("Codex asks its default model for one call at a time; gpt-5.5 may make several"),
	})
}
