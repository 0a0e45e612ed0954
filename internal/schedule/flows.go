package schedule

import (
	"context"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow"
)

// flows is what a clock needs of a [flow.Engine].
type flows interface {
	check(context.Context, reins.Schedule) error
	// start returns the id of the flow that has that key, starting it if none has.
	start(ctx context.Context, s reins.Schedule, key string) (string, error)
}

type engine struct{ *flow.Engine }

func (e engine) check(ctx context.Context, s reins.Schedule) error {
	return e.Check(ctx, flowOptions(s, ""))
}

func (e engine) start(ctx context.Context, s reins.Schedule, key string) (string, error) {
	started, err := e.Start(ctx, flowOptions(s, key))
	if err != nil {
		return "", err
	}
	return started.ID(), nil
}

func flowOptions(s reins.Schedule, key string) flow.Options {
	return flow.Options{
		Name: s.Flow, Dir: s.Dir, Inputs: s.Inputs, Settings: s.Settings, Worktree: s.Worktree,
		Wait: true, Key: key, By: "schedule " + s.Name,
	}
}
