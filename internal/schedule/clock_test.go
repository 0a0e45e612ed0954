package schedule

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func history(s reins.Schedule) (lines []string) {
	for _, f := range s.Firings {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s×%d %s", f.Due.Format("15:04"), f.State, max(f.Count, 1), f.Reason)))
	}
	return lines
}

func TestRulesForMissedAndOverlappingTimes(t *testing.T) {
	nine := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	going := []reins.Firing{{Due: nine.Add(-time.Hour), State: reins.FiringWaiting}}
	const hourly, missed, overlap = "@hourly", " " + reasonMissed, " " + reasonOverlap
	for name, c := range map[string]struct {
		s     reins.Schedule
		looks []time.Duration
		want  []string
	}{
		"early":            {reins.Schedule{Cron: hourly}, []time.Duration{-time.Second}, nil},
		"paused":           {reins.Schedule{Cron: hourly, Paused: true}, []time.Duration{0}, nil},
		"a little late":    {reins.Schedule{Cron: hourly, SkipMissed: true}, []time.Duration{time.Minute}, []string{"09:00 starting×1"}},
		"clock set back":   {reins.Schedule{Cron: hourly, Overlap: true}, []time.Duration{0, -time.Minute, 0}, []string{"09:00 starting×1"}},
		"made up for":      {reins.Schedule{Cron: hourly}, []time.Duration{210 * time.Minute}, []string{"12:00 starting×1", "09:00 skipped×3" + missed}},
		"missed":           {reins.Schedule{Cron: hourly, SkipMissed: true}, []time.Duration{210 * time.Minute}, []string{"09:00 skipped×4" + missed}},
		"back on the hour": {reins.Schedule{Cron: hourly, SkipMissed: true}, []time.Duration{2 * time.Hour}, []string{"11:00 starting×1", "09:00 skipped×2" + missed}},
		"once, late":       {reins.Schedule{At: nine}, []time.Duration{time.Hour, 2 * time.Hour}, []string{"09:00 starting×1"}},
		"once, missed":     {reins.Schedule{At: nine, SkipMissed: true}, []time.Duration{time.Hour}, []string{"09:00 skipped×1" + missed}},
		"overlap":          {reins.Schedule{Cron: hourly, Firings: going}, []time.Duration{0, time.Hour}, []string{"09:00 skipped×2" + overlap, "08:00 waiting×1"}},
		"overlap allowed":  {reins.Schedule{Cron: hourly, Firings: going, Overlap: true}, []time.Duration{0}, []string{"09:00 starting×1", "08:00 waiting×1"}},
	} {
		c.s.Zone, c.s.Next = "UTC", nine
		for _, late := range c.looks {
			must(advance(&c.s, nine.Add(late)))
		}
		equal(t, name, history(c.s), c.want)
	}
}

// starts stands in for flows, and notes each call.
type starts struct {
	mu          sync.Mutex
	times, keys []string
	fault       error
	takes       time.Duration
}

func (*starts) check(context.Context, reins.Schedule) error { return nil }

func (f *starts) start(_ context.Context, s reins.Schedule, key string) (string, error) {
	defer time.Sleep(f.takes)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.times, f.keys = append(f.times, time.Now().In(s.Next.Location()).Format("15:04:05 MST ")+s.Name), append(f.keys, key)
	return "ses_gone", f.fault
}

// open returns a clock as another process would have it.
func open(t *testing.T, home string, flows flows) *Clock {
	rt := must(reins.Open(t.Context(), reins.Options{Home: home, Env: []string{}}))
	t.Cleanup(func() { must(0, rt.Close()) })
	return &Clock{rt: rt, flows: flows}
}

// runFor lets the clocks run for that long.
func runFor(t *testing.T, d time.Duration, clocks ...*Clock) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	var running sync.WaitGroup
	for _, c := range clocks {
		running.Go(func() { c.Run(ctx, slog.New(slog.DiscardHandler)) })
	}
	running.Wait()
}

func TestTwoServersFireOnceAsTheClocksGoBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 10, 31, 0, 44, 0, 0, time.UTC)))
		home, flows := t.TempDir(), &starts{}
		other := open(t, home, nil)
		time.AfterFunc(30*time.Second, func() { // once the servers are running
			for name, cron := range map[string]string{"nightly": "10,50 2 * * *", "often": "*/15 * * * *"} {
				must(other.rt.AddSchedule(t.Context(), reins.Schedule{Name: name, Cron: cron, Zone: "Europe/Berlin", Flow: "f"}))
			}
		})
		runFor(t, 32*time.Minute, open(t, home, flows), open(t, home, flows))
		equal(t, "starts", flows.times, []string{"02:45:00 CEST often", "02:50:00 CEST nightly", "02:00:00 CET often", "02:15:00 CET often"})
	})
}

func TestAClaimOutlivesItsProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home, flows := t.TempDir(), &starts{}
		dead, heir := open(t, home, flows), open(t, home, flows)
		s := must(dead.Add(t.Context(), reins.Schedule{At: time.Now().Add(time.Minute), Zone: "UTC", Flow: "f"}))
		time.Sleep(time.Minute)
		_, claimed, err := dead.claimDue(t.Context(), s.ID)
		must(0, err)
		runFor(t, 5*time.Minute, heir, open(t, home, flows))
		equal(t, "starts", flows.times, []string{"00:02:00 UTC f"})
		equal(t, "keys", flows.keys, []string{claimed[0].ID})
	})
}

func TestPausingAndFailingToStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, t.TempDir(), &starts{fault: errors.New("no such flow")})
		must(c.Add(t.Context(), reins.Schedule{Cron: "* * * * *", Zone: "UTC", Flow: "f"}))
		must(c.Pause(t.Context(), "f"))
		runFor(t, 5*time.Minute, c)
		must(c.Resume(t.Context(), "f"))
		runFor(t, 90*time.Second, c)
		equal(t, "history", history(must(c.rt.Schedule(t.Context(), "f"))), []string{"00:06 not_started×1 no such flow"})
		for range 30 {
			_, _ = c.Fire(t.Context(), "f")
		}
		equal(t, "firings kept", len(must(c.rt.Schedule(t.Context(), "f")).Firings), 20)
	})
}

func TestASlowStartIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flows := &starts{takes: 3 * lease}
		c := open(t, t.TempDir(), flows)
		must(c.Add(t.Context(), reins.Schedule{At: time.Now().Add(time.Second), Zone: "UTC", Flow: "f"}))
		runFor(t, 5*lease, c)
		equal(t, "starts", flows.times, []string{"00:00:01 UTC f"})
	})
}
