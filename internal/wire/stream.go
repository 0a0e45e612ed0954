package wire

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const (
	skippedTail = 1 << 10
	// exitWait is how long a broken pipe may precede the exit that explains it.
	exitWait = 2 * time.Second
)

// A Stream exchanges JSON lines with a process.
type Stream struct {
	process driver.Process
	sending sync.Mutex
	done    chan struct{}
	err     error // set before done closes
}

// NewStream returns a stream that is silent until [Stream.Serve] runs.
func NewStream(p driver.Process) *Stream {
	return &Stream{process: p, done: make(chan struct{})}
}

// Serve calls handle for each line in order, until the process ends. The line is
// valid only during the call. One that handle rejects is skipped, and kept to
// explain a later crash. Every line is offered to host, if there is one.
func (s *Stream) Serve(host driver.Host, handle func(line []byte) error) {
	defer close(s.done)
	var skipped []byte
	for line, err := range lines(s.process, MaxLine) {
		if err != nil {
			s.err = err
			return
		}
		if host != nil {
			host.Native(line)
		}
		if handle(line) != nil {
			skipped = append(append(skipped, line[:min(len(line), skippedTail)]...), '\n')
			skipped = skipped[max(0, len(skipped)-skippedTail):]
		}
	}
	s.err = s.exit(strings.TrimSpace(string(skipped)))
}

func (s *Stream) exit(skipped string) error {
	exited := make(chan error, 1)
	go func() { exited <- s.process.Wait() }()
	var cause error
	select {
	case cause = <-exited:
		if cause == nil {
			cause = &driver.ExitError{Stderr: s.process.Stderr()}
		}
	case <-time.After(exitWait):
		cause = errors.New("it closed its output")
	}
	if skipped != "" {
		cause = fmt.Errorf("%w; it also printed: %s", cause, skipped)
	}
	return driver.Errorf(event.CodeCrashed, "ended unexpectedly: %w", cause)
}

// Send writes v as one line. It is safe for concurrent use.
func (s *Stream) Send(v any) error {
	line, err := Marshal(v)
	if err != nil {
		return err
	}
	s.sending.Lock()
	_, err = s.process.Write(append(line, '\n'))
	s.sending.Unlock()
	if err == nil {
		return nil
	}
	select {
	case <-s.done:
		return s.err
	case <-time.After(exitWait):
		return driver.Errorf(event.CodeCrashed, "stopped reading its input: %w", err)
	}
}

// Done is closed when every line has been handled and no more will come.
func (s *Stream) Done() <-chan struct{} { return s.done }

// Err says why the stream ended, once Done is closed. It is a [*driver.Error],
// which wraps a [*driver.ExitError] if the process exited.
func (s *Stream) Err() error { return s.err }
