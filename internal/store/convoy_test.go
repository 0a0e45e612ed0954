//go:build !postgres

package store

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/reins/reins/event"
)

func TestAFencedWriterSpoilsNothingForItsConvoy(t *testing.T) {
	s, leader := owned(t)
	var writers []*Writer
	for i := range 3 {
		writers = append(writers, another(t, s, Session{ID: fmt.Sprint(i)}))
	}
	must(0, must(s.Own(t.Context(), "1", func() {})).Close())

	holding, release := make(chan struct{}), make(chan struct{})
	leader.do(0, func(*batch) {
		close(holding)
		<-release
	})
	<-holding
	for _, w := range writers {
		w.Append(event.Event{Data: event.Progress{}})
	}
	for waiting := 0; waiting < len(writers); runtime.Gosched() {
		s.convoy.mu.Lock()
		waiting = len(s.convoy.waiting)
		s.convoy.mu.Unlock()
	}
	close(release)

	fails(t, writers[1].Flush(), ErrFenced)
	must(0, writers[0].Flush())
	must(0, writers[2].Flush())
	same(t, must(all(t.Context(), s.db, column[string], `SELECT session FROM events ORDER BY session`)), []string{"0", "2"})
}
