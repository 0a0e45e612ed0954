//go:build unix

package api

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

// flooded is what loadagent says to "flood N BYTES".
func flooded(n, size int) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		number := strconv.Itoa(i) + " "
		text.WriteString(number + strings.Repeat("x", size-len(number)-1) + "\n")
	}
	return text.String()
}

// A listener keeps the text of a run, and requires that no event is skipped or repeated.
type listener struct {
	t     testing.TB
	last  int64
	text  strings.Builder
	ended bool
}

func (l *listener) hear(f frame) {
	e := decodeAs[event.Event](l.t, f.data)
	if l.last++; e.Seq != l.last || f.id != strconv.FormatInt(l.last, 10) {
		l.t.Fatalf("got event %d with the id %q, want %d", e.Seq, f.id, l.last)
	}
	if delta, ok := e.Data.(event.MessageDelta); ok {
		l.text.WriteString(delta.Text)
	}
	l.ended = e.Ends()
}

func (l *listener) hearAll(frames iter.Seq[frame]) {
	for f := range frames {
		if l.hear(f); l.ended {
			return
		}
	}
}

func (l *listener) heard(want string) {
	if got := l.text.String(); got != want || !l.ended {
		l.t.Errorf("got %d bytes (ended: %v), want the %d that were sent", len(got), l.ended, len(want))
	}
}

func TestAStalledReaderHoldsUpNobodyAndLosesNothing(t *testing.T) {
	r := newRig(t)
	s := r.session()
	stalled, eager := r.open("GET "+s+"/events"), r.open("GET "+s+"/events")
	run := r.submit(s, "flood 100000")
	want := flooded(100000, 32)
	for _, frames := range []iter.Seq[frame]{eager, stalled} {
		l := listener{t: t}
		l.hearAll(frames)
		l.heard(want)
	}
	if r.await(run).Result.Text != want {
		t.Error("the result is not the whole text")
	}
}

func TestAReaderMayReconnectAtAnyByte(t *testing.T) {
	r := newRig(t)
	s := r.session()
	r.submit(s, "flood 100000")
	l, cuts, random := listener{t: t}, 0, rand.New(rand.NewPCG(1, 2))
	for ; !l.ended; cuts++ {
		// A browser keeps the URL that it began with, and adds the header.
		req := withToken(r.request("GET "+s+"/events?after=0", "", "Last-Event-ID", strconv.FormatInt(l.last, 10)))
		if cuts%2 == 1 {
			req = withToken(r.request(fmt.Sprintf("GET %s/events?after=%d", s, l.last), ""))
		}
		resp, err := r.client.Do(req)
		must(t, err)
		lines := bufio.NewReader(io.LimitReader(resp.Body, random.Int64N(200<<10)))
		for f := (frame{}); !l.ended; {
			line, err := lines.ReadString('\n')
			if err != nil {
				break
			}
			if id, ok := strings.CutPrefix(line, "id: "); ok {
				f.id = strings.TrimSpace(id)
			} else if data, ok := strings.CutPrefix(line, "data: "); ok {
				f.data = data
			} else if f.data != "" {
				l.hear(f)
				f = frame{}
			}
		}
		resp.Body.Close()
	}
	l.heard(flooded(100000, 32))
	if cuts < 16 {
		t.Errorf("the stream was cut only %d times", cuts)
	}
}

func TestAStopEndsWhatWouldWaitAndCancelsRuns(t *testing.T) {
	r := newRig(t)
	big, s := r.session(), r.session()
	r.open("GET " + big + "/events") // and never read
	r.await(r.submit(big, "flood 20 50000"))
	run := r.submit(s, "pace 100000 10")
	r.until("message.delta", "GET "+run+"/events")
	idle, activity := r.open("GET "+r.session()+"/events"), r.open("GET /v1/activity")
	r.begin("GET "+run+"?wait=3600", authorization)
	r.shut()

	same(t, len(slices.Collect(idle)), 0)
	for f := range activity {
		same(t, f.name, "")
	}
	same(t, serveBed(t, r.Bed).await(run).State, rest.Cancelled)
}

