package store

import (
	"context"
	"database/sql"
	"errors"
)

// A batch is a transaction that skips every statement after its first error.
type batch struct {
	ctx context.Context
	tx  *sql.Tx
	err error
}

// exec returns the number of rows that the statement changed.
func (b *batch) exec(query string, args ...any) (changed int64) {
	if b.err != nil {
		return 0
	}
	var result sql.Result
	if result, b.err = b.tx.ExecContext(b.ctx, query, args...); b.err == nil {
		changed, b.err = result.RowsAffected()
	}
	return changed
}

// require fails the batch with err unless ok.
func (b *batch) require(ok bool, err error) {
	if b.err == nil && !ok {
		b.err = err
	}
}

// write commits all that fill does, or none of it.
func (s *Store) write(ctx context.Context, fill func(*batch)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once begun, a write is seen through, so that its outcome is known.
	ctx = context.WithoutCancel(ctx)
	s.writing.Lock()
	defer s.writing.Unlock()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	b := batch{ctx: ctx, tx: tx}
	if fill(&b); b.err != nil {
		_ = tx.Rollback() // the first error says more
		return b.err
	}
	return tx.Commit()
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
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
	// Queries are short, and watching for a cancel costs each two goroutines.
	rows, err := q.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return err
	}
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
