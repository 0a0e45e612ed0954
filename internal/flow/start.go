package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/place"
)

// Start returns once the flow is under way in this process, or is queued for a node.
func (e *Engine) Start(ctx context.Context, opts Options) (Flow, error) {
	id, err := e.create(ctx, opts)
	if err != nil {
		return Flow{}, err
	}
	ctx = context.WithoutCancel(ctx) // or it would count as interrupted, and a server would run it later
	var started Flow
	err = e.control(ctx, id, func(c *controller) (err error) {
		// An earlier start with the same key counts, unless it was lost before it began.
		if started = c.flow(); c.status == Interrupted && c.past.graph == nil {
			started, err = c.begin(ctx, ResumeOptions{Wait: opts.Wait, Here: opts.Here})
		}
		return err
	})
	return started, err
}

// create returns the id of a new flow, or of the one that has the key.
func (e *Engine) create(ctx context.Context, opts Options) (id string, err error) {
	var name string
	if opts.Key != "" {
		name = "flow-" + digest(opts.Key)
		if id, err := e.earlier(ctx, name, opts); !errors.Is(err, reins.ErrNotFound) {
			return id, err
		}
	}
	p, f, err := e.prepare(ctx, opts)
	if err != nil {
		return "", err
	}
	settings, worktree := opts.Settings, opts.Worktree || f.Worktree
	if e.undefined(settings.Harness) != nil {
		p.Choice = choice{settings.Harness, settings.Model, settings.Effort}
		settings.Harness, settings.Model, settings.Effort = "", "", ""
	}
	if worktree && e.board != nil {
		if err := e.hands().CheckWorktree(ctx, opts.Dir); err != nil {
			return "", err
		}
		p.Worktree, worktree = true, false
	}
	memo, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	settings.MaxCost, settings.MaxTokens = least(settings.MaxCost, f.Budget.USD), least(settings.MaxTokens, f.Budget.Tokens)
	s, err := e.rt.NewSession(ctx, reins.SessionOptions{
		Name: name, Dir: opts.Dir, Worktree: worktree, Settings: settings, Group: Group, Memo: memo,
	})
	if errors.Is(err, reins.ErrNameTaken) {
		return e.earlier(ctx, name, opts)
	} else if err != nil {
		return "", err
	}
	return s.ID(), nil
}

func (e *Engine) earlier(ctx context.Context, name string, opts Options) (id string, err error) {
	s, p, err := e.find(ctx, name)
	if err != nil {
		return "", err
	}
	f, err := p.Files.Load()
	if err != nil {
		return "", err
	}
	inputs, misfit := f.Bind(opts.Inputs)
	given, _ := json.Marshal(inputs) // they were JSON a moment ago
	if opts.Flow != nil {
		opts.Name = opts.Flow.Name
	}
	if misfit != nil || opts.Name != p.Name || string(given) != string(p.Inputs) {
		return "", invalid("the idempotency key %q went with another start, that of %s; use a new key for each", opts.Key, s.ID())
	}
	return s.ID(), nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}

// Resume carries on a flow that is interrupted, failed or cancelled. It fails with
// [reins.ErrBusy] while it is going.
func (e *Engine) Resume(ctx context.Context, id string, opts ResumeOptions) (resumed Flow, err error) {
	err = e.control(ctx, id, func(c *controller) (err error) {
		switch {
		case c.status.Going():
			return fmt.Errorf("flow %s is %s: %w", id, c.status, reins.ErrBusy)
		case c.status == Completed:
			return invalid("flow %s has completed; start another with `reins flow run %s`", id, c.plan.Name)
		}
		resumed, err = c.begin(ctx, opts)
		return err
	})
	return resumed, err
}

// Cancel stops a flow, whether or not a process is running it, and returns once
// it has stopped. It does nothing to one that has ended.
func (e *Engine) Cancel(ctx context.Context, id string) error {
	for {
		var run *reins.Run
		err := e.control(ctx, id, func(c *controller) (err error) {
			switch {
			case c.status.Live():
				run = c.session.Run(c.run)
			case e.board != nil && (c.status == Queued || c.status == Interrupted):
				if err := e.hands().Conclude(ctx, c.info.ID, "Cancel the flow "+c.plan.Name, nil); err != nil {
					return err
				}
				return e.board.Withdraw(context.WithoutCancel(ctx), c.info.ID)
			case c.status == Interrupted: // only a run can write to the log
				run, err = c.session.Conduct(ctx, reins.Prompt{Text: "Cancel the flow " + c.plan.Name}, idle)
			}
			if run == nil {
				return err
			}
			return run.Cancel(ctx)
		})
		if run == nil || err != nil {
			return err
		}
		// Its process may end first, and so leave it interrupted.
		if err := ended(run.Result(ctx)); err != nil {
			return err
		}
	}
}

func idle(ctx context.Context, _ *reins.Conductor) (reins.Result, error) {
	<-ctx.Done()
	return reins.Result{}, ctx.Err()
}

// A controller is a flow that nobody else starts, resumes or cancels meanwhile.
type controller struct {
	engine *Engine
	view
	// ticket is this process's hold on the flow's job, in a cluster.
	ticket *place.Ticket
}

func (e *Engine) control(ctx context.Context, id string, act func(*controller) error) error {
	s, p, err := e.find(ctx, id)
	if err != nil {
		return err
	}
	if e.board == nil {
		if err := os.MkdirAll(e.hands().SessionDir(s.ID()), 0o700); err != nil {
			return err
		}
	}
	unlock, err := backstage.Of(e.rt).Lock(ctx, "flow "+s.ID(), filepath.Join(e.hands().SessionDir(s.ID()), "control.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	v, err := e.look(ctx, s, p)
	if err != nil {
		return err
	}
	return act(&controller{engine: e, view: v})
}

// begin launches the flow, or in a cluster has it placed.
func (c *controller) begin(ctx context.Context, opts ResumeOptions) (Flow, error) {
	if c.engine.board != nil {
		return c.post(ctx, opts)
	}
	return c.launch(ctx, opts)
}

// settings returns those of a run with these options.
func (v view) settings(opts ResumeOptions) reins.Settings {
	s := v.info.Settings
	if c := v.plan.Choice; s.Harness == "" && c.Harness != "" {
		s.Harness, s.Model, s.Effort = c.Harness, c.Model, c.Effort
	}
	return overlay(s, opts.Settings)
}

// checkout is the flow's workspace, or what its worktree is a copy of. That may be missing until a run mends it.
func (v view) checkout() string {
	if w := v.info.Worktree; w != nil {
		return w.Checkout
	}
	return v.info.Dir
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

func wholeBudget(s reins.Settings) budget { return budget{usd: s.MaxCost, tokens: s.MaxTokens} }

// left returns what the flow may still use.
func (v view) left(settings reins.Settings) (budget, error) {
	left, ok := wholeBudget(settings).after(v.past.usage())
	if !ok {
		return left, invalid("flow %s has used its budget of %s; resume it with a higher --max-cost or --max-tokens", v.info.ID, wholeBudget(settings))
	}
	return left, nil
}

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
