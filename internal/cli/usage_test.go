//go:build unix

package cli

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

func TestUsageMarksWhatIsUnknownOrNotional(t *testing.T) {
	u := newUser(t)
	u.reins("usage").exits(0, "No usage is recorded since")

	db, err := store.Open(t.Context(), filepath.Join(u.ReinsHome, "reins.db"))
	must(t, err)
	must(t, db.Create(t.Context(), store.Session{ID: "s", Name: "fix"}))
	log, err := db.Own(t.Context(), "s", func() {})
	must(t, err)
	now := time.Now()
	log.Spend(store.Turn{Began: now, Session: "s", Source: event.Source{Harness: "paid", Model: "big\x1b[2J"}, Usage: event.Usage{
		Input: new(int64(1500)), CacheRead: new(int64(20)), CacheWrite: new(int64(3)), Output: new(int64(4)), CostUSD: new(1.5), Notional: true,
	}})
	log.Spend(store.Turn{Began: now, Session: "gone", Source: event.Source{Harness: "mute"}})
	log.Spend(store.Turn{Began: now.AddDate(0, 0, -40), Session: "s", Source: event.Source{Harness: "old"}})
	log.Quota("paid", []event.QuotaWindow{
		{Name: "weekly", Used: new(0.4), Resets: now.Add(50*time.Hour + 30*time.Minute)}, {Name: "daily", Used: new(1.0), Resets: now},
	})
	must(t, log.Close())
	must(t, db.Close())

	words := func(args ...string) string {
		return strings.Join(strings.Fields(u.do(append([]string{"usage"}, args...)...)), " ")
	}
	shown := words()
	holds(t, shown, now.Format(time.DateOnly)+" paid 1 1.5k 20 3 4 $1.50*", "mute 1 - - - - -", "Total 2 ≥1.5k ≥20 ≥3 ≥4 ≥$1.50*",
		"No cost was reported for 1 of 2 turns", "$1.50 is notional", "weekly 60%", "(in 2d 2h)", "daily - has reset")
	lacks(t, shown, "old")
	shown = words("--by", "Session, model")
	holds(t, shown, "fix big", "gone (unnamed) 1 - - - - - (deleted)")
	lacks(t, shown, "\x1b")
	holds(t, words("--session", "fix", "--by", "harness", "-n", "1"), "Total 2", "rows that are not shown")
	equal(t, get[reins.UsageReport](u, "usage", "--since", "all").Total.Turns, 3)

	u.reins("usage", "--by", "week").exits(2, "use day, harness, model or session")
	u.reins("usage", "--since", "monday").exits(2, `--since cannot be "monday"`, "7d")
	u.reins("usage", "--session", "nobody").exits(2, "nobody")
	u.reins("usage", "--harness", "laod").exits(0, `did you mean "load"`)
}

func TestLimitsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]dollarLimit{"5": 5, "$0.25": 0.25, ".5\t": 0.5, "0": 0, "-1": 0, "1,50": 0, "NaN": 0, "inf": 0, "": 0} {
		var got dollarLimit
		if err := got.Set(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("--max-cost %q = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]tokenLimit{
		"200000": 2e5, "200,000": 2e5, "500k": 5e5, "1.1M": 1.1e6, "0": 0, "-5": 0, "1.5": 0, "1,5k": 0, "k": 0, "nan": 0, "1e30": 0,
	} {
		var got tokenLimit
		if err := got.Set(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("--max-tokens %q = %v, %v; want %v", text, got, err, want)
		}
	}
}
