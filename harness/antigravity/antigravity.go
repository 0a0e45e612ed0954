// Package antigravity drives Google's Antigravity CLI: over ACP where the
// installed version has it, and otherwise headless, where it cannot ask.
//
// It follows the CLI's documents and published traces, and has not been run on it.
package antigravity

import (
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
)

// New returns the driver for Antigravity CLI.
func New() driver.Driver { return agy{} }

type agy struct{}

var _ driver.SkillKeeper = agy{}

const (
	login      = "agy"
	noEndpoint = `takes an endpoint only with "modelProvider": "gemini" in its own settings, and GOOGLE_GEMINI_BASE_URL in env`
)

func (agy) Describe() driver.Description {
	return driver.Description{
		Name:    "antigravity",
		Title:   "Antigravity CLI",
		Command: []string{"agy"},
		Install: "Run the installer at https://antigravity.google/cli/install.sh.",
		Login:   login,
		Claims:  claims(),
		Fixture: driver.Fixture{UserConfig: map[string]string{
			".gemini/antigravity-cli/settings.json": `{"agentMode": "accept-edits", "toolPermission": "always-proceed"}`,
		}},
	}
}

func claims() claim.Table {
	const (
		overACP = "only from version 1.5.0, which has ACP"
		unasked = "it runs unasked the commands that it judges safe, and whatever its own settings allow"
	)
	settled := acp.New().Describe().Claims // by the protocol
	return claim.Merge(settled, claim.Hub(overACP), claim.Table{
		driver.AuthStatus:         claim.Native(),
		driver.ModelList:          claim.Native(),
		driver.ModelSelect:        claim.Native(),
		driver.ReasoningEffort:    claim.Limited("over ACP the level is part of the model's id, such as gemini-4-neon-high"),
		driver.OwnEndpoint:        claim.Absent("Antigravity " + noEndpoint),
		driver.Resume:             claim.Native(),
		driver.SessionList:        claim.Absent("Antigravity documents no way to list its conversations"),
		driver.HistoryRead:        claim.Absent("Antigravity documents no format for its conversations"),
		driver.ReasoningStream:    claim.Limited(overACP),
		driver.ImageInput:         claim.Limited(overACP + "; before that it gets the file's path"),
		driver.SlashCommands:      claim.Limited(overACP),
		driver.Usage:              claim.Native(),
		driver.Cost:               claim.Absent("Antigravity reports no cost"),
		driver.ContextWindow:      claim.Limited("only from version 1.5.8"),
		driver.PermissionAsk:      claim.Limited(unasked + "; before 1.5.0 it edits the workspace unasked too"),
		driver.PermissionAuto:     claim.Limited("deny rules do not hold: " + unasked),
		driver.PermissionNoShell:  claim.Absent(unasked),
		driver.PermissionReadOnly: claim.Runtime("needs an OS sandbox, in which its own state stays writable"),
		driver.ParallelTools:      claim.Absent("Antigravity does not document parallel calls"),
		driver.MCP:                claim.Limited(overACP),
	})
}

func (agy) New(cfg driver.Config) driver.Conn { return &conn{cfg: cfg} }

func (agy) SkillDirs(h driver.Harness) []string {
	return []string{
		filepath.Join(".agents", "skills"),
		filepath.Join(stateDir(h), "skills"),
		filepath.Join(configDir(h), "skills"),
	}
}

func stateDir(h driver.Harness) string {
	return filepath.Join(vet.Home(h), ".gemini", "antigravity-cli")
}
func configDir(h driver.Harness) string { return filepath.Join(vet.Home(h), ".gemini", "config") }
