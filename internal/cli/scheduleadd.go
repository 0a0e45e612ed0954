package cli

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/schedule"
)

// scheduleFlags are the flags of `reins schedule add`.
type scheduleFlags struct {
	reins.Schedule
	run    runFlags
	at     string
	inputs inputFlags
}

func (a *app) scheduleAddCommand() *cobra.Command {
	var f scheduleFlags
	cmd := &cobra.Command{
		Use:   "add [PROMPT...]",
		Short: "Schedule a prompt or a flow",
		Long: `Schedule a prompt or a flow, and print its next times.

It runs unattended with the rights that you give it here. Its approvals and
questions wait for you, in the web inbox or for reins answer.

One firing makes up for all the times at which no server ran, and a time is
skipped while an earlier firing is still going.`,
		Example: `  reins schedule add --cron "0 9 * * mon-fri" -p readonly "triage the new issues"
  reins schedule add --cron @daily --zone Europe/Berlin --flow triage
  reins schedule add --at +2h --worktree --allow edit "update the changelog"`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			return a.addSchedule(ctx, rt, f, args)
		}),
	}
	flags, s := cmd.Flags(), &f.run.settings
	flags.SortFlags = false
	flags.StringVar(&f.Name, "name", "", "the schedule's `name`, instead of one made from what it runs")
	flags.StringVar(&f.Cron, "cron", "", "repeat by this `expression`: five fields, or a word such as @daily")
	flags.StringVar(&f.at, "at", "", "fire once, at this `time`: \"YYYY-MM-DD HH:MM\", HH:MM or +2h")
	flags.StringVar(&f.Zone, "zone", "", "the time zone's IANA `name`, instead of this machine's")
	flags.BoolVar(&f.SkipMissed, "skip-missed", false, "do not make up for times at which no server ran")
	flags.BoolVar(&f.Overlap, "overlap", false, "fire even while an earlier firing is going")
	flags.StringVar(&f.Flow, "flow", "", "run the flow with this `name`, instead of a prompt")
	f.inputs.add(cmd)
	flags.StringVarP(&s.Harness, "harness", "H", "", "the agent's `name`")
	flags.StringVarP(&s.Expert, "expert", "e", "", "give the prompt to the expert with this `name`")
	flags.StringVar(&s.Team, "team", "", "give the prompt to the team with this `name`")
	flags.StringVarP(&s.Model, "model", "m", "", "the model's `name`, as reins models lists it")
	flags.StringVar(&s.Effort, "effort", "", "the reasoning `level`, in the harness's own words")
	flags.StringVarP(&f.Dir, "dir", "C", "", "the `folder` to work in, instead of this one")
	flags.BoolVarP(&f.Worktree, "worktree", "w", false, "give each firing its own git worktree and branch")
	labelFlag(cmd, &f.Labels)
	rightsFlags(cmd, s, nil)
	a.failoverFlags(cmd, s)
	budgetFlags(cmd, s)
	flags.VarP(&f.run.timeout, "timeout", "t", "fail a firing after this long")
	flags.StringVar(&s.Instructions, "instructions", "", "add `text`, or @FILE, to the agent's instructions")
	formatFlag(cmd, &f.run.format, formatText, formatJSON)
	completeFlag(cmd, "harness", a.completeHarnesses)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

func (a *app) addSchedule(ctx context.Context, rt *reins.Runtime, f scheduleFlags, args []string) error {
	switch {
	case (f.Cron == "") == (f.at == ""):
		return usagef(`say when, with either --cron "0 9 * * mon-fri" or --at 17:30`)
	case f.Flow != "" && len(args) > 0:
		return usagef("a flow takes no prompt; pass %q with --input NAME=VALUE, or leave out --flow", args[0])
	case f.Flow == "" && (len(f.inputs.words)+len(f.inputs.files) > 0 || f.inputs.object != ""):
		return usagef("only a flow takes inputs; name one with --flow")
	case spec.IsPath(f.Flow):
		return usagef("a schedule finds its flow by name at each firing; put %s in .reins/flows, and name it", f.Flow)
	}
	s := f.Schedule
	zone, err := calendar.Zone(s.Zone)
	if err != nil {
		return usagef("--zone: %v", err)
	}
	if f.at != "" {
		if s.At, err = calendar.ParseMoment(f.at, time.Now().In(zone)); err != nil {
			return usagef("--at: %v", err)
		}
	}
	p, err := f.run.prompt()
	if err != nil {
		return err
	}
	s.Settings, s.TimeoutSeconds = p.Settings, p.Timeout.Seconds()
	if s.Flow == "" {
		s.Prompt, err = a.promptText(ctx, args, "")
	} else {
		s.Inputs, err = a.scheduledInputs(ctx, rt, f)
	}
	if errors.Is(err, errNoPrompt) {
		return usagef("there is nothing to run; give a prompt, or --flow NAME")
	} else if err != nil {
		return err
	}
	if s, err = schedule.New(rt).Add(ctx, s); err != nil {
		return err
	}
	return a.printSchedule(ctx, rt, s, f.run.format, a.printTimes)
}

func (a *app) scheduledInputs(ctx context.Context, rt *reins.Runtime, f scheduleFlags) (json.RawMessage, error) {
	loaded, err := loadFlow(ctx, flow.New(rt), f.Dir, f.Flow)
	if err != nil {
		return nil, err
	}
	inputs, err := a.readInputs(ctx, f.inputs, loaded)
	if string(inputs) == "{}" {
		inputs = nil
	}
	return inputs, err
}
