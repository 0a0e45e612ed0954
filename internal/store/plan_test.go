//go:build !postgres

package store

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
)

// explainer notes how SQLite goes about each query.
type explainer struct {
	database
	steps []string
}

func (e *explainer) query(ctx context.Context, s statement, fields []any, more func() bool) error {
	var step string
	must(0, each(ctx, e.database, []any{new(int), new(int), new(int), &step}, func() bool {
		e.steps = append(e.steps, step)
		return true
	}, `EXPLAIN QUERY PLAN `+s.sql, s.args...))
	return e.database.query(ctx, s, fields, more)
}

// SQLite has no statistics here, so it plans for a large store as it does for this one.
func TestQueriesReadLittleOfALargeStore(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	for i := range 5 {
		logTurn(w, fmt.Sprint(i), "a prompt", "an answer")
	}
	for range leastRuns * eventsPerRun {
		w.Append(event.Event{Data: event.Progress{}})
	}
	must(0, w.Flush())
	e := &explainer{database: s.db}
	explained := &Store{db: e}

	drain := func(r Range) {
		for _, err := range explained.Events(ctx, "s", r) {
			must(0, err)
		}
	}
	list := func(f Filter) func() {
		f.Limit = 50
		return func() { must(explained.Sessions(ctx, f)) }
	}
	// Reading a whole table, or all that a session has in one, is wrong unless it is named.
	greedy := regexp.MustCompile(`SCAN (sessions|s|events|e|runs|r|texts|spending|checkpoints|c|edits)\b|` +
		`(events|runs|checkpoints|spending|requests)_.* \((session|repo)=\?\)$|sessions_by_.* \((dir|group_name)=\?\)$`)
	const sorts, latest = "TEMP B-TREE FOR ORDER BY", "sessions_by_update (group_name=?)"
	for name, c := range map[string]struct {
		call        func()
		uses, never string
	}{
		"list":          {list(Filter{}), latest, sorts},
		"later page":    {list(Filter{AfterUpdated: 1, AfterID: "s"}), "(group_name=? AND (updated,id)<(?,?))", sorts},
		"folder":        {list(Filter{Dir: "d"}), "sessions_by_dir (dir=? AND group_name=?)", "sessions_by_update"},
		"waiting":       {list(Filter{Waiting: true}), "open_requests", "sessions_by_"},
		"worktrees":     {list(Filter{Worktrees: true}), "SCAN worktrees", "sessions_by_"},
		"changed":       {list(Filter{Since: 1}), "(group_name=? AND updated>?)", ""},
		"rare word":     {list(Filter{Search: "prompt"}), "trigrams VIRTUAL TABLE INDEX 0:M", "sessions_by_"},
		"common word":   {list(Filter{Search: "an"}), latest, sorts},
		"deleted":       {func() { must(explained.Deleted(ctx, time.Now())) }, "(time>?)", ""},
		"recap":         {func() { drain(must(explained.Recap(ctx, "s", 0, 10))) }, "folded_events", sorts},
		"folded":        {func() { drain(Range{Through: 9, Folded: 9}) }, "folded_events", sorts},
		"settled":       {func() { drain(Range{Settled: true}) }, "folded_events", sorts},
		"guiding":       {func() { drain(Range{Guiding: true}) }, "guiding_events", sorts},
		"last turn":     {func() { must(explained.LastTurn(ctx, "s")) }, "runs_by_end", sorts},
		"finished":      {func() { must(explained.Finished(ctx, "s")) }, "runs_by_end", ""},
		"usage":         {func() { must(explained.Usage(ctx, "s")) }, "runs_by_end", sorts},
		"requests":      {func() { must(explained.Requests(ctx, "s")) }, "open_requests", ""},
		"queue":         {func() { must(explained.Queue(ctx, "s")) }, "(session=? AND id=?)", ""},
		"undos":         {func() { must(explained.Undos(ctx, "s", 1)) }, "checkpoints_by_run", ""},
		"unlogged":      {func() { must(explained.UnloggedUndos(ctx, "s")) }, "checkpoints_by_run", ""},
		"checkpoint":    {func() { must(optional(explained.Checkpoint(ctx, "s", "r"))) }, "checkpoints_by_run", ""},
		"overlapping":   {func() { must(explained.Overlapping(ctx, "s", Checkpoint{})) }, "(repo=? AND ended>?)", ""},
		"recent ledger": {func() { must(explained.Spending(ctx, Scope{Since: time.Now()}, Grouping{})) }, "(began>?)", ""},
		"missed turns": {func() {
			_, _, err := explained.OuterTurns(ctx, "s", Binding{}, 1)
			must(0, err)
		}, "COVERING INDEX runs_by_end", sorts},
	} {
		e.steps = nil
		c.call()
		plan := strings.Join(e.steps, "\n")
		wrong := !strings.Contains(plan, c.uses) || c.never != "" && strings.Contains(plan, c.never)
		for _, step := range e.steps {
			wrong = wrong || greedy.MatchString(step) && !strings.Contains(step, c.uses) && !strings.Contains(step, "open_requests")
		}
		if wrong {
			t.Errorf("%s: want %q, and neither %q nor a scan, in the plan:\n%s", name, c.uses, c.never, plan)
		}
	}
}

func TestTrigramsStayInStepWithTexts(t *testing.T) {
	s, w := owned(t)
	logTurn(w, "one", "Apple", "banana")
	must(0, s.Fork(t.Context(), Session{ID: "f", ForkedFrom: "s", LastSeq: 4}))
	must(s.Delete(t.Context(), "s"))
	if err := s.db.exec(t.Context(), `INSERT INTO trigrams (trigrams, rank) VALUES ('integrity-check', 1)`); err != nil {
		t.Error(err)
	}
}
