package store

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

func TestDaysAreThoseOfTheZoneWhateverItsClocksDo(t *testing.T) {
	s, w := owned(t)
	random := rand.New(rand.NewPCG(1, 2))
	var moments []time.Time
	for i := range 1500 { // most are near the changes of March and April
		span := time.Duration([]int{45, 45, 700}[i%3]) * 24 * time.Hour
		moments = append(moments, time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(random.Int64N(int64(span)))))
		w.Spend(Turn{Began: moments[i], Run: fmt.Sprint(i)})
	}
	must(0, w.Flush())

	for _, name := range []string{"UTC", "America/New_York", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe"} {
		zone := must(time.LoadLocation(name))
		want, got := map[string]int64{}, map[string]int64{}
		for _, moment := range moments {
			want[moment.In(zone).Format(time.DateOnly)]++
		}
		for _, sum := range must(s.Spending(t.Context(), Scope{}, Grouping{Day: zone})) {
			got[time.Unix(sum.Day*24*60*60, 0).UTC().Format(time.DateOnly)] = sum.Turns
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("turns by day in %s (-want +got):\n%s", name, diff)
		}
	}
}

// BenchmarkSpending adds up a year of 100,000 sessions with a turn each.
func BenchmarkSpending(b *testing.B) {
	const sessions, year = 100_000, 365 * 24 * time.Hour
	s, _ := owned(b)
	now := time.Now()
	var id string
	must(0, s.write(b.Context(), func(tx *batch) {
		for i := range int64(sessions) {
			id = NewID("ses")
			tx.exec(`INSERT INTO sessions (id, dir, settings, created, updated) VALUES ($1, '', '', 0, 0)`, id)
			tx.spend(Turn{
				Began: now.Add(-year + year/sessions*time.Duration(i)), Run: NewID("run"), Session: id,
				Source: event.Source{Harness: fmt.Sprint("harness", i%4), Model: fmt.Sprint("model", i%8)},
				Usage:  event.Usage{Input: &i, CacheRead: &i, CacheWrite: &i, Output: &i, CostUSD: new(float64(i%977) / 100)},
			})
		}
	}))
	daily := Grouping{Day: must(time.LoadLocation("Europe/Paris")), Harness: true}
	for _, c := range []struct {
		name  string
		scope Scope
		by    Grouping
	}{
		{"30 days by day", Scope{Since: now.AddDate(0, 0, -30)}, daily},
		{"all by day", Scope{}, daily},
		{"all in one", Scope{}, Grouping{}},
		{"dearest sessions", Scope{}, Grouping{Session: true, Limit: 50}},
		{"one session", Scope{Session: id}, daily},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(s.Spending(b.Context(), c.scope, c.by))
			}
		})
	}
	b.Run("a report", func(b *testing.B) {
		turn := Turn{Began: now, Run: "run", Session: id}
		must(0, s.write(b.Context(), func(tx *batch) {
			for b.Loop() {
				tx.spend(turn)
			}
		}))
	})
}
