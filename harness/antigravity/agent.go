package antigravity

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/harness/internal/vet"
)

// An agent is the general ACP driver, with what is known of `agy acp`.
type agent struct {
	transport
	// hubTools are the names under which only the hub can have tools.
	hubTools []string
}

func newAgent(cfg driver.Config, hub *driver.Hub) *agent {
	h, start := &cfg.Harness, cfg.Harness.Start
	h.Args = append([]string{"acp"}, h.Args...)
	h.Options = maps.Collect(maps.All(h.Options))
	h.Options["mode"] = "default" // the one in which it asks before a write
	h.Start = func(ctx context.Context, c driver.Command) (driver.Process, error) {
		c.Env = append(c.Env, noUpdate)
		return start(ctx, c)
	}
	cfg.Host, cfg.NoUserConfig = informed{cfg.Host}, false

	general := acp.New().New(cfg)
	a := &agent{transport: general.(transport)}
	if hub != nil {
		general.(driver.HubClient).UseHub(*hub)
		a.hubTools = hubTools(cfg, hub)
	}
	return a
}

// An informed host has been told more exactly than the general driver can tell it.
type informed struct{ driver.Host }

func (informed) Confine(...string) bool     { return false }
func (informed) Disclose(driver.Leak) error { return nil }

// hubTools returns none if another server could pass for the hub, as "reins_tool"
// does with its "call". The hub's calls then go through the gate like any other.
func hubTools(cfg driver.Config, hub *driver.Hub) (names []string) {
	mimics := func(server string) bool { return strings.HasPrefix(server+"_", hub.Name+"_") }
	for _, dir := range []string{configDir(cfg.Harness), filepath.Join(cfg.Dir, ".agents")} {
		var config struct {
			Servers map[string]any `json:"mcpServers"`
		}
		err := vet.ReadJSON(filepath.Join(dir, "mcp_config.json"), &config)
		servers := slices.Collect(maps.Keys(config.Servers))
		plugins, _ := os.ReadDir(filepath.Join(dir, "plugins")) // there may be none
		for _, plugin := range plugins {
			servers = append(servers, plugin.Name()) // with which its servers' names begin
		}
		if err != nil || slices.ContainsFunc(servers, mimics) {
			return nil
		}
	}
	for _, tool := range hub.Tools {
		names = append(names, "mcp_"+hub.Name+"_"+tool)
	}
	return names
}

func (a *agent) Prompt(ctx context.Context, t *driver.Turn) error {
	turn := *t
	turn.Sink = dialect{t.Sink, a.hubTools}
	return a.transport.Prompt(ctx, &turn)
}

// A dialect reads the arguments of Antigravity's tools, and leaves the hub's to the hub.
type dialect struct {
	driver.Sink
	hubTools []string
}

func (d dialect) ofHub(t event.Tool) bool {
	return t.Kind == event.Other && slices.Contains(d.hubTools, t.Name)
}

func (d dialect) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	if d.ofHub(a.Tool) {
		return driver.Verdict{Allow: true}
	}
	return d.Sink.Authorize(ctx, describe(a))
}

func (d dialect) Emit(data event.Data) {
	switch call := data.(type) {
	case event.ToolStarted:
		relay(d, call)
	case event.ToolCompleted:
		relay(d, call)
	case event.ToolFailed:
		relay(d, call)
	default:
		d.Sink.Emit(data)
	}
}

func relay[T interface {
	event.ToolStarted | event.ToolCompleted | event.ToolFailed
	event.Data
}](d dialect, call T) {
	if tool := event.Tool(call); !d.ofHub(tool) {
		d.Sink.Emit(T(describe(driver.Action{Tool: tool}).Tool))
	}
}
