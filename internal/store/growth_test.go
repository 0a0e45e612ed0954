package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/reins/reins/event"
)

func TestOuterTurnsCountWhatTheySkip(t *testing.T) {
	s, w := owned(t)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 30 {
		if random.IntN(4) == 0 {
			logRun(w, fmt.Sprint(i), event.RunStarted{}, event.RunCancelled{Unsent: true})
		} else {
			logTurn(w, fmt.Sprint(i), "prompt", "answer")
		}
	}
	runs := must(s.Runs(t.Context(), "s"))
	for range 100 {
		b := Binding{Knowledge: Knowledge{Seen: runs[random.IntN(15)].FirstSeq}}
		for _, i := range random.Perm(len(runs))[:random.IntN(5)] {
			b.AlsoSeen = append(b.AlsoSeen, runs[i].FirstSeq)
		}
		n, want := 1+random.IntN(12), must(s.Turns(t.Context(), "s", b))
		got, skipped, err := s.OuterTurns(t.Context(), "s", b, n)
		if must(0, err); skipped > 0 {
			want = slices.Delete(want, 2, 2+skipped)
		}
		if same(t, got, want); skipped > 0 && len(got) < 2+n || len(got) > 2+n+2*len(b.AlsoSeen) {
			t.Errorf("got %d turns for %d", len(got), n)
		}
	}
}

// logLongRun logs steps of progress, each after a delta, with others halfway.
func logLongRun(w *Writer, id string, steps int, halfway ...event.Data) {
	var half []event.Data
	for range steps / 2 {
		half = append(half, event.MessageDelta{ID: "m", Text: "x"}, event.Progress{})
	}
	logRun(w, id, slices.Concat([]event.Data{event.RunStarted{}, event.MessageUser{}}, half, halfway, half, []event.Data{event.RunCompleted{}})...)
}

func TestRecapsOfLongRunsAreBoundedAndJoinUp(t *testing.T) {
	const room = leastRuns * eventsPerRun
	s, w := owned(t)
	logTurn(w, "short", "prompt", "answer")
	logLongRun(w, "long", room+100)
	logTurn(w, "last", "prompt", "answer")

	var sizes []int
	for before := int64(0); before != 1; {
		var page []event.Event
		for e, err := range s.Events(t.Context(), "s", must(s.Recap(t.Context(), "s", before, 10))) {
			page = append(page, must(e, err))
		}
		sizes, before = append(sizes, len(page)), page[0].Seq
	}
	same(t, sizes, []int{4, room, 4 + 103})
}

func TestGistKeepsWhatGuidedALongRun(t *testing.T) {
	s, w := owned(t)
	logLongRun(w, "r", 20, event.MessageUser{}, event.PlanUpdated{},
		event.RequestOpened{ID: "a", Kind: event.Approval}, event.RequestResolved{ID: "a", Kind: event.Approval},
		event.RequestOpened{ID: "q", Kind: event.Question}, event.RequestResolved{ID: "q", Kind: event.Question})
	events, whole, err := s.Gist(t.Context(), "s", must(s.Run(t.Context(), "s", "r")), 2)
	var types []string
	for e, err := range must(events, err) {
		types = append(types, must(e, err).Type())
	}
	same(t, whole, false)
	same(t, types, []string{"message.user", "message.user", "plan.updated", "request.opened", "request.resolved", "progress", "run.completed"})
}

func TestUsageCarriesOnFromItsSubtotal(t *testing.T) {
	s, w := owned(t)
	for i := range subtotalRuns + 2 {
		logTurn(w, fmt.Sprint(i), "", "")
		if turns := int64(i + 1); turns >= subtotalRuns {
			same(t, must(s.Usage(t.Context(), "s")), map[string]event.Usage{"h": {Input: new(10 * turns)}})
		}
	}
	same(t, must(one[bool](t.Context(), s.db, `SELECT subtotal <> '{}' FROM sessions`)), true)
}

func TestCommonWordsAreFoundWhereverTheyAre(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	must(0, s.write(ctx, func(tx *batch) {
		for range commonTexts + 1 {
			tx.index("s", "Old new")
		}
		for i := range skimFactor + 1 {
			tx.exec(`INSERT INTO sessions (id, dir, settings, created, updated) VALUES ($1, '', '', 0, $2)`, fmt.Sprint(i), time.Now().UnixMicro()+int64(i))
		}
		tx.index("7", "NEW rare")
	}))
	must(0, w.Flush())
	must(0, s.Rename(ctx, "9", "Renewed"))
	for f, want := range map[Filter][]string{
		{Search: "old", Limit: 1}:      {"s"},
		{Search: "new", Limit: 1}:      {"9"},
		{Search: "new", Limit: 5}:      {"9", "7", "s"},
		{Search: "new"}:                {"9", "7", "s"},
		{Search: "new old", Limit: 1}:  {"s"},
		{Search: "new rare", Limit: 1}: {"7"},
		{Search: "old rare", Limit: 1}: nil,
	} {
		if got := ids(s.Sessions(ctx, f)); !slices.Equal(got, want) {
			t.Errorf("%+v finds %q, want %q", f, got, want)
		}
	}
}
