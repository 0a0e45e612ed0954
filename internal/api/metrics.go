package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
)

// meters write Prometheus's text format themselves, as its libraries do work in
// init, which every command would wait for.
type meters struct {
	streams atomic.Int64
	// forwarded counts the requests passed to other nodes, and unreached those of them that got no answer.
	forwarded, unreached atomic.Int64

	mu     sync.Mutex
	routes map[string]*routeMeter
}

// bounds are those of the buckets of durations, in seconds.
var bounds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, math.Inf(1)}

type routeMeter struct {
	statuses map[int]int
	buckets  [len(bounds)]int
	seconds  float64
}

// count labels a request by its route's pattern, so that callers cannot add series.
func (m *meters) count(pattern string, status int, took time.Duration) {
	if pattern == "" || pattern == "/" {
		pattern = "other"
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.routes[pattern] == nil {
		m.routes[pattern] = &routeMeter{statuses: map[int]int{}}
	}
	r := m.routes[pattern]
	r.statuses[status]++
	r.seconds += took.Seconds()
	for i, bound := range bounds {
		if took.Seconds() <= bound {
			r.buckets[i]++
		}
	}
}

func family(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

func gauge(w io.Writer, name, help string, value any) {
	family(w, name, "gauge", help)
	fmt.Fprintln(w, name, value)
}

func (m *meters) write(w io.Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	const requests, durations = "reins_http_requests_total", "reins_http_request_duration_seconds"
	patterns := slices.Sorted(maps.Keys(m.routes))
	family(w, requests, "counter", "Requests that have been answered.")
	for _, pattern := range patterns {
		statuses := m.routes[pattern].statuses
		for _, status := range slices.Sorted(maps.Keys(statuses)) {
			fmt.Fprintf(w, "%s{route=%q,status=\"%d\"} %d\n", requests, pattern, status, statuses[status])
		}
	}
	family(w, durations, "histogram", "Time until an answer began.")
	for _, pattern := range patterns {
		r := m.routes[pattern]
		for i, bound := range bounds {
			fmt.Fprintf(w, "%s_bucket{route=%q,le=\"%v\"} %d\n", durations, pattern, bound, r.buckets[i])
		}
		fmt.Fprintf(w, "%s_sum{route=%q} %v\n%[1]s_count{route=%[2]q} %[4]d\n", durations, pattern, r.seconds, r.buckets[len(bounds)-1])
	}
	gauge(w, "reins_http_streams", "Event streams that are open.", m.streams.Load())
}

func (s *Server) sendMetrics(ctx context.Context, _ *struct{}) (http.HandlerFunc, error) {
	total, err := backstage.Of(s.Runtime).Store.Count(ctx, "")
	if err != nil {
		return nil, err
	}
	sessions, err := s.Runtime.Sessions(ctx, reins.SessionQuery{ChangedSince: time.Now()})
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	s.meters.write(&text)
	inState := map[reins.SessionState]int{}
	for _, info := range sessions {
		inState[info.State]++
	}
	inState[reins.SessionIdle] = max(0, total-inState[reins.SessionRunning]-inState[reins.SessionWaiting])
	family(&text, "reins_sessions", "gauge", "Sessions in the store, whichever process runs them.")
	for _, state := range []reins.SessionState{reins.SessionIdle, reins.SessionRunning, reins.SessionWaiting} {
		fmt.Fprintf(&text, "reins_sessions{state=%q} %d\n", state, inState[state])
	}
	if err := s.writeNodes(ctx, &text); err != nil {
		return nil, err
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	gauge(&text, "go_memstats_heap_alloc_bytes", "Bytes of objects on the heap.", memory.HeapAlloc)
	gauge(&text, "go_goroutines", "Goroutines that exist.", runtime.NumGoroutine())
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = text.WriteTo(w)
	}, nil
}
