// Package harness is the registry of built-in drivers. A program that wants
// only some of them imports those from the packages below this one.
package harness

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/harness/antigravity"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/harness/nanoclaw"
	"github.com/reins/reins/harness/opencode"
	"github.com/reins/reins/harness/pi"
	"github.com/reins/reins/harness/remote"
)

// All returns the built-in drivers, in the order in which a default is looked for.
func All() []driver.Driver {
	return []driver.Driver{
		claude.New(), codex.New(), pi.New(), acp.Gemini(), acp.Qwen(), acp.Kimi(), acp.Grok(), acp.Copilot(),
		opencode.New(), // after those, as it is ready with no login
		acp.OpenClaw(),
		acp.Qoder(), acp.MiniMax(), acp.CodeBuddy(), acp.Cursor(), acp.Hermes(),
		nanoclaw.New(), antigravity.New(), acp.New(), remote.New(),
	}
}
