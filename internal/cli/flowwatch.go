package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/place"
)

func (a *app) newFlowWatcher(s *session, format string) *watcher {
	w := a.newWatcher(s, format, false)
	w.askOnTerminal()
	return w
}

// watchFlow is [watcher.watchToEnd] for a flow.
func (w *watcher) watchFlow(ctx context.Context, run *reins.Run) error {
	s := w.session
	if w.format == formatText && !sameFolder(".", s.info.Dir) {
		w.hint("Working in " + s.info.Dir)
	}
	err := w.watch(ctx, run)
	if w.format != formatText {
		return err
	}
	w.parting = "  Details: reins flow show " + s.ref()
	if failure, failed := errors.AsType[*reins.Error](err); failed && !failure.Final || exitCode(err) == exitCancelled || ctx.Err() != nil {
		verb := "Carry on"
		if w.bystander && ctx.Err() != nil {
			verb = "It goes on. Follow it"
		}
		w.parting = fmt.Sprintf("  %s: reins flow resume%s %s", verb, w.scriptedArg(), s.ref())
	}
	w.worktreeHint(s)
	return err
}

// reasonAgain is how often a terminal looks at what a queued flow waits for.
const reasonAgain = 500 * time.Millisecond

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
