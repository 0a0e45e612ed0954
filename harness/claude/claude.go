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
	}
}

func (claude) New(cfg driver.Config) driver.Conn { return &conn{cfg: cfg} }

func claims() map[driver.Feature]driver.Claim {
	native := driver.Claim{Reach: driver.Native}
	runtime := driver.Claim{Reach: driver.Runtime}
	absent := func(why string) driver.Claim { return driver.Claim{Limit: why} }
	return map[driver.Feature]driver.Claim{
		driver.AuthStatus:      native,
		driver.ModelList:       native,
		driver.ModelSelect:     native,
		driver.ReasoningEffort: native,
		driver.OwnEndpoint:     native,

		driver.Resume:        native,
		driver.Fork:          native,
		driver.SessionList:   absent("listing Claude Code's own sessions is not built yet"),
		driver.HistoryRead:   absent("reading Claude Code's own transcripts is not built yet"),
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
		driver.Quota:         absent("reporting what is left of a subscription is not built yet"),

		driver.PermissionAsk:      native,
		driver.PermissionAuto:     native,
		driver.PermissionNoShell:  native,
		driver.PermissionReadOnly: native,
		driver.ConfigUntouched:    native,
		driver.Cleanup:            runtime,

		driver.MCP:           absent("the hub is not built yet; MCP servers in Claude Code's own config work, behind the gate"),
		driver.ParallelTools: absent("the hub is not built yet; Claude Code runs its own tools in parallel"),
		driver.Questions:     absent("questions are not built yet, so AskUserQuestion is switched off"),
		driver.Plans:         absent("accepting a plan is not built yet, so Claude Code's plan mode is switched off"),
		driver.Skills:        absent("shared skills are not built yet; Claude Code's own work, behind the gate"),
		driver.ToolSearch:    absent("the hub is not built yet; Claude Code searches its own tools"),
		driver.Subagents: {
			Reach: driver.Native,
			Limit: "a subagent's tool calls appear as its parent's, and its text only in its report",
		},
		driver.BackgroundTasks: {
			Reach: driver.Native,
			Limit: "a background command ends when the harness is released, and can use no tools once its run has ended",
		},
		driver.Schedule: absent("schedules are not built yet"),
	}
}
