package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/label"
	"github.com/reins/reins/internal/secret"
)

// A plan is all that a flow keeps from its start. It is the memo of its session.
type plan struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitzero"`
	By          string          `json:"by,omitzero"`
	Files       spec.Pinned     `json:"files"`
	Inputs      json.RawMessage `json:"inputs"`
	Experts     []expert.Expert `json:"experts,omitzero"`
	Teams       []expert.Team   `json:"teams,omitzero"`

	// The rest is for a cluster. Worktree and Choice are left to its first node:
	// a worktree belongs to a home, and a harness may be defined only there.
	Labels   []string `json:"labels,omitzero"`
	Worktree bool     `json:"worktree,omitzero"`
	Choice   choice   `json:"choice,omitzero"`
}

type choice struct {
	Harness string `json:"harness"`
	Model   string `json:"model,omitzero"`
	Effort  string `json:"effort,omitzero"`
}

// invalidError is [reins.ErrInvalid] in the words of its cause.
type invalidError struct{ error }

func (e invalidError) Unwrap() []error { return []error{reins.ErrInvalid, e.error} }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

// Check returns the error with which Start would refuse.
func (e *Engine) Check(ctx context.Context, opts Options) error {
	_, _, err := e.prepare(ctx, opts)
	return err
}

func (e *Engine) prepare(ctx context.Context, opts Options) (plan, *spec.Flow, error) {
	library, set, err := e.library(ctx, opts.Dir)
	if err != nil {
		return plan{}, nil, err
	}
	f := opts.Flow
	if f == nil {
		if f, err = library.Load(opts.Name); err != nil {
			return plan{}, nil, invalidError{err}
		}
	}
	inputs, err := f.Bind(opts.Inputs)
	if err != nil {
		return plan{}, nil, invalidError{err}
	}
	if set, err = set.Sealed(secret.KeyIn(backstage.UpkeepOf(e.rt).DataDir)); err != nil {
		return plan{}, nil, err
	}
	p := plan{Name: f.Name, Description: f.Description, By: opts.By, Files: f.Pin(), Experts: set.Experts, Teams: set.Teams}
	if p.Inputs, err = json.Marshal(inputs); err != nil {
		return plan{}, nil, err
	}
	if p.Labels, err = label.Asked(opts.Labels, e.board != nil); err != nil {
		return plan{}, nil, invalidError{err}
	}
	return p, f, e.admit(ctx, f, opts.Dir, opts.Settings)
}

// admit refuses a flow that the settings do not let run to its end.
func (e *Engine) admit(ctx context.Context, f *spec.Flow, dir string, s reins.Settings) error {
	rest := s
	rest.Harness = ""
	if err := cmp.Or(e.unknown(ctx, s.Harness), e.rt.Check(reins.Prompt{Text: f.Name, Settings: rest})); err != nil {
		return err
	}
	if s.Exact != nil {
		return invalid("a flow takes its trust from the project, so it cannot have exact rights; leave exact out")
	}
	if s.Expert+s.Team != "" {
		return invalid("a flow's steps name their own experts and teams; start it without one")
	}
	project, trusted, err := e.rt.Trusted(ctx, dir)
	if err != nil {
		return err
	}
	permission := reins.Permission(strings.ToLower(string(cmp.Or(s.Permission, e.hands().Rules(ctx).Permission))))
	for file, step := range f.All() {
		if step.Kind != spec.Command {
			continue
		}
		at := fmt.Sprintf("%s:%d: step %s runs a command", file.Path, step.Line, step.ID)
		switch {
		case permission != reins.Ask && permission != reins.Auto:
			return invalid("%s, which the permission %s forbids; choose ask or auto", at, permission)
		case s.Mode == reins.ModePlan || s.Mode == reins.ModeAnswer:
			return invalid("%s, which the mode %s forbids; choose the mode agent", at, s.Mode)
		case file.Project && !trusted && !s.Trust:
			return invalid("%s, and %s is not trusted; read the file, then run `reins trust` or pass --trust", at, project)
		}
	}
	return nil
}

// find returns the session of a flow, and its plan.
func (e *Engine) find(ctx context.Context, id string) (*reins.Session, plan, error) {
	var p plan
	s, err := e.rt.Session(ctx, id)
	if errors.Is(err, reins.ErrNotFound) {
		return nil, p, fmt.Errorf("flow %q: %w; `reins flow list` shows the ids", id, reins.ErrNotFound)
	} else if err != nil {
		return nil, p, err
	}
	info, err := s.Info(ctx)
	if err != nil {
		return nil, p, err
	}
	if info.Group != Group {
		return nil, p, fmt.Errorf("flow %q: %w; that is the id of a session", id, reins.ErrNotFound)
	}
	memo, err := s.Memo(ctx)
	if err == nil {
		err = json.Unmarshal(memo, &p)
	}
	return s, p, err
}