func TestAStreamOfADeletedSessionEndsWithAProblem(t *testing.T) {
	r := newRig(t)
	s := r.session()
	stream := r.open("GET " + s + "/events")
	r.call("DELETE "+s, "").is(http.StatusNoContent)
	frames := slices.Collect(stream)
	if len(frames) != 1 || frames[0].name != "problem" || decodeAs[rest.Problem](t, frames[0].data).Code != rest.NotFound {
		t.Errorf("got %v, want one problem: not_found", frames)
	}
}

func TestTheLogCanBeReadInParts(t *testing.T) {
	r := newRig(t)
	s := r.session()
	r.await(r.submit(s, "noise"))
	run := r.submit(s, "big 300000")
	r.await(run)

	all := slices.Collect(r.open("GET " + s + "/events?follow=false"))
	own := slices.Collect(r.open("GET " + run + "/events"))
	same(t, fmt.Sprint(own), fmt.Sprint(all[len(all)-len(own):]))
	same(t, fmt.Sprint(slices.Collect(r.open("GET "+run+"/events", "Last-Event-ID", own[1].id))), fmt.Sprint(own[2:]))
	same(t, len(slices.Collect(r.open("GET "+run+"/events?tree=true"))), len(own))

	events := r.until("tool.completed", "GET "+run+"/events")
	preview := events[len(events)-1]
	whole := ask[event.Event](r, fmt.Sprintf("GET %s/events/%d", s, preview.Seq), "")
	if size := len(whole.Data.(event.ToolCompleted).Output); preview.Blob == "" || size != 300000 {
		t.Errorf("got the blob %q and then %d bytes, want a preview and then all", preview.Blob, size)
	}

	latest := ask[rest.List[event.Event]](r, "GET "+s+"/recap?runs=1", "")
	same(t, latest.Next, own[0].id)
	earlier := ask[rest.List[event.Event]](r, "GET "+s+"/recap?before="+latest.Next, "")
	same(t, earlier.Next, "")
	same(t, earlier.Items[len(earlier.Items)-1].Data.(event.RunCompleted).Text, "start|crlf|a\u2028b\u2029c|€|end")
}

func TestActivityTellsOfWhatAnyProcessDoes(t *testing.T) {
	watcher := newRig(t)
	r := serveBed(t, watcher.Bed)
	next, stop := iter.Pull(watcher.open("GET /v1/activity"))
	defer stop()
	expect := func(path, want string) {
		t.Helper()
		for f, ok := next(); ok; f, ok = next() {
			if fits(t, f.data, "Activity"); testbed.Message(f.data).Text(path) == want {
				return
			}
		}
		t.Fatalf("the stream ended before %s was %s", path, want)
	}
	expect("type", rest.Watching)
	s := r.session()
	expect("session.state", "idle")
	run := r.submit(s, "permit execute")
	expect("session.state", "waiting")
	r.call("POST "+run+"/cancel", "").is(http.StatusNoContent)
	expect("session.state", "idle")
	r.call("PATCH "+s, `{"name":"new"}`).is(http.StatusOK)
	expect("session.name", "new")
	r.call("DELETE "+s, "").is(http.StatusNoContent)
	expect("id", strings.TrimPrefix(s, "/v1/sessions/"))
}

// BenchmarkFlood times 100,000 chunks from a warm agent to a reader that decodes them.
func BenchmarkFlood(b *testing.B) {
	r := newRig(b)
	want := flooded(100000, 32)
	b.SetBytes(int64(len(want)))
	for b.Loop() {
		b.StopTimer()
		s := r.session()
		r.await(r.submit(s, "echo warm"))
		l := listener{t: b, last: ask[rest.Session](r, "GET "+s, "").LastSeq}
		frames := r.open(fmt.Sprintf("GET %s/events?after=%d", s, l.last))
		b.StartTimer()
		r.call("POST "+s+"/runs", `{"prompt":"flood 100000"}`)
		l.hearAll(frames)
		l.heard(want)
	}
}
