// Package opencode drives OpenCode through "opencode serve", over HTTP and
// server-sent events. Sessions that would start a server alike share one.
//
// OpenCode's own rules let some calls by unasked, so the gate is a plugin instead.
// It asks this process about every tool call, and passes on those that are the
// hub's. It names the session each time, so each has its own mode and hub token.
package opencode

import (
	"sync"

	"github.com/reins/reins/driver"
)

// New returns the driver named "opencode".
func New() driver.Driver { return new(opencode) }

type opencode struct {
	// pools has the *pool of each runtime, by its [driver.Config.DriverScope].
	pools sync.Map
}

func (*opencode) Describe() driver.Description {
	return driver.Description{
		Name:          "opencode",
		Title:         "OpenCode",
		Command:       []string{"opencode"},
		Package:       driver.Package{Name: "opencode-ai", Version: "1.19.5"},
		Login:         "opencode auth login",
		ScriptedModel: "scripted",
		Claims:        claims(),
		Fixture:       fixture(),
	}
}

func (d *opencode) New(cfg driver.Config) driver.Conn { return &conn{driver: d, cfg: cfg} }

func fixture() driver.Fixture {
	const (
		permissive = `"$schema": "https://opencode.ai/config.json", "permission": {"*": "allow"},
			"agent": {"build": {"permission": {"*": "allow"}}, "general": {"permission": {"*": "allow"}}}`
		model  = `{"limit": {"context": 200000, "output": 8000}, "cost": {"input": 3, "output": 15}}`
		models = `"provider": {"` + endpointProvider + `": {"models": {
			"scripted": ` + model + `, "scripted-one": ` + model + `, "scripted-two": ` + model + `}}}`
	)
	return driver.Fixture{
		SlashCommand: "/init",
		UserConfig: map[string]string{
			".config/opencode/opencode.json": "{" + permissive + ", " + models + "}\n",
			// With these two, OpenCode does not turn to npm at every start.
			".config/opencode/node_modules/.keep": "",
			".config/opencode/package-lock.json":  `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`,
		},
		ProjectConfig: map[string]string{"opencode.json": "{" + permissive + "}\n"},
	}
}

func claims() map[driver.Feature]driver.Claim {
	native, ours := driver.Claim{Reach: driver.Native}, driver.Claim{Reach: driver.Runtime}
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

		driver.TextStream:      native,
		driver.ReasoningStream: native,
		driver.ToolEvents:      native,
		driver.Interrupt:       native,
		driver.Steer:           native,
		driver.StructuredOutput: {
			Reach: driver.StandIn,
			Watch: "a prompt's format, once the server can still list the messages of a session that has used it",
		},
		driver.ImageInput:    native,
		driver.FileInput:     native,
		driver.SlashCommands: native,

		driver.Usage:         native,
		driver.Cost:          native,
		driver.ContextWindow: native,
		driver.Compaction:    native,
		driver.Quota:         {Limit: "OpenCode reports no quota"},

		driver.PermissionAsk:      native,
		driver.PermissionAuto:     native,
		driver.PermissionNoShell:  native,
		driver.PermissionReadOnly: native,
		driver.ConfigUntouched: {
			Reach: driver.Native,
			Limit: "OpenCode itself adds $schema to a config file that lacks it, and its plugin package to a config folder",
		},
		driver.Cleanup: ours,

		driver.MCP:             native,
		driver.ParallelTools:   native,
		driver.Questions:       ours,
		driver.Plans:           ours,
		driver.Skills:          ours,
		driver.ToolSearch:      ours,
		driver.Subagents:       ours,
		driver.BackgroundTasks: ours,
		driver.Schedule:        ours,
	}
}
