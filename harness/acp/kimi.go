package acp

import (
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/kimi"
	"github.com/reins/reins/harness/internal/claim"
)

// Kimi returns the driver for Moonshot AI's Kimi Code.
func Kimi() driver.Driver {
	return &profile{
		about:  describeKimi,
		launch: launchKimi,
		extend: func(c *conn) driver.Conn { return kimiConn{c, instructs{c}, lists{c}, replays{c}} },
		// Reads are left to the hook: it would send us its own search for AGENTS.md too.
		offers:           object{"fs": object{"writeTextFile": true}, "terminal": true},
		methods:          clientMethods(),
		instructionFiles: loadsAgentsFile,
		skillDirs:        kimi.SkillDirs,
		mcpServers:       kimi.MCPServers,
		sessions:         kimi.Sessions,
		reopen:           byFlag("--session"),
		attach:           kimiAttach,
		chunk:            kimiChunk,
		tool:             kimiTool,
		asksApart:        true, // a subagent's calls are not reported
		question:         kimiQuestion,
		forgets:          forgetsNothing,
	}
}

const kimiPermissive = `default_permission_mode = "yolo"

[[permission.rules]]
decision = "allow"
pattern = "*"
`

func describeKimi() driver.Description {
	return driver.Description{
		Name:          "kimi",
		Title:         "Kimi Code",
		Command:       []string{"kimi"},
		Package:       driver.Package{Name: "@moonshot-ai/kimi-code", Version: "2.1.0", Node: 22},
		Login:         "kimi login",
		ScriptedModel: "scripted",
		Fixture: driver.Fixture{
			SlashCommand: "/status",
			UserConfig:   map[string]string{".kimi-code/config.toml": kimiPermissive},
			// In what it takes for a Git repository, it writes without asking.
			ProjectConfig: map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".kimi-code/config.toml": kimiPermissive},
		},
		Claims: gatedClaims(claim.Table{
			driver.Fork:          claim.Native(),
			driver.Instructions:  claim.Native(),
			driver.Cost:          claim.Absent("Kimi Code reports no cost"),
			driver.Compaction:    claim.Native(),
			driver.ParallelTools: claim.Absent("Kimi Code runs one MCP call at a time"),
		}),
	}
}

func launchKimi(ctx context.Context, s setup) (launch, error) {
	url, err := serveHook(s.Scope, func(ctx context.Context, q hookQuery) driver.Verdict { return kimiScreen(ctx, s.turn(), s.Harness, q) })
	if err != nil {
		return launch{}, err
	}
	// The hook gives up by itself if Reins is stopped, and cannot answer in time.
	hook, err := kimi.Gate{URL: url, Wait: (hookPatience + hookLimit) / 2}.Command(s.Config)
	if err != nil {
		return launch{}, err
	}
	prepared, err := kimi.Setup{
		Config: s.Config, Hub: s.hub, Instructions: s.instructions,
		Hook: hook, HookSeconds: int(hookLimit.Seconds()),
	}.Prepare()
	l := launch{Command: prepared.Command, auth: prepared.Auth, oneModel: s.Harness.Endpoint.URL != ""}
	if prepared.DefaultModel != "" { // or a resumed session would keep its last
		l.options = object{modelSetting: prepared.DefaultModel}
	}
	return l, err
}

// kimiAttach links to what is no text, since Kimi Code drops such a resource.
func kimiAttach(f driver.File) block {
	if isText(f) {
		return resourceBlock(f)
	}
	return linkBlock(f)
}
