package store

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reins/reins/event"
)

func TestRecentEventsAreThoseStored(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	s := must(fresh(t)(ctx))
	defer s.Close()
	must(0, s.Create(ctx, Session{ID: "s"}))
	w := must(s.Own(ctx, "s", func() {}))
	texts := []string{"plain", "bad \xff byte", "nul \x00", strings.Repeat("x", tailBytes/3), strings.Repeat("y", maxPayload+1)}
	runs := []string{"", "a", "b"}
	served, refused := 0, 0
	for range 60 {
		last := w.Append(event.Event{Run: runs[1+random.IntN(2)], Data: event.Notice{Text: texts[random.IntN(len(texts))]}})
		must(0, w.Flush())
		span := Range{After: max(0, last-random.Int64N(20)), Run: runs[random.IntN(3)]}
		got, end, ok := w.Recent(span.After, span.Run)
		if !ok {
			refused++
			continue
		}
		served += len(got)
		var want []event.Event
		for e, err := range s.Events(ctx, "s", span) {
			want = append(want, must(e, err))
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || end != last {
			t.Fatalf("%+v: the end is %d, want %d\n%s", span, end, last, diff)
		}
	}
	if served == 0 || refused == 0 {
		t.Errorf("%d events were served and %d reads refused, want some of each", served, refused)
	}
	must(0, w.Close())
	if _, _, ok := w.Recent(must(s.LastSeq(ctx, "s")), ""); ok {
		t.Error("a closed writer still speaks for the log")
	}
}
