package flow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/place"
)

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
