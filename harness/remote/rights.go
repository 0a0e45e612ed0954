package remote

import (
	"context"
	"net/http"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/mandate"
)

// settings returns those of a far run. They go with each one, so that neither the
// server's config nor the far session's history has a say.
func (c *conn) settings(ctx context.Context, m mandate.Mandate, model, effort string) (rest.Settings, error) {
	s := levers(m)
	s.Harness, s.Model, s.Effort = c.server.Harness, model, effort
	s.Instructions, s.NoUserConfig = c.instructions, c.cfg.NoUserConfig
	if m.Trust || !c.cfg.Trusted {
		return s, nil
	}
	// What is trusted here is this side's project. That one must be trusted there too.
	var there rest.Trust
	err := c.server.do(ctx, call{method: http.MethodGet, path: "/trust" + query("dir", c.server.Dir), out: &there})
	s.Trust = there.Trusted
	return s, c.server.explain(err)
}

func levers(m mandate.Mandate) rest.Settings {
	s := rest.Settings{
		Permission: m.Permission, Mode: "agent", Allow: m.Allow, Deny: m.Deny, Trust: m.Trust, BestEffort: m.BestEffort,
		Exact:    &rest.Exact{Safe: m.Safe, Only: m.Only, NoLeaks: m.NoLeaks},
		Fallback: []string{}, // failover is this side's
		MaxCost:  m.MaxCost, MaxTokens: m.MaxTokens, NativeTools: m.NativeTools, Raw: m.Raw,
	}
	if m.Planning {
		s.Mode = "plan"
	}
	return s
}
