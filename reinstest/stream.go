package reinstest

import (
	"fmt"
	"iter"
	"net/http"
	"os"
	"strings"
	"time"
)

// A delivery says how a step's words go out.
type delivery struct {
	byWord  bool
	pause   time.Duration
	held    bool
	release <-chan struct{}
	gate    gate
}

// A gate holds back what follows a word until a file exists, for a test in
// another process.
type gate struct{ word, file string }

// A stream writes server-sent events. If the client goes away while it waits,
// it aborts the handler.
type stream struct {
	delivery
	w    http.ResponseWriter
	gone <-chan struct{}
	sent int // events
}

// data sends an event without a name.
func (s *stream) data(v any) { s.write("data: %s\n\n", encode(v)) }

// event sends an event that has its name as its type too.
func (s *stream) event(name string, fields object) {
	fields["type"] = name
	s.write("event: %s\ndata: %s\n\n", name, marshal(fields))
}

func (s *stream) write(format string, args ...any) {
	// Writing fails only if the client is gone, and the next wait sees that.
	_, _ = fmt.Fprintf(s.w, format, args...)
	_ = http.NewResponseController(s.w).Flush()
	s.sent++
}

// deltas yields the pieces of text, each when it is due.
func (s *stream) deltas(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		pieces := []string{text}
		if s.byWord {
			pieces = strings.SplitAfter(text, " ")
		}
		for i, piece := range pieces {
			if piece == "" {
				continue
			}
			if i > 0 {
				s.sleep(s.pause)
			}
			if !yield(piece) {
				return
			}
			s.hold()
			s.passGate(piece)
		}
	}
}

// hold waits for the release of a held step, the first time it is called.
func (s *stream) hold() {
	if s.held {
		s.wait(s.release)
		s.held = false
	}
}

func (s *stream) wait(release <-chan struct{}) {
	select {
	case <-release:
	case <-s.gone:
		panic(http.ErrAbortHandler)
	}
}

func (s *stream) passGate(piece string) {
	for s.gate.file != "" && strings.TrimSpace(piece) == s.gate.word {
		if _, err := os.Stat(s.gate.file); err == nil {
			return
		}
		s.sleep(10 * time.Millisecond)
	}
}

func (s *stream) sleep(pause time.Duration) {
	over := make(chan struct{})
	defer time.AfterFunc(pause, func() { close(over) }).Stop()
	s.wait(over)
}
