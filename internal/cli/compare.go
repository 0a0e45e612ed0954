package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/phrase"
)

// compareFlags are the flags of `reins compare`.
type compareFlags struct {
	runFlags
	entrants         []string
	tasks, check     string
	repeat, parallel uint16
	checkTimeout     duration
	apply            bool
}

func (a *app) compareCommand() *cobra.Command {
	f := compareFlags{checkTimeout: duration(compare.DefaultCheckTimeout)}
	cmd := &cobra.Command{
		Use:   "compare [TASK...]",
		Short: "Give one task to several agents, and rank them",
		Long: `Give the same task to several agents, each in a git worktree of its own, and
rank them. Your checkout stays as it is, unless you pass --apply.

There is nobody to ask, so requests are denied. Unless you pass --permission,
agents may edit their worktrees. To let them run commands, pass --allow or
--permission auto. A check runs as you, on code that an agent has written.

` + strings.Replace(compare.Rule, "file, ", "file,\n", 1) + `

Exit codes: 0 every task has a pass, 1 not so, 2 usage or config, 130 cancelled.
If none passed: 5 with requests denied, or 3, 4 or 6 if every run failed that way.`,
		Example: `  reins compare -H claude,codex --check 'go test ./...' "fix TestParse"
  reins compare -H claude:opus,claude:sonnet --tasks tasks.toml --repeat 3
  reins compare -H claude,codex --scripted "write hello.txt hi" # needs no account`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(f.entrants) == 0 && len(args) > 0 && !strings.Contains(args[0], " ") && phrase.Nearest(args[0], subcommands(cmd)) != "":
				return unknownCommand(cmd, args)
			case len(f.entrants) == 0:
				return errors.New("name the agents to compare, as in: --harness claude,codex")
			case f.tasks != "" && len(args) > 0:
				return errors.New("there is both a task and --tasks; keep one")
			case f.repeat == 0 || f.parallel == 0 || f.checkTimeout == 0:
				return errors.New("--repeat, --parallel and --check-timeout cannot be 0; leave them out for the defaults")
			case cmd.Flags().Changed("check") && strings.TrimSpace(f.check) == "":
				return errors.New("--check is empty, so everything would pass; give it a command, or leave it out")
			}
			return nil
		},
		RunE: a.withArena(func(ctx context.Context, arena *compare.Arena, args []string) error {
			return a.compare(ctx, arena, &f, args)
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVarP(&f.entrants, "harness", "H", nil, "the `entrants`, each HARNESS or HARNESS:MODEL (repeatable)")
	flags.StringVar(&f.tasks, "tasks", "", "take the tasks from a TOML `file` of [[task]] tables")
	flags.StringVar(&f.check, "check", "", "a shell `command` that must succeed in an attempt's worktree")
	flags.Var(&f.checkTimeout, "check-timeout", "fail a check after this long")
	flags.Uint16Var(&f.repeat, "repeat", 1, "the `number` of times that each entrant does each task")
	flags.Uint16VarP(&f.parallel, "parallel", "j", compare.DefaultParallel, "the `number` of attempts at once")
	flags.BoolVar(&f.apply, "apply", false, "bring the winner's work into your checkout")
	flags.StringVarP(&f.dir, "dir", "C", "", "the `folder` to work in, instead of this one")
	formatFlag(cmd, &f.format, formatText, formatJSON)
	rightsFlags(cmd, &f.settings, nil)
	flags.VarP(&f.timeout, "timeout", "t", "fail a run after this long")
	budgetFlags(cmd, &f.settings)
	flags.StringVar(&f.settings.Instructions, "instructions", "", "add `text`, or @FILE, to each agent's instructions")
	a.scriptedFlag(cmd)
	completeFlag(cmd, "harness", a.completeHarnesses)
	completeFlag(cmd, "tasks", completeFiles)
	completeFlag(cmd, "dir", completeFolders)
	cmd.AddCommand(a.comparisonCommands()...)
	return cmd
}

// withArena is [app.withRuntime] for work on comparisons.
func (a *app) withArena(work func(context.Context, *compare.Arena, []string) error) runE {
	return a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
		arena, err := openArena(rt)
		if err != nil {
			return err
		}
		return work(ctx, arena, args)
	})
}

func openArena(rt *reins.Runtime) (*compare.Arena, error) {
	data, err := dataDir()
	return compare.NewArena(rt, data, backstage.HandsOf(rt).Environ()), err
}

