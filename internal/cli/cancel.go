package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) cancelCommand() *cobra.Command {
	var kill bool
	cmd := &cobra.Command{
		Use:               "cancel SESSION",
		Short:             "Stop a session's run, and those queued behind it",
		Long:              "Stop a session's run and those queued behind it, and wait until they have ended.",
		Example:           "  reins cancel fix",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			stop := (*reins.Run).Cancel
			if kill {
				stop = (*reins.Run).Kill
			}
			runs, err := s.Pending(ctx)
			if err != nil {
				return err
			}
			// Last first, so that none starts in the place of another. One that is
			// not found was a steer that has joined its run.
			for _, run := range slices.Backward(runs) {
				if err := stop(run, ctx); err != nil && !errors.Is(err, reins.ErrNotFound) {
					return err
				}
			}
			cancelled := 0
			for _, run := range runs {
				if _, err := run.Result(ctx); errors.Is(err, reins.ErrCancelled) {
					cancelled++
				}
			}
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case cancelled == 0 && s.isFlow(): // which may be interrupted
				f, err := findFlowRun(ctx, s.rt, s.ID())
				if err != nil {
					return err
				}
				return a.cancelFlow(ctx, f)
			case cancelled == 0:
				a.tell("Nothing is running in session %s.", s.ref())
			default:
				a.tell("Cancelled %s.", console.Count(cancelled, "run"))
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&kill, "kill", false, "give the harness no time to stop by itself")
	return cmd
}
