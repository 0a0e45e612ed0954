package runner

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/wire"
)

// A Scheduler keeps schedules for the hub's tools, and words its answers for the model.
type Scheduler interface {
	CreateSchedule(context.Context, Caller, hub.ScheduleArgs) (string, error)
	ListSchedules(context.Context, Caller) (string, error)
	RemoveSchedule(ctx context.Context, from Caller, name string) (string, error)
}

// A Caller is a run that calls a tool about schedules.
type Caller struct {
	// Order has the rights in force.
	Order
	// Session is the one at the top of the run's tree.
	Session, Project string
	// Dir is the workspace, or else what that is a Copy of, since a worktree does not last.
	Dir  string
	Copy bool
	// Approve shows the person a line and a value, and returns nil if they agree.
	Approve func(ctx context.Context, title string, subject any) error
}

func (h host) Schedule(ctx context.Context, call event.Tool, args hub.ScheduleArgs) (string, error) {
	if h.order.Exact { // a firing would take up config's rights
		return "", errors.New("this session cannot make schedules; the user can, with `reins schedule`")
	}
	return h.Kin.CreateSchedule(ctx, h.caller(call), args)
}

func (h host) Schedules(ctx context.Context) (string, error) {
	return h.Kin.ListSchedules(ctx, h.caller(event.Tool{}))
}

func (h host) Unschedule(ctx context.Context, call event.Tool, name string) (string, error) {
	return h.Kin.RemoveSchedule(ctx, h.caller(call), name)
}

func (h host) caller(call event.Tool) Caller {
	g := h.gate
	c := Caller{Order: h.order.inForce(), Session: g.root, Project: g.project, Dir: h.Dir}
	if w := g.worktree; w.Path != "" {
		c.Dir, c.Copy = filepath.Join(w.Project, strings.TrimPrefix(h.Dir, w.Path)), true
	}
	c.Approve = func(ctx context.Context, title string, subject any) (err error) {
		call.Title = title
		if call.Input, err = wire.Marshal(subject); err != nil {
			return err
		}
		return g.insist(ctx, call)
	}
	return c
}

// insist asks about a call that the policy does not deny, even if it would allow it.
// The request offers no grant, so the answer is for this call alone.
func (g *gate) insist(ctx context.Context, call event.Tool) error {
	if verdict, decided := g.decide(driver.Action{Tool: call}); decided && !verdict.Allow {
		return errors.New(verdict.Reason)
	}
	if outcome := g.ask(ctx, event.RequestOpened{Kind: event.Approval, Tool: call}); !outcome.Decision.Allows() {
		return errors.New(outcome.Reason)
	}
	return nil
}
