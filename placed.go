package reins

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/workspace"
)

// hands are a runtime's [backstage.Hands].
type hands struct{ rt *Runtime }

func init() {
	backstage.HandsOf = func(runtime any) backstage.Hands { return hands{runtime.(*Runtime)} }
	backstage.UpdateSchedule = func(ctx context.Context, rt *Runtime, ref string, change func(*Schedule) error) (Schedule, error) {
		return rt.updateSchedule(ctx, ref, change)
	}
}

func (h hands) ConfigDir() string { return filepath.Dir(h.rt.config.Path) }

func (h hands) SessionDir(session string) string { return h.rt.sessionHome(session) }

func (h hands) Environ() []string { return slices.Clone(h.rt.commons.Env) }

func (h hands) Rules(ctx context.Context) backstage.Rules {
	if rules, ok := backstage.RulesIn(ctx); ok {
		return rules
	}
	d := h.rt.Defaults()
	return backstage.Rules{Permission: d.Permission, Allow: d.Allow, Deny: d.Deny, Safe: h.rt.config.SafeCommands}
}

// carryRules gives an order the rules that came with its work from another process, if any did.
func carryRules(ctx context.Context, order *runner.Order, given Settings) {
	rules, ok := backstage.RulesIn(ctx)
	if !ok {
		return
	}
	if order.Deny = slices.Concat(order.Deny, rules.Deny); !order.Exact {
		order.Permission = cmp.Or(given.Permission, rules.Permission)
		order.Allow, order.Safe = slices.Concat(rules.Allow, given.Allow), rules.Safe
	}
}

func (h hands) KeepsTime(ctx context.Context) bool {
	if h.rt.process == nil {
		return calendar.Kept(h.rt.dataDir)
	}
	kept, err := h.rt.store.KeepsTime(ctx)
	return kept || err != nil // it is only for a warning
}

func (h hands) CheckWorktree(ctx context.Context, dir string) error {
	dir, err := folder(dir)
	if err != nil {
		return err
	}
	return unfit(h.rt.worktreeHost().Check(ctx, workspace.Root(dir), dir))
}

func (h hands) Isolate(ctx context.Context, session string, trust bool) error {
	record, err := h.rt.store.Session(ctx, session)
	if err != nil {
		return err
	}
	if err := h.rt.isolate(ctx, &record, Settings{Trust: trust}.trust()); err != nil {
		return err
	}
	if err := h.rt.store.Relocate(ctx, record); err != nil {
		return h.rt.retract(ctx, record, err)
	}
	return nil
}

func (h hands) Conclude(ctx context.Context, session, text string, failure error) error {
	s, err := h.rt.Session(ctx, session)
	if err != nil {
		return err
	}
	// No owner starts a conducted run without its score, so one that has none waits for the cancel.
	order := runner.Order{Text: text, Rights: runner.Rights{Permission: ReadOnly}, Mode: string(ModeAgent), Score: store.NewID("score")}
	if failure != nil {
		s.scores.Store(order.Score, runner.Score(func(context.Context, runner.Podium) (Result, error) { return Result{}, failure }))
		defer s.scores.Delete(order.Score)
	}
	run, err := s.enqueue(ctx, order, "", store.Parcel{})
	if err == nil && failure == nil {
		err = run.Cancel(context.WithoutCancel(ctx))
	}
	if err != nil {
		return err
	}
	_, err = run.Result(ctx)
	if _, failed := errors.AsType[*Error](err); failed || errors.Is(err, ErrCancelled) {
		return nil
	}
	return err
}
