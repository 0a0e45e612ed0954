package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
)

// maxStatements is well over the fixed queries, and bounds those that are put together.
const maxStatements = 256

// sqlite keeps its queries prepared, as parsing one takes longer than running it.
type sqlite struct {
	*sql.DB
	path       string
	lockout    lockout
	statements sync.Map // by their text
	count      atomic.Int32
	writer     sqliteWriter
}

// Open opens the SQLite database at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	// SQLite would create it readable by all. Its side files copy this mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	source := url.URL{
		Scheme: "file",
		Path:   "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(1)&_pragma=wal_autocheckpoint(4000)",
			busyTime.Milliseconds()),
	}
	pool, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	const connections = 5 // of which the writer keeps one
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	db := &sqlite{DB: pool, path: path}
	if err := db.migrate(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return &Store{db: db}, nil
}

func (db *sqlite) migrate(ctx context.Context, path string) error {
	pending := func(q querier) (string, int, error) {
		applied, err := one[int](ctx, q, "PRAGMA user_version")
		if err != nil {
			return "", 0, err
		}
		return migration("sqlite", applied)
	}
	var applied int
	if err := db.patiently(ctx, func() (err error) {
		applied, err = FileVersion(ctx, db.DB, path, latestVersion())
		return err
	}); err != nil || applied == latestVersion() {
		return err
	}

	// SQLite does not wait its turn to change the journal mode.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := db.exec(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.write(ctx, func(tx *batch) {
		script, latest, err := pending(tx.tx)
		tx.require(err == nil, err)
		tx.exec(fmt.Sprintf("%sPRAGMA user_version = %d", script, latest))
	})
}

func (db *sqlite) exec(ctx context.Context, query string, args ...any) error {
	return db.patiently(ctx, func() error {
		_, err := db.ExecContext(ctx, query, args...)
		return err
	})
}

func (db *sqlite) query(ctx context.Context, s statement, fields []any, more func() bool) error {
	var rows *sql.Rows
	if err := db.patiently(ctx, func() (err error) {
		// Queries are short, and watching for a cancel costs each two goroutines.
		rows, err = db.rows(context.WithoutCancel(ctx), s) //nolint:rowserrcheck // scanRows does
		return err
	}); err != nil {
		return err
	}
	return db.explain(scanRows(rows, fields, more))
}

func (db *sqlite) rows(ctx context.Context, s statement) (*sql.Rows, error) {
	kept, ok := db.statements.Load(s.sql)
	if !ok {
		if db.count.Load() >= maxStatements {
			return db.QueryContext(ctx, s.sql, s.args...)
		}
		prepared, err := db.PrepareContext(ctx, s.sql) // the database closes it
		if err != nil {
			return nil, err
		}
		db.count.Add(1)
		kept, _ = db.statements.LoadOrStore(s.sql, prepared)
	}
	return kept.(*sql.Stmt).QueryContext(ctx, s.args...)
}

func scanRows(rows *sql.Rows, fields []any, more func() bool) error {
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if !more() {
			break
		}
	}
	return rows.Err()
}

func (db *sqlite) Close() error { return errors.Join(db.writer.close(), db.DB.Close()) }

// A snapshot is a transaction that only reads.
type snapshot struct{ *sql.Tx }

func (tx snapshot) query(ctx context.Context, s statement, fields []any, more func() bool) error {
	rows, err := tx.QueryContext(context.WithoutCancel(ctx), s.sql, s.args...)
	if err != nil {
		return err
	}
	return scanRows(rows, fields, more)
}
