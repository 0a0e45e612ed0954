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
	// patience is how long a reader may take nothing before it is dropped. It loses
	// nothing by that, as it can resume. At the end it has only parting.
	patience = 2 * time.Minute
	parting  = 500 * time.Millisecond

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
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	frames := make(chan Frame, readAhead)
	working.Go(func() {
		defer close(frames)
		for f := range source(ctx) {
			select {
			case frames <- f:
			case <-ctx.Done():
				return
			}
		}
	})
	out := &writer{w: w, control: http.NewResponseController(w)}
	defer out.release()
	defer context.AfterFunc(ctx, out.hurry)()

	w.Header().Set("Content-Type", MediaType)
	w.Header().Set("X-Accel-Buffering", "no")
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
			out.batch.WriteString(": heartbeat\n\n")
		}
	}
}

type writer struct {
	w       http.ResponseWriter
	control *http.ResponseController
	batch   bytes.Buffer

	mu sync.Mutex
	// final is set once the deadline is not to be moved again.
	final bool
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
	w.allow(patience, false)
	if _, err := w.w.Write(w.batch.Bytes()); err != nil {
		return err
	}
	w.batch.Reset()
	return w.control.Flush()
}

// hurry cuts short a write to a stalled reader.
func (w *writer) hurry() { w.allow(parting, true) }

// release keeps a late hurry from the connection's next response.
func (w *writer) release() { w.allow(patience, true) }

func (w *writer) allow(d time.Duration, final bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.final {
		w.final = final
		_ = w.control.SetWriteDeadline(time.Now().Add(d)) // a broken connection fails the write
	}
}
