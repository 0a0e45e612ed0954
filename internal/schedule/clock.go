// Package schedule fires the schedules of a store. Any number of processes may:
// a firing is claimed by a conditional write, and its start is safe to repeat.
package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // for machines with no zone files; it costs nothing until one is missing

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/place"
)

// tick is how often the store is asked. A timer set for the next firing would
// miss what other processes add, and the time that the machine sleeps.
const tick = time.Second

// update stores what change does to a schedule's Paused, Next and Firings. If any
// process has changed it meanwhile, change is called again, on the new state.
var update = backstage.UpdateSchedule.(func(ctx context.Context, rt *reins.Runtime, ref string, change func(*reins.Schedule) error) (reins.Schedule, error))

// A Clock fires schedules on a runtime.
type Clock struct {
	rt    *reins.Runtime
	flows flows
	// board is nil unless the database is shared.
	board *place.Board
	// scripted and here are as [Clock.Scripted] and [Clock.Here] set them.
	scripted, here bool

	// starting has the ids of the firings that this process is starting.
	starting sync.Map
}

// New returns a clock, which has started nothing.
func New(rt *reins.Runtime) *Clock {
	return &Clock{rt: rt, flows: engine{Engine: flow.New(rt)}, board: place.Of(rt)}
}

// Scripted says whether the runtime has the scripted model behind it, so that a flow
// which is only tried is never resumed on a real one. It returns c.
func (c *Clock) Scripted(is bool) *Clock {
	c.scripted, c.flows = is, engine{flow.New(c.rt), is, c.here}
	return c
}

// Here has [Clock.Fire] start in this process what it can run, although the database is shared. It returns c.
func (c *Clock) Here() *Clock {
	c.here = true
	return c.Scripted(c.scripted)
}

// Add stores a schedule, unless it or its flow has a mistake.
func (c *Clock) Add(ctx context.Context, s reins.Schedule) (reins.Schedule, error) {
	if s.Flow != "" && s.Prompt == "" {
		if err := c.flows.check(ctx, s); err != nil {
			return reins.Schedule{}, err
		}
	}
	return c.rt.AddSchedule(ctx, s)
}

// Pause keeps a schedule from firing by itself. What it has started goes on.
func (c *Clock) Pause(ctx context.Context, ref string) (reins.Schedule, error) {
	return update(ctx, c.rt, ref, func(s *reins.Schedule) error {
		s.Paused = true
		return nil
	})
}

// Resume undoes Pause. The cron times that have passed meanwhile are dropped, but
// the one time of a schedule without them counts as missed.
func (c *Clock) Resume(ctx context.Context, ref string) (reins.Schedule, error) {
	return update(ctx, c.rt, ref, func(s *reins.Schedule) (err error) {
		if s.Paused && s.Cron != "" {
			s.Next, err = after(*s, time.Now())
		}
		s.Paused = false
		return err
	})
}

// Fire starts a schedule's work now, even if it is paused, and leaves its times as
// they are. The rule about overlaps holds, as [reins.ErrBusy]. In a cluster the
// firing may still be queued; see [Clock.Await].
func (c *Clock) Fire(ctx context.Context, ref string) (reins.Firing, error) {
	var f *reins.Firing
	s, err := update(ctx, c.rt, ref, func(s *reins.Schedule) error {
		if blocked(*s) && slices.ContainsFunc(s.Firings, queuedAlone) {
			return fmt.Errorf("schedule %q: %w, and is still queued; start a node that fits it, or remove the schedule", s.Name, reins.ErrBusy)
		} else if blocked(*s) {
			return fmt.Errorf("schedule %q: %w; wait for it, or cancel it", s.Name, reins.ErrBusy)
		}
		now := time.Now()
		f = claim(s, reins.Firing{Due: now.In(s.Next.Location()).Truncate(time.Second), Manual: true}, now)
		return nil
	})
	if err != nil {
		return reins.Firing{}, err
	}
	if c.board != nil && (!c.here || !c.board.Suits(c.needs(ctx, s))) {
		return c.fireElsewhere(ctx, s, *f)
	}
	return c.start(context.WithoutCancel(ctx), s, *f)
}

// Run fires the schedules as they come due, until ctx ends.
func (c *Clock) Run(ctx context.Context, logger *slog.Logger) {
	var starting sync.WaitGroup
	defer starting.Wait()
	// told keeps a lasting fault from filling the log.
	told := map[string]string{}
	tell := func(id string, err error) {
		if err == nil || ctx.Err() != nil {
			delete(told, id)
		} else if told[id] != err.Error() {
			told[id] = err.Error()
			logger.Error("keeping time for schedules", "schedule", id, "error", err)
		}
	}
	for ctx.Err() == nil {
		due, err := backstage.Of(c.rt).Store.DueSchedules(ctx, time.Now().UnixMicro())
		tell("", err)
		for _, id := range due {
			s, claimed, err := c.claimDue(ctx, id)
			tell(id, err)
			for _, f := range claimed {
				starting.Go(func() { c.startDue(ctx, s, f, logger) })
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(time.Now().Truncate(tick).Add(tick))):
		}
	}
}

// errUnchanged ends an update that has nothing to write.
var errUnchanged = errors.New("unchanged")

// claimDue returns the firings of a schedule that this process is to start.
func (c *Clock) claimDue(ctx context.Context, id string) (_ reins.Schedule, claimed []reins.Firing, _ error) {
	s, err := update(ctx, c.rt, id, func(s *reins.Schedule) error {
		now, next := time.Now(), s.Next
		claimed = reclaim(s, now)
		f, err := advance(s, now)
		if f != nil {
			claimed = append(claimed, *f)
		}
		if c.board != nil {
			claimed = append(slices.DeleteFunc(claimed, func(f reins.Firing) bool { return !f.Manual }), unqueued(*s)...)
		}
		if err == nil && len(claimed) == 0 && s.Next.Equal(next) {
			return errUnchanged
		}
		// A slow start of our own, as of a large worktree, only has its claim renewed.
		// If it ends just now, its write comes first and this is done again.
		claimed = slices.DeleteFunc(claimed, func(f reins.Firing) bool {
			_, ours := c.starting.Load(f.ID)
			return ours
		})
		return err
	})
	switch {
	case errors.Is(err, errUnchanged), errors.Is(err, reins.ErrNotFound):
		return s, nil, nil
	case err != nil:
		return s, nil, err
	}
	return s, claimed, nil
}

func (c *Clock) startDue(ctx context.Context, s reins.Schedule, f reins.Firing, logger *slog.Logger) {
	start := c.start
	if c.board != nil {
		start = c.queue
	}
	if f, err := start(ctx, s, f); err == nil {
		logger.Info("fired a schedule", "schedule", s.Name, "firing", f.ID, "session", f.Session)
	} else if ctx.Err() == nil {
		logger.Warn("a schedule did not start", "schedule", s.Name, "error", err)
	}
}
