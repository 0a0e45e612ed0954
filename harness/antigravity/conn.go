package antigravity

import (
	"cmp"
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
)

// A conn learns in Open which transport the installed version has.
type conn struct {
	cfg driver.Config
	hub *driver.Hub
	transport
}

type transport interface {
	driver.Conn
	driver.ModelLister
	HubTerms() driver.HubTerms
}

func (c *conn) UseHub(h driver.Hub) { c.hub = &h }

func (*conn) InstructionFiles() []string { return []string{"AGENTS.md", "GEMINI.md"} }

func (c *conn) Open(ctx context.Context, nativeID string) error {
	cfg := c.cfg
	if err := check(cfg); err != nil {
		return err
	}
	v, err := installed(ctx, cfg.Harness)
	if err != nil {
		return err
	}
	if cfg.NoUserConfig {
		cfg.Host.Notify(event.Notice{
			Topic: "user_config",
			Text:  cfg.Harness.Name + " still loads its user's settings: it has no switch that leaves them out.",
		})
	}

	confined := cfg.Host.Confine(stateDir(cfg.Harness))
	leak := driver.Leak{
		Kinds:  []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch, event.Other},
		Reason: "does not ask about reads in the workspace, commands that it judges safe, or what its own settings allow",
	}
	if v.before(firstWithACP) {
		leak.Reason = "cannot ask before version 1.5.0, and lets through edits in the workspace, " +
			"commands that it judges safe, and what its own settings allow"
		c.transport = &headless{cfg: cfg, version: v, confined: confined}
	} else {
		c.transport = newAgent(cfg, c.hub)
	}
	if err := cfg.Host.Disclose(leak); err != nil {
		return err
	}
	return c.transport.Open(ctx, nativeID)
}

func (c *conn) HubTerms() driver.HubTerms {
	if c.transport == nil {
		return driver.HubTerms{Unreachable: true}
	}
	return c.transport.HubTerms()
}

func check(cfg driver.Config) error {
	h := cfg.Harness
	err := cmp.Or(
		vet.NoEndpoint(h, noEndpoint),
		vet.Options(h, "mode"),
		vet.Args(h, "dangerously-skip-permissions", "mode", "settings", "add-dir", "model", "effort", "login",
			"p", "print", "prompt", "i", "prompt-interactive", "print-timeout", "input-format", "output-format",
			"c", "continue", "conversation", "remote-agent", "remote-control"),
	)
	// It runs an added folder's hooks as it does the workspace's.
	for _, cfg.Dir = range append([]string{cfg.Dir}, cfg.Policy.Dirs...) {
		err = cmp.Or(err, vet.Project(cfg, "{.,_}agent{,s}/{hooks.json,mcp_config.json,plugins.json,plugins/**,agents/**/*.md}"))
	}
	return err
}
