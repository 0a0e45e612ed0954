package flow

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow/spec"
)

// launch begins a run of the flow in this process.
func (c *controller) launch(ctx context.Context, opts ResumeOptions) (none Flow, _ error) {
	e, settings := c.engine, c.settings(opts)
	f, inputs, err := c.admitted(ctx, settings)
	if err != nil {
		return none, err
	}
	left, err := c.left(settings)
	if err != nil {
		return none, err
	}
	if c.plan.Worktree && c.info.Worktree == nil {
		if err := e.hands().Isolate(ctx, c.info.ID, settings.Trust); err != nil {
			return none, err
		}
		if c.view, err = e.view(ctx, c.info.ID); err != nil {
			return none, err
		}
	}
	if err := c.session.Configure(ctx, func(s *reins.Settings) { *s = settings }); err != nil {
		return none, err
	}

	verb := "Run"
	if c.past.graph != nil {
		verb = "Resume"
	}
	prompt := reins.Prompt{
		Text: verb + " the flow " + c.plan.Name, Wait: opts.Wait,
		Settings: reins.Settings{MaxCost: left.usd, MaxTokens: left.tokens},
	}
	r := &runner{
		session: c.session, dir: c.info.Dir, plan: c.plan, past: c.past, rerun: opts.Rerun, whole: wholeBudget(settings), harness: settings.Harness,
		env: e.hands().Environ(), deny: slices.Concat(e.rt.Defaults().Deny, e.hands().Rules(ctx).Deny, settings.Deny),
		folder: e.hands().SessionDir(c.session.ID()), board: e.board, ticket: c.ticket,
	}
	run, err := c.session.Conduct(ctx, prompt, func(ctx context.Context, conductor *reins.Conductor) (reins.Result, error) {
		r.Conductor = conductor
		return r.run(ctx, f, inputs)
	})
	return Flow{Session: c.session, Run: run}, err
}

func (c *controller) admitted(ctx context.Context, settings reins.Settings) (f *spec.Flow, inputs map[string]any, err error) {
	if f, err = c.plan.Files.Load(); err != nil {
		return nil, nil, err
	}
	if inputs, err = f.Bind(c.plan.Inputs); err != nil {
		return nil, nil, err
	}
	return f, inputs, c.engine.admit(ctx, f, c.checkout(), settings)
}

// settings returns those of a run with these options.
func (v view) settings(opts ResumeOptions) reins.Settings {
	s := v.info.Settings
	if c := v.plan.Choice; s.Harness == "" && c.Harness != "" {
		s.Harness, s.Model, s.Effort = c.Harness, c.Model, c.Effort
	}
	return overlay(s, opts.Settings)
}

// overlay lays what a resume may change over the settings of the start.
func overlay(s, over reins.Settings) reins.Settings {
	if over.Harness != "" && over.Harness != s.Harness {
		s.Harness, s.Model, s.Effort = over.Harness, "", ""
	}
	if over.Fallback != nil {
		s.Fallback = over.Fallback
	}
	s.Model, s.Effort = cmp.Or(over.Model, s.Model), cmp.Or(over.Effort, s.Effort)
	s.Expert, s.Team, s.Instructions = over.Expert, over.Team, cmp.Or(over.Instructions, s.Instructions)
	s.Permission, s.Mode, s.Exact = cmp.Or(over.Permission, s.Permission), cmp.Or(over.Mode, s.Mode), over.Exact
	s.MaxCost, s.MaxTokens = cmp.Or(over.MaxCost, s.MaxCost), cmp.Or(over.MaxTokens, s.MaxTokens)
	s.Allow, s.Deny, s.AddDirs = append(s.Allow, over.Allow...), append(s.Deny, over.Deny...), append(s.AddDirs, over.AddDirs...)
	s.Trust, s.BestEffort, s.WaitForReset = s.Trust || over.Trust, s.BestEffort || over.BestEffort, s.WaitForReset || over.WaitForReset
	s.NoUserConfig, s.NativeTools, s.Raw = s.NoUserConfig || over.NoUserConfig, s.NativeTools || over.NativeTools, s.Raw || over.Raw
	return s
}

// checkout is the flow's workspace, or what its worktree is a copy of. That may be missing until a run mends it.
func (v view) checkout() string {
	if w := v.info.Worktree; w != nil {
		return w.Checkout
	}
	return v.info.Dir
}
