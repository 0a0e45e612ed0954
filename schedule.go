package reins

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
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
