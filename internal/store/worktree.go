package store

import (
	"context"
	"path/filepath"
)

// A Worktree is the record of a session's own git worktree. Its Path is empty
// if there is none.
type Worktree struct {
	Path, Branch string
	// Head is the commit at which the branch began, if there was one.
	Head string
	// Checkout is the top of what it is a copy of, which may be another worktree.
	Checkout string
	// Project is the top of the user's checkout, and Folder the workspace there.
	Project, Folder string
	Discarded       bool
	// Renewed is when it was last made anew after a discard.
	Renewed int64
	// Home is the one that made it. The store sets it.
	Home string
}

// worktreeColumns suit an outer join.
const worktreeColumns = `COALESCE(w.path, ''), COALESCE(w.branch, ''), COALESCE(w.head, ''), COALESCE(w.checkout, ''),
	COALESCE(w.project, ''), COALESCE(w.folder, ''), COALESCE(w.discarded, FALSE), COALESCE(w.renewed, 0), COALESCE(w.home, '')`

func (w *Worktree) fields() []any {
	return []any{&w.Path, &w.Branch, &w.Head, &w.Checkout, &w.Project, &w.Folder, &w.Discarded, &w.Renewed, &w.Home}
}

// SetWorktree records a session's worktree.
func (s *Store) SetWorktree(ctx context.Context, session string, w Worktree) error {
	return s.write(ctx, func(tx *batch) {
		tx.setWorktree(session, w)
		tx.edited(session)
	})
}

func (b *batch) setWorktree(session string, w Worktree) {
	if w.Path == "" {
		return
	}
	b.exec(`INSERT INTO worktrees VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (session) DO UPDATE
		SET branch = excluded.branch, head = excluded.head, discarded = excluded.discarded, renewed = excluded.renewed, home = excluded.home`,
		session, w.Path, w.Branch, w.Head, w.Checkout, w.Project, w.Folder, w.Discarded, w.Renewed, b.home)
}

// WorktreeAt returns the worktree whose top is path, or the zero Worktree.
func (s *Store) WorktreeAt(ctx context.Context, path string) (Worktree, error) {
	return optional(first(all(ctx, s.db, (*Worktree).fields, `SELECT `+worktreeColumns+` FROM worktrees w WHERE path = $1`, path)))
}

// BusyIn reports whether a session that works in or below dir has a run that has not ended.
func (s *Store) BusyIn(ctx context.Context, dir string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM queue JOIN sessions s ON s.id = queue.session
		WHERE dir = $1 OR substr(dir, 1, length($2)) = $2)`, dir, dir+string(filepath.Separator))
}
