package reins_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

// ledger words a report's rows as "keys tokens", one after another.
func ledger(r *rig.Rig, q reins.UsageQuery) (rows []string) {
	for _, row := range must(r.Usage(r.Ctx, q)).Rows {
		rows = append(rows, strings.Join(strings.Fields(fmt.Sprintln(row.Harness, row.Model, row.Session, row.Tokens())), " "))
	}
	return rows
}

func by(keys ...reins.UsageKey) reins.UsageQuery { return reins.UsageQuery{By: keys} }

func TestUsageCountsEachTokenOnce(t *testing.T) {
	plays := map[string]func(*turn){
		"lead": func(t *turn) {
			spend(t, 1)
			t.say(t.call("agent_start", `{"harness":"b","prompt":"help","model":"asked"}`))
			t.Sink.Model("found")
			spend(t, 2)
		},
		"help":  func(t *turn) { spend(t, 10); t.say(t.call("agent_start", `{"prompt":"total"}`)) },
		"total": func(t *turn) { t.Total(event.Usage{Output: new(int64(100))}); t.say("done") },
		"more":  func(t *turn) { t.Total(event.Usage{Output: new(int64(1100))}); t.say("done") },
	}
	r, s := stageHub(t, reins.Options{}, nil, newModel("a", plays), newModel("b", plays))
	equal(t, "the run's own sum", r.Ask(s, "lead").Usage.Tokens(), 112)
	equal(t, "by model", ledger(r, by(reins.ByHarness, reins.ByModel)), []string{"b asked 110", "a found 2"})

	fork := must(s.Fork(r.Ctx, reins.ForkOptions{Name: "copy"}))
	equal(t, "after a fork", ledger(r, by(reins.BySession)), []string{s.ID() + " 112"})
	r.Ask(fork, "total")
	r.Ask(r.Restart(fork), "more")
	want := []string{fork.ID() + " 1100", s.ID() + " 112"}
	equal(t, "after a resume", ledger(r, by(reins.BySession)), want)

	must(0, r.Find(s.ID()).Delete(r.Ctx))
	equal(t, "after a deletion", ledger(r, by(reins.BySession)), want)
	gone := must(r.Usage(r.Ctx, reins.UsageQuery{By: []reins.UsageKey{reins.BySession}, Session: s.ID()})).Rows[0]
	equal(t, "the deleted session", []any{gone.Deleted, gone.Title, gone.Turns}, []any{true, "", int64(3)})

	top := must(r.Usage(r.Ctx, reins.UsageQuery{By: []reins.UsageKey{reins.BySession}, Limit: 1}))
	equal(t, "the dearest, and the total", []any{len(top.Rows), top.Rows[0].Name, top.Total.Tokens()}, []any{1, "copy", int64(1212)})
}

func TestUsageSaysWhatItLacksAndCountsRunsHoweverTheyEnd(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		switch t.Text {
		case "refused":
			return driver.Errorf(event.CodeError, "nothing was used")
		case "fail":
			t.Emit(event.UsageUpdated{CacheWrite: new(int64(7)), Output: new(int64(1)), CostUSD: new(0.5)})
			return driver.Errorf(event.CodeError, "no luck")
		case "wait":
			t.Emit(event.UsageUpdated{CacheRead: new(int64(3)), Output: new(int64(2)), CostUSD: new(2.0), Notional: true})
		}
		return obey(ctx, c, t)
	}})
	start := time.Now()
	equal(t, "at first", must(r.Usage(r.Ctx, by(reins.ByDay))), reins.UsageReport{})
	for _, text := range []string{"refused", "fail", "untold"} {
		r.Do(s, reins.Prompt{Text: text})
	}
	run := r.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](r, run)
	want := reins.Spending{
		Usage:       event.Usage{CacheRead: new(int64(3)), CacheWrite: new(int64(7)), Output: new(int64(3)), CostUSD: new(2.5), Notional: true},
		NotionalUSD: 2, Turns: 3, Unpriced: 1, Uncounted: 1,
	}
	equal(t, "during a run", must(r.Usage(r.Ctx, by())).Total, want)
	must(0, run.Cancel(r.Ctx))
	is(t, r.Finish(run).Err, reins.ErrCancelled)
	equal(t, "after it", must(r.Usage(r.Ctx, reins.UsageQuery{Since: start, Harness: "a"})).Total, want)

	for _, q := range []reins.UsageQuery{{Until: start}, {Since: time.Now().Add(time.Second)}, {Harness: "b"}, {Model: "' OR ''='"}} {
		equal(t, fmt.Sprint("turns of ", q), must(r.Usage(r.Ctx, q)).Total.Turns, 0)
	}
	_, err := r.Usage(r.Ctx, by("week"))
	is(t, err, reins.ErrInvalid)
	_, err = r.Usage(r.Ctx, reins.UsageQuery{Since: start, Until: start})
	is(t, err, reins.ErrInvalid)
	_, err = r.Usage(r.Ctx, reins.UsageQuery{Session: "nobody"})
	is(t, err, reins.ErrNotFound)
}

