package flow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reins/reins"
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
