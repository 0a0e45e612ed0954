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
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins"
)

const lockAgain = 10 * time.Millisecond

// Start returns once the flow is under way in this process.
func (e *Engine) Start(ctx context.Context, opts Options) (Flow, error) {
	id, err := e.create(ctx, opts)
	if err != nil {
		return Flow{}, err
	}
	ctx = context.WithoutCancel(ctx) // or it would count as interrupted, and a server would run it later
	var started Flow
	err = e.control(ctx, id, func(c *controller) (err error) {
		// An earlier start with the same key counts, unless it was lost before it began.
		if started.Session = c.session; c.status == Interrupted && c.past.graph == nil {
			started.Run, err = c.launch(ctx, ResumeOptions{Wait: opts.Wait})
		} else {
			started.Run = c.session.Run(c.run)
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
	memo, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	settings := opts.Settings
	settings.MaxCost, settings.MaxTokens = least(settings.MaxCost, f.Budget.USD), least(settings.MaxTokens, f.Budget.Tokens)
	s, err := e.rt.NewSession(ctx, reins.SessionOptions{
		Name: name, Dir: opts.Dir, Worktree: opts.Worktree || f.Worktree, Settings: settings, Group: Group, Memo: memo,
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
// [reins.ErrBusy] while a process is running it.
func (e *Engine) Resume(ctx context.Context, id string, opts ResumeOptions) (resumed Flow, err error) {
	err = e.control(ctx, id, func(c *controller) (err error) {
		switch {
		case c.status.Live():
			return fmt.Errorf("flow %s is %s: %w", id, c.status, reins.ErrBusy)
		case c.status == Completed:
			return invalid("flow %s has completed; start another with `reins flow run %s`", id, c.plan.Name)
		}
		resumed.Session = c.session
		resumed.Run, err = c.launch(ctx, opts)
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
		_, err = run.Result(ctx)
		if _, failed := errors.AsType[*reins.Error](err); err != nil && !failed && !errors.Is(err, reins.ErrCancelled) {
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
}

func (e *Engine) control(ctx context.Context, id string, act func(*controller) error) error {
	s, p, err := e.find(ctx, id)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.DataDir(), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.DataDir(), "control.lock"))
	if _, err := lock.TryLockContext(ctx, lockAgain); err != nil {
		return err
	}
	defer lock.Close()
	v, err := look(ctx, s, p)
	if err != nil {
		return err
	}
	return act(&controller{e, v})
}

// launch begins a run of the flow in this process.
func (c *controller) launch(ctx context.Context, opts ResumeOptions) (*reins.Run, error) {
	f, err := c.plan.Files.Load()
	if err != nil {
		return nil, err
	}
	inputs, err := f.Bind(c.plan.Inputs)
	if err != nil {
		return nil, err
	}
	settings := overlay(c.info.Settings, opts.Settings)
	dir := c.info.Dir
	if w := c.info.Worktree; w != nil { // which may be missing until the run mends it
		dir = w.Checkout
	}
	if err := c.engine.admit(ctx, f, dir, settings); err != nil {
		return nil, err
	}
	whole := budget{usd: settings.MaxCost, tokens: settings.MaxTokens}
	left, ok := whole.after(c.past.usage())
	if !ok {
		return nil, invalid("flow %s has used its budget of %s; resume it with a higher --max-cost or --max-tokens", c.info.ID, whole)
	}
	if err := c.session.Configure(ctx, func(s *reins.Settings) { *s = settings }); err != nil {
		return nil, err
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
		session: c.session, dir: c.info.Dir, plan: c.plan, past: c.past, rerun: opts.Rerun, whole: whole, harness: settings.Harness,
		env: c.engine.rt.Environ(), deny: append(c.engine.rt.Defaults().Deny, settings.Deny...),
	}
	return c.session.Conduct(ctx, prompt, func(ctx context.Context, conductor *reins.Conductor) (reins.Result, error) {
		r.Conductor = conductor
		return r.run(ctx, f, inputs)
	})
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
	s.Permission, s.Mode = cmp.Or(over.Permission, s.Permission), cmp.Or(over.Mode, s.Mode)
	s.MaxCost, s.MaxTokens = cmp.Or(over.MaxCost, s.MaxCost), cmp.Or(over.MaxTokens, s.MaxTokens)
	s.Allow, s.Deny, s.AddDirs = append(s.Allow, over.Allow...), append(s.Deny, over.Deny...), append(s.AddDirs, over.AddDirs...)
	s.Trust, s.BestEffort, s.WaitForReset = s.Trust || over.Trust, s.BestEffort || over.BestEffort, s.WaitForReset || over.WaitForReset
	s.NoUserConfig, s.NativeTools, s.Raw = s.NoUserConfig || over.NoUserConfig, s.NativeTools || over.NativeTools, s.Raw || over.Raw
	return s
}
