package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/reins/reins/event"
)

const (
	maxMerged = 64 << 10
	// maxWaiting is how far a harness may run ahead of the disk.
	maxWaiting = 1 << 20
	entryBytes = 256
)

// ErrFenced means that the session has another owner now, or is gone.
var ErrFenced = errors.New("the session was deleted or taken over")

// A Writer appends to one session's log. It commits whatever has queued up as
// one group, and never waits to fill one. It is safe for concurrent use.
type Writer struct {
	store     *Store
	session   string
	epoch     int64
	term      Term
	committed func()
	stopped   chan struct{}
	stop      func()
	stored    int64 // the last Seq of the group before
	tail      tail

	mu      sync.Mutex
	changed sync.Cond
	seq     int64 // the last one given out
	waiting []*entry
	bytes   int
	// queued and settled count entries, so that Flush knows when to return.
	queued, settled int64
	closed          bool
	err             error
}

// An entry is an event, or else some other change that must keep its place.
type entry struct {
	event event.Event
	// text is that of a delta, with the ones merged into it.
	text   []byte
	change func(*batch)
}

// Own makes the caller the only writer of a session's log: any earlier Writer
// fails from now on. The function committed is called after each group.
func (s *Store) Own(ctx context.Context, session string, committed func()) (*Writer, error) {
	var epoch, seq int64
	err := s.write(ctx, func(tx *batch) {
		epoch = 0
		tx.err = each(tx.ctx, tx.tx, []any{&epoch, &seq}, func() bool { return true },
			`UPDATE sessions SET epoch = epoch + 1 WHERE id = $1 RETURNING epoch, last_seq`, session)
		tx.require(epoch > 0, ErrNotFound)
	})
	if err != nil {
		return nil, err
	}
	return s.newWriter(session, epoch, seq, ForLife{}, committed), nil
}

// ForLife is the [Term] of what a process holds until it ends.
type ForLife struct{}

// Context never ends.
func (ForLife) Context() context.Context { return context.Background() }

// Lapsed is false.
func (ForLife) Lapsed() bool { return false }

func (s *Store) newWriter(session string, epoch, seq int64, term Term, committed func()) *Writer {
	w := &Writer{
		store: s, session: session, epoch: epoch, term: term, committed: committed,
		stopped: make(chan struct{}), stored: seq, seq: seq, tail: tail{end: seq},
	}
	w.changed.L, w.stop = &w.mu, sync.OnceFunc(func() { close(w.stopped) })
	go w.commitGroups()
	return w
}

// lapse stops the Writer without waiting for a commit that may never return.
func (w *Writer) lapse() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = cmp.Or(w.err, ErrLapsed)
	w.changed.Broadcast()
	w.stop()
}

// Append queues an event with that Run, Source, Data and Blob, and returns its
// Seq. A delta may be merged into the one before it. Append blocks while the
// disk is behind, and drops the event if the Writer has stopped.
func (w *Writer) Append(e event.Event) int64 {
	stream, text := splitDelta(e.Data)
	size := len(text)
	if stream == (streamKey{}) {
		size = textSize(e.Data)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.admit(size) {
		return w.seq
	}
	if n := len(w.waiting); n > 0 && text != "" {
		last := w.waiting[n-1]
		if lastStream, _ := splitDelta(last.event.Data); lastStream == stream &&
			last.event.Run == e.Run && last.event.Source == e.Source && len(last.text)+len(text) <= maxMerged {
			last.text = append(last.text, text...)
			return w.seq
		}
	}
	w.seq++
	e.Seq, e.Time = w.seq, time.Now()
	w.push(&entry{event: e, text: []byte(text)})
	return w.seq
}

// do queues a change that holds size bytes.
func (w *Writer) do(size int, change func(*batch)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.admit(size) {
		w.push(&entry{change: change})
	}
}

func (w *Writer) admit(size int) bool {
	for w.bytes > maxWaiting && w.err == nil {
		w.changed.Wait()
	}
	if w.err != nil || w.closed {
		return false
	}
	w.bytes += size
	return true
}

func (w *Writer) push(e *entry) {
	w.waiting = append(w.waiting, e)
	w.bytes += entryBytes
	w.queued++
	w.changed.Broadcast()
}

// Flush returns once all that was queued before it is committed.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for target := w.queued; w.settled < target && w.err == nil; {
		w.changed.Wait()
	}
	return w.err
}

// Stopped is closed when the Writer has failed or been closed.
func (w *Writer) Stopped() <-chan struct{} { return w.stopped }

// Close commits what is queued and stops.
func (w *Writer) Close() error {
	w.mu.Lock()
	w.closed = true
	w.changed.Broadcast()
	w.mu.Unlock()
	<-w.stopped
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Writer) commitGroups() {
	defer w.stop()
	defer context.AfterFunc(w.term.Context(), w.lapse)()
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil {
		for len(w.waiting) == 0 {
			if w.closed || w.err != nil {
				return
			}
			w.changed.Wait()
		}
		group, seq := w.waiting, w.seq
		w.waiting, w.bytes = nil, 0
		w.changed.Broadcast()

		w.mu.Unlock()
		err := w.commit(group, w.stored, seq)
		w.stored = seq
		w.committed()
		w.mu.Lock()

		if err != nil && w.term.Lapsed() {
			err = ErrLapsed
		}
		w.err = cmp.Or(w.err, err)
		w.settled += int64(len(group))
		w.changed.Broadcast()
	}
}

func (w *Writer) commit(group []*entry, after, lastSeq int64) error {
	// What a process makes of its runs after a lapse, such as a timeout, is not to be believed.
	if w.term.Lapsed() {
		return ErrLapsed
	}
	var events []logged
	err := w.store.writeGroup(w.term.Context(), func(tx *batch) {
		events = nil
		// A database that has lost commits, as a promoted replica may have, gets no gap.
		tx.execOr(ErrFenced, `UPDATE sessions SET last_seq = $4 WHERE id = $1 AND epoch = $2 AND last_seq = $3`,
			w.session, w.epoch, after, lastSeq)
		for _, entry := range group {
			if entry.change != nil {
				entry.change(tx)
				continue
			}
			e := entry.event
			e.Session, e.Data = w.session, joinDelta(e.Data, entry.text)
			events = append(events, tx.insert(e))
		}
	})
	if err == nil {
		w.tail.extend(events, lastSeq)
	}
	return err
}
