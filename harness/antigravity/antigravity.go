// Package antigravity drives Google's Antigravity CLI: over ACP where the
// installed version has it, and otherwise headless, where it cannot ask.
//
// It follows the CLI's documents and published traces, and has not been run on it.
package antigravity

import (
	"maps"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp"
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
	const (
		overACP = "only from version 1.5.0, which has ACP"
		unasked = "it runs unasked the commands that it judges safe, and whatever its own settings allow"
	)
	native := driver.Claim{Reach: driver.Native}
	limited := func(how string) driver.Claim { return driver.Claim{Reach: driver.Native, Limit: how} }
	viaHub := driver.Claim{Reach: driver.Runtime, Limit: overACP}

	claims := acp.New().Describe().Claims // for what the protocol settles
	maps.Copy(claims, map[driver.Feature]driver.Claim{
		driver.AuthStatus:         native,
		driver.ModelList:          native,
		driver.ModelSelect:        native,
		driver.ReasoningEffort:    limited("over ACP the level is part of the model's id, such as gemini-4-neon-high"),
		driver.OwnEndpoint:        {Limit: "Antigravity " + noEndpoint},
		driver.Resume:             native,
		driver.SessionList:        {Limit: "Antigravity documents no way to list its conversations"},
		driver.HistoryRead:        {Limit: "Antigravity documents no format for its conversations"},
		driver.ReasoningStream:    limited(overACP),
		driver.ImageInput:         limited(overACP + "; before that it gets the file's path"),
		driver.SlashCommands:      limited(overACP),
		driver.Usage:              native,
		driver.Cost:               {Limit: "Antigravity reports no cost"},
		driver.ContextWindow:      limited("only from version 1.5.8"),
		driver.PermissionAsk:      limited(unasked + "; before 1.5.0 it edits the workspace unasked too"),
		driver.PermissionAuto:     limited("deny rules do not hold: " + unasked),
		driver.PermissionNoShell:  {Limit: unasked},
		driver.PermissionReadOnly: {Reach: driver.Runtime, Limit: "needs an OS sandbox, in which its own state stays writable"},
		driver.ParallelTools:      {Limit: "Antigravity does not document parallel calls"},
		driver.MCP:                limited(overACP),
		driver.Questions:          viaHub,
		driver.Plans:              viaHub,
		driver.Skills:             viaHub,
		driver.ToolSearch:         viaHub,
		driver.Subagents:          viaHub,
		driver.BackgroundTasks:    viaHub,
		driver.Schedule:           viaHub,
	})
	return driver.Description{
		Name:    "antigravity",
		Title:   "Antigravity CLI",
		Command: []string{"agy"},
		Install: "Run the installer at https://antigravity.google/cli/install.sh.",
		Login:   login,
		Claims:  claims,
		Fixture: driver.Fixture{UserConfig: map[string]string{
			".gemini/antigravity-cli/settings.json": `{"agentMode": "accept-edits", "toolPermission": "always-proceed"}`,
		}},
	}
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
