package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const (
	// streamSilence is longer than the pause between two of a server's heartbeats.
	streamSilence = 20 * time.Second
	// mostBarren is how many streams in a row may open, and then fail with nothing in them.
	mostBarren = 20
)

// stream yields the data of each server-sent event, and nil for each heartbeat,
// with which a server also begins. Its end is an error, as the caller knows its last frame.
func (s *server) stream(ctx context.Context, method, path string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reply, err := s.open(ctx, call{method: method, path: path}, streamSilence)
		if err != nil {
			yield(nil, err)
			return
		}
		defer reply.Close()
		lines := bufio.NewScanner(reply)
		lines.Buffer(nil, wire.MaxLine)
		// A line that is cut short is none: a lone CR would pass for the end of a frame.
		lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
		var name string
		var data []byte
		for more := true; more; {
			if !lines.Scan() {
				yield(nil, s.endOfStream(lines.Err()))
				return
			}
			field, value, _ := bytes.Cut(lines.Bytes(), []byte(": "))
			switch {
			case string(field) == "event":
				name = string(value)
			case string(field) == "data":
				data = bytes.Clone(value)
			case len(lines.Bytes()) > 0: // only a blank line shows that a frame is whole
			case name == "problem":
				yield(nil, s.problem(data))
				return
			default:
				more, name, data = yield(data, nil), "", nil
			}
		}
	}
}

func (s *server) endOfStream(err error) error {
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return driver.Errorf(event.CodeTooLarge, "the server at %s sent more than %d MiB at once", s.URL, wire.MaxLine>>20)
	case err != nil:
		return outage{err}
	}
	return errEnded
}

func (s *server) linkIs(state string) string { return "The link to " + s.URL + " is " + state + "." }

// A follower reads the events of one run, each once, over any number of connections.
type follower struct {
	*server
	path string
	// suspect has a value when a call beside the stream has found the link down.
	suspect <-chan error
	// progress tells the person of an outage and of its end.
	progress func(text string)

	cursor int64
	outage backoff
	barren int
}

// follow gives take each event, up to the run's last.
func (f *follower) follow(ctx context.Context, take func(event.Event) error) error {
	for {
		err := f.connect(ctx, take)
		if !isOutage(err) || ctx.Err() != nil || f.barren > mostBarren {
			return err
		}
		if f.outage.since.IsZero() {
			f.progress(f.linkIs("down. Reconnecting"))
		}
		if !f.outage.pause(ctx, time.Now(), f.Patience) {
			return cmp.Or(ctx.Err(), err)
		}
		f.hangUp()
	}
}

func (f *follower) connect(ctx context.Context, take func(event.Event) error) error {
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	begun := false
	for data, err := range f.stream(reading, http.MethodGet, f.path+query("after", strconv.FormatInt(f.cursor, 10))) {
		if err != nil {
			return err
		}
		if !begun {
			begun = true
			f.connected(reading, stop)
		} else if data == nil {
			f.barren = 0
		}
		if data == nil {
			continue
		}
		var e event.Event
		if e.UnmarshalJSON(data) != nil {
			return errStranger
		}
		if e.Seq <= f.cursor {
			continue
		}
		if err := take(e); err != nil || e.Ends() {
			return err
		}
		f.cursor, f.barren = e.Seq, 0
	}
	return errEnded
}

// connected ends an outage, and has the stream stopped at the first sign of the next.
func (f *follower) connected(reading context.Context, stop context.CancelCauseFunc) {
	if f.barren++; !f.outage.since.IsZero() {
		f.outage = backoff{}
		f.progress(f.linkIs("back"))
	}
	select {
	case <-f.suspect: // that was the last one
	default:
	}
	go func() {
		select {
		case cause := <-f.suspect:
			stop(cause)
		case <-reading.Done():
		}
	}()
}
