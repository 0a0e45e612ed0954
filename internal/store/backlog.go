package store

import (
	"cmp"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// indexRoom is how much text one [Backlog] adds to the search index, which takes
// it in far more slowly than the log does. A search scans the rest.
const indexRoom = 2 << 20

// A Backlog appends runs that happened elsewhere, under their own times. It
// commits only whole runs, so a process that dies leaves none open. Nothing else
// may append to its [Writer] meanwhile.
type Backlog struct {
	w       *Writer
	seq     int64
	indexed int
	load
}

// A load is what one commit of a [Backlog] holds.
type load struct {
	events  []encoded
	runs    []pastRun
	title   string
	texts   []string
	changes []func(*batch)
	bytes   int
}

type pastRun struct {
	Run
	turn bool
}

type encoded struct {
	event.Event
	payload []byte
	err     error
}

// Backlog returns one that is empty.
func (w *Writer) Backlog() *Backlog {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &Backlog{w: w, seq: w.seq}
}

// Seq returns that of the last event.
func (b *Backlog) Seq() int64 { return b.seq }

// Size returns how many bytes wait for [Backlog.Commit].
func (b *Backlog) Size() int { return b.bytes }

// Append adds an event with that Time, Run, Source, Parent and Data. Runs may not overlap.
func (b *Backlog) Append(e event.Event) {
	b.seq++
	e.Session, e.Seq, e.Blob = b.w.session, b.seq, ""
	switch d := e.Data.(type) {
	case event.RunStarted:
		b.runs = append(b.runs, pastRun{Run: Run{ID: e.Run, Harness: e.Source.Harness, FirstSeq: e.Seq}})
	case event.MessageUser:
		if b.title == "" {
			b.title = title(d.Text)
		}
		b.index(d.Text)
	case event.MessageCompleted:
		b.index(d.Text)
	}
	if e.Ends() {
		failed, _ := e.Data.(event.RunFailed)
		cancelled, _ := e.Data.(event.RunCancelled)
		last := &b.runs[len(b.runs)-1]
		last.LastSeq, last.turn = e.Seq, !failed.Unsent && !cancelled.Unsent
	}
	payload, err := wire.Marshal(e.Data)
	b.events, b.bytes = append(b.events, encoded{e, payload, err}), b.bytes+len(payload)+entryBytes
}

func (b *Backlog) index(text string) {
	if b.indexed > indexRoom {
		return
	}
	if b.indexed += min(len(text), maxPayload) + entryBytes; b.indexed <= indexRoom {
		b.texts = append(b.texts, text)
		return
	}
	session, seq := b.w.session, b.seq
	b.changes = append(b.changes, func(tx *batch) {
		tx.exec(`INSERT INTO unindexed VALUES ($1, $2) ON CONFLICT DO NOTHING`, session, seq)
	})
}

func (b *batch) forkUnindexed(parent, fork string) {
	b.exec(`INSERT INTO unindexed SELECT $2, first_seq FROM unindexed WHERE session = $1`, parent, fork)
}

// PutBlob adds a blob.
func (b *Backlog) PutBlob(id string, data []byte) {
	b.bytes += len(data)
	b.changes = append(b.changes, func(tx *batch) { tx.putBlob(b.w.session, id, data) })
}

// Bind adds a change of binding.
func (b *Backlog) Bind(binding Binding) {
	b.changes = append(b.changes, func(tx *batch) { tx.bind(b.w.session, binding) })
}

// Mark adds how far an origin has been read.
func (b *Backlog) Mark(o Origin, p Place) {
	b.changes = append(b.changes, func(tx *batch) {
		tx.mark(b.w.session, o, p)
		if tx.shared { // two homes may have one harness's files, and the other would not know of these turns in them
			tx.exec(`DELETE FROM bindings WHERE session = $1 AND harness = $2 AND home <> $3`, b.w.session, o.Harness, tx.home)
		}
	})
}

// Commit queues what has been added, to be stored all or not at all. Its last
// run must have ended. It fails if an earlier commit has, and [Writer.Flush]
// waits for this one.
func (b *Backlog) Commit() error {
	l, w := b.load, b.w
	b.load = load{}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.admit(l.bytes) {
		return cmp.Or(w.err, ErrFenced)
	}
	w.seq = b.seq
	w.push(&entry{change: func(tx *batch) { l.store(tx, w.session) }})
	return nil
}

func (l load) store(tx *batch, session string) {
	for _, e := range l.events {
		if e.err == nil && len(e.payload) > maxPayload {
			e.payload, e.err = tx.spool(&e.Event, e.payload)
		}
		tx.require(e.err == nil, e.err)
		tx.log(e.Event, e.payload)
	}
	for _, r := range l.runs {
		tx.exec(`INSERT INTO runs (session, id, harness, first_seq, last_seq, turn) VALUES ($1, $2, $3, $4, $5, $6)`,
			session, r.ID, r.Harness, r.FirstSeq, r.LastSeq, r.turn)
	}
	for _, text := range l.texts {
		tx.index(session, text)
	}
	if len(l.runs) > 0 {
		tx.exec(`UPDATE sessions SET updated = $2, title = COALESCE(NULLIF(title, ''), $3) WHERE id = $1`,
			session, time.Now().UnixMicro(), l.title)
	}
	for _, change := range l.changes {
		change(tx)
	}
}
