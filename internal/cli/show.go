package cli

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

func (a *app) showCommand() *cobra.Command {
	var format string
	var follow bool
	var limit uint
	cmd := &cobra.Command{
		Use:   "show SESSION",
		Short: "Show a session's conversation",
		Long: `Show a session's latest turns, or with --format json its state and settings.

--follow goes on until the session is idle, and puts what waits to you on a
terminal. Ctrl-C stops following, and leaves the run going.`,
		Example:           "  reins sessions show fix\n  reins sessions show --follow fix",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			if format == formatJSON && follow {
				return usagef("to follow a session as JSON, use `reins events --follow %s`", s.ref())
			} else if format == formatJSON {
				return a.printJSON(s.info)
			}
			a.Out.Line(console.Bold(cmp.Or(s.info.Name, s.ID())), console.Dim(" in "+s.info.Dir))
			w := a.newReplayer(s)
			if follow && a.Out.Terminal() {
				w.askOnTerminal()
			}
			after, err := w.recap(ctx, int(min(limit, math.MaxInt32)))
			if err != nil {
				return err
			}
			return w.replay(ctx, after, follow)
		}),
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "go on until the session is idle")
	cmd.Flags().UintVarP(&limit, "limit", "n", 20, "at most this `number` of turns; 0 for all")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

// newReplayer returns a watcher that shows all of a conversation on stdout.
func (a *app) newReplayer(s *session) *watcher {
	w := a.newWatcher(s, formatText, false)
	w.waits, w.transcript.Activity, w.transcript.Replay = true, a.Out, true
	return w
}

// recap shows the last so many runs that have ended, and returns the Seq from which
// the rest is to be replayed.
func (w *watcher) recap(ctx context.Context, runs int) (after int64, _ error) {
	if runs == 0 {
		return 0, nil
	}
	past, after, err := render.Recap(ctx, w.session.Session, runs)
	if err != nil || after == 0 {
		return 0, err
	}
	if len(past) == 0 || past[0].Seq > 1 {
		w.hint("Earlier turns are left out. To show them all, add --limit 0.")
	}
	own := func(yield func(event.Event, error) bool) {
		for _, e := range past {
			if d, ok := e.Data.(event.MessageCompleted); ok { // a recap has no deltas
				delta := e
				if delta.Data = event.MessageDelta(d); !yield(delta, nil) {
					return
				}
			}
			if !yield(e, nil) {
				return
			}
		}
	}
	for e, err := range w.session.weave(ctx, own) {
		if err == nil {
			err = w.show(ctx, e)
		}
		if err != nil {
			return 0, err
		}
	}
	return after, w.Flush()
}

// replay shows the log after a Seq, and if told to follow, until no run is left.
func (w *watcher) replay(ctx context.Context, after int64, follow bool) (err error) {
	for {
		read, live := w.session.tree, follow && w.session.busy()
		if live {
			read = w.session.followTree
		}
		for e, err := range read(ctx, after) {
			if err == nil {
				err = w.replayEvent(ctx, e)
			}
			if err != nil {
				return err
			}
			if e.Session != w.session.ID() {
				continue
			}
			if after = e.Seq; live && e.Ends() {
				break
			}
		}
		if !live {
			return nil
		}
		if w.session.info, err = w.session.Info(ctx); err != nil {
			return err
		}
	}
}

func (w *watcher) replayEvent(ctx context.Context, e event.Event) error {
	if err := cmp.Or(w.show(ctx, e), w.Flush()); err != nil {
		return err
	}
	return w.attendIfOpen(ctx, e)
}

// attendIfOpen is [watcher.attend] for any event, which may be old.
func (w *watcher) attendIfOpen(ctx context.Context, e event.Event) error {
	request, ok := e.Data.(event.RequestOpened)
	if !ok {
		return nil
	}
	open, err := w.session.Requests(ctx)
	if slices.ContainsFunc(open, func(r event.RequestOpened) bool { return r.ID == request.ID }) {
		return cmp.Or(w.attend(ctx, e), w.Flush())
	}
	return err
}
