// Package sse sends an iterator as server-sent events.
package sse

import (
	"bytes"
	"context"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/reins/reins/internal/wire"
)

// MediaType is that of a stream.
const MediaType = "text/event-stream"

const (
	// heartbeat is how long a stream may be silent.
	heartbeat = 15 * time.Second
	pulse     = ": heartbeat\n\n"
	// parting is how long a stalled reader can delay the end. Until then it may
	// take as long as it likes.
	parting = 500 * time.Millisecond

	// readAhead frames and batchBytes are all that a stalled reader holds here.
	readAhead  = 16
	batchBytes = 64 << 10
)

// A Frame is one event. Its data is sent as JSON.
type Frame struct {
	ID, Name string
	Data     any
}

// A Source yields frames until it has no more, or its context ends.
type Source func(context.Context) iter.Seq[Frame]

// Send answers with the frames of source, until they end, ctx does or the reader
// is gone. What is ready together is written together, and nothing waits for more.
func Send(ctx context.Context, w http.ResponseWriter, source Source) error {
	var working sync.WaitGroup
	defer working.Wait()
	reading, cancel := context.WithCancel(ctx)
	defer cancel()

	frames := make(chan Frame, readAhead)
	working.Go(func() {
		defer close(frames)
		for f := range source(reading) {
			select {
			case frames <- f:
			case <-reading.Done():
				return
			}
		}
	})
	out := &writer{w: w, control: http.NewResponseController(w)}
	working.Go(func() {
		if <-reading.Done(); ctx.Err() != nil {
			out.hurry()
		}
	})

	w.Header().Set("Content-Type", MediaType)
	w.Header().Set("X-Accel-Buffering", "no")
	out.batch.WriteString(pulse) // some browsers show no headers before a first byte
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	for {
		if len(frames) == 0 || out.batch.Len() >= batchBytes {
			if err := out.flush(); err != nil {
				return nil // a reader may leave when it likes
			}
			beat.Reset(heartbeat)
		}
		select {
		case f, more := <-frames:
			if !more {
				_ = out.flush() // as above
				return nil
			}
			if err := out.add(f); err != nil {
				return err
			}
		case <-beat.C:
			out.batch.WriteString(pulse)
		}
	}
}

type writer struct {
	w       http.ResponseWriter
	control *http.ResponseController
	batch   bytes.Buffer
}

func (w *writer) add(f Frame) error {
	data, err := wire.Marshal(f.Data) // which has no line breaks
	if err != nil {
		return err
	}
	if f.ID != "" {
		w.batch.WriteString("id: " + f.ID + "\n")
	}
	if f.Name != "" {
		w.batch.WriteString("event: " + f.Name + "\n")
	}
	w.batch.WriteString("data: ")
	w.batch.Write(data)
	w.batch.WriteString("\n\n")
	return nil
}

func (w *writer) flush() error {
	if _, err := w.w.Write(w.batch.Bytes()); err != nil {
		return err
	}
	w.batch.Reset()
	return w.control.Flush()
}

// hurry cuts short a write to a stalled reader.
func (w *writer) hurry() {
	_ = w.control.SetWriteDeadline(time.Now().Add(parting)) // a broken connection fails the write anyway
}
