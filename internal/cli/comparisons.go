package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/compare"
)

// comparisonCommands work on the comparisons that have been begun.
func (a *app) comparisonCommands() []*cobra.Command {
	var format string
	var force bool
	var view diffView
	command := func(use, short string, work func(ctx context.Context, arena *compare.Arena, args []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: arguments, ValidArgsFunction: cobra.NoFileCompletions}
		if strings.Contains(use, "COMPARISON") {
			cmd.ValidArgsFunction = byPosition(a.completeComparisons)
		}
		cmd.RunE = a.withArena(func(ctx context.Context, arena *compare.Arena, args []string) error {
			if len(args) > 0 {
				if _, err := arena.Get(args[0]); errors.Is(err, reins.ErrNotFound) {
					return usagef("%v; `reins compare list` lists them", err)
				}
			}
			return offerForce(work(ctx, arena, args))
		})
		return cmd
	}

	list := command("list", "List comparisons, the latest first", func(_ context.Context, arena *compare.Arena, _ []string) error {
		return a.listComparisons(arena, format)
	})
	show := command("show COMPARISON", "Show a comparison's results so far", func(_ context.Context, arena *compare.Arena, args []string) error {
		c, err := arena.Get(args[0])
		if err != nil {
			return err
		}
		defer a.suggestNext(c)
		return a.showComparison(c, format)
	})
	diff := command("diff COMPARISON ATTEMPT", "Print what an attempt changed", func(_ context.Context, arena *compare.Arena, args []string) error {
		return a.printAttemptDiff(arena, args[0], args[1], &view)
	})
	cancel := command("cancel COMPARISON", "Stop a comparison that is running elsewhere", func(_ context.Context, arena *compare.Arena, args []string) error {
		return arena.Cancel(args[0])
	})
	apply := command("apply COMPARISON [ATTEMPT|ENTRANT]", "Bring the work of the winner, or of another, into your checkout",
		func(ctx context.Context, arena *compare.Arena, args []string) error {
			applied, err := arena.Apply(ctx, args[0], strings.Join(args[1:], ""), force)
			if a.tellApplied(applied); err == nil && applied == nil {
				a.hint("That is applied already.")
			}
			return err
		})
	discard := command("discard COMPARISON", "Remove a comparison, with its worktrees, branches and sessions",
		func(ctx context.Context, arena *compare.Arena, args []string) error {
			return arena.Discard(ctx, args[0], force)
		})

	formatFlag(list, &format, formatText, formatJSON)
	formatFlag(show, &format, formatText, formatJSON)
	view.flags(diff)
	apply.Flags().BoolVar(&force, "force", false, "even if it did not pass, has changed since, or is a second for its task")
	discard.Flags().BoolVar(&force, "force", false, "remove work that is not applied, too")
	return []*cobra.Command{list, show, diff, apply, cancel, discard}
}

// offerForce says how to get past a refusal.
func offerForce(err error) error {
	switch {
	case errors.Is(err, compare.ErrDoubtful):
		return fmt.Errorf("%w; pass --force to apply it anyway", err)
	case errors.Is(err, reins.ErrUnmerged):
		return fmt.Errorf("%w; pass --force to lose it", err)
	}
	return err
}

func (a *app) completeComparisons(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.withArena(func(_ context.Context, arena *compare.Arena, _ []string) error { // a shell has no use for the error
		all, err := arena.List()
		for _, c := range all {
			ids = append(ids, cobra.CompletionWithDesc(c.ID, comparisonTitle(c)))
		}
		return err
	})(cmd, nil)
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func comparisonTitle(c compare.Comparison) string {
	if len(c.Tasks) > 1 {
		return console.Count(len(c.Tasks), "task")
	}
	return console.Clip(console.OneLine(c.Tasks[0].Prompt), 80)
}

func (a *app) listComparisons(arena *compare.Arena, format string) error {
	all, err := arena.List()
	switch {
	case err != nil:
		return err
	case format == formatJSON:
		return a.printJSON(all)
	case len(all) == 0:
		a.hint(`There are no comparisons yet. Start one: reins compare -H claude,codex "fix the failing test"`)
		return nil
	}
	var rows [][]console.Span
	for _, c := range all {
		state, best := console.Yellow(string(c.State)), unknownFigure
		if c.State == compare.Finished {
			state = console.Dim(string(c.State))
		}
		if c.Ranking[0].Passed > 0 {
			best = c.Ranking[0].Entrant
		}
		rows = append(rows, []console.Span{
			console.Bold(c.ID), state, console.Plain(best), console.Plain(ago(time.Since(c.Created))),
			console.Plain(filepath.Base(c.Dir)), console.Plain(comparisonTitle(c)),
		})
	}
	a.Out.Table([]string{"COMPARISON", "STATE", "BEST", "BEGUN", "FOLDER", "TASK"}, rows)
	return nil
}

func (a *app) printAttemptDiff(arena *compare.Arena, id, attempt string, view *diffView) error {
	number, err := strconv.Atoi(attempt)
	if err != nil {
		return usagef("%q is not the number of an attempt; `reins compare show %s` has them", attempt, id)
	}
	diff, err := arena.Diff(id, number)
	if err != nil {
		return err
	}
	return view.print(a, diff, "It changed nothing.")
}

func (a *app) tellApplied(applied []compare.Attempt) {
	for _, attempt := range applied {
		if attempt.Changed() {
			a.Err.Line(console.Green("✓ "), console.Plain(fmt.Sprintf("Applied %v: %s, not committed.", attempt, diffSize(*attempt.Changes))))
		} else {
			a.Err.Line(console.Green("✓ "), console.Plain(fmt.Sprintf("Applied %v, whose run changed nothing.", attempt)))
		}
	}
}

// suggestNext names the commands that go on from a comparison.
func (a *app) suggestNext(c compare.Comparison) {
	a.Err.Gap()
	if !c.State.Ended() {
		a.hint("Stop it: reins compare cancel " + c.ID)
		return
	}
	var look, keep, force string
	for _, attempt := range c.Attempts {
		if !attempt.Changed() || attempt.Applied {
			continue
		}
		if force = " --force"; look == "" || attempt.Winner && keep == "" {
			look = fmt.Sprintf("Read a diff:     reins compare diff %s %d", c.ID, attempt.Number)
		}
		if attempt.Winner {
			keep = "Keep the winner: reins compare apply " + c.ID
		}
	}
	for _, line := range []string{look, keep, "Remove it all:   reins compare discard " + c.ID + force} {
		if line != "" {
			a.hint(line)
		}
	}
}
