package sse

import (
	"context"
	"fmt"
	"iter"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A timed writer adds to its body when each flush came.
type timed struct {
	*httptest.ResponseRecorder
	began time.Time
}

func (w timed) Flush() { fmt.Fprintf(w, "[%v]", time.Since(w.began)) }

func TestFramesAreSentAtOnceAndSilenceIsBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := timed{httptest.NewRecorder(), time.Now()}
		err := Send(t.Context(), w, func(context.Context) iter.Seq[Frame] {
			return func(yield func(Frame) bool) {
				time.Sleep(time.Second)
				yield(Frame{ID: "1", Data: "a\n\nid: 9"})
				time.Sleep(2*heartbeat + time.Second)
				yield(Frame{Name: "problem", Data: 2})
			}
		})
		const want = pulse + "[0s]id: 1\ndata: \"a\\n\\nid: 9\"\n\n[1s]" + pulse + "[16s]" + pulse + "[31s]event: problem\ndata: 2\n\n[32s]"
		if err != nil || !strings.HasPrefix(w.Body.String(), want) {
			t.Errorf("got %q and the error %v, want %q", w.Body, err, want)
		}
	})
}

// A stalled writer takes nothing after the headers until its deadline has passed.
type stalled struct {
	*httptest.ResponseRecorder
	deadline chan time.Time
}

func (s stalled) SetWriteDeadline(at time.Time) error {
	s.deadline <- at
	return nil
}

func (s stalled) Write(p []byte) (int, error) {
	if !s.Flushed {
		return len(p), nil
	}
	time.Sleep(time.Until(<-s.deadline))
	return 0, context.DeadlineExceeded
}

func TestAStalledReaderHoldsLittleAndDoesNotOutstayTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began, taken, data := time.Now(), 0, strings.Repeat("x", batchBytes)
		err := Send(ctx, stalled{httptest.NewRecorder(), make(chan time.Time, 1)}, func(context.Context) iter.Seq[Frame] {
			return func(yield func(Frame) bool) {
				for yield(Frame{Data: data}) {
					taken++
				}
			}
		})
		if took := time.Since(began); err != nil || taken > readAhead+2 || took != time.Hour+parting {
			t.Errorf("took %d frames and %v, with the error %v", taken, took, err)
		}
	})
}
