package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) forkCommand() *cobra.Command {
	var opts reins.ForkOptions
	var format, turn string
	cmd := &cobra.Command{
		Use:   "fork SESSION [NAME]",
		Short: "Copy a session, to take it another way",
		Long: `Copy a session's finished runs, settings and approvals, and print the copy's id.

Both work on the same files, unless the copy gets a worktree, as that of a
session in a worktree always does. With --run too, the files there are as they
were after that run.`,
		Example:           "  reins sessions fork fix other-way\n  reins sessions fork --run 2 --worktree fix second-try",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
	}
	cmd.RunE = a.withSession(func(ctx context.Context, s *session, args []string) (err error) {
		if opts.Name = strings.Join(args, ""); cmd.Flags().Changed("run") {
			if opts.Run, err = s.turnRun(ctx, turn); err != nil {
				return err
			}
		}
		copied, err := s.Fork(ctx, opts)
		if err != nil {
			return explainName(err, opts.Name)
		}
		fork, err := describe(ctx, s.rt, copied)
		if err != nil {
			return err
		}
		if format == formatJSON {
			return a.printJSON(fork.info)
		}
		a.Out.Line(console.Plain(fork.ID()))
		if fork.info.Worktree != nil {
			a.hint("It works in " + fork.info.Dir)
		} else if fork.info.LastSeq < s.info.LastSeq && opts.Run != "" {
			a.hint("The files stay as they are now. To have them as they were then, fork with --worktree.")
		}
		a.hint(a.continueHint(fork))
		return nil
	})
	cmd.Flags().StringVar(&turn, "run", "", "end the copy with this `run`: its id, or the number of its prompt, from 1")
	cmd.Flags().BoolVarP(&opts.Worktree, "worktree", "w", false, "give the copy its own git worktree and branch")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

// turnRun returns the id of a run that is named by that id, or by the number of its prompt.
func (s *session) turnRun(ctx context.Context, turn string) (string, error) {
	if strings.HasPrefix(turn, "run_") {
		return turn, nil
	}
	messages, err := s.Messages(ctx)
	if err != nil {
		return "", err
	}
	var runs []string
	for _, m := range messages {
		if m.Role == reins.RoleUser && !slices.Contains(runs, m.Run) { // a run that was steered has several
			runs = append(runs, m.Run)
		}
	}
	switch n, err := strconv.Atoi(turn); {
	case len(runs) == 0:
		return "", usagef("session %s has had no turn yet; leave out --run", s.ref())
	case err != nil || n < 1 || n > len(runs):
		return "", usagef("--run cannot be %q; use a number from 1 to %d, or a run's id", turn, len(runs))
	default:
		return runs[n-1], nil
	}
}
