package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// start starts a firing that has been claimed, and records how that went. Each
// step is keyed by the firing, so whoever repeats it finds what is there already.
func (c *Clock) start(ctx context.Context, s reins.Schedule, f reins.Firing) (reins.Firing, error) {
	c.starting.Store(f.ID, nil)
	defer c.starting.Delete(f.ID)
	ctx, failure := c.ruled(ctx, s)
	if failure != nil {
		return f, failure
	}
	if s.Flow != "" {
		f.Session, failure = c.flows.start(ctx, s, f.ID)
	} else {
		f.Session, f.Run, failure = c.prompt(ctx, s, f)
	}
	if f.State = reins.FiringRunning; failure != nil {
		f.State, f.Reason, f.Session = reins.FiringNotStarted, failure.Error(), ""
	}
	if ctx.Err() != nil || errors.Is(failure, reins.ErrClosed) { // the claim runs out, and the next server starts it
		return f, cmp.Or(ctx.Err(), failure)
	}
	_, err := update(ctx, c.rt, s.ID, func(s *reins.Schedule) error {
		if i := index(*s, f.ID); i >= 0 && s.Firings[i].Session == "" {
			s.Firings[i] = f
		}
		return nil
	})
	if errors.Is(err, reins.ErrNotFound) { // it was removed meanwhile
		err = nil
	}
	return f, cmp.Or(failure, err)
}

func (c *Clock) prompt(ctx context.Context, s reins.Schedule, f reins.Firing) (session, run string, _ error) {
	in, err := c.session(ctx, s, f)
	if err != nil {
		return "", "", err
	}
	for attempt := 1; ; attempt++ {
		before, err := in.Info(ctx)
		if err != nil {
			return "", "", err
		}
		r, err := in.Submit(ctx, reins.Prompt{
			Text: s.Prompt, Timeout: time.Duration(s.TimeoutSeconds * float64(time.Second)), Settings: s.Settings,
			Wait: true, Key: fmt.Sprint(f.ID, "/", attempt),
		})
		if err != nil {
			return "", "", err
		}
		if lost, err := lostWithItsProcess(ctx, in, r, before.LastSeq); !lost {
			return in.ID(), r.ID(), err
		}
	}
}

// session returns the firing's session, which its name keeps from being made twice.
func (c *Clock) session(ctx context.Context, s reins.Schedule, f reins.Firing) (*reins.Session, error) {
	name := fmt.Sprintf("%s.%s.%s", s.Name, f.Due.Format("20060102"), f.ID[len(f.ID)-6:])
	if made, err := c.rt.Session(ctx, name); !errors.Is(err, reins.ErrNotFound) {
		return made, err
	}
	// Whoever carries the conversation on gets the schedule's limits, and nothing that loosens them.
	given := s.Settings
	lasting := reins.Settings{Expert: given.Expert, Team: given.Team, Harness: given.Harness, Trust: given.Trust && s.Worktree}
	if given.Permission != reins.Auto {
		lasting.Permission = given.Permission
	}
	made, err := c.rt.NewSession(ctx, reins.SessionOptions{Name: name, Dir: s.Dir, Worktree: s.Worktree, Settings: lasting})
	if errors.Is(err, reins.ErrNameTaken) {
		return c.rt.Session(ctx, name)
	}
	if err == nil && lasting.Trust { // it was for the worktree's hook
		err = made.Configure(ctx, func(saved *reins.Settings) { saved.Trust = false })
	}
	return made, err
}

// lostWithItsProcess reports whether a run had been cut short by that seq, before
// its model said or did anything. It is then safe to submit again.
func lostWithItsProcess(ctx context.Context, s *reins.Session, r *reins.Run, by int64) (bool, error) {
	for e, err := range s.Events(ctx, 0) {
		if err != nil || e.Seq > by {
			return false, err
		}
		if e.Run != r.ID() {
			continue
		}
		switch d := e.Data.(type) {
		case event.RunStarted, event.MessageUser, event.Notice:
		case event.RunCancelled:
			return true, nil
		case event.RunFailed:
			return d.Code == event.CodeInterrupted, nil
		default:
			return false, nil
		}
	}
	return false, nil
}
