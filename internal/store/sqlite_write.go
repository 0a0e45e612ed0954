package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"
)

// checkpointBytes is roughly how much is written before the WAL is copied into the
// database. That waits for the disk, so it is done beside the commits, and leaves
// little for SQLite's own checkpoint, which is part of one.
const checkpointBytes = 3 << 20

// A sqliteWriter is the one connection on which a process writes. Its statements
// stay prepared and its pages cached from one transaction to the next.
type sqliteWriter struct {
	// mu queues this process's writers, whom SQLite would put to sleep.
	mu       sync.Mutex
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// written is an estimate of the bytes since the last checkpoint.
	written int

	// busyAside is held by the work that goes on beside the commits.
	busyAside sync.Mutex
}

func (db *sqlite) write(ctx context.Context, fill func(*batch)) error {
	return db.patiently(ctx, func() error { return db.tryWrite(context.WithoutCancel(ctx), fill) })
}

func (db *sqlite) tryWrite(ctx context.Context, fill func(*batch)) (err error) {
	w := &db.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn == nil {
		if w.conn, err = db.Conn(ctx); err != nil {
			return err
		}
		w.prepared = map[string]*sql.Stmt{}
		// Readers now need another connection, which can open while this commit waits for the disk.
		w.aside(func() { _ = db.PingContext(ctx) })
	}
	if err := w.transact(ctx, fill); err != nil {
		return err
	}
	db.lockout.end()
	if w.written > checkpointBytes && db.checkpoint() {
		w.written = 0
	}
	return nil
}

// Fold begins the copying of SQLite's WAL that Close would wait for, so that the
// caller can do other work meanwhile.
func (s *Store) Fold() {
	if db, ok := s.db.(*sqlite); ok {
		db.checkpoint()
	}
}

// checkpoint reports whether it has begun one. If that fails, a later one does its work.
func (db *sqlite) checkpoint() bool {
	return db.writer.aside(func() { _ = db.exec(context.Background(), `PRAGMA wal_checkpoint(PASSIVE)`) })
}

// aside begins work that can be done without, unless other such work is going on.
func (w *sqliteWriter) aside(work func()) bool {
	if !w.busyAside.TryLock() {
		return false
	}
	go func() {
		defer w.busyAside.Unlock()
		work()
	}()
	return true
}

func (w *sqliteWriter) transact(ctx context.Context, fill func(*batch)) error {
	b := batch{ctx: ctx, tx: w}
	if b.exec(`BEGIN IMMEDIATE`); b.err != nil {
		return b.err
	}
	committed := false
	defer func() {
		if !committed {
			_, _ = w.count(ctx, statement{sql: `ROLLBACK`}) // the first error says more, and may have done it
		}
	}()
	fill(&b)
	b.exec(`COMMIT`)
	committed = b.err == nil
	return b.err
}

func (w *sqliteWriter) prepare(ctx context.Context, query string) (*sql.Stmt, error) {
	if kept, ok := w.prepared[query]; ok {
		return kept, nil
	}
	if len(w.prepared) >= maxStatements {
		w.forget()
	}
	prepared, err := w.conn.PrepareContext(ctx, query)
	if err == nil {
		w.prepared[query] = prepared
	}
	return prepared, err
}

func (w *sqliteWriter) forget() {
	for _, prepared := range w.prepared {
		_ = prepared.Close() // it can only repeat the error of its last use
	}
	clear(w.prepared)
}

func (w *sqliteWriter) query(ctx context.Context, s statement, fields []any, more func() bool) error {
	ctx = context.WithoutCancel(ctx)
	prepared, err := w.prepare(ctx, s.sql)
	if err != nil {
		return err
	}
	rows, err := prepared.QueryContext(ctx, s.args...)
	if err != nil {
		return err
	}
	return scanRows(rows, fields, more)
}

func (w *sqliteWriter) send(ctx context.Context, s statement, unchanged error) error {
	changed, err := w.count(ctx, s)
	if err == nil && changed == 0 {
		return unchanged
	}
	return err
}

func (w *sqliteWriter) count(ctx context.Context, s statement) (int64, error) {
	prepared, err := w.prepare(ctx, s.sql)
	if err != nil {
		return 0, err
	}
	w.written += s.weight()
	result, err := prepared.ExecContext(ctx, s.args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// weight guesses what s adds to the WAL: a page, and its values.
func (s statement) weight() int {
	bytes := 4096
	for _, arg := range s.args {
		switch value := arg.(type) {
		case string:
			bytes += len(value)
		case []byte:
			bytes += len(value)
		}
	}
	return bytes
}

// close leaves the connection in place, so that later writes fail on it.
func (w *sqliteWriter) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.busyAside.Lock()
	defer w.busyAside.Unlock()
	if w.conn == nil {
		return nil
	}
	w.forget()
	if err := w.conn.Close(); !errors.Is(err, sql.ErrConnDone) {
		return err
	}
	return nil
}
