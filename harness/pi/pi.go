// Package pi drives the Pi coding agent in its RPC mode.
//
// Pi has no permissions of its own. The driver loads an extension, gate.js, which
// puts every tool call to it and blocks any that is not allowed. The extension
// also does what RPC mode has no command for.
package pi

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/claim"
)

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

func claims() claim.Table {
	return claim.AllBut(claim.Table{
		driver.FileInput: claim.StandIn("the fields of `prompt` in Pi's docs/rpc-commands.md"),
		driver.Quota:     claim.Absent("Pi does not report what is left of a subscription"),
	})
}