func (a *app) compare(ctx context.Context, arena *compare.Arena, f *compareFlags, args []string) error {
	plan, err := a.comparePlan(ctx, f, args)
	if err != nil {
		return err
	}
	var begun compare.Comparison
	plan.Begun = func(c compare.Comparison) {
		begun = c
		a.introduce(c)
	}
	plan.Progress = func(attempt compare.Attempt) { a.showProgress(begun, attempt) }
	slow := context.AfterFunc(ctx, func() { a.hint("Stopping. Press Ctrl-C again to kill what is left.") })
	c, err := arena.Run(ctx, plan)
	if slow(); c.ID == "" {
		return err
	}

	var applied []compare.Attempt
	if err == nil && f.apply && c.State == compare.Finished && slices.ContainsFunc(c.Attempts, isWinner) {
		applied, err = arena.Apply(ctx, c.ID, "", false)
		for _, attempt := range applied {
			c.Attempts[attempt.Number-1] = attempt
		}
	}
	a.Err.Gap()
	err = cmp.Or(err, a.showComparison(c, f.format))
	a.tellApplied(applied)
	a.suggestNext(c)
	return cmp.Or(err, comparisonOutcome(c))
}

func (a *app) comparePlan(ctx context.Context, f *compareFlags, args []string) (plan compare.Plan, err error) {
	p, err := f.prompt()
	if err != nil {
		return plan, err
	}
	plan = compare.Plan{
		Dir: f.dir, Entrants: f.entrants, Check: f.check, Repeat: int(f.repeat), Parallel: int(f.parallel),
		Timeout: p.Timeout, CheckTimeout: time.Duration(f.checkTimeout), Settings: p.Settings, Kill: a.insisted,
	}
	if f.tasks != "" {
		plan.Tasks, err = compare.ReadTasks(f.tasks)
	} else {
		plan.Tasks = make([]compare.Task, 1)
		plan.Tasks[0].Prompt, err = a.promptText(ctx, args, "")
		if errors.Is(err, errNoPrompt) {
			err = usagef("there is no task; give one as an argument or on stdin, or a file of them with --tasks")
		}
	}
	if err != nil {
		return plan, err
	}
	return plan, a.castEntrants(ctx, f.entrants)
}

// castEntrants installs the harnesses of a scripted comparison.
func (a *app) castEntrants(ctx context.Context, entrants []string) error {
	if !a.scripted {
		return nil
	}
	data, err := dataDir()
	if err != nil {
		return err
	}
	for _, entrant := range entrants {
		if name, _ := compare.Split(entrant); !slices.Contains(scriptableNames(), name) {
			return usagef("harness %q cannot be scripted; pass --harness with %s", name, oneOf(scriptableNames()))
		}
	}
	for _, entrant := range entrants {
		name, _ := compare.Split(entrant)
		if err := a.installOwn(ctx, data, a.about(name)); err != nil {
			a.warn(err.Error()) // and its attempts will be broken
		}
	}
	a.warnScripted("The harnesses are real")
	return ctx.Err()
}

// introduce says what is about to be done, and with what rights.
func (a *app) introduce(c compare.Comparison) {
	a.Err.Line(console.Bold(c.ID), console.Plain(fmt.Sprintf(": %s by %s",
		console.Count(len(c.Attempts), "attempt"), strings.Join(c.Entrants, ", "))))
	rights := "Permission " + string(c.Permission)
	if len(c.Allow) > 0 {
		rights += ", allowing " + strings.Replace(strings.Join(c.Allow, ", "), compare.EditWorktree, "edits in each worktree", 1)
	}
	if c.Permission != reins.Auto {
		rights += "; what needs an approval is denied"
	}
	a.hint(rights + ".")
	if slices.ContainsFunc(c.Tasks, func(t compare.Task) bool { return t.Check == "" }) {
		a.warn("Where a task has no check, every run that completes is a pass.")
	}
}

func (a *app) showProgress(c compare.Comparison, attempt compare.Attempt) {
	width := len(fmt.Sprint(len(c.Attempts)))
	a.Err.Line(console.Dim(fmt.Sprintf("[%*d/%d] ", width, attempt.Number, len(c.Attempts))),
		console.Plain(console.OneLine(attemptLabel(c, attempt))+": "), attemptResult(attempt))
}

func isWinner(attempt compare.Attempt) bool { return attempt.Winner }

// comparisonOutcome returns the error with which a comparison ends the command.
func comparisonOutcome(c compare.Comparison) error {
	unsolved, denied := len(c.Tasks), false
	var codes []int
	for _, attempt := range c.Attempts {
		code := exitFailed
		if attempt.Error != nil {
			code = exitCode(&reins.Error{Code: attempt.Error.Code})
		}
		if attempt.Winner {
			unsolved--
		}
		codes, denied = append(codes, code), denied || attempt.Denied > 0
	}
	code := exitFailed
	switch {
	case c.State == compare.Cancelled:
		return &exitError{code: exitCancelled}
	case unsolved == 0:
		return nil
	case unsolved < len(c.Tasks):
		return &exitError{exitFailed, fmt.Sprintf("no attempt passed %d of the %d tasks", unsolved, len(c.Tasks))}
	case denied:
		code = exitDenied
	case slices.Min(codes) == slices.Max(codes):
		code = codes[0]
	}
	return &exitError{code, "no attempt passed"}
}
