package store

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/reins/reins/event"
)

// tailBytes is how much of the log a Writer remembers.
const tailBytes = 16 << 10

// A tail is the end of a log, as committed. It spares a query for each event to
// the readers in the writer's process, for as long as they keep up.
type tail struct {
	mu     sync.Mutex
	events []logged // with no gap, up to end
	end    int64
	bytes  int
}

// A logged event keeps its payload as stored, so that it reads the same from a tail as from the database.
type logged struct {
	envelope event.Event
	typ      string
	payload  []byte
}

func newLogged(e event.Event, payload []byte) logged {
	typ := e.Type()
	e.Data = nil
	return logged{e, typ, payload}
}

func (l logged) size() int { return len(l.payload) + rowBytes }

// event returns it as readers get it.
func (l logged) event() (e event.Event, err error) {
	e = l.envelope
	e.ID, e.Time = e.Session+"."+strconv.FormatInt(e.Seq, 10), e.Time.Truncate(time.Microsecond).UTC()
	e.Data, err = event.Decode(l.typ, l.payload)
	return e, err
}

// extend adds the events of a commit that has taken the log to end.
func (t *tail) extend(events []logged, end int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.end+int64(len(events)) != end { // some were written another way
		t.events, t.bytes, events = nil, 0, nil
	}
	t.events, t.end = append(t.events, events...), end
	for _, l := range events {
		t.bytes += l.size()
	}
	stale := 0
	for ; t.bytes > tailBytes; stale++ {
		t.bytes -= t.events[stale].size()
	}
	t.events = slices.Delete(t.events, 0, stale)
}

// since returns all that follows a Seq, unless the tail begins too late.
func (t *tail) since(after int64) (_ []logged, end int64, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	missed := t.end - after
	if missed < 0 || missed > int64(len(t.events)) {
		return nil, 0, false
	}
	return slices.Clone(t.events[len(t.events)-int(missed):]), t.end, true
}

// Recent returns the committed events after a Seq, of one run unless that is empty,
// and the end of the log. It reports false if they must be read from the database.
func (w *Writer) Recent(after int64, run string) (events []event.Event, end int64, ok bool) {
	select {
	case <-w.stopped: // another may have written since
		return nil, 0, false
	default:
	}
	recent, end, ok := w.tail.since(after)
	for _, l := range recent {
		if run != "" && l.envelope.Run != run {
			continue
		}
		e, err := l.event()
		if err != nil {
			return nil, 0, false
		}
		events = append(events, e)
	}
	return events, end, ok
}
