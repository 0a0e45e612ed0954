package reins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/label"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
	"github.com/reins/reins/internal/workspace"
)

const (
	schedulePrefix  = "sch"
	maxScheduleName = 60
	maxScheduled    = 1 << 20
)

// A Schedule starts a prompt or a flow at set times, each time in a new session.
// A runtime only keeps it: `reins serve` on the same store fires it.
type Schedule struct {
	ID string `json:"id"`
	// Name is unique. It is made from the prompt or the flow if it is empty.
	Name string `json:"name"`

	// Cron has five fields, or is a word such as @daily. Without it, the schedule
	// fires once, At that time.
	Cron string    `json:"cron,omitzero"`
	At   time.Time `json:"at,omitzero"`
	// Zone is an IANA name. It becomes this machine's if it is empty.
	Zone string `json:"zone"`
	// SkipMissed starts nothing for the times at which no server ran. Otherwise one
	// firing makes up for them all.
	SkipMissed bool `json:"skip_missed,omitzero"`
	// Overlap fires even while an earlier firing is going. Otherwise that time is skipped.
	Overlap bool `json:"overlap,omitzero"`

	// Prompt is what it runs, or else Flow is, with the JSON object Inputs.
	Prompt string          `json:"prompt,omitzero"`
	Flow   string          `json:"flow,omitzero"`
	Inputs json.RawMessage `json:"inputs,omitzero"`
	Dir    string          `json:"dir"`
	// Worktree gives each firing its own.
	Worktree bool `json:"worktree,omitzero"`
	// Labels are those that a node of a cluster must have to run it.
	Labels []string `json:"labels,omitzero"`
	// TimeoutSeconds is for a prompt. A flow's file has its own.
	TimeoutSeconds float64 `json:"timeout,omitzero"`
	// Settings get the permission and the harness that config has when it is added.
	Settings Settings `json:"settings"`

	Created time.Time `json:"created"`
	// CreatedBy is the session whose model asked for it, if one did.
	CreatedBy string `json:"created_by,omitzero"`
	Paused    bool   `json:"paused,omitzero"`
	// Next is the first time that has not been seen to. It is zero if none is left.
	Next time.Time `json:"next,omitzero"`
	// Firings are the latest few, the newest first.
	Firings []Firing `json:"firings"`
}

// Times returns the schedule's first n times after that one, in its zone.
func (s Schedule) Times(after time.Time, n int) (times []time.Time, _ error) {
	zone, err := calendar.Zone(s.Zone)
	switch {
	case err != nil:
		return nil, invalidError{err}
	case (s.Cron == "") == s.At.IsZero():
		return nil, invalid("a schedule needs either a cron expression or one time; give exactly one of them")
	case s.Cron == "" && s.At.After(after) && n > 0:
		return []time.Time{s.At.In(zone)}, nil
	case s.Cron == "":
		return nil, nil
	}
	cron, err := calendar.ParseCron(s.Cron, zone)
	if err != nil {
		return nil, invalidError{err}
	}
	for t := cron.Next(after); !t.IsZero() && len(times) < n; t = cron.Next(t) {
		times = append(times, t)
	}
	return times, nil
}

// AddSchedule checks a schedule, fills in what it leaves out, and stores it.
// Whether its flow exists is left to each firing.
func (rt *Runtime) AddSchedule(ctx context.Context, s Schedule) (Schedule, error) {
	s, err := rt.draftSchedule(ctx, s)
	if err != nil {
		return Schedule{}, err
	}
	return s, rt.storeSchedule(ctx, s)
}

func (rt *Runtime) storeSchedule(ctx context.Context, s Schedule) error {
	row, err := s.row()
	if err != nil {
		return aboutSchedule(s.Name, err)
	}
	rules, err := wire.Marshal(hands{rt}.Rules(ctx))
	if err == nil {
		err = rt.store.AddSchedule(ctx, row, string(rules))
	}
	return aboutSchedule(s.Name, err)
}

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

// Schedules lists the schedules by name, each with only its latest firing.
func (rt *Runtime) Schedules(ctx context.Context) ([]Schedule, error) {
	rows, err := rt.store.Schedules(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Schedule, len(rows))
	for i, row := range rows {
		if all[i], err = rt.readSchedule(ctx, row, 1); err != nil {
			return nil, aboutSchedule(row.Name, err)
		}
	}
	return all, nil
}

// Schedule returns the schedule with that name or id.
func (rt *Runtime) Schedule(ctx context.Context, nameOrID string) (Schedule, error) {
	return rt.updateSchedule(ctx, nameOrID, nil)
}

// updateSchedule stores what change does to a schedule's Paused, Next and Firings.
// If any process has changed it meanwhile, change is called again, on the new state.
func (rt *Runtime) updateSchedule(ctx context.Context, nameOrID string, change func(*Schedule) error) (Schedule, error) {
	for {
		old, err := rt.store.Schedule(ctx, nameOrID)
		if err != nil {
			return Schedule{}, aboutSchedule(nameOrID, err)
		}
		s, err := rt.readSchedule(ctx, old, math.MaxInt)
		if err != nil || change == nil {
			return s, aboutSchedule(nameOrID, err)
		}
		changed := s
		if err := change(&changed); err != nil {
			return Schedule{}, err
		}
		s.Paused, s.Next, s.Firings = changed.Paused, changed.Next, trimFirings(changed.Firings)
		row, err := s.row()
		if err != nil {
			return Schedule{}, err
		}
		row.Version = old.Version
		if swapped, err := rt.store.SwapSchedule(ctx, row); swapped || err != nil {
			return s, aboutSchedule(nameOrID, err)
		}
	}
}

// RemoveSchedule removes a schedule. The sessions that it has started stay, and go on.
func (rt *Runtime) RemoveSchedule(ctx context.Context, nameOrID string) error {
	return aboutSchedule(nameOrID, rt.store.RemoveSchedule(ctx, nameOrID))
}

func aboutSchedule(ref string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("schedule %q: %w", ref, err)
}

func (s Schedule) row() (store.Schedule, error) {
	row := store.Schedule{ID: s.ID, Name: s.Name}
	if slices.ContainsFunc(s.Firings, func(f Firing) bool { return f.State == FiringStarting }) {
		row.Due = s.Created.UnixMicro()
	} else if !s.Paused && !s.Next.IsZero() {
		row.Due = s.Next.UnixMicro()
	}
	record, err := wire.Marshal(s)
	row.Record = string(record)
	return row, err
}

// readSchedule decodes a row, with at most that many of its firings.
func (rt *Runtime) readSchedule(ctx context.Context, row store.Schedule, firings int) (s Schedule, err error) {
	if err := wire.Unmarshal([]byte(row.Record), &s); err != nil {
		return s, err
	}
	s.Firings = s.Firings[:min(firings, len(s.Firings))]
	zone, err := calendar.Zone(s.Zone)
	if err != nil { // which Times says to whoever needs it
		zone = time.UTC
	}
	s.At, s.Next = s.At.In(zone), s.Next.In(zone)
	for i := range s.Firings {
		s.Firings[i].Due = s.Firings[i].Due.In(zone)
		if err := rt.trace(ctx, &s.Firings[i]); err != nil {
			return s, err
		}
	}
	return s, nil
}
