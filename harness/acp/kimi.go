package acp

import (
	"context"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/kimi"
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
		instructionFiles: func(driver.Config, *driver.Hub) []string { return []string{"AGENTS.md"} },
		skillDirs:        kimi.SkillDirs,
		mcpServers:       kimi.MCPServers,
		attach:           kimiAttach,
		chunk:            kimiChunk,
		tool:             kimiTool,
		asksApart:        true, // a subagent's calls are not reported
		question:         kimiQuestion,
		forgets:          func(*mapper, string) bool { return false },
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
		Claims: claims(map[driver.Feature]driver.Claim{
			driver.AuthStatus:         native(),
			driver.ModelList:          native(),
			driver.ModelSelect:        native(),
			driver.ReasoningEffort:    native(),
			driver.OwnEndpoint:        native(),
			driver.Resume:             native(),
			driver.Fork:               native(),
			driver.SessionList:        native(),
			driver.HistoryRead:        native(),
			driver.Instructions:       native(),
			driver.ReasoningStream:    native(),
			driver.ImageInput:         native(),
			driver.SlashCommands:      native(),
			driver.Usage:              native(),
			driver.Cost:               absent("Kimi Code reports no cost"),
			driver.ContextWindow:      native(),
			driver.Compaction:         native(),
			driver.PermissionAsk:      native(),
			driver.PermissionAuto:     native(),
			driver.PermissionNoShell:  native(),
			driver.PermissionReadOnly: native(),
			driver.ParallelTools:      absent("Kimi Code runs one MCP call at a time"),
		}),
	}
}

func launchKimi(ctx context.Context, s setup) (launch, error) {
	hook, err := kimi.Listen(ctx, s.Config, func(call kimi.Call) driver.Verdict { return kimiScreen(s.turn(), s.Harness, call) })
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

// kimiScreen answers the hook. A command is only noted: Kimi Code asks about it
// and has us run it, and neither has the hook's time limit.
func kimiScreen(t *turn, h driver.Harness, call kimi.Call) driver.Verdict {
	action := call.Action(h)
	switch {
	case t == nil || t.asking.Err() != nil:
		return driver.Verdict{Reason: betweenTurns}
	case action.Kind == event.Shell:
		t.events.approvals.note(hookedCall{Action: action})
		return driver.Verdict{Allow: true}
	}
	return t.screen(t.asking, action, t.events.isHubTool("mcp__", call.Name), kimi.SessionDir(h, t.session))
}

// kimiTool takes the name from the first title, and the id as the hook has it.
func kimiTool(c *call, p *toolCall) {
	if _, id, ok := strings.Cut(p.ID, ":"); ok {
		c.ID = id
	}
	if c.name == "" && p.Title != "" && !strings.Contains(p.Title, " ") {
		c.name, c.Name = p.Title, p.Title
	}
	if c.name != "" {
		c.Kind = kimi.Kind(c.name)
		c.readInput()
	}
	if c.name == "Write" && p.Input != nil {
		c.Diff = kimi.Call{Name: c.name, Input: c.Input}.Action(driver.Harness{}).Diff
	}
	if c.name == "ExitPlanMode" && len(p.Content) > 1 { // in the request for its review
		c.Title = p.Content[0].Content.Text
	}
	if !c.ended() {
		c.Output = "" // its arguments, as they arrive
	}
}

// kimiQuestion knows the review of a plan, which has several ways to say no.
func kimiQuestion(c *call) string {
	if c.name != "ExitPlanMode" {
		return ""
	}
	return "Go ahead with this plan?\n\n" + c.Title
}

// kimiAttach links to what is no text, since Kimi Code drops such a resource.
func kimiAttach(f driver.File) block {
	if isText(f) {
		return resourceBlock(f)
	}
	return linkBlock(f)
}
