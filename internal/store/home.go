package store

import (
	"context"
	"fmt"
)

// A Home is a data folder. Native sessions, checkpoints, worktrees and logins
// belong to one, and so a shared store keeps apart what it knows of them.
type Home struct{ ID, Host, Dir string }

func (h Home) String() string { return fmt.Sprintf("%s on %s", h.Dir, h.Host) }

// Settle says which home uses a shared store. It must come before any other use.
func (s *Store) Settle(ctx context.Context, h Home) error {
	s.home = h.ID
	if known, err := s.HomeOf(ctx, h.ID); err == nil && known == h {
		return nil
	}
	return s.write(ctx, func(tx *batch) {
		tx.exec(`INSERT INTO homes VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET host = $2, dir = $3`, h.ID, h.Host, h.Dir)
	})
}

// Home returns the id of the home that uses a shared store. It is empty for a home's own.
func (s *Store) Home() string { return s.home }

// HomeOf returns the home with that id.
func (s *Store) HomeOf(ctx context.Context, id string) (Home, error) {
	return first(all(ctx, s.db, func(h *Home) []any { return []any{&h.ID, &h.Host, &h.Dir} },
		`SELECT id, host, dir FROM homes WHERE id = $1`, id))
}

// Where names a home in a message.
func (s *Store) Where(ctx context.Context, id string) string {
	if h, err := s.HomeOf(ctx, id); err == nil {
		return fmt.Sprintf("the Reins home %s", h)
	}
	return "another Reins home"
}

// Inhabit makes this the home that last ran the session.
func (w *Writer) Inhabit() {
	w.do(0, func(tx *batch) {
		tx.exec(`UPDATE sessions SET home = $2 WHERE id = $1 AND home <> $2`, w.session, w.store.home)
	})
}

// A Remnant is what a home still has of a session that another has deleted: its
// folder, and its checkpoints in Repo unless that is empty.
type Remnant struct{ Session, Repo string }

// bequeath tells the other homes of a session that is about to be deleted.
func (b *batch) bequeath(session string) {
	if b.shared {
		b.exec(`INSERT INTO remains SELECT home, $1, repo FROM (
			SELECT home, repo FROM checkpoints WHERE session = $1 UNION SELECT home, '' FROM bindings WHERE session = $1
			UNION SELECT home, '' FROM sessions WHERE id = $1
		) AS places WHERE home <> $2 ON CONFLICT DO NOTHING`, session, b.home)
	}
}

// Remains returns this home's.
func (s *Store) Remains(ctx context.Context) ([]Remnant, error) {
	return all(ctx, s.db, func(r *Remnant) []any { return []any{&r.Session, &r.Repo} },
		`SELECT session, repo FROM remains WHERE home = $1`, s.home)
}

// Cleared forgets a remnant that has been removed.
func (s *Store) Cleared(ctx context.Context, r Remnant) error {
	return s.write(ctx, func(tx *batch) {
		tx.exec(`DELETE FROM remains WHERE home = $1 AND session = $2 AND repo = $3`, s.home, r.Session, r.Repo)
	})
}