func TestUsageOfAFailoverIsSplit(t *testing.T) {
	a := &puppet{prompt: func(_ context.Context, _ *conn, t *driver.Turn) error {
		t.Emit(event.UsageUpdated{Output: new(int64(30)), CostUSD: new(0.5)})
		return driver.Errorf(event.CodeRateLimited, "no more")
	}}
	b := &puppet{name: "b", prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		t.Emit(event.UsageUpdated{Output: new(int64(4))})
		return obey(ctx, c, t)
	}}
	r, s := stage(t, reins.Options{}, a, b)
	must(0, r.Do(s, reins.Prompt{Text: "go", Settings: reins.Settings{Fallback: []string{"b"}}}).Err)
	equal(t, "in the ledger", ledger(r, by(reins.ByHarness)), []string{"a 30", "b 4"})
	equal(t, "in the session", must(s.Usage(r.Ctx)), map[string]event.Usage{
		"a": {Output: new(int64(30)), CostUSD: new(0.5)}, "b": {Output: new(int64(4))},
	})
}

func TestQuotaIsTheLatestToldUntilItResets(t *testing.T) {
	past, future := time.Now().Add(-time.Hour).Truncate(time.Second), time.Now().Add(time.Hour).Truncate(time.Second)
	r, s := stage(t, reins.Options{}, &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		t.Emit(event.QuotaUpdated{Windows: []event.QuotaWindow{
			{Name: "day", Used: new(1.0), Resets: past}, {Name: "month"}, {Name: "week", Used: new(0.1)},
		}})
		t.Emit(event.QuotaUpdated{Windows: []event.QuotaWindow{{Name: "week", Used: new(0.4), Resets: future}}})
		return obey(ctx, c, t)
	}})
	equal(t, "events", len(rig.All[event.QuotaUpdated](r.Ask(s, "go"))), 2)
	quotas := must(r.Another().Quotas(r.Ctx))
	for i, q := range quotas {
		equal(t, "told lately", q.Updated.After(past) && q.Updated.Before(future), true)
		quotas[i].Updated = time.Time{}
	}
	equal(t, "quotas", quotas, []reins.Quota{
		{Harness: "a", Window: "day", Resets: past, Expired: true},
		{Harness: "a", Window: "month"},
		{Harness: "a", Window: "week", Used: new(0.4), Resets: future},
	})
}

func TestUsageLeavesOutWhatIsImported(t *testing.T) {
	r := stageImport(t)
	r.a.prompt = editing("first.go", obey)
	r.a.file("n1", "apple", "=pie")
	r.a.kept["n1"] = append(r.a.kept["n1"], event.Event{Time: time.Now(), Data: event.UsageUpdated{Output: new(int64(500))}})
	s := r.bring("n1", 1)
	equal(t, "after an import", must(r.Usage(r.Ctx, by())).Total.Turns, 0)
	r.Ask(s, "berry")
	equal(t, "after a run of ours", ledger(r.Rig, by(reins.ByHarness)), []string{"a 10"})
}
