package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) showCommand() *cobra.Command {
	var format string
	var follow bool
	cmd := &cobra.Command{
		Use:   "show SESSION",
		Short: "Show a session's conversation",
		Long: `Show a session's conversation, or with --format json its state and settings.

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
			return w.replay(ctx, follow)
		}),
	}
	cmd.Flags().BoolVar(&follow, "follow", false, "go on until the session is idle")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

// newReplayer returns a watcher that shows all of a conversation on stdout.
func (a *app) newReplayer(s *session) *watcher {
	w := a.newWatcher(s, formatText, false)
	w.waits, w.transcript.Activity, w.transcript.Replay = true, a.Out, true
	return w
}

// replay shows the log from its start, and if told to follow, until no run is left.
func (w *watcher) replay(ctx context.Context, follow bool) (err error) {
	for after := int64(0); ; {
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
