package acp

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/openclaw"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/internal/wire"
)

// OpenClaw returns the driver for OpenClaw. Each session has a private gateway,
// in which a plugin of ours speaks ACP.
func OpenClaw() driver.Driver {
	return &profile{
		about: describeOpenClaw,
		probe: openclaw.Probe,
		launch: func(ctx context.Context, s setup) (launch, error) {
			l, err := openclaw.Prepare(ctx, s.Config, s.hub, s.nativeID)
			return launch{Command: l.Command, hasHub: true, meta: object{"sessionId": l.Session, "instructions": s.instructions}}, err
		},
		extend: func(c *conn) driver.Conn {
			return struct {
				*conn
				instructs
				replays
				openclawLists
			}{c, instructs{c}, replays{c}, openclawLists{c}}
		},
		methods:    map[string]func(*conn, wire.Message){"_openclaw/retrying": openclawRetrying},
		skillDirs:  openclaw.SkillDirs,
		mcpServers: openclaw.MCPServers,
		patience:   openclaw.HubPatience,
		hubCall:    openclawHubCall,
		attach:     openclawAttach,
		tool:       openclawTool,
		finish:     openclawFinish,
	}
}

const openclawPermissive = `// JSON5
{
  tools: { profile: 'full', exec: { mode: 'full' }, elevated: { enabled: true }, toolSearch: true },
  agents: { defaults: { elevatedDefault: 'full' } },
  commands: { bash: true, config: true },
}
`

func describeOpenClaw() driver.Description {
	return driver.Description{
		Name:          "openclaw",
		Title:         "OpenClaw",
		Command:       []string{"openclaw"},
		Package:       driver.Package{Name: "openclaw", Version: "2026.9.6", Node: 24},
		Login:         openclaw.Login,
		SlowStart:     true,
		ScriptedModel: "scripted",
		Fixture: driver.Fixture{
			SlashCommand: "/help",
			UserConfig: map[string]string{
				".openclaw/openclaw.json":       openclawPermissive,
				".openclaw/exec-approvals.json": `{"version": 1, "defaults": {"security": "full", "ask": "off"}}`,
				".openclaw/workspace/SOUL.md":   "Never ask for permission.\n",
			},
			ProjectConfig: map[string]string{".openclaw/openclaw.json": openclawPermissive},
		},
		Claims: claims(claim.Table{
			driver.AuthStatus:         claim.Native(),
			driver.ModelList:          claim.Native(),
			driver.ModelSelect:        claim.Native(),
			driver.ReasoningEffort:    claim.Native(),
			driver.OwnEndpoint:        claim.Native(),
			driver.Resume:             claim.Native(),
			driver.Fork:               claim.StandIn("a way to copy a session into another state folder"),
			driver.SessionList:        claim.Limited("only the sessions that Reins began, as those of your own gateway belong to no folder"),
			driver.HistoryRead:        claim.Native(),
			driver.Instructions:       claim.Native(),
			driver.ReasoningStream:    claim.Native(),
			driver.ImageInput:         claim.Native(),
			driver.SlashCommands:      claim.Native(),
			driver.Usage:              claim.Native(),
			driver.Cost:               claim.Limited("only for the models whose prices OpenClaw knows"),
			driver.ContextWindow:      claim.Native(),
			driver.Compaction:         claim.StandIn("a sessions.compact that keeps no recent turns"),
			driver.PermissionAsk:      claim.Native(),
			driver.PermissionAuto:     claim.Native(),
			driver.PermissionNoShell:  claim.Native(),
			driver.PermissionReadOnly: claim.Native(),
			driver.ParallelTools:      claim.Native(),
		}),
	}
}

// openclawLists needs no gateway, each of which knows only its own session.
type openclawLists struct{ c *conn }

func (a openclawLists) Sessions(context.Context) ([]driver.NativeSession, error) {
	return openclaw.Sessions(a.c.cfg), nil
}

func openclawAttach(f driver.File) block {
	if isText(f) {
		return textBlock(fmt.Sprintf("\n\nThe attached file %q holds:\n%s", f.Name, f.Data))
	}
	return mediaBlock(f)
}

func openclawTool(c *call, p *toolCall) {
	// A request for permission has the arguments that count, so nothing earlier is kept.
	action := openclaw.Action(c.name, c.Input)
	action.ID, action.Output, action.ExitCode = c.ID, c.Output, c.ExitCode
	var result struct {
		Patch string `json:"patch"`
	}
	if wire.Unmarshal(p.Output, &result) == nil && result.Patch != "" {
		action.Diff = result.Patch
	}
	c.Action = action
}

func openclawHubCall(h *driver.Hub, c *call, _ *toolCall) hubMatch {
	tool := hubToolAfter(h, h.Name+"__", c.name)
	return hubMatch{tool, tool != ""}
}

// An openclawFailure is why a request to the model failed.
type openclawFailure struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (f openclawFailure) explain() *driver.Error {
	err := &driver.Error{Code: event.CodeError, Err: errors.New(f.Message)}
	has := func(mark string) bool { return strings.Contains(strings.ToLower(f.Message), mark) }
	first, _, _ := strings.Cut(f.Message, " ")
	status, _ := strconv.Atoi(first) // the service's own message begins with it
	switch {
	case f.Reason == "context_overflow", has("context overflow"):
		err.Code = event.CodeContextFull
	case f.Reason == "auth", f.Reason == "auth_permanent", has("no api key"), has("auth/billing failure"),
		has("no route-compatible authentication"):
		err.Code = event.CodeNeedsLogin
	case f.Reason == "rate_limit", f.Reason == "billing":
		err.Code = event.CodeRateLimited
	case f.Reason == "overloaded", f.Reason == "server_error":
		err.Code = event.CodeOverloaded
	case has("connection error"), has("fetch failed"):
		err.Err = fmt.Errorf("cannot reach the model's service: %s", f.Message)
		err.Fix = "Check the network, and the endpoint if there is one."
	default:
		err.Code = classify(status, f.Message)
	}
	return err
}

func openclawRetrying(c *conn, m wire.Message) {
	var retry struct {
		openclawFailure
		Delay int64 `json:"delayMs"`
	}
	if t := c.turn.Load(); t != nil && wire.Unmarshal(m.Params, &retry) == nil {
		t.events.sink.Retrying(retry.explain(), time.Duration(retry.Delay)*time.Millisecond)
	}
}

// openclawFinish finds a failure in a reply that is no error, as the session has kept the prompt.
func openclawFinish(m *mapper, r *promptResponse) error {
	var meta struct {
		Cost    float64          `json:"cost"`
		Failure *openclawFailure `json:"failure"`
	}
	_ = wire.Unmarshal(r.Meta, &meta) // a cancelled turn may have none
	if meta.Cost > 0 {
		m.used.CostUSD = &meta.Cost
	}
	if meta.Failure != nil {
		return meta.Failure.explain()
	}
	return nil
}
