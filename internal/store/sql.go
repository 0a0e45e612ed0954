package store

import (
	"context"
	"errors"
)

// A statement is SQL with its arguments.
type statement struct {
	sql  string
	args []any
}

type querier interface {
	query(ctx context.Context, s statement, fields []any, more func() bool) error
}

// A database is SQLite or PostgreSQL.
type database interface {
	querier
	// exec runs a statement outside any transaction.
	exec(ctx context.Context, query string, args ...any) error
	write(ctx context.Context, fill func(*batch)) error
	Close() error
}

type transaction interface {
	querier
	// send may put s off until a result is needed. If unchanged is not nil, it is
	// the transaction's error when s changes no row.
	send(ctx context.Context, s statement, unchanged error) error
	count(ctx context.Context, s statement) (int64, error)
}

// A batch is a transaction that skips every statement after its first error.
type batch struct {
	ctx context.Context
	tx  transaction
	err error
	// shared is set on PostgreSQL, where other transactions run meanwhile.
	shared bool
	home   string
}

func (b *batch) exec(query string, args ...any) { b.execOr(nil, query, args...) }

// execOr fails the batch with unchanged if the statement changes no row. The
// statement has no RETURNING.
func (b *batch) execOr(unchanged error, query string, args ...any) {
	if b.err == nil {
		b.err = b.tx.send(b.ctx, statement{query, args}, unchanged)
	}
}

// count returns the number of rows that the statement changed, at the cost of a round trip.
func (b *batch) count(query string, args ...any) (changed int64) {
	if b.err == nil {
		changed, b.err = b.tx.count(b.ctx, statement{query, args})
	}
	return changed
}

// lock waits for any other transaction that has locked key.
func (b *batch) lock(key string) {
	if b.shared {
		b.exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "reins "+key)
	}
}

// lockSession waits for any other transaction that writes to a session.
func (b *batch) lockSession(id string) {
	if b.shared {
		b.exec(`SELECT FROM sessions WHERE id = $1 FOR NO KEY UPDATE`, id)
	}
}

// require fails the batch with err unless ok.
func (b *batch) require(ok bool, err error) {
	if b.err == nil && !ok {
		b.err = err
	}
}

// write commits all that fill does, or none of it. It may call fill again after
// an attempt that has left nothing. Once begun, a write is seen through whatever
// becomes of ctx, so that its outcome is known.
func (s *Store) write(ctx context.Context, fill func(*batch)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.db.write(ctx, func(tx *batch) {
		tx.home = s.home
		fill(tx)
	})
}

// all returns a value for each row, scanned into the places that fields names.
func all[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var values []T
	var value T
	err := each(ctx, q, fields(&value), func() bool {
		values = append(values, value)
		return true
	}, query, args...)
	return values, err
}

// each scans every row into fields, for as long as more returns true.
func each(ctx context.Context, q querier, fields []any, more func() bool, query string, args ...any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return q.query(ctx, statement{query, args}, fields, more)
}

// column is the fields function of a query with a single column.
func column[T any](value *T) []any { return []any{value} }

// one returns the single value that a query yields, or [ErrNotFound].
func one[T any](ctx context.Context, q querier, query string, args ...any) (T, error) {
	return first(all(ctx, q, column[T], query, args...))
}

func first[T any](values []T, err error) (T, error) {
	if len(values) == 0 {
		var zero T
		if err == nil {
			err = ErrNotFound
		}
		return zero, err
	}
	return values[0], err
}

// optional turns [ErrNotFound] into the zero value.
func optional[T any](value T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return value, err
}
