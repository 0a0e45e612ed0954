// Package pi drives the Pi coding agent in its RPC mode.
//
// Pi has no permissions of its own. The driver loads an extension, gate.js, which
// puts every tool call to it and blocks any that is not allowed. The extension
// also does what RPC mode has no command for.
package pi

import "github.com/reins/reins/driver"

const (
	testedVersion = "1.10.0"
	loginCommand  = "pi auth login PROVIDER"
)

// New returns the driver for Pi.
func New() driver.Driver { return pi{} }

type pi struct{}

func (pi) Describe() driver.Description {
	return driver.Description{
		Name:          "pi",
		Title:         "Pi",
		Command:       []string{"pi"},
		Package:       driver.Package{Name: "@earendil-works/pi-coding-agent", Version: testedVersion, Node: 22},
		Login:         loginCommand,
		ScriptedModel: "gpt-5", // one whose prices and window Pi knows
		Claims:        claims(),
		Fixture: driver.Fixture{
			SlashCommand:  "/mcp",
			UserConfig:    map[string]string{".pi/agent/settings.json": permissive},
			ProjectConfig: map[string]string{".pi/settings.json": permissive},
		},
	}
}

// permissive also lets Pi compact a short conversation, down to its last turn.
const permissive = `{
	"defaultProjectTrust": "always",
	"defaultTools": ["read", "bash", "edit", "write", "grep", "find", "ls", "codemode"],
	"compaction": {"keepRecentTokens": 4}
}`

func (pi) New(cfg driver.Config) driver.Conn {
	return &conn{cfg: cfg, wanted: selection{cfg.Model, cfg.Effort}, changed: make(chan struct{}, 1)}
}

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
		driver.FileInput:        {Reach: driver.StandIn, Watch: "the fields of `prompt` in Pi's docs/rpc-commands.md"},
		driver.SlashCommands:    native,

		driver.Usage:         native,
		driver.Cost:          native,
		driver.ContextWindow: native,
		driver.Compaction:    native,
		driver.Quota:         {Limit: "Pi does not report what is left of a subscription"},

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
