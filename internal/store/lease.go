package store

import (
	"context"
	"errors"
)

// ErrLapsed means that a process has lost its lease, and with it all that it held.
var ErrLapsed = errors.New("this process lost its lease on the database")

// Alive is a condition in SQL: that the process whose id is in that column is alive.
func Alive(column string) string {
	return `EXISTS (SELECT 1 FROM processes alive WHERE alive.id = ` + column + `)`
}

// Alive reports whether a process is alive. Once it is not, it never is again.
func (s *Store) Alive(ctx context.Context, process string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT `+Alive("$1"), process)
}

// Lock takes the lock of that name for a process, unless it is held under another ticket.
func (s *Store) Lock(ctx context.Context, name, process, ticket string) (taken bool, err error) {
	err = s.write(ctx, func(tx *batch) {
		taken = tx.count(`INSERT INTO locks SELECT $1, id, $3 FROM processes WHERE id = $2
			ON CONFLICT (name) DO UPDATE SET ticket = $3 WHERE locks.ticket = $3`, name, process, ticket) == 1
	})
	return taken && err == nil, err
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
