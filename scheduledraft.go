package reins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/label"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/workspace"
)

// draftSchedule returns s as it would be stored.
func (rt *Runtime) draftSchedule(ctx context.Context, s Schedule) (_ Schedule, err error) {
	s.ID, s.Created, s.Firings = store.NewID(schedulePrefix), time.Now().UTC().Truncate(time.Microsecond), nil
	s.Cron = strings.Join(strings.Fields(s.Cron), " ")
	switch times, err := s.Times(s.Created, 1); {
	case err != nil:
		return s, err
	case len(times) > 0:
		s.Next, s.Zone = times[0], times[0].Location().String()
	case s.Cron != "":
		return s, invalid("the cron expression %q never comes round; check its day and month", s.Cron)
	default:
		return s, invalid("%s has passed; give a time to come", s.At.Format(calendar.Layout))
	}
	if err := rt.checkWork(s); err != nil {
		return s, err
	}
	if s.Labels, err = label.Asked(s.Labels, rt.process != nil); err != nil {
		return s, invalidError{err}
	}
	if s.Dir, err = folder(s.Dir); err != nil {
		return s, err
	}
	if s.Worktree { // or every firing would fail
		if err := rt.worktreeHost().Check(ctx, workspace.Root(s.Dir), s.Dir); err != nil {
			return s, unfit(err)
		}
	}
	if s.Settings, err = rt.check(s.Settings); err != nil {
		return s, err
	}
	if _, err = rt.appointed(ctx, s.Dir, s.Settings); err != nil { // its expert or team must exist
		return s, err
	}
	if s.Settings, err = rt.pinSettings(ctx, s); err != nil {
		return s, err
	}
	s.Name, err = rt.nameSchedule(ctx, s)
	return s, err
}

func (rt *Runtime) checkWork(s Schedule) error {
	var inputs map[string]json.RawMessage
	switch {
	case (s.Prompt == "") == (s.Flow == ""):
		return invalid("a schedule runs either a prompt or a flow; give exactly one of them")
	case len(s.Prompt)+len(s.Inputs) > maxScheduled:
		return invalid("a schedule's prompt or inputs are over the limit of %d MiB; put the text in a file and name that", maxScheduled>>20)
	case s.Flow == "" && len(s.Inputs) > 0:
		return invalid("only a flow takes inputs; name the flow, or put them in the prompt")
	case s.Flow == "":
		return rt.Check(Prompt{Text: s.Prompt, Timeout: time.Duration(s.TimeoutSeconds * float64(time.Second))})
	case s.TimeoutSeconds != 0 || s.Settings.Expert+s.Settings.Team != "":
		return invalid("a flow's timeout, experts and teams are set in its file; leave them out of the schedule")
	case len(s.Inputs) > 0 && json.Unmarshal(s.Inputs, &inputs) != nil:
		return invalid("a flow's inputs must be a JSON object, by name")
	}
	return nil
}

// pinSettings keeps a later change of config from changing who runs a schedule, or in what mode.
func (rt *Runtime) pinSettings(ctx context.Context, s Schedule) (_ Settings, err error) {
	pinned := s.Settings
	pinned.Permission = cmp.Or(pinned.Permission, pinned.Exact.narrow(rt.Defaults()).Permission)
	if s.Flow+pinned.Harness+pinned.Expert+pinned.Team == "" {
		pinned.Harness, err = rt.defaultHarness(ctx)
	}
	return pinned, err
}

// nameSchedule returns the schedule's name if it will do, or else makes a free one.
func (rt *Runtime) nameSchedule(ctx context.Context, s Schedule) (string, error) {
	foreign := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	name := s.Name
	if name == "" {
		words := strings.FieldsFunc(strings.ToLower(s.Flow+s.Prompt), foreign)
		name = cmp.Or(fmt.Sprintf("%.30s", strings.Join(words[:min(len(words), 3)], "-")), "schedule")
	}
	initial, _ := utf8.DecodeRuneInString(name)
	if foreign(initial) || utf8.RuneCountInString(name) > maxScheduleName || strings.HasPrefix(name, schedulePrefix+"_") ||
		strings.ContainsFunc(name, func(r rune) bool { return foreign(r) && !strings.ContainsRune("-_.", r) }) {
		return "", invalid("%q will not do for a schedule's name; use up to %d letters, digits, dots, dashes and underscores, unlike an id", name, maxScheduleName)
	}
	for n, wish := 2, name; ; n++ {
		switch _, err := rt.store.Schedule(ctx, name); {
		case errors.Is(err, ErrNotFound):
			return name, nil
		case err != nil || s.Name != "":
			return "", aboutSchedule(name, cmp.Or(err, ErrNameTaken))
		}
		name = fmt.Sprint(wish, "-", n)
	}
}
