package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

func (a *app) diffCommand() *cobra.Command {
	var view diffView
	cmd := a.onCheckpoints(&cobra.Command{
		Use:   "diff [SESSION]",
		Short: "Show what a session's runs did to the files",
		Long: `Show what a session's runs did to the files of its git repository, whether by an
edit or by a command, less what has been undone. The default is this folder's
latest session. Piped, it is a patch that git apply takes.`,
		Example: `  reins diff --stat
  reins diff fix --run 2
  reins diff fix > fix.patch`,
	}, "only this `run`", func(ctx context.Context, s *session, run string) error {
		opts := reins.DiffOptions{Run: run}
		if view.stat {
			opts.MaxPatchBytes = -1
		}
		d, err := s.Diff(ctx, opts)
		if err == nil && s.busy() && run == "" {
			a.warn("A run is going, and may change more.")
		}
		if err != nil {
			return err
		}
		return view.print(a, d, "No changes to files are on record.")
	})
	view.flags(cmd)
	return cmd
}

func (a *app) undoCommand() *cobra.Command {
	var format string
	var force bool
	cmd := a.onCheckpoints(&cobra.Command{
		Use:   "undo [SESSION]",
		Short: "Put back the files that a run changed",
		Long: `Put back the files that a session last changed. The default is this folder's
latest session. Undo again to take the undo back, or go further with --run.

If you have changed one of those files since, it stops and changes nothing. Your
index, branches and stash are never touched. The conversation stays, and the
model is told with the next prompt.`,
		Example: `  reins undo
  reins undo fix --run 1   # all that the session did`,
	}, "go back to before this `run`", func(ctx context.Context, s *session, run string) error {
		restored, err := s.Undo(ctx, reins.UndoOptions{Run: run, Force: force})
		if _, conflict := errors.AsType[*reins.ConflictError](err); conflict {
			return fmt.Errorf("%w; pass --force to overwrite them, which a second undo takes back", err)
		} else if err != nil {
			return err
		} else if format == formatJSON {
			return a.printJSON(restored)
		}
		render.Stat(a.Out, restored.Files)
		if w := s.info.Worktree; w != nil {
			a.warn("These files are in the session's worktree. " + w.Checkout + " is as it was, with all that was merged.")
		}
		var did []string
		if n := len(restored.Runs); n > 0 {
			did = append(did, "Undid "+console.Count(n, "run")+".")
		}
		if n := len(restored.Redone); n > 0 {
			did = append(did, "Brought back "+console.Count(n, "run")+" that had been undone.")
		}
		a.hint(strings.Join(append(did, "To take this back: reins undo "+s.ref()), " "))
		return nil
	})
	cmd.Flags().BoolVar(&force, "force", false, "overwrite files that have been changed since")
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

// onCheckpoints gives cmd an action on a session, and on the id of a run if one is named.
func (a *app) onCheckpoints(cmd *cobra.Command, runUsage string, work func(ctx context.Context, s *session, run string) error) *cobra.Command {
	var dir, run string
	cmd.Args, cmd.ValidArgsFunction = arguments, byPosition(a.completeSessions)
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) (err error) {
		var s *session
		if len(args) > 0 {
			s, err = findSession(ctx, rt, args[0])
		} else if s, err = latestUsed(ctx, rt, dir); exitCode(err) == exitUsage && !errors.Is(err, reins.ErrInvalid) {
			err = usagef("there is no session in this folder, and so no checkpoints; name one that `reins sessions` lists")
		}
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("run") {
			if run, err = s.turnRun(ctx, run); err != nil {
				return err
			}
		}
		return work(ctx, s, run)
	})
	cmd.Flags().StringVar(&run, "run", "", runUsage+": its id, or the number of its prompt, from 1")
	cmd.Flags().StringVarP(&dir, "dir", "C", ".", "take the latest session of this `folder`")
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}
