package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// patience is how long PostgreSQL may be away before reads and writes fail.
const patience = time.Minute

// ErrUnavailable means that PostgreSQL has been out of reach for too long to wait.
var ErrUnavailable = errors.New("the database is unavailable")

// An outage is shared by all callers, so that their waits do not add up.
type outage struct {
	patience time.Duration

	mu          sync.Mutex
	began, last time.Time
}

// failed notes a failure, and reports whether it is still worth waiting.
func (o *outage) failed() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := time.Now()
	if now.Sub(o.last) > o.patience { // nobody has looked, so it may be a new one
		o.began = now
	}
	o.last = now
	return now.Sub(o.began) < o.patience
}

func (o *outage) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.last = time.Time{}
}

// retry repeats try after a lost connection or a deadlock.
func (db *postgres) retry(ctx context.Context, try func(*pgx.Conn) error) error {
	began := time.Now()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		lost, err := db.attempt(ctx, try)
		switch {
		case err == nil || !lost && !conflicted(err):
			db.outage.end()
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case db.open.Err() != nil:
			return errors.New("the store is closed")
		case lost && !db.outage.failed(), time.Since(began) > db.outage.patience:
			return fmt.Errorf("%w: %w", ErrUnavailable, explain(db.pool.Config().ConnConfig, err))
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
		case <-db.open.Done():
		}
	}
}

func (db *postgres) attempt(ctx context.Context, try func(*pgx.Conn) error) (lost bool, _ error) {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return true, err
	}
	defer conn.Release()
	if err = try(conn.Conn()); sqlState(err) == pgerrcode.LockNotAvailable {
		_, _ = conn.Exec(ctx, endStalled, stall) // the next attempt tells whether it helped
	}
	return conn.Conn().IsClosed(), err
}

// endStalled ends the writes whose process has stopped halfway through sending
// them, which idle_in_transaction_session_timeout does not cover.
const endStalled = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
	WHERE datname = current_database() AND wait_event_type = 'Client' AND state_change < now() - $1::interval
	AND pid IN (SELECT pid FROM pg_locks WHERE relation = 'commits'::regclass AND mode = 'RowExclusiveLock')`

func conflicted(err error) bool {
	return pgerrcode.IsTransactionRollback(sqlState(err)) || sqlState(err) == pgerrcode.LockNotAvailable
}

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
