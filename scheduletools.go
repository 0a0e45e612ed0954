package reins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/wire"
)

func (k kin) CreateSchedule(ctx context.Context, from runner.Caller, args hub.ScheduleArgs) (string, error) {
	s, err := wanted(from, args)
	if err == nil {
		// Config's rules are added at each firing, so that taking one back there holds here too.
		// In a cluster the run's own stand for them, as this node's config may not be the one that it runs under.
		if k.rt.process == nil {
			s.Settings.Allow = slices.DeleteFunc(slices.Clone(s.Settings.Allow), func(rule string) bool { return slices.Contains(k.rt.config.Allow, rule) })
		}
		ctx = backstage.WithRules(ctx, backstage.Rules{Permission: s.Settings.Permission, Safe: from.Safe})
		s, err = k.rt.draftSchedule(ctx, s)
	}
	if err != nil {
		return "", err
	}
	shown := s.proposal()
	title := fmt.Sprintf("Run this unattended %s, with the permission %s", shown.When, s.Settings.Permission)
	if s.Flow != "" && s.Settings.Permission == Ask {
		title += ". The flow's own commands are not asked about"
	}
	if err := from.Approve(ctx, title, shown); err != nil {
		return "", err
	}
	if times, _ := s.Times(time.Now(), 1); len(times) > 0 { // the answer may have been long in coming
		s.Next = times[0]
	}
	if err := k.rt.storeSchedule(ctx, s); err != nil {
		return "", err
	}
	return fmt.Sprintf("Schedule %s is made, and first runs on %s.%s", s.Name, s.Next.Format(calendar.Layout), k.unkept(ctx)), nil
}

// wanted returns the schedule that a model asks for, with the rights of its run. Trust
// and the session's grants were given for the work in hand, and stay behind.
func wanted(from runner.Caller, args hub.ScheduleArgs) (s Schedule, err error) {
	rights := from.Rights
	if rights.Only != nil {
		return s, errors.New("your tools are limited to a list, which a schedule cannot keep; ask the user to run `reins schedule add`")
	}
	if runner.IsCommand(args.Prompt) {
		return s, errors.New("the prompt would be taken for a slash command, which only the user gives; describe the task in words")
	}
	if args.ReadOnly {
		rights = rights.Narrowed()
	}
	s = Schedule{
		Name: args.Name, Cron: args.Cron, Zone: args.Zone, Prompt: args.Prompt, Flow: args.Flow,
		Dir: from.Dir, Worktree: from.Copy && rights.Permission != ReadOnly, CreatedBy: from.Session,
		Settings: Settings{
			Harness: args.Harness, Expert: args.Expert, Team: args.Team, MaxCost: from.MaxCost, MaxTokens: from.MaxTokens,
			Permission: rights.Permission, Allow: rights.Allow, Deny: rights.Deny, AddDirs: rights.Dirs,
			BestEffort: rights.BestEffort, NoUserConfig: rights.NoUserConfig,
		},
	}
	if args.Expert+args.Team == "" && cmp.Or(args.Harness, from.Harness) == from.Harness {
		s.Settings.Harness, s.Settings.Model, s.Settings.Effort = from.Harness, from.Model, from.Effort
	}
	if len(args.Inputs) > 0 {
		if s.Inputs, err = json.Marshal(args.Inputs); err != nil {
			return s, err
		}
	}
	if args.At != "" {
		zone, err := calendar.Zone(args.Zone)
		if err != nil {
			return s, err
		}
		s.At, err = calendar.ParseMoment(args.At, time.Now().In(zone))
		return s, err
	}
	return s, nil
}

// A proposal is all that a person must know of a schedule to judge it.
type proposal struct {
	Name     string          `json:"name"`
	When     string          `json:"when"`
	Next     []string        `json:"next,omitzero"`
	Prompt   string          `json:"prompt,omitzero"`
	Flow     string          `json:"flow,omitzero"`
	Inputs   json.RawMessage `json:"inputs,omitzero"`
	Dir      string          `json:"dir"`
	Worktree bool            `json:"worktree,omitzero"`
	Settings
}

func (s Schedule) proposal() proposal {
	p := proposal{
		Name: s.Name, When: "once, on " + s.At.Format(calendar.Layout),
		Prompt: s.Prompt, Flow: s.Flow, Inputs: s.Inputs, Dir: s.Dir, Worktree: s.Worktree, Settings: s.Settings,
	}
	if s.Cron != "" {
		p.When = fmt.Sprintf("by the cron expression '%s' in %s", s.Cron, s.Zone)
		times, _ := s.Times(time.Now(), 3) // it was checked when it was drafted
		for _, t := range times {
			p.Next = append(p.Next, t.Format(calendar.Layout))
		}
	}
	return p
}

func (k kin) ListSchedules(ctx context.Context, from runner.Caller) (string, error) {
	all, err := k.rt.Schedules(ctx)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, s := range all {
		if !k.belongs(ctx, s, from) {
			continue
		}
		p := s.proposal()
		entry := map[string]any{"name": s.Name, "when": p.When}
		if s.Flow != "" {
			entry["flow"] = s.Flow
		} else {
			entry["prompt"] = fmt.Sprintf("%.300s", s.Prompt)
		}
		if s.Paused {
			entry["paused"] = true
		} else if !s.Next.IsZero() {
			entry["next"] = s.Next.Format(calendar.Layout)
		}
		if len(s.Firings) > 0 {
			entry["last"] = s.Firings[0].State
		}
		line, err := wire.Marshal(entry)
		if err != nil {
			return "", err
		}
		lines = append(lines, string(line))
	}
	if len(lines) == 0 {
		return "This project has no schedules.", nil
	}
	return strings.Join(lines, "\n") + k.unkept(ctx), nil
}

func (k kin) RemoveSchedule(ctx context.Context, from runner.Caller, name string) (string, error) {
	s, err := k.rt.Schedule(ctx, name)
	if errors.Is(err, ErrNotFound) || err == nil && !k.belongs(ctx, s, from) {
		return "", fmt.Errorf("this project has no schedule %q; see schedule_list", name)
	}
	if err == nil {
		err = from.Approve(ctx, "Remove the schedule "+s.Name, s.proposal())
	}
	if err == nil {
		err = k.rt.RemoveSchedule(ctx, s.ID)
	}
	if err != nil {
		return "", err
	}
	return "Schedule " + s.Name + " is removed.", nil
}

// belongs keeps a model from the schedules of other projects.
func (k kin) belongs(ctx context.Context, s Schedule, from runner.Caller) bool {
	project, err := k.rt.project(ctx, s.Dir)
	return err == nil && project == from.Project
}

func (k kin) unkept(ctx context.Context) string {
	if (hands{k.rt}).KeepsTime(ctx) {
		return ""
	}
	return "\nSchedules fire only while `reins serve` or `reins web` is running, and neither is now. Tell the user."
}
