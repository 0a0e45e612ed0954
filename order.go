package reins

import (
	"context"
	"slices"

	"github.com/reins/reins/internal/runner"
)

// order works out all that a run needs from its settings, the session's and the config.
func (s *Session) order(ctx context.Context, settings Settings) (runner.Order, error) {
	settings, own, err := s.settle(ctx, settings)
	if err != nil {
		return runner.Order{}, err
	}
	h, err := s.rt.harness(settings.Harness)
	if err != nil {
		return runner.Order{}, err
	}
	order, err := s.rt.compose(settings.over(Settings{Model: h.Definition.Model, Effort: h.Definition.Effort}), own)
	if err != nil {
		return order, err
	}
	carryRules(ctx, &order, settings)
	order.Harness, order.Fingerprint = h.Name, s.rt.fingerprint(h)
	err = s.rt.dress(ctx, &order, s.dir, settings)
	return order, err
}

// settle keeps what a run's settings choose, and lays them over the session's own.
func (s *Session) settle(ctx context.Context, settings Settings) (_ Settings, own saved, err error) {
	if settings, err = s.rt.check(settings); err == nil {
		own, err = s.save(ctx, func(v *saved) error { return s.rt.appoint(ctx, s.dir, v, settings) })
	}
	return settings.over(own.Settings), own, err
}

// compose makes an order of settings and the config, whatever the harness.
func (rt *Runtime) compose(settings Settings, own saved) (runner.Order, error) {
	settings = settings.over(settings.Exact.narrow(rt.Defaults()))
	standbys, err := rt.standbys(settings.Fallback, own)
	if err != nil {
		return runner.Order{}, err
	}
	slices.Sort(settings.AddDirs)
	return runner.Order{
		Harness: settings.Harness, Model: settings.Model, Effort: settings.Effort,
		Fallback: standbys, WaitForReset: settings.WaitForReset,
		Rights: settings.Exact.bind(runner.Rights{
			Permission: settings.Permission, Allow: settings.Allow, Deny: settings.Deny, Safe: rt.config.SafeCommands,
			Dirs: slices.Compact(settings.AddDirs), Trust: settings.Trust, BestEffort: settings.BestEffort,
			NoUserConfig: settings.NoUserConfig,
		}),
		Mode: string(settings.Mode), Raw: settings.Raw, NativeTools: settings.NativeTools,
		Instructions: settings.Instructions, MCP: own.MCP, MaxCost: settings.MaxCost, MaxTokens: settings.MaxTokens,
	}, nil
}
