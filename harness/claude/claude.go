// Package claude drives Claude Code over stream-json and its control protocol.
//
// Claude Code's permission prompts are no gate: allow rules, subagents and
// commands that it deems safe all skip them. The driver registers hooks instead,
// which fire for every call, and which block it unless they are answered.
package claude

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/claim"
)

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
		Claims:  claim.AllBut(nil),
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
