package store

import (
	"cmp"
	"context"
	"errors"
)

// ErrLapsed means that a process has lost its lease, and with it all that it held.
var ErrLapsed = errors.New("this process lost its lease on the database")

var errHeld = errors.New("the lock is held")

// Alive is a condition in SQL: that the process whose id is in that column is alive.
func Alive(column string) string {
	return `EXISTS (SELECT 1 FROM processes alive WHERE alive.id = ` + column + `)`
}

// Alive reports whether a process is alive. Once it is not, it never is again.
func (s *Store) Alive(ctx context.Context, process string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT `+Alive("$1"), process)
}

// A Term is the time for which a process holds what it has taken.
type Term interface {
	// Context ends with it.
	Context() context.Context
	Lapsed() bool
}

// Lease is [Store.Own] in a shared store. It returns no Writer while a process that
// is alive has the session, and its Writer stops when the term ends. Vacate gives
// the session up. It comes with an error too, if that leaves the outcome unknown.
func (s *Store) Lease(ctx context.Context, session, process string, term Term, committed func()) (
	_ *Writer, vacate func(context.Context) error, _ error,
) {
	type standing struct {
		epoch, seq int64
		owned      bool
	}
	for {
		was, err := first(all(ctx, s.db, func(v *standing) []any { return []any{&v.epoch, &v.seq, &v.owned} },
			`SELECT epoch, last_seq, `+Alive("s.owner")+` FROM sessions s WHERE id = $1`, session))
		if was.owned || err != nil {
			return nil, nil, err
		}
		vacate = func(ctx context.Context) error {
			return s.write(ctx, func(tx *batch) {
				tx.exec(`UPDATE sessions SET owner = '' WHERE id = $1 AND epoch = $2 AND owner = $3`, session, was.epoch+1, process)
			})
		}
		// Not in one statement: after waiting for the row, that would miss an owner who had only just joined.
		err = s.write(ctx, func(tx *batch) {
			tx.execOr(ErrFenced, `UPDATE sessions SET epoch = epoch + 1, owner = $4
				WHERE id = $1 AND epoch = $2 AND last_seq = $3 AND `+Alive("$4"), session, was.epoch, was.seq, process)
		})
		switch {
		case errors.Is(err, ErrFenced):
			if alive, err := s.Alive(ctx, process); !alive {
				return nil, nil, cmp.Or(err, ErrLapsed)
			}
			continue
		case err != nil:
			return nil, vacate, err
		}
		return s.newWriter(session, was.epoch+1, was.seq, term, committed), vacate, nil
	}
}

// Lock takes the lock of that name for a process, unless it is held.
func (s *Store) Lock(ctx context.Context, name, process, ticket string) (taken bool, err error) {
	if held, err := s.Locked(ctx, name); held || err != nil { // which spares the server a failed write
		return false, err
	}
	err = s.write(ctx, func(tx *batch) {
		tx.execOr(errHeld, `INSERT INTO locks SELECT $1, id, $3 FROM processes WHERE id = $2 ON CONFLICT DO NOTHING`, name, process, ticket)
	})
	if errors.Is(err, errHeld) {
		return false, nil
	}
	return err == nil, err
}

// Unlock gives up a lock, if it is held under that ticket.
func (s *Store) Unlock(ctx context.Context, name, ticket string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`DELETE FROM locks WHERE name = $1 AND ticket = $2`, name, ticket) })
}

// Locked reports whether a live process holds the lock of that name.
func (s *Store) Locked(ctx context.Context, name string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM locks WHERE name = $1)`, name)
}

// Stranded returns the sessions with a run whose submitter, or whose owner, is no longer alive.
func (s *Store) Stranded(ctx context.Context) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT DISTINCT s.id FROM queue q JOIN sessions s ON s.id = q.session
		WHERE NOT `+Alive("q.client")+` OR s.owner <> '' AND NOT `+Alive("s.owner"))
}
