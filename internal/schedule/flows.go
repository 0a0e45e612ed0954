package schedule

import (
	"context"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/rehearsal"
)

// flows is what a clock needs of a [flow.Engine].
type flows interface {
	check(context.Context, reins.Schedule) error
	// start returns the id of the flow that has that key, starting it if none has.
	start(ctx context.Context, s reins.Schedule, key string) (string, error)
}

type engine struct {
	*flow.Engine
	scripted, here bool
}

func (e engine) check(ctx context.Context, s reins.Schedule) error {
	return e.Check(ctx, e.options(s, ""))
}

func (e engine) start(ctx context.Context, s reins.Schedule, key string) (string, error) {
	started, err := e.Start(ctx, e.options(s, key))
	if err != nil {
		return "", err
	}
	return started.ID(), nil
}

func (e engine) options(s reins.Schedule, key string) flow.Options {
	return flow.Options{
		Name: s.Flow, Dir: s.Dir, Inputs: s.Inputs, Settings: s.Settings, Worktree: s.Worktree,
		Wait: true, Key: key, By: rehearsal.Starter("schedule "+s.Name, e.scripted), Labels: s.Labels, Here: e.here,
	}
}
