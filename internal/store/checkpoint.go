package store

import (
	"context"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/wire"
)

// A Checkpoint is what a run, or an undo, did to the files of a checkout.
type Checkpoint struct {
	// Position counts from 1 in a session.
	Position int64
	// Run is empty for an undo.
	Run string
	// Seq is that of the run's first event, or of the undo's once it is logged.
	Seq            int64
	Repo, Checkout string
	// Home has its files. The store sets it.
	Home  string
	Began int64
	// All is the whole checkout, which has no After until the run has ended.
	// Changed is only the files that changed, and is zero if none did.
	All, Changed Sides

	restored string
}

// Sides are the states before and after a change.
type Sides struct{ Before, After checkpoint.State }

// Restored returns an undo's event.
func (c Checkpoint) Restored() (restored event.FilesRestored, err error) {
	err = wire.Unmarshal([]byte(c.restored), &restored)
	return restored, err
}

const selectCheckpoints = `SELECT position, run, seq, repo, checkout, home, began,
	all_before, all_after, changed_before, changed_after, restored FROM checkpoints WHERE session = $1 `

func (c *Checkpoint) fields() []any {
	return []any{
		&c.Position, &c.Run, &c.Seq, &c.Repo, &c.Checkout, &c.Home, &c.Began,
		&c.All.Before, &c.All.After, &c.Changed.Before, &c.Changed.After, &c.restored,
	}
}

// Checkpoints returns a session's, in order.
func (s *Store) Checkpoints(ctx context.Context, session string) ([]Checkpoint, error) {
	return all(ctx, s.db, (*Checkpoint).fields, selectCheckpoints+`ORDER BY position`, session)
}

// Checkpoint returns that of a run.
func (s *Store) Checkpoint(ctx context.Context, session, run string) (Checkpoint, error) {
	return first(all(ctx, s.db, (*Checkpoint).fields, selectCheckpoints+`AND run = $2`, session, run))
}

// Undos returns a session's undos after a Seq, and those not yet logged.
func (s *Store) Undos(ctx context.Context, session string, after int64) ([]Checkpoint, error) {
	return all(ctx, s.db, (*Checkpoint).fields, selectCheckpoints+
		`AND run = '' AND (seq > $2 OR seq = 0) ORDER BY position`, session, after)
}

// UnloggedUndos returns those that wait for [Writer.LogUndo].
func (s *Store) UnloggedUndos(ctx context.Context, session string) ([]Checkpoint, error) {
	return all(ctx, s.db, (*Checkpoint).fields, selectCheckpoints+`AND run = '' AND seq = 0 ORDER BY position`, session)
}

func (b *batch) addCheckpoint(session string, c Checkpoint, ended int64) {
	b.exec(`INSERT INTO checkpoints
		SELECT $1, COALESCE(MAX(position), 0) + 1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13 FROM checkpoints WHERE session = $1`,
		session, c.Run, c.Seq, c.Repo, c.Checkout, time.Now().UnixMicro(), ended,
		c.All.Before, c.All.After, c.Changed.Before, c.Changed.After, c.restored, b.home)
}

// OpenCheckpoint stores the state in which a run finds the files.
func (w *Writer) OpenCheckpoint(c Checkpoint) {
	w.do(0, func(tx *batch) { tx.addCheckpoint(w.session, c, 0) })
}

// CloseCheckpoint stores how the run left them.
func (w *Writer) CloseCheckpoint(c Checkpoint) {
	w.do(0, func(tx *batch) {
		tx.exec(`UPDATE checkpoints SET ended = $3, all_after = $4, changed_before = $5, changed_after = $6
			WHERE session = $1 AND position = $2`,
			w.session, c.Position, time.Now().UnixMicro(), c.All.After, c.Changed.Before, c.Changed.After)
	})
}

// AddUndo stores an undo, for the session's owner to log.
func (s *Store) AddUndo(ctx context.Context, session string, c Checkpoint, restored event.FilesRestored) error {
	text, err := wire.Marshal(restored)
	if err != nil {
		return err
	}
	c.restored = string(text)
	return s.write(ctx, func(tx *batch) {
		tx.lockSession(session)
		tx.addCheckpoint(session, c, time.Now().UnixMicro())
	})
}

// LogUndo appends an undo's event.
func (w *Writer) LogUndo(c Checkpoint) error {
	restored, err := c.Restored()
	if err != nil {
		return err
	}
	seq := w.Append(event.Event{Data: restored})
	w.do(0, func(tx *batch) {
		tx.exec(`UPDATE checkpoints SET seq = $3 WHERE session = $1 AND position = $2`, w.session, c.Position, seq)
	})
	return nil
}

// Overlapping returns the other sessions that have worked in c's checkout since c began.
func (s *Store) Overlapping(ctx context.Context, session string, c Checkpoint) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT DISTINCT session FROM (
			SELECT session, checkout, home FROM checkpoints WHERE repo = $2 AND ended > $4 AND changed_after <> ''
			UNION ALL SELECT session, checkout, home FROM checkpoints c WHERE repo = $2 AND ended = 0
				AND EXISTS (SELECT 1 FROM queue q WHERE q.session = c.session AND q.run = c.run)
		) AS others WHERE checkout = $3 AND home = $5 AND session <> $1
		ORDER BY session`, session, c.Repo, c.Checkout, c.Began, s.home)
}

// CheckpointRepos returns the repositories in which a session or its subagents have checkpoints.
func (s *Store) CheckpointRepos(ctx context.Context, session string) ([]string, error) {
	return all(ctx, s.db, column[string], `WITH RECURSIVE tree (id) AS (
			SELECT id FROM sessions WHERE id = $1 UNION SELECT s.id FROM sessions s JOIN tree ON s.parent = tree.id
		) SELECT DISTINCT repo FROM checkpoints WHERE session IN (SELECT id FROM tree)`, session)
}

// States returns those of a repository that any session holds.
func (s *Store) States(ctx context.Context, repo string) ([]checkpoint.State, error) {
	return all(ctx, s.db, column[checkpoint.State], `SELECT state FROM (
			SELECT all_before AS state FROM checkpoints WHERE repo = $1 UNION SELECT all_after FROM checkpoints WHERE repo = $1 UNION
			SELECT changed_before FROM checkpoints WHERE repo = $1 UNION SELECT changed_after FROM checkpoints WHERE repo = $1
		) AS states WHERE state <> ''`, repo)
}

// forkCheckpoints gives a fork the checkpoints of the events up to end.
func (b *batch) forkCheckpoints(parent, fork string, end int64) {
	b.exec(`INSERT INTO checkpoints SELECT $2, position, run, seq, repo, checkout, began, ended,
		all_before, all_after, changed_before, changed_after, restored, home
		FROM checkpoints WHERE session = $1 AND seq BETWEEN 1 AND $3`, parent, fork, end)
}
