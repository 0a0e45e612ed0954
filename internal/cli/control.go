package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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

func (a *app) steerCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "steer SESSION TEXT...",
		Short: "Add a message to a run in progress",
		Long: `Add a message to a run in progress. If the harness cannot take it in mid-turn,
it is queued, and runs next in the background under the same permissions.`,
		Example:           `  reins steer fix "leave the public API alone"`,
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, words []string) error {
			return a.steer(ctx, s, strings.Join(words, " "), format)
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	a.scriptedFlag(cmd)
	return cmd
}

func (a *app) steer(ctx context.Context, s *session, text, format string) error {
	runs, err := s.Pending(ctx)
	if err := cmp.Or(s.converses(), err); err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("nothing is running in session %s; send the text with `reins run -s %[1]s`", s.ref())
	}
	if _, err := a.castHarness(ctx, "", s); err != nil {
		return err
	}
	queued, release, err := a.delegate(ctx, errand{Session: s.ID(), Steers: runs[0].ID(), Prompt: reins.Prompt{Text: text}})
	if err != nil {
		return err
	}
	release()
	switch {
	case format == formatJSON:
		return a.printJSON(struct {
			Run    string `json:"run"`
			Queued bool   `json:"queued"`
		}{cmp.Or(queued, runs[0].ID()), queued != ""})
	case queued == "":
		a.tell("The message joined the turn.")
	default:
		a.tell("The harness could not take it in mid-turn, so it is queued as %s.", queued)
	}
	return nil
}

// tell says what a command has done.
func (a *app) tell(format string, args ...any) {
	a.Err.Line(console.Plain(fmt.Sprintf(format, args...)))
}
