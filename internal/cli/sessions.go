package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
)

func (a *app) sessionsCommand() *cobra.Command {
	cmd := a.listing(&cobra.Command{
		Use:   "sessions",
		Short: "List, show, search, rename, fork, compact, export or delete sessions",
		Long:  "Work with sessions, each known by its name or its id. With no command, list them.",
		Example: `  reins sessions
  reins sessions show fix
  reins sessions export fix >fix.md`,
	})
	cmd.AddCommand(
		a.listing(&cobra.Command{Use: "list", Short: "List sessions, the latest first"}),
		a.showCommand(),
		a.listing(&cobra.Command{Use: "search WORD...", Short: "List the sessions whose name or messages hold every word"}),
		a.renameCommand(), a.forkCommand(), a.compactCommand(), a.exportCommand(), a.nativeCommand(), a.deleteCommand(),
	)
	return cmd
}

func (a *app) renameCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "rename SESSION NAME",
		Short:             "Give a session a name",
		Example:           "  reins sessions rename fix parser-fix",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, args []string) error {
			if args[0] == "" { // as from a variable that is not set
				return usagef("NAME is empty; give the session a name")
			}
			return explainName(s.Rename(ctx, args[0]), args[0])
		}),
	}
}

func explainName(err error, name string) error {
	if errors.Is(err, reins.ErrNameTaken) {
		return usagef("there is a session %q already; choose another name", name)
	}
	return err
}

func (a *app) compactCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:               "compact SESSION",
		Short:             "Shorten what the agent remembers; the log stays whole",
		Example:           "  reins sessions compact fix",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			if err := s.converses(); err != nil {
				return err
			}
			if _, err := a.castHarness(ctx, "", s); err != nil {
				return err
			}
			run, err := s.Compact(ctx, reins.Settings{})
			if err != nil {
				return err
			}
			return a.newWatcher(s, format, false).watchToEnd(ctx, run)
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	a.scriptedFlag(cmd)
	return cmd
}

func (a *app) deleteCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:               "delete SESSION...",
		Short:             "Delete sessions and their logs",
		Long:              "Delete sessions with their logs and worktrees, for good. Unmerged work in a\nworktree stops it. The agents' own copies stay.",
		Example:           "  reins sessions delete fix other-way",
		Args:              arguments,
		ValidArgsFunction: a.completeSessions,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, names []string) error {
			var doomed []*session
			seen := map[string]bool{}
			for _, name := range names { // a mistake in any deletes none
				s, err := findSession(ctx, rt, name)
				switch {
				case err != nil:
					return err
				case s.busy():
					return fmt.Errorf("session %s is %s; stop it first with `reins cancel %[1]s`", s.ref(), s.info.State)
				case !seen[s.ID()]:
					doomed, seen[s.ID()] = append(doomed, s), true
				}
			}
			for _, s := range doomed {
				if err := s.delete(ctx, force); err != nil {
					return explainUnmerged(err)
				}
				a.tell("Deleted %s.", s.ref())
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "throw away unmerged work in worktrees")
	return cmd
}

func (s *session) delete(ctx context.Context, force bool) error {
	err := s.Delete(ctx)
	if force && errors.Is(err, reins.ErrUnmerged) {
		if err = s.DiscardWorktree(ctx, reins.DiscardOptions{Force: true}); err == nil {
			err = s.Delete(ctx)
		}
	}
	return err
}
