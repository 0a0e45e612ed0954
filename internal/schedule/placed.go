package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/place"
)

// In a cluster, whoever claims a firing only queues it. The node that takes it
// starts it, and each step of both is safe to repeat.

const (
	// promptly is how long [Clock.Fire] waits for a node, and lookAgain how often it looks.
	promptly  = 2 * time.Second
	lookAgain = 25 * time.Millisecond
)

// needs returns what a firing asks of a node. That of a flow only reads its file,
// and the flow is then queued for what it needs itself.
func (c *Clock) needs(ctx context.Context, s reins.Schedule) place.Needs {
	n := place.Needs{Dirs: append([]string{s.Dir}, s.Settings.AddDirs...), Labels: s.Labels, Light: s.Flow != "", Scripted: c.scripted}
	if s.Flow != "" {
		return n
	}
	var cast flow.Cast
	if s.Settings.Expert+s.Settings.Team != "" { // without the workspace, this is left to the node
		set, _ := backstage.HandsOf(c.rt).Experts(ctx, s.Dir)
		cast.Experts, cast.Teams = set.Experts, set.Teams
	}
	names := cast.Harnesses(s.Settings.Harness, s.Settings.Expert, s.Settings.Team)
	if n.AnyHarness = names[0] == ""; n.AnyHarness {
		names = names[1:]
	}
	n.Harnesses = slices.Compact(slices.Sorted(slices.Values(names)))
	return n
}

// queue puts a firing that has been claimed on the board.
func (c *Clock) queue(ctx context.Context, s reins.Schedule, f reins.Firing) (reins.Firing, error) {
	if err := c.board.Offer(ctx, place.Job{ID: f.ID, Schedule: s.ID, Needs: c.needs(ctx, s)}); err != nil {
		return f, err
	}
	f.State = reins.FiringQueued
	_, err := update(ctx, c.rt, s.ID, func(s *reins.Schedule) error {
		i := index(*s, f.ID)
		if i < 0 || s.Firings[i].State != reins.FiringStarting {
			return errUnchanged
		}
		s.Firings[i].State = reins.FiringQueued
		return nil
	})
	if errors.Is(err, errUnchanged) || errors.Is(err, reins.ErrNotFound) {
		err = nil
	}
	return f, err
}

func index(s reins.Schedule, firing string) int {
	return slices.IndexFunc(s.Firings, func(f reins.Firing) bool { return f.ID == firing })
}

func unstarted(f reins.Firing) bool { return f.Going() && f.Session == "" }

// queuedAlone reports whether a firing waits for a node, and has no session that could be cancelled.
func queuedAlone(f reins.Firing) bool { return f.State == reins.FiringQueued && f.Session == "" }

// unqueued returns the firings that a clock has claimed and not yet queued. Nobody
// need wait for such a claim to run out.
func unqueued(s reins.Schedule) []reins.Firing {
	return slices.DeleteFunc(slices.Clone(s.Firings), func(f reins.Firing) bool { return f.State != reins.FiringStarting || f.Manual })
}

// Take is the [place.Taker] of firings.
func (c *Clock) Take(ctx context.Context, t *place.Ticket) error {
	s, err := c.rt.Schedule(ctx, t.Schedule)
	i := index(s, t.ID)
	if errors.Is(err, reins.ErrNotFound) || err == nil && (i < 0 || !unstarted(s.Firings[i])) {
		return nil
	} else if err != nil {
		return err
	}
	if err := cmp.Or(t.Require(c.needs(ctx, s)), t.Held(ctx)); err != nil {
		return err
	}
	f, err := c.start(ctx, s, s.Firings[i])
	if err != nil || s.Flow != "" {
		return err
	}
	return c.attend(ctx, t, f)
}

// attend holds a prompt's room on its node until its run ends, but for while it waits for a person.
func (c *Clock) attend(ctx context.Context, t *place.Ticket, f reins.Firing) error {
	s, err := c.rt.Session(ctx, f.Session)
	if err != nil {
		return err
	}
	asking := 0
	for e, err := range s.Run(f.Run).Events(ctx) {
		if err != nil {
			return err
		}
		switch e.Data.(type) {
		case event.RequestOpened:
			asking++
		case event.RequestResolved:
			asking--
		default:
			continue
		}
		t.Rest(asking > 0)
	}
	return nil
}

// ruled returns a context with the rules of the config that a schedule was added under, if it has them.
func (c *Clock) ruled(ctx context.Context, s reins.Schedule) (context.Context, error) {
	if c.board == nil {
		return ctx, nil
	}
	text, err := c.board.Store.ScheduleRules(ctx, s.ID)
	if err != nil || text == "" {
		return ctx, err
	}
	var rules backstage.Rules
	err = json.Unmarshal([]byte(text), &rules)
	return backstage.WithRules(ctx, rules), err
}

// Await waits while a firing has yet to be started, and returns it as it then is.
func (c *Clock) Await(ctx context.Context, schedule string, f reins.Firing) (reins.Firing, error) {
	for wait := lookAgain; unstarted(f); wait = min(2*wait, tick/2) {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return f, ctx.Err()
		}
		s, err := c.rt.Schedule(ctx, schedule)
		i := index(s, f.ID)
		if err != nil || i < 0 {
			return f, cmp.Or(err, reins.ErrNotFound)
		}
		f = s.Firings[i]
	}
	if f.State == reins.FiringNotStarted {
		return f, errors.New(f.Reason)
	}
	return f, nil
}

// fireElsewhere queues a firing that was asked for, and gives a node a moment to start it.
func (c *Clock) fireElsewhere(ctx context.Context, s reins.Schedule, f reins.Firing) (_ reins.Firing, err error) {
	if f, err = c.queue(context.WithoutCancel(ctx), s, f); err != nil {
		return f, err
	}
	soon, cancel := context.WithTimeout(ctx, promptly)
	defer cancel()
	if f, err = c.Await(soon, s.ID, f); err != nil && soon.Err() == nil {
		return f, err
	}
	s.Firings = []reins.Firing{f}
	err = c.Explain(ctx, s)
	return s.Firings[0], err
}

// Explain gives each of the schedules' firings that is queued the reason for that.
func (c *Clock) Explain(ctx context.Context, schedules ...reins.Schedule) error {
	for _, s := range schedules {
		for i, f := range s.Firings {
			if f.State != reins.FiringQueued || c.board == nil {
				continue
			}
			job, err := c.board.Find(ctx, cmp.Or(f.Session, f.ID))
			if err != nil {
				return err
			} else if job == nil || job.Assigned {
				continue
			}
			survey, err := c.board.Survey(ctx)
			if err != nil {
				return err
			}
			s.Firings[i].Reason = survey.Reason(job.Needs)
		}
	}
	return nil
}
