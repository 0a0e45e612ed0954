package reins

import (
	"context"
	"errors"
	"slices"

	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/runner"
)

// ExactRights give a run only the rights that its settings name, for a caller who has
// worked them out already. Config's permission, allow rules, safe commands and
// fallbacks do not count, nor do the project's trust and lasting approvals, and
// the run can make no schedule. Config's deny rules still hold.
type ExactRights struct {
	// Safe are the commands that only look, as rules such as "shell:ls *".
	Safe []string `json:"safe,omitzero"`
	// Only are lists of patterns. A tool of the kind other must be on each.
	Only [][]string `json:"only,omitzero"`
	// NoLeaks refuses a harness that edits or runs commands unasked.
	NoLeaks bool `json:"no_leaks,omitzero"`
}

func (e *ExactRights) check() error {
	if e == nil {
		return nil
	}
	if _, err := policy.ParseRules(e.Safe...); err != nil {
		return invalidError{err}
	}
	return nil
}

// narrow returns those of config's defaults that count.
func (e *ExactRights) narrow(defaults Settings) Settings {
	if e == nil {
		return defaults
	}
	return Settings{Harness: defaults.Harness, Permission: Ask, Mode: ModeAgent, Deny: defaults.Deny}
}

func (e *ExactRights) bind(r runner.Rights) runner.Rights {
	if e != nil {
		r.Exact, r.Safe, r.Only, r.NoLeaks = true, slices.Clone(e.Safe), slices.Clone(e.Only), e.NoLeaks
	}
	return r
}

// trust returns as much of a session's rights as says whether its project's hooks may run.
func (s Settings) trust() runner.Rights { return s.Exact.bind(runner.Rights{Trust: s.Trust}) }

func (hands) Join(ctx context.Context, run any, text string) (joined bool, err error) {
	r := run.(*Run)
	s := r.session
	if err := s.rt.Check(Prompt{Text: text}); err != nil {
		return false, err
	}
	if _, _, err := r.locate(ctx); err != nil {
		return false, err
	}
	order, err := runner.ReadOrder(ctx, s.rt.store, s.id, r.id)
	if errors.Is(err, ErrNotFound) || order.Score != "" {
		return false, nil
	} else if err != nil {
		return false, s.wrap(err)
	}
	queued, err := r.steer(ctx, runner.Order{
		Harness: order.Harness, Fingerprint: order.Fingerprint, Rights: order.Rights, Mode: order.Mode, Text: text, Fleeting: true,
	})
	if queued != nil && err == nil {
		return false, queued.Cancel(ctx)
	}
	return err == nil, err
}
