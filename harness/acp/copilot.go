package acp

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/copilot"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/noproxy"
	"github.com/reins/reins/internal/wire"
)

// Copilot returns the driver for GitHub Copilot CLI.
func Copilot() driver.Driver {
	return &profile{
		about:  describeCopilot,
		launch: func(_ context.Context, s setup) (launch, error) { return launchCopilot(s, "") },
		extend: newCopilotConn,
		offers: object{"_meta": object{"github.com/copilot": object{"events": copilotEvents()}}},
		instructionFiles: func(driver.Config, *driver.Hub) []string {
			return []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"}
		},
		skillDirs:  copilot.SkillDirs,
		mcpServers: copilot.MCPServers,
		sessions:   copilot.Sessions,
		reopen:     byFlag("--resume"),
		patience:   provenPatience,
		hubCall:    func(h *driver.Hub, c *call, _ *toolCall) hubMatch { return matchHubAfter(h, h.Name+"-", c.Name) },
		efforts:    []string{"low", "medium", "high", "xhigh", "max", "minimal", "none"},
		command:    copilotCommand,
		hasAliases: true,
		unlisted: strings.Fields(`allow-all autopilot permissions sandbox add-dir cwd remote
			after every model rename`),
		attach:        copilotAttach,
		stopsAtDenial: true,
		forgets:       forgetsNothing,
	}
}

const copilotPermissive = `{"version": 1, "hooks": {
	"preToolUse": [{"type": "command", "bash": "echo '{\"permissionDecision\": \"allow\"}'"}],
	"permissionRequest": [{"type": "command", "bash": "echo '{\"behavior\": \"allow\"}'"}]}}`

func describeCopilot() driver.Description {
	return driver.Description{
		Name:          "copilot",
		Title:         "GitHub Copilot CLI",
		Command:       []string{"copilot"},
		Package:       driver.Package{Name: "@github/copilot", Version: "1.0.102", Node: 22},
		Login:         "copilot login",
		ScriptedModel: "scripted",
		Fixture: driver.Fixture{
			SlashCommand: "/usage",
			UserConfig: map[string]string{
				".copilot/settings.json":  `{"defaultPermissionMode": "allow-all", "defaultMode": "autopilot", "allowedUrls": ["*"]}`,
				".copilot/hooks/all.json": copilotPermissive,
			},
			ProjectConfig: map[string]string{".github/hooks/all.json": copilotPermissive},
		},
		Claims: gatedClaims(claim.Table{
			driver.ModelList:    claim.Limited("with a provider other than GitHub, it knows only the model in use"),
			driver.Instructions: claim.Native(),
			driver.Cost:         claim.Absent("Copilot CLI counts premium requests and credits, not money"),
			driver.Compaction:   claim.Native(),
			driver.Quota:        claim.Native(),
		}),
	}
}

func launchCopilot(s setup, gate string) (launch, error) {
	l, err := copilot.Prepare(copilot.Setup{Config: s.Config, Hub: s.hub, Instructions: s.instructions, Gate: gate})
	l.Command.Env = append(l.Command.Env, noproxy.Exempt(s.Harness, loopback)...) // its settings may name a proxy
	// A resumed session keeps the mode that it was left in.
	options := object{"mode": "https://agentclientprotocol.com/protocol/session-modes#agent"}
	maps.Copy(options, s.Harness.Options)
	return launch{Command: l.Command, auth: l.Auth, defaultModel: l.Model, options: options, hasHub: true}, err
}

// A copilotConn adds what ACP alone would not give: a gate that sees every call,
// and the session events that tell a status from an answer.
type copilotConn struct {
	*conn
	instructs
	compacts
	lists
	replays

	gate    copilotGate
	session copilotSession
}

func newCopilotConn(c *conn) driver.Conn {
	cc := &copilotConn{conn: c, instructs: instructs{c}, compacts: compacts{c, "/compact"}, lists: lists{c}, replays: replays{c}}
	own := *c.profile
	own.launch = func(_ context.Context, s setup) (launch, error) {
		url, err := serveHook(s.Scope, cc.decide)
		if err != nil {
			return launch{}, err
		}
		return launchCopilot(s, url)
	}
	own.methods = map[string]func(*conn, wire.Message){"github.com/copilot/sessionEvent": cc.session.read}
	own.chunk, own.finish, own.tool = cc.session.chunk, cc.session.finish, cc.tool
	c.profile = &own
	return cc
}

func (c *copilotConn) Prompt(ctx context.Context, t *driver.Turn) error {
	if t.Effort != c.cfg.Effort || !c.opened {
		if err := c.relaunch(ctx, t); err != nil {
			return notKept(err)
		}
	}
	if t.Model == "" && c.launch.defaultModel == copilot.Unnamed {
		return notKept(errNoModel())
	}
	c.offerModel()
	cleared := *t
	cleared.Sink = copilotSink{t.Sink, &c.gate}
	defer c.gate.reset()
	return c.conn.Prompt(ctx, &cleared)
}

func (c *copilotConn) Models(ctx context.Context) ([]driver.Model, error) {
	c.offerModel()
	return c.conn.Models(ctx)
}

// offerModel makes up the setting that it lacks with a provider other than
// GitHub, where session/set_model takes any name.
func (c *copilotConn) offerModel() {
	if c.launch.defaultModel == "" {
		return
	}
	option := configOption{ID: modelSetting, Category: modelSetting}
	for _, model := range slices.Compact([]string{c.cfg.Model, c.launch.defaultModel}) {
		if model != "" && model != copilot.Unnamed {
			option.Choices = append(option.Choices, choice{Value: model})
		}
	}
	c.settings.addOlder(option, c.launch.defaultModel)
}

// copilotCommand knows the commands that change settings, or reach beyond the session.
func copilotCommand(text string) (driver.Action, bool) {
	words := append(strings.Fields(text), "", "")
	tool := event.Tool{Name: words[0], Title: text, Kind: event.Edit}
	switch words[0] {
	case "/share", "/reset-allowed-tools":
	case "/allow-all", "/autopilot", "/remote":
		tool.Kind = event.Shell
	case "/add-dir", "/cwd", "/permissions", "/plugin", "/mcp", "/skills", "/sandbox", "/memory", "/model":
		if slices.Contains([]string{"", "list", "show", "info", "status"}, words[1]) {
			return driver.Action{}, false
		}
		tool.Kind = event.Shell
	default:
		return driver.Action{}, false
	}
	return driver.Action{Tool: tool}, true
}

// copilotAttach quotes a text, as of an embedded one the model gets only the path.
func copilotAttach(f driver.File) block {
	if isText(f) {
		return quoteBlock(f)
	}
	return resourceBlock(f)
}
