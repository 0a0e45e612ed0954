package proc

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	tailSize = 8 << 10
	// linger is how long a pipe may be silent once its tree is gone. Only a
	// process that escaped the guard can be holding it open.
	linger = time.Second
)

// An output is the reading end of a tree's pipe. It closes itself at its end.
type output struct{ pipe *os.File }

func (o output) Read(b []byte) (int, error) {
	n, err := o.pipe.Read(b)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		o.expire() // it may be the reader that was slow
		n, err = o.pipe.Read(b)
	}
	if err != nil {
		_ = o.pipe.Close()
		return n, io.EOF
	}
	return n, nil
}

func (o output) expire() { _ = o.pipe.SetReadDeadline(time.Now().Add(linger)) }

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, b[max(0, len(b)-tailSize):]...)
	t.text = t.text[max(0, len(t.text)-tailSize):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(string(t.text), "") // the cut may split a character
}
