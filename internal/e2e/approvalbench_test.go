//go:build linux && postgres

package e2e

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
	"github.com/reins/reins/internal/testbed/pgtest"
)

// BenchmarkApprovalAcrossNodes answers on one node the request of a run on
// another. It times from sending the answer until a client of the second reads
// what the harness says next.
func BenchmarkApprovalAcrossNodes(b *testing.B) {
	testbed.Isolated(b)
	f := fleet.New(b)
	git, err := proc.Find("git", f.Env)
	must(b, err)
	f.Setenv("PATH=" + f.Mkdir("bin")) // or the nodes would be probing every real harness meanwhile
	must(b, os.Symlink(git, filepath.Join(f.Mkdir("bin"), "git")))
	f.Database = pgtest.Start(b, "fsync = on").URL(b)
	answering, running := f.Add("a"), f.Add("b")
	const path = "/v1/sessions/" + session
	running.Do("POST /v1/sessions", `{"name": "`+session+`"}`)
	stream, err := running.Send(b.Context(), fleet.Token, "GET "+path+"/events", nil)
	must(b, err)
	defer stream.Body.Close()
	events := bufio.NewScanner(stream.Body)

	var times []time.Duration
	for b.Loop() {
		running.Do("POST "+path+"/runs", `{"prompt": "permit edit"}`)
		request := streamed[event.RequestOpened](b, events)
		sent := time.Now()
		answering.Do("POST "+path+"/requests/"+request.ID, `{"decision": "once"}`)
		said := streamed[event.MessageDelta](b, events)
		times = append(times, time.Since(sent))
		mentions(b, said.Text, "permission: allow")
		streamed[event.RunCompleted](b, events)
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op") // a round also starts and ends a run
	for unit, rank := range map[string]int{"p50-ms": len(times) / 2, "p99-ms": len(times) * 99 / 100, "worst-ms": len(times) - 1} {
		b.ReportMetric(times[rank].Seconds()*1000, unit)
	}
}

// streamed reads up to the next server-sent event of type T.
func streamed[T event.Data](t testing.TB, lines *bufio.Scanner) (none T) {
	t.Helper()
	for lines.Scan() {
		var e event.Event
		if text, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
			must(t, e.UnmarshalJSON([]byte(text)))
		}
		if data, ok := e.Data.(T); ok {
			return data
		}
	}
	t.Fatalf("the stream ended without %s: %v", none.Type(), lines.Err())
	return none
}
