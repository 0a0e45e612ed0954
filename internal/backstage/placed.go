package backstage

import (
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/expert"
)

// Rules are what a config says about the rights of a run. They go with work
// to the node that runs it.
type Rules struct {
	Permission driver.Permission `json:"permission"`
	Allow      []string          `json:"allow,omitzero"`
	Deny       []string          `json:"deny,omitzero"`
	Safe       []string          `json:"safe,omitzero"`
}

type rulesKey struct{}

// WithRules has what is submitted under the context run by these rules in
// place of its runtime's. Only the runtime's deny rules still count.
func WithRules(ctx context.Context, rules Rules) context.Context {
	return context.WithValue(ctx, rulesKey{}, rules)
}

// RulesIn returns those of [WithRules], if any.
func RulesIn(ctx context.Context) (Rules, bool) {
	rules, ok := ctx.Value(rulesKey{}).(Rules)
	return rules, ok
}

// Hands do for flows, schedules and remote work what the public face of a runtime cannot.
type Hands interface {
	// ConfigDir returns the folder that holds config.toml, and the user's own experts and flows.
	ConfigDir() string
	// SessionDir returns a session's private folder, which exists during a run and is deleted with it.
	SessionDir(session string) string
	// Environ returns what harnesses inherit.
	Environ() []string
	// Experts returns the experts and teams that a session in dir can use, and what is wrong with any file.
	Experts(ctx context.Context, dir string) (expert.Set, error)
	// Rules returns those of the context, or else those of the config.
	Rules(context.Context) Rules
	// KeepsTime reports whether any server fires the store's schedules.
	KeepsTime(context.Context) bool
	// CheckWorktree returns why no worktree can be made of dir.
	CheckWorktree(ctx context.Context, dir string) error
	// Isolate moves a session that has done nothing yet into a new worktree.
	// Handles on it that were got before are then out of date.
	Isolate(ctx context.Context, session string, trust bool) error
	// Conclude logs a run that does nothing but fail, or that is cancelled if failure
	// is nil. It needs none of the session's harnesses or folders.
	Conclude(ctx context.Context, session, text string, failure error) error
	// Join steers a *reins.Run with a message that must not become a run of its own.
	// It reports whether the harness took it in mid-turn.
	Join(ctx context.Context, run any, text string) (joined bool, _ error)
}

// HandsOf returns those of a *reins.Runtime. Package reins sets it.
var HandsOf func(runtime any) Hands

// UpdateSchedule is a function whose type this package
// cannot name. Package reins sets it, and package schedule asserts it.
var UpdateSchedule any
