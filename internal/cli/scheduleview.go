package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/schedule"
	"github.com/reins/reins/internal/wire"
)

// scheduleListing makes cmd list the schedules.
func (a *app) scheduleListing(cmd *cobra.Command) *cobra.Command {
	var format string
	formatFlag(cmd, &format, formatText, formatJSON)
	cmd.Args = arguments
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
		all, err := rt.Schedules(ctx)
		if err == nil {
			err = schedule.New(rt).Explain(ctx, all...)
		}
		defer a.warnUnkept(ctx, rt, all...)
		switch {
		case err != nil:
			return err
		case format == formatJSON:
			return a.printJSON(all)
		case len(all) == 0:
			a.hint(`There are no schedules yet. Add one: reins schedule add --cron "0 9 * * mon-fri" "triage the new issues"`)
			return nil
		}
		var rows [][]console.Span
		for _, s := range all {
			last := console.Dim("-")
			if len(s.Firings) > 0 {
				last = firingState(s.Firings[0])
			}
			rows = append(rows, []console.Span{
				console.Bold(s.Name), console.Plain(cmp.Or(s.Cron, "once")), nextTime(s), last, console.Plain(console.OneLine(scheduledWork(s))),
			})
		}
		a.Out.Table([]string{"SCHEDULE", "WHEN", "NEXT", "LAST", "RUNS"}, rows)
		return nil
	})
	return cmd
}

func scheduledWork(s reins.Schedule) string {
	if s.Flow != "" {
		return "flow " + s.Flow
	}
	return fmt.Sprintf("%.60s", s.Prompt)
}

func nextTime(s reins.Schedule) console.Span {
	switch {
	case s.Next.IsZero():
		return console.Dim("done")
	case s.Paused:
		return console.Yellow("paused")
	case time.Since(s.Next) > time.Minute:
		return console.Yellow("overdue since " + s.Next.Format(calendar.Layout))
	}
	return console.Plain(s.Next.Format(calendar.Layout))
}

func firingState(f reins.Firing) console.Span {
	text := strings.ReplaceAll(string(f.State), "_", " ")
	if f.Count > 1 {
		text = fmt.Sprintf("%s %d times", text, f.Count)
	}
	switch {
	case f.State == reins.FiringCompleted:
		return console.Green(text)
	case f.State == reins.FiringFailed, f.State == reins.FiringNotStarted:
		return console.Red(text)
	case f.Going():
		return console.Yellow(text)
	}
	return console.Dim(text)
}

// scheduleFact prints a label, with a text that may have several lines. It leaves out an empty one.
func (a *app) scheduleFact(label, text string) {
	for line := range strings.Lines(text) {
		a.Out.Line(console.Dim(fmt.Sprintf("%-10s", label)), console.Plain(strings.TrimRight(line, "\r\n")))
		label = ""
	}
}

func (a *app) printTimes(s reins.Schedule) {
	a.scheduleFact("Schedule", s.Name)
	a.scheduleFact("When", cmp.Or(s.Cron, "once")+", in "+s.Zone)
	a.Out.Line(console.Dim(fmt.Sprintf("%-10s", "Next")), nextTime(s))
	if !s.Paused && !s.Next.IsZero() {
		from := time.Now()
		if s.Next.After(from) {
			from = s.Next
		}
		times, _ := s.Times(from, 2) // it was checked when it was added
		for _, t := range times {
			a.scheduleFact("", t.Format(calendar.Layout))
		}
	}
}

func (a *app) showSchedule(s reins.Schedule) {
	a.printTimes(s)
	a.scheduleFact("Missed", map[bool]string{true: "skipped", false: "made up for by one firing"}[s.SkipMissed])
	a.scheduleFact("Overlap", map[bool]string{true: "allowed", false: "skipped"}[s.Overlap])
	a.scheduleFact("Prompt", s.Prompt)
	a.scheduleFact("Flow", s.Flow)
	a.scheduleFact("Inputs", string(s.Inputs))
	if s.Worktree {
		s.Dir += ", in a new worktree each time"
	}
	a.scheduleFact("Folder", s.Dir)
	a.scheduleFact("Labels", strings.Join(s.Labels, ", "))
	if s.TimeoutSeconds > 0 {
		a.scheduleFact("Timeout", fmt.Sprintf("%g s", s.TimeoutSeconds))
	}
	settings, _ := wire.Marshal(s.Settings) // they were read from JSON
	a.scheduleFact("Settings", string(settings))
	a.scheduleFact("Made by", s.CreatedBy)
	if len(s.Firings) == 0 {
		return
	}
	var rows [][]console.Span
	for _, f := range s.Firings {
		if f.Manual {
			f.Reason = cmp.Or(f.Reason, "run by hand")
		}
		rows = append(rows, []console.Span{
			console.Plain(f.Due.Format(calendar.Layout)), firingState(f), console.Plain(cmp.Or(f.Session, "-")), console.Plain(console.OneLine(f.Reason)),
		})
	}
	a.Out.Line()
	a.Out.Table([]string{"DUE", "OUTCOME", "SESSION", "NOTE"}, rows)
}
