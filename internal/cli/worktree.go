package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

func (a *app) worktreeCommand() *cobra.Command {
	cmd := a.worktreeListing(&cobra.Command{
		Use:   "worktree",
		Short: "List, diff, merge or discard the worktrees of sessions",
		Long: `A session that is begun or forked with --worktree works in its own copy of the
repository, on its own branch. With no command, list those worktrees.`,
		Example: `  reins run --worktree -s fix "fix the test"
  reins worktree diff fix
  reins worktree merge fix
  reins worktree discard fix`,
	})
	cmd.AddCommand(
		a.worktreeListing(&cobra.Command{Use: "list", Short: "List worktrees, with the work that is not merged"}),
		a.worktreeDiffCommand(), a.mergeCommand(), a.discardCommand(),
	)
	return cmd
}

func (a *app) worktreeListing(cmd *cobra.Command) *cobra.Command {
	var dir, format string
	cmd.Args, cmd.ValidArgsFunction = arguments, cobra.NoFileCompletions
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
		infos, err := rt.Sessions(ctx, reins.SessionQuery{Dir: dir, Worktrees: true})
		switch {
		case err != nil:
			return err
		case format == formatJSON:
			return a.printJSON(infos)
		case len(infos) == 0:
			a.hint(`There are no worktrees. Start a session in one: reins run --worktree "…"`)
			return nil
		}
		var rows [][]console.Span
		for _, info := range infos {
			w, state := info.Worktree, string(info.State)
			if w.State != reins.WorktreePresent {
				state = string(w.State)
			}
			rows = append(rows, []console.Span{
				console.Bold(cmp.Or(info.Name, info.ID)), console.Dim(state), unmerged(ctx, rt, info.ID),
				console.Plain(w.Branch), console.Plain(w.Checkout),
			})
		}
		a.Out.Table([]string{"SESSION", "STATE", "UNMERGED", "BRANCH", "CHECKOUT"}, rows)
		return nil
	})
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "only the copies of this `folder`")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

// unmerged sums up a worktree's work. One that is broken must not hide the rest.
func unmerged(ctx context.Context, rt *reins.Runtime, id string) console.Span {
	s, err := rt.Session(ctx, id)
	var d reins.Diff
	if err == nil {
		d, err = s.DiffWorktree(ctx, reins.DiffOptions{MaxPatchBytes: -1})
	}
	switch {
	case err != nil:
		return console.Red("unreadable")
	case len(d.Files) == 0:
		return console.Dim("nothing")
	}
	return console.Yellow(extent(d))
}

// extent returns a size such as "2 files +10 -3".
func extent(d reins.Diff) string {
	var added, removed int
	for _, f := range d.Files {
		added, removed = added+f.Added, removed+f.Removed
	}
	return fmt.Sprintf("%s +%d -%d", console.Count(len(d.Files), "file"), added, removed)
}

// withWorktree is [app.withSession] for a command whose session may be left out
// if only one has a worktree of this folder.
func (a *app) withWorktree(work func(context.Context, *session) error) runE {
	return a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
		if len(args) == 0 {
			infos, err := rt.Sessions(ctx, reins.SessionQuery{Dir: ".", Worktrees: true})
			switch {
			case err != nil:
				return err
			case len(infos) == 0:
				return usagef("this folder has no worktree; `reins worktree list` shows those of all folders")
			case len(infos) > 1:
				return usagef("this folder has %d worktrees; name the session, as `reins worktree list` shows it", len(infos))
			}
			args = []string{infos[0].ID}
		}
		s, err := findSession(ctx, rt, args[0])
		if err != nil {
			return err
		}
		return work(ctx, s)
	})
}

func (a *app) worktreeDiffCommand() *cobra.Command {
	var view diffView
	cmd := &cobra.Command{
		Use:               "diff [SESSION]",
		Short:             "Show the work that is not merged, committed or not",
		Example:           "  reins worktree diff fix",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withWorktree(func(ctx context.Context, s *session) error {
			d, err := s.DiffWorktree(ctx, reins.DiffOptions{})
			if err != nil {
				return err
			}
			return view.print(a, d, "There is nothing to merge.")
		}),
	}
	view.flags(cmd)
	return cmd
}

func (a *app) mergeCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "merge [SESSION]",
		Short: "Bring the work into the checkout that it came from",
		Long: `Bring a worktree's work into the checkout that it came from, as uncommitted
changes beside your own. Your index, branch and stash stay as they are.

On a conflict it names the files, and changes nothing on either side. The
worktree stays, and a later merge brings only what is new.`,
		Example:           "  reins worktree merge fix",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withWorktree(func(ctx context.Context, s *session) error {
			d, err := s.MergeWorktree(ctx)
			if _, conflict := errors.AsType[*reins.ConflictError](err); conflict {
				a.parting = "The worktree is " + s.info.Worktree.Path
			}
			switch {
			case err != nil:
				return err
			case format == formatJSON:
				return a.printJSON(d)
			case len(d.Files) == 0:
				a.hint("There was nothing new to merge.")
			default:
				render.Stat(a.Out, d.Files)
				a.tell("Merged into %s, uncommitted.", s.info.Worktree.Checkout)
			}
			a.hint("When you are done with the worktree: reins worktree discard " + s.ref())
			return nil
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) discardCommand() *cobra.Command {
	var opts reins.DiscardOptions
	cmd := &cobra.Command{
		Use:   "discard SESSION",
		Short: "Remove a worktree whose work is merged",
		Long: `Remove a session's worktree and those of its subagents, with the files there
that git ignores. Without --force, unmerged work stops it, and a branch that has
commits of its own stays.

The session stays too. Its next prompt makes a new worktree.`,
		Example:           "  reins worktree discard fix\n  reins worktree discard --force dead-end",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			if err := s.DiscardWorktree(ctx, opts); err != nil {
				return explainUnmerged(err)
			}
			a.tell("Discarded the worktree of %s.", s.ref())
			return nil
		}),
	}
	cmd.Flags().BoolVar(&opts.Force, "force", false, "throw away unmerged work, and the branch")
	return cmd
}

func explainUnmerged(err error) error {
	if errors.Is(err, reins.ErrUnmerged) {
		return fmt.Errorf("%w; keep it with `reins worktree merge`, or pass --force to throw it away", err)
	}
	return err
}

// worktreeHint says what to do with the work of a session that has a worktree.
func (a *app) worktreeHint(s *session) {
	if s.info.Worktree != nil && a.parting != "" {
		a.hint(fmt.Sprintf("  Review: reins worktree diff %s   Keep: reins worktree merge %[1]s", s.ref()))
	}
}
