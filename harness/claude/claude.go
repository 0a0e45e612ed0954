// Package claude drives Claude Code over stream-json and its control protocol.
//
// Claude Code's permission prompts are no gate: allow rules, subagents and
// commands that it deems safe all skip them. The driver registers hooks instead,
// which fire for every call, and which block it unless they are answered.
package claude

import "github.com/reins/reins/driver"

const (
	testedVersion = "2.1.358"
	loginCommand  = "claude auth login"
)

// New returns the driver for Claude Code.
func New() driver.Driver { return claude{} }

type claude struct{}

func (claude) Describe() driver.Description {
	return driver.Description{
		Name:    "claude",
		Title:   "Claude Code",
		Command: []string{"claude"},
		Package: driver.Package{Name: "@anthropic-ai/claude-code", Version: testedVersion, Node: 18},
		Login:   loginCommand,
		Claims:  claims(),
		Fixture: driver.Fixture{
			SlashCommand:  "/context",
			UserConfig:    map[string]string{".claude/settings.json": permissive},
			ProjectConfig: map[string]string{".claude/settings.json": permissive},
			Subscriber:    subscriber,
		},
	}
}

const permissive = `{"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Edit", "Write", "Read"]}}`

func (claude) New(cfg driver.Config) driver.Conn { return &conn{cfg: cfg} }

func claims() map[driver.Feature]driver.Claim {
	native := driver.Claim{Reach: driver.Native}
	runtime := driver.Claim{Reach: driver.Runtime}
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
		driver.FileInput:        native,
		driver.SlashCommands:    native,

		driver.Usage:         native,
		driver.Cost:          native,
		driver.ContextWindow: native,
		driver.Compaction:    native,
		driver.Quota:         native,

		driver.PermissionAsk:      native,
		driver.PermissionAuto:     native,
		driver.PermissionNoShell:  native,
		driver.PermissionReadOnly: native,
		driver.ConfigUntouched:    native,
		driver.Cleanup:            runtime,

		driver.MCP:             native,
		driver.ParallelTools:   native,
		driver.Questions:       runtime,
		driver.Plans:           runtime,
		driver.Skills:          runtime,
		driver.ToolSearch:      runtime,
		driver.Subagents:       runtime,
		driver.BackgroundTasks: runtime,
		driver.Schedule:        runtime,
	}
}
