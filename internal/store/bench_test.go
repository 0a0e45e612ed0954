package store

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/event"
)

var delta = event.Event{Run: "run_aaaaaaaaaaaaaa", Source: event.Source{Harness: "harness", Model: "model"},
	Data: event.MessageDelta{ID: "m", Text: strings.Repeat("x", 32)}}

func writers(b *testing.B, s *Store, n int) (all []*Writer) {
	for range n {
		all = append(all, another(b, s, Session{ID: NewID("ses")}))
	}
	return all
}

// meter returns a function that reports the processor time for each step since,
// which other load on the machine changes little. It needs Linux.
func meter(b *testing.B, s *Store) (report func()) {
	spent := func() map[string]float64 {
		processes := map[string][]string{"reins": {"self"}}
		if s.Shared() {
			processes["postgres"] = must(all(b.Context(), s.db, column[string], `SELECT pid::text FROM pg_stat_activity`))
		}
		sums := map[string]float64{}
		for name, pids := range processes {
			for _, pid := range pids {
				for _, thread := range must(filepath.Glob("/proc/" + pid + "/task/*/schedstat")) {
					var nanoseconds float64
					text, _ := os.ReadFile(thread) // it may have ended
					_, _ = fmt.Sscan(string(text), &nanoseconds)
					sums[name] += nanoseconds
				}
			}
		}
		return sums
	}
	before := spent()
	return func() {
		for name, after := range spent() {
			b.ReportMetric((after-before[name])/1000/float64(b.N), name+"-cpu-µs/op")
		}
	}
}

// share has the writers do b.N steps between them.
func share(b *testing.B, writers []*Writer, unit string, step func(*Writer)) {
	var done atomic.Int64
	var working sync.WaitGroup
	defer meter(b, writers[0].store)()
	b.ResetTimer()
	for _, w := range writers {
		working.Go(func() {
			for done.Add(1) <= int64(b.N) {
				step(w)
			}
			must(0, w.Flush())
		})
	}
	working.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), unit)
}

func commitDelta(w *Writer) {
	w.Append(delta)
	must(0, w.Flush())
}

func BenchmarkWrite(b *testing.B) {
	s := durable(b)
	answer := prose(rand.New(rand.NewPCG(1, 1)), 150)
	for _, sessions := range []int{1, 100, 1000} {
		all := writers(b, s, sessions)
		// At worst each delta is a commit. Those that come meanwhile are merged into one.
		b.Run(fmt.Sprint("commits/sessions=", sessions), func(b *testing.B) { share(b, all, "commits/s", commitDelta) })
		b.Run(fmt.Sprint("events/sessions=", sessions), func(b *testing.B) {
			share(b, all, "events/s", func(w *Writer) { w.Append(event.Event{Data: event.Progress{Text: "unmerged"}}) })
		})
		b.Run(fmt.Sprint("turns/sessions=", sessions), func(b *testing.B) {
			share(b, all, "turns/s", func(w *Writer) { logTurn(w, NewID("run"), answer[:100], answer) })
		})
	}
}

// BenchmarkStreaming is of 1,000 sessions that each get 20 deltas a second.
func BenchmarkStreaming(b *testing.B) {
	s := durable(b)
	all := writers(b, s, 1000)
	ctx, stop := context.WithCancel(b.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	for _, w := range all {
		working.Go(func() {
			for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
				w.Append(delta)
			}
		})
	}
	b.Run("delta", func(b *testing.B) {
		for b.Loop() {
			commitDelta(all[0])
		}
	})
	b.Run("command", func(b *testing.B) {
		for b.Loop() {
			must(0, s.Enqueue(ctx, all[0].session, Entry{Run: NewID("run")}, Parcel{}))
		}
	})
}

// prose draws on 5,000 words.
func prose(random *rand.Rand, words int) string {
	var text strings.Builder
	for range words {
		word := rand.New(rand.NewPCG(random.Uint64N(5000), 0))
		for range 6 {
			text.WriteByte('a' + byte(word.IntN(26)))
		}
		text.WriteByte(' ')
	}
	return text.String()
}

// BenchmarkRead is of 2,000 sessions with a turn each, and one with 100,000 events.
func BenchmarkRead(b *testing.B) {
	const events = 100_000
	s, ctx := durable(b), b.Context()
	random := rand.New(rand.NewPCG(1, 1))
	for _, w := range writers(b, s, 2000) {
		logTurn(w, "r", prose(random, 15), prose(random, 150))
	}
	long := another(b, s, Session{ID: "long"})
	for range events {
		long.Append(event.Event{Data: event.Progress{Text: "thirty-two bytes of some progress"}})
	}
	must(0, long.Flush())
	if s.Shared() {
		must(0, s.db.exec(ctx, `VACUUM ANALYZE`)) // as the server would within a minute
	}
	replay := func(after int64) {
		for e, err := range s.Events(ctx, "long", Range{After: after}) {
			must(e, err)
		}
	}
	word := prose(random, 1)
	for _, c := range []struct {
		name string
		read func()
	}{
		{"newest event", func() { replay(events - 1) }},
		{"100000 events", func() { replay(0) }},
		{"session", func() { must(s.Session(ctx, "long")) }},
		{"list of 50", func() { must(s.Sessions(ctx, Filter{Limit: 50})) }},
		{"search", func() { must(s.Sessions(ctx, Filter{Search: word, Limit: 50})) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			defer meter(b, s)()
			for b.Loop() {
				c.read()
			}
		})
	}
}
