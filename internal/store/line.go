package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// Departure is the message that everyone hears when a process has been removed.
	Departure = "departure"

	clock = `(extract(epoch FROM clock_timestamp()) * 1e6)::BIGINT`
)

// A Line is a process's own connection to a shared database, for its heartbeat
// and for messages, neither of which may wait behind other work. It is not safe
// for concurrent use.
type Line struct{ conn *pgx.Conn }

// Listen opens a Line, which hears all that is sent from now on. It waits for no
// lock for longer than patience.
func (s *Store) Listen(ctx context.Context, patience time.Duration) (*Line, error) {
	conn, err := s.Dial(ctx)
	if err != nil {
		return nil, err
	}
	// A heartbeat need not wait for the disk: nobody expires for a lease after a restart.
	setup := fmt.Sprintf(`SET synchronous_commit = off; SET lock_timeout = %d; LISTEN reins`, max(patience.Milliseconds(), 1))
	if _, err := conn.Exec(ctx, setup); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return &Line{conn}, nil
}

// Close hangs up.
func (l *Line) Close(ctx context.Context) error { return l.conn.Close(ctx) }

// Broken reports whether an error has cost the connection.
func (l *Line) Broken() bool { return l.conn.IsClosed() }

// Send gives each message, of under 8000 bytes, to every Line.
func (l *Line) Send(ctx context.Context, messages []string) error {
	_, err := l.conn.Exec(ctx, `SELECT pg_notify('reins', m) FROM unnest($1::TEXT[]) m`, messages)
	return err
}

// Receive waits for a message. The Line outlasts ctx.
func (l *Line) Receive(ctx context.Context) (string, error) {
	n, err := l.conn.WaitForNotification(ctx)
	if n == nil {
		return "", err
	}
	return n.Payload, nil
}

// A Process is one that uses a shared database.
type Process struct {
	ID, Home string
	// Lease is how long it stays alive without a word.
	Lease time.Duration
}

// Join makes a process alive.
func (l *Line) Join(ctx context.Context, p Process) error {
	_, err := l.conn.Exec(ctx, `INSERT INTO processes VALUES ($1, $2, $3, $3::BIGINT + `+clock+`)`, p.ID, p.Home, p.Lease.Microseconds())
	return err
}

// Renew begins a process's lease anew, unless it has been removed.
func (l *Line) Renew(ctx context.Context, process string) (alive bool, err error) {
	tag, err := l.conn.Exec(ctx, `UPDATE processes SET expires = lease + `+clock+` WHERE id = $1`, process)
	return tag.RowsAffected() == 1, err
}

// Residents returns the processes of a home.
func (l *Line) Residents(ctx context.Context, home string) ([]string, error) {
	rows, _ := l.conn.Query(ctx, `SELECT id FROM processes WHERE home = $1`, home) // the rows have the error
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Evict removes the processes that are known to have ended, and those that have
// expired although the database has been up for long enough to hear from them.
func (l *Line) Evict(ctx context.Context, ended []string) error {
	_, err := l.conn.Exec(ctx, `WITH gone AS (DELETE FROM processes WHERE id IN (
			SELECT id FROM processes WHERE id = ANY($1)
			OR expires < `+clock+` AND pg_postmaster_start_time() + lease * INTERVAL '1 microsecond' < clock_timestamp()
			FOR UPDATE SKIP LOCKED
		) RETURNING id) SELECT pg_notify('reins', $2) FROM gone`, ended, Departure)
	return err
}
