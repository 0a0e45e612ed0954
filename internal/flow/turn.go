package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/flow/spec"
)

// closingTime is how long after its turns a flow may learn that Reins is closing.
const closingTime = 2 * time.Second

func (r *runner) turn(ctx context.Context, f frame, s *spec.Step) (outcome, error) {
	text, err := s.Prompt.Text(f.scope)
	if err != nil {
		return r.refuse(f, err)
	}
	task := reins.Task{
		Agent: agentName(f, s), Dir: f.dir, Worktree: s.Worktree,
		Prompt: reins.Prompt{Text: text, Schema: s.Schema, Settings: reins.Settings{
			Expert: s.Expert, Team: s.Team, Harness: s.Harness, Model: s.Model, Effort: s.Effort, Permission: s.Permission,
		}},
	}
	if s.Harness+s.Expert+s.Team+s.Continue == "" { // or its session would stay on the harness that a resume has replaced
		task.Settings.Harness = r.harness
	}
	casting := backstage.Casting{Pinned: expert.Set{Experts: r.plan.Experts, Teams: r.plan.Teams}, Project: s.Project && s.Harness+s.Continue != ""}
	floor, _ := r.floors.LoadOrStore(task.Agent, make(chan struct{}, 1))
	f.slots = append([]chan struct{}{floor.(chan struct{})}, f.slots...)
	return r.act(ctx, f, s, action{agent: task.Agent, do: func(ctx context.Context, key string) (outcome, error) {
		task.Key = digest(key)
		return r.delegate(backstage.WithCasting(ctx, casting), f, task)
	}})
}

func agentName(f frame, s *spec.Step) string {
	name := f.agent
	if s.Fresh || f.fresh {
		name = f.Path
	}
	if s.Continue != "" {
		name = cmp.Or(f.scope.Find(s.Continue).Agent, name)
	}
	return strings.ReplaceAll(name, "/", ".")
}

func (r *runner) delegate(ctx context.Context, f frame, task reins.Task) (outcome, error) {
	most, err := r.ledger.allowance(f.budgets)
	if err != nil {
		o := refused(err)
		o.Code, o.Spent = event.CodeOverBudget, true
		return o, nil
	}
	task.Settings.MaxCost, task.Settings.MaxTokens = most.usd, most.tokens
	done, err := r.Delegate(ctx, task)
	r.ledger.charge(done.Run, f.Path, done.Usage)

	o := succeeded()
	o.Text, o.Output, o.Dir, o.Agent, o.Session, o.run = done.Text, done.Output, done.Dir, task.Agent, done.Session, done.Run
	failure, failed := errors.AsType[*reins.Error](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return o, ctx.Err()
	case failed && failure.Code != event.CodeInterrupted:
		o.fail(failure.Code, failure.Message)
		o.Final = slices.Contains([]event.Code{event.CodeOverBudget, event.CodeNotInstalled, event.CodeNeedsLogin}, failure.Code)
		_, usedUp := r.ledger.allowance(f.budgets)
		o.Spent = usedUp != nil
	case errors.Is(err, reins.ErrInvalid):
		o.fail(event.CodeError, err.Error())
		o.Final = true
	default:
		select {
		case <-ctx.Done():
		case <-time.After(closingTime):
		}
		return o, fmt.Errorf("step %s: %w", f.Path, err)
	}
	return o, nil
}
