package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/place"
	"github.com/reins/reins/internal/schedule"
)

// reasonAgain is how often a terminal looks at what a queued flow waits for.
const reasonAgain = 500 * time.Millisecond

func labelFlag(cmd *cobra.Command, labels *[]string) {
	cmd.Flags().StringSliceVar(labels, "label", nil, "in a cluster, run on a node with this `label` (repeatable)")
}

// takeWork has a node run its share of the cluster's flows and firings, until stop is called.
func (a *app) takeWork(ctx context.Context, rt *reins.Runtime, node *cluster.Member) (stop func(), _ error) {
	if node == nil {
		return func() {}, nil
	}
	takers := place.Takers{Flow: flow.New(rt).Take, Firing: schedule.New(rt).Scripted(a.scripted).Take}
	worker, err := place.Of(rt).Work(ctx, node, takers, a.logger)
	if err != nil {
		return nil, err
	}
	return worker.Stop, nil
}

// manned reports whether a node of a cluster could take this command's work.
func (a *app) manned(ctx context.Context, rt *reins.Runtime) (bool, error) {
	board := place.Of(rt)
	if board == nil {
		return false, nil
	}
	survey, err := board.Survey(ctx)
	return survey.Manned(a.scripted), err
}

// watchPlaced is [watcher.watchFlow] for a flow that nodes may run. It follows
// the flow through its waits in the queue, and from one node to the next.
func (w *watcher) watchPlaced(ctx context.Context, f flow.Flow) error {
	engine := flow.New(w.session.rt)
	for {
		var err error
		if f.Run == nil {
			if f, err = w.awaitNode(ctx, engine); err != nil {
				return err
			}
		}
		err = w.watchFlow(ctx, f.Run)
		f.Settle()
		if err == nil || place.Of(w.session.rt) == nil {
			return err
		}
		state, unread := engine.Get(context.WithoutCancel(ctx), f.ID())
		if unread != nil || state.Status != flow.Queued && (state.Run == f.Run.ID() || !state.Status.Live() && state.Status != flow.Completed) {
			return err
		}
		f, w.parting = flow.Flow{Session: f.Session}, ""
	}
}

// awaitNode says what a queued flow waits for, until a node has begun it. If ctx
// ends first it cancels the flow, unless it is only a bystander.
func (w *watcher) awaitNode(ctx context.Context, engine *flow.Engine) (flow.Flow, error) {
	id := w.session.ID()
	for told := ""; ctx.Err() == nil; {
		soon, cancel := context.WithTimeout(ctx, reasonAgain)
		f, err := engine.Await(soon, id)
		late := soon.Err() != nil
		cancel()
		if err == nil {
			w.session.info, err = f.Session.Info(context.WithoutCancel(ctx)) // it may have a worktree now
			w.transcript.Dir = w.session.info.Dir
			return f, err
		} else if !late {
			return f, err
		}
		if state, err := engine.Get(ctx, id); err == nil && state.Reason != told && state.Reason != "" && w.format != formatJSON {
			told = state.Reason
			w.hint("Queued: " + console.OneLine(told) + ".")
			_ = w.Flush() // Main has the error
		}
	}
	if w.bystander {
		w.parting = "  It stays queued. Follow it: reins flow resume" + w.scriptedArg() + " " + w.session.ref()
		return flow.Flow{}, ctx.Err()
	}
	w.parting = "  Carry on: reins flow resume" + w.scriptedArg() + " " + w.session.ref()
	err := w.storeCancel(func() error { return engine.Cancel(context.WithoutCancel(ctx), id) })
	if err != nil {
		w.warnUncancelled()
	}
	return flow.Flow{}, errors.Join(reins.ErrCancelled, err)
}
