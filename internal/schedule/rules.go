package schedule

import (
	"slices"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/store"
)

const (
	// leeway is how late a firing may be without having been missed.
	leeway = 2 * time.Minute
	// lease is how long a claim keeps other processes from starting a firing.
	lease = time.Minute
	// mostCounted bounds the work of counting missed times.
	mostCounted = 10_000

	reasonMissed  = "no server was running"
	reasonOverlap = "an earlier firing was still going"
)

// advance sees to the times of s that have come by now. It returns the firing
// that the caller is to start, if any.
func advance(s *reins.Schedule, now time.Time) (claimed *reins.Firing, _ error) {
	if s.Paused || s.Next.IsZero() || s.Next.After(now) {
		return nil, nil
	}
	first, latest, count := s.Next, s.Next, 1
	for ; count < mostCounted; count++ {
		later, err := after(*s, latest)
		if err != nil {
			return nil, err
		}
		if later.IsZero() || later.After(now) {
			break
		}
		latest = later
	}
	recent, err := after(*s, now.Add(-leeway))
	if err != nil {
		return nil, err
	}
	if s.Next, err = after(*s, now); err != nil {
		return nil, err
	}
	if onTime := !recent.IsZero() && !recent.After(now); onTime && recent.After(latest) {
		latest = recent // counting gave up
	} else if !onTime && s.SkipMissed {
		skip(s, first, count, reasonMissed)
		return nil, nil
	}
	if count > 1 {
		skip(s, first, count-1, reasonMissed)
	}
	if blocked(*s) {
		skip(s, latest, 1, reasonOverlap)
		return nil, nil
	}
	return claim(s, reins.Firing{Due: latest}, now), nil
}

// after returns the first time of s after t, or zero.
func after(s reins.Schedule, t time.Time) (time.Time, error) {
	times, err := s.Times(t, 1)
	if len(times) == 0 {
		return time.Time{}, err
	}
	return times[0], nil
}

func blocked(s reins.Schedule) bool {
	return !s.Overlap && slices.ContainsFunc(s.Firings, reins.Firing.Going)
}

func claim(s *reins.Schedule, f reins.Firing, now time.Time) *reins.Firing {
	f.ID, f.State, f.Claimed = store.NewID("fire"), reins.FiringStarting, now.UTC()
	s.Firings = slices.Insert(s.Firings, 0, f)
	return &f
}

// skip records times that start nothing. A row of them is one entry, so that they
// do not crowd out the history.
func skip(s *reins.Schedule, first time.Time, count int, reason string) {
	if len(s.Firings) > 0 && s.Firings[0].State == reins.FiringSkipped && s.Firings[0].Reason == reason {
		s.Firings[0].Count = max(s.Firings[0].Count, 1) + count
		return
	}
	f := reins.Firing{ID: store.NewID("fire"), Due: first, State: reins.FiringSkipped, Reason: reason}
	if count > 1 {
		f.Count = count
	}
	s.Firings = slices.Insert(s.Firings, 0, f)
}

// reclaim takes over the firings whose claims have run out, as after a crash.
func reclaim(s *reins.Schedule, now time.Time) (claimed []reins.Firing) {
	for i, f := range s.Firings {
		if f.State == reins.FiringStarting && now.Sub(f.Claimed).Abs() >= lease {
			s.Firings[i].Claimed = now.UTC()
			claimed = append(claimed, s.Firings[i])
		}
	}
	return claimed
}
