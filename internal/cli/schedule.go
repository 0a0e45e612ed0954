package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/schedule"
)

func (a *app) scheduleCommand() *cobra.Command {
	cmd := a.scheduleListing(&cobra.Command{
		Use:   "schedule",
		Short: "Run a prompt or a flow at set times",
		Long: `Run a prompt or a flow at set times, each time in a new session. By itself, this
lists the schedules. They fire while reins serve or reins web is running.`,
		Example: `  reins schedule add --cron "0 9 * * mon-fri" -p readonly "triage the new issues"
  reins schedule add --at 17:30 --flow review --input base=main
  reins schedule show triage-the-new`,
	})
	cmd.AddCommand(
		a.scheduleAddCommand(),
		a.scheduleListing(&cobra.Command{Use: "list", Short: "List the schedules"}),
		a.scheduleAction("show", "Show a schedule, its next times and its history", a.showSchedule,
			func(_ context.Context, _ *reins.Runtime, s reins.Schedule) (reins.Schedule, error) { return s, nil }),
		a.scheduleAction("pause", "Keep a schedule from firing",
			func(s reins.Schedule) { a.hint("Paused. Let it fire again: reins schedule resume " + s.Name) },
			func(ctx context.Context, rt *reins.Runtime, s reins.Schedule) (reins.Schedule, error) {
				return schedule.New(rt).Pause(ctx, s.ID)
			}),
		a.scheduleAction("resume", "Let a paused schedule fire again", a.printTimes,
			func(ctx context.Context, rt *reins.Runtime, s reins.Schedule) (reins.Schedule, error) {
				return schedule.New(rt).Resume(ctx, s.ID)
			}),
		a.scheduleRunCommand(),
		a.scheduleAction("remove", "Remove a schedule, but not the sessions that it has started",
			func(s reins.Schedule) { a.hint("Removed " + s.Name + ".") },
			func(ctx context.Context, rt *reins.Runtime, s reins.Schedule) (reins.Schedule, error) {
				s.Next = time.Time{}
				return s, rt.RemoveSchedule(ctx, s.ID)
			}),
	)
	return cmd
}

// keepTime fires the schedules until stop is called, which waits for it to end.
func (a *app) keepTime(ctx context.Context, rt *reins.Runtime, resumed <-chan struct{}) (stop func(), _ error) {
	if a.scripted { // or the scripted model would use up the times of real schedules
		a.logger.Info("schedules do not fire by themselves under --scripted")
		return func() {}, nil
	}
	data, err := dataDir()
	if err != nil {
		return nil, err
	}
	var kept io.Closer = io.NopCloser(nil) // a node is known by its record, and does not fire the home's own
	if backstage.Of(rt).Process == nil {
		if kept, err = calendar.Keep(data); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer kept.Close()
		select {
		case <-resumed: // until then an interrupted firing seems to have ended, and would get an overlap
			schedule.New(rt).Run(ctx, a.logger)
		case <-ctx.Done():
		}
	}()
	return func() { cancel(); <-stopped }, nil
}

// warnUnkept says so if one of the schedules has a time to come, and no server to fire it.
func (a *app) warnUnkept(ctx context.Context, rt *reins.Runtime, schedules ...reins.Schedule) {
	for _, s := range schedules {
		if s.Paused || s.Next.IsZero() {
			continue
		}
		if !backstage.HandsOf(rt).KeepsTime(ctx) {
			a.warn("No server is running, so nothing will fire. Keep `reins serve` or `reins web` running.")
		}
		return
	}
}

// withSchedule is [app.withRuntime] for a command whose argument names a schedule.
func (a *app) withSchedule(cmd *cobra.Command, work func(context.Context, *reins.Runtime, reins.Schedule) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments, a.completeSchedules
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
		s, err := rt.Schedule(ctx, args[0])
		if errors.Is(err, reins.ErrNotFound) {
			all, _ := rt.Schedules(ctx) // only for the hint
			var names []string
			for _, s := range all {
				names = append(names, s.Name)
			}
			return usagef("there is no schedule %q%s", args[0], suggest(args[0], names, "see `reins schedule list`"))
		}
		if err != nil {
			return err
		}
		return work(ctx, rt, s)
	})
	return cmd
}

// scheduleAction returns a command that does something to a schedule, and prints it.
func (a *app) scheduleAction(
	verb, short string, tell func(reins.Schedule), do func(context.Context, *reins.Runtime, reins.Schedule) (reins.Schedule, error),
) *cobra.Command {
	var format string
	cmd := &cobra.Command{Use: verb + " SCHEDULE", Short: short}
	formatFlag(cmd, &format, formatText, formatJSON)
	return a.withSchedule(cmd, func(ctx context.Context, rt *reins.Runtime, s reins.Schedule) error {
		s, err := do(ctx, rt, s)
		if err != nil {
			return err
		}
		return a.printSchedule(ctx, rt, s, format, tell)
	})
}

func (a *app) printSchedule(ctx context.Context, rt *reins.Runtime, s reins.Schedule, format string, tell func(reins.Schedule)) error {
	if err := schedule.New(rt).Explain(ctx, s); err != nil {
		return err
	}
	defer a.warnUnkept(ctx, rt, s)
	if format == formatJSON {
		return a.printJSON(s)
	}
	tell(s)
	return nil
}

func (a *app) scheduleRunCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "run SCHEDULE",
		Short: "Fire a schedule now, in this terminal",
		Long: `Fire a schedule now, in this terminal, with its own rights. It needs no server.
The firing joins its history, and its times stay as they are. In a cluster, one
that needs a label is queued for a node, and followed.`,
	}
	formatFlag(cmd, &format, formatText, formatJSON, formatQuiet)
	a.scriptedFlag(cmd)
	return a.withSchedule(cmd, func(ctx context.Context, rt *reins.Runtime, which reins.Schedule) error {
		if _, err := a.castHarness(ctx, which.Settings.Harness, nil); err != nil {
			return err
		}
		clock := schedule.New(rt).Scripted(a.scripted).Here()
		f, err := clock.Fire(ctx, which.ID)
		if err == nil && f.Session == "" {
			a.hint("Queued: " + console.OneLine(cmp.Or(f.Reason, "a node is about to take it")) + ". Ctrl-C leaves it queued.")
			f, err = clock.Await(ctx, which.ID, f)
		}
		if errors.Is(err, reins.ErrBusy) {
			return fmt.Errorf("%w. `reins schedule show %s` says more", err, which.Name)
		} else if err != nil {
			return err
		}
		if which.Flow != "" {
			return a.watchScheduledFlow(ctx, rt, f.Session, format)
		}
		s, err := findSession(ctx, rt, f.Session)
		if err != nil {
			return err
		}
		s.info.State = reins.SessionIdle // it is busy with this very run, and not with one ahead of it
		w := a.newWatcher(s, format, false)
		w.askOnTerminal()
		w.waits = true
		defer a.worktreeHint(s)
		return w.watchToEnd(ctx, s.Run(f.Run))
	})
}

func (a *app) watchScheduledFlow(ctx context.Context, rt *reins.Runtime, id, format string) error {
	found, err := findFlowRun(ctx, rt, id)
	if err != nil {
		return err
	}
	w := a.newFlowWatcher(found.session, format)
	w.waits = true
	return w.watchPlaced(ctx, found.flow())
}

func (a *app) completeSchedules(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		_ = a.open(cmd.Context(), func(rt *reins.Runtime) error {
			all, err := rt.Schedules(cmd.Context())
			for _, s := range all {
				names = append(names, cobra.CompletionWithDesc(s.Name, console.OneLine(scheduledWork(s))))
			}
			return err
		})
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
