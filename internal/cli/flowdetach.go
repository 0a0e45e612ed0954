package cli

import (
	"cmp"
	"context"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
)

func (a *app) detachFlow(ctx context.Context, rt *reins.Runtime, f *flowFlags) error {
	id, err := a.leaveFlow(ctx, rt, &f.flowOrder)
	if err != nil {
		return a.followRival(ctx, rt, f, err)
	}
	found, err := findFlowRun(ctx, rt, id)
	if err != nil {
		return err
	}
	return a.announceFlow(found, f.format)
}

// leaveFlow gives a flow to the nodes of a cluster if it has any, and otherwise to a keeper.
func (a *app) leaveFlow(ctx context.Context, rt *reins.Runtime, o *flowOrder) (id string, _ error) {
	manned, err := a.manned(ctx, rt)
	if err != nil {
		return "", err
	}
	if o.Queue = o.Queue || manned; o.Queue {
		f, err := o.begin(ctx, rt)
		if err != nil {
			return "", err
		}
		return f.ID(), nil
	}
	id, release, err := a.delegate(ctx, errand{Flow: o})
	if err == nil {
		release()
	}
	return id, err
}

func (a *app) announceFlow(f flowRun, format string) error {
	if format == formatJSON {
		return a.announce(f.session, f.state.Run, format)
	}
	if a.Out.Line(console.Plain(f.ID())); format == formatText && f.state.Status.Live() {
		a.hint("Running in the background. Follow it: reins flow resume " + f.ref())
	} else if format == formatText && f.state.Status == flow.Queued {
		a.hint("Queued: " + console.OneLine(cmp.Or(f.state.Reason, "a node is about to take it")) + ". Follow it: reins flow resume " + f.ref())
	}
	return nil
}
