package store

import (
	"context"
	"errors"
)

// Stop is how firmly a run has been told to end.
type Stop int

// The ways to stop a run. The zero value lets it go on.
const (
	Interrupt Stop = iota + 1
	Kill
)

// An Entry is a run that has been submitted and has not ended.
type Entry struct {
	Run string
	// Client is the process that submitted it.
	Client string
	// Steers names the run that this one would rather be a message in.
	Steers     string
	Stop       Stop
	StopReason string
	// FirstSeq is zero until the run has started.
	FirstSeq int64
}

// ErrRepeated means that a run has been enqueued under the key already.
var ErrRepeated = errors.New("the key has been used")

// A Parcel is what goes into the store with an entry.
type Parcel struct {
	Submission string
	Blobs      map[string][]byte
	// Key, unless empty, can be used once in a session. Digest is kept with it.
	Key, Digest string
}

// Enqueue puts a run last in a session's queue.
func (s *Store) Enqueue(ctx context.Context, session string, e Entry, p Parcel) error {
	return s.write(ctx, func(tx *batch) {
		tx.lockSession(session)
		tx.execOr(ErrNotFound, `INSERT INTO queue (session, run, position, client, steers, submission)
			SELECT id, $2, (SELECT COALESCE(MAX(position), 0) + 1 FROM queue WHERE session = $1), $3, $4, $5
			FROM sessions WHERE id = $1`, session, e.Run, e.Client, e.Steers, p.Submission)
		if p.Key != "" {
			tx.execOr(ErrRepeated, `INSERT INTO submits VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				session, p.Key, p.Digest, e.Run)
		}
		for id, data := range p.Blobs {
			tx.putBlob(session, id, data)
		}
	})
}

// A Receipt is what is kept of a [Parcel] that had a key.
type Receipt struct{ Run, Digest string }

// Receipt returns that of a key.
func (s *Store) Receipt(ctx context.Context, session, key string) (Receipt, error) {
	return first(all(ctx, s.db, func(r *Receipt) []any { return []any{&r.Run, &r.Digest} },
		`SELECT run, digest FROM submits WHERE session = $1 AND key = $2`, session, key))
}

// Queue returns a session's entries in order.
func (s *Store) Queue(ctx context.Context, session string) ([]Entry, error) {
	return all(ctx, s.db, func(e *Entry) []any {
		return []any{&e.Run, &e.Client, &e.Steers, &e.Stop, &e.StopReason, &e.FirstSeq}
	}, `SELECT run, client, steers, stop, stop_reason, COALESCE(first_seq, 0)
		FROM queue q LEFT JOIN runs r ON r.session = q.session AND r.id = q.run
		WHERE q.session = $1 ORDER BY position`, session)
}

// Submission returns what was enqueued with a run that has not ended.
func (s *Store) Submission(ctx context.Context, session, run string) (string, error) {
	return one[string](ctx, s.db, `SELECT submission FROM queue WHERE session = $1 AND run = $2`, session, run)
}

// Stop tells a run to end. It does nothing to one that has.
func (s *Store) Stop(ctx context.Context, session, run string, how Stop, reason string) error {
	return s.write(ctx, func(tx *batch) {
		tx.exec(`UPDATE queue SET stop = $3, stop_reason = $4 WHERE session = $1 AND run = $2 AND stop < $3`,
			session, run, how, reason)
	})
}

// Steered settles an entry that wanted to steer. If it was delivered it leaves
// the queue; if not, it waits its turn as an ordinary run.
func (w *Writer) Steered(run string, delivered bool) {
	query := `UPDATE queue SET steers = '' WHERE session = $1 AND run = $2`
	if delivered {
		query = `DELETE FROM queue WHERE session = $1 AND run = $2`
	}
	w.do(0, func(tx *batch) { tx.exec(query, w.session, run) })
}
