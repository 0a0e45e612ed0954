package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"
)

var (
	// ErrNameTaken means that another session has the name.
	ErrNameTaken = errors.New("the name is taken")
	// ErrBusy means that the session has a run that has not ended.
	ErrBusy = errors.New("a run has not ended")
)

// A Session is the record of one conversation.
type Session struct {
	ID, Name, Dir string
	// Title is the start of the first prompt.
	Title string
	// Settings are the caller's, as JSON.
	Settings   string
	ForkedFrom string
	Group      string
	// Memo is written with the record, and read only by [Store.Memo].
	Memo []byte
	// Parent is set for the session of a subagent, whose name there is Agent.
	Parent, Agent    string
	Created, Updated int64
	LastSeq          int64
	// Busy is set while a run is queued or running, and Asking while a request waits.
	Busy, Asking bool
	Worktree     Worktree
	// Home is the one that last ran it, or else made it, and Owner the live process
	// that has its lease, if any. Both are empty unless the store is shared.
	Home, Owner string
	// Node names the server of that home, if there is one.
	Node string
}

func (s *Store) selectSessions() string {
	const before = `SELECT id, COALESCE(name, ''), dir, title, settings, forked_from, created, updated, last_seq,
		COALESCE(parent, ''), agent, group_name, s.home, `
	const after = `,
		EXISTS (SELECT 1 FROM queue WHERE session = s.id),
		EXISTS (SELECT 1 FROM requests WHERE session = s.id AND decision = ''),
		` + worktreeColumns + ` FROM sessions s LEFT JOIN worktrees w ON w.session = s.id `
	if s.Shared() {
		return before + `COALESCE((SELECT id FROM processes p WHERE p.id = s.owner), ''), ` + nodeOfSession + after
	}
	return before + `'', ''` + after
}

func (s *Session) fields() []any {
	return append([]any{
		&s.ID, &s.Name, &s.Dir, &s.Title, &s.Settings, &s.ForkedFrom,
		&s.Created, &s.Updated, &s.LastSeq, &s.Parent, &s.Agent, &s.Group, &s.Home, &s.Owner, &s.Node, &s.Busy, &s.Asking,
	}, s.Worktree.fields()...)
}

// Create adds an empty session with that ID, Name, Dir, Settings, Group, Memo, Parent, Agent and Worktree.
func (s *Store) Create(ctx context.Context, session Session) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNameTaken, `INSERT INTO sessions (id, name, dir, settings, created, updated, parent, agent, group_name, home)
			VALUES ($1, NULLIF($2, ''), $3, $4, $5, $5, NULLIF($6, ''), $7, $8, $9) ON CONFLICT DO NOTHING`,
			session.ID, session.Name, session.Dir, session.Settings, time.Now().UnixMicro(),
			session.Parent, session.Agent, session.Group, s.home)
		if len(session.Memo) > 0 {
			tx.exec(`INSERT INTO memos VALUES ($1, $2)`, session.ID, session.Memo)
		}
		tx.setWorktree(session.ID, session.Worktree)
	})
}

// Finished returns the Seq up to which every run of a session has ended.
func (s *Store) Finished(ctx context.Context, session string) (int64, error) {
	return one[int64](ctx, s.db, `SELECT COALESCE(
		(SELECT MIN(first_seq - 1) FROM runs WHERE session = $1 AND last_seq = 0), last_seq)
		FROM sessions WHERE id = $1`, session)
}

// Enclosing returns the Seq with which the last of the runs begun by seq ended.
func (s *Store) Enclosing(ctx context.Context, session string, seq int64) (int64, error) {
	return one[int64](ctx, s.db, `SELECT MAX(last_seq) FROM runs WHERE session = $1 AND first_seq <= $2`, session, seq)
}

// Fork adds a session with that ID, Name, Dir, Group and Worktree, which is a copy of
// the one it is ForkedFrom up to its LastSeq.
func (s *Store) Fork(ctx context.Context, fork Session) error {
	parent, id, end := fork.ForkedFrom, fork.ID, fork.LastSeq
	return s.write(ctx, func(tx *batch) {
		tx.lockSession(parent)
		var dir string
		dir, tx.err = one[string](ctx, tx.tx, `SELECT dir FROM sessions WHERE id = $1`, parent)
		tx.execOr(ErrNameTaken, `INSERT INTO sessions (id, name, dir, title, settings, forked_from, created, updated, last_seq, group_name, home)
			SELECT $2, NULLIF($3, ''), $6, title, settings, id, $4, $4, $5, $7, CASE dir WHEN $6 THEN home ELSE $8 END FROM sessions WHERE id = $1
			ON CONFLICT DO NOTHING`, parent, id, fork.Name, time.Now().UnixMicro(), end, fork.Dir, fork.Group, s.home)
		tx.setWorktree(id, fork.Worktree)
		tx.exec(`INSERT INTO events SELECT $2, seq, time, type, run, harness, model, blob, data, parent_session, parent_run, path
			FROM events WHERE session = $1 AND seq <= $3`, parent, id, end)
		tx.exec(`INSERT INTO runs SELECT $2, id, harness, first_seq, last_seq, turn
			FROM runs WHERE session = $1 AND first_seq <= $3`, parent, id, end)
		tx.exec(`INSERT INTO blobs SELECT $2, id, part, data FROM blobs WHERE session = $1`, parent, id)
		tx.exec(`INSERT INTO grants SELECT $2, rule FROM grants WHERE holder = $1`, parent, id)
		tx.forkTexts(parent, id)
		tx.forkUnindexed(parent, id)
		tx.exec(`INSERT INTO commands SELECT $2, harness, list FROM commands WHERE session = $1`, parent, id)
		tx.forkCheckpoints(parent, id, end)
		if fork.Dir == dir { // a native session belongs to its folder
			tx.forkBindings(parent, id, end)
		}
		// A later turn that a binding does not count, as after a crash, may be in its native session all the same.
		tx.exec(`DELETE FROM bindings WHERE session = $2 AND harness IN (SELECT harness FROM runs WHERE session = $1 AND first_seq > $3)`,
			parent, id, end)
	})
}

// Session returns the session with that id or name.
func (s *Store) Session(ctx context.Context, ref string) (Session, error) {
	return first(all(ctx, s.db, (*Session).fields, s.selectSessions()+`WHERE id = $1 OR name = $1`, ref))
}

// Memo returns a session's memo, which may be empty.
func (s *Store) Memo(ctx context.Context, session string) ([]byte, error) {
	return one[[]byte](ctx, s.db, `SELECT data FROM sessions LEFT JOIN memos ON session = id WHERE id = $1`, session)
}

// Child returns the session of one of a session's own subagents.
func (s *Store) Child(ctx context.Context, parent, agent string) (Session, error) {
	return first(all(ctx, s.db, (*Session).fields, s.selectSessions()+`WHERE parent = $1 AND agent = $2`, parent, agent))
}

// Children returns the sessions of a session's own subagents, oldest first.
func (s *Store) Children(ctx context.Context, parent string) ([]Session, error) {
	return all(ctx, s.db, (*Session).fields, s.selectSessions()+`WHERE parent = $1 ORDER BY created`, parent)
}

// LastSeq returns the Seq of a session's latest event.
func (s *Store) LastSeq(ctx context.Context, session string) (int64, error) {
	return one[int64](ctx, s.db, `SELECT last_seq FROM sessions WHERE id = $1`, session)
}

// Configure replaces a session's settings, if they are still the old ones.
func (s *Store) Configure(ctx context.Context, session, old, settings string) (swapped bool, err error) {
	err = s.write(ctx, func(tx *batch) {
		swapped = tx.count(`UPDATE sessions SET settings = $3 WHERE id = $1 AND settings = $2`, session, old, settings) == 1
		tx.edited(session)
	})
	return swapped, err
}

// Rename gives a session a name, or none.
func (s *Store) Rename(ctx context.Context, session, name string) error {
	err := s.write(ctx, func(tx *batch) {
		var taken bool
		taken, tx.err = one[bool](ctx, tx.tx, `SELECT EXISTS (SELECT 1 FROM sessions WHERE name = $2 AND id <> $1)`, session, name)
		tx.require(!taken, ErrNameTaken)
		tx.execOr(ErrNotFound, `UPDATE sessions SET name = NULLIF($2, '') WHERE id = $1`, session, name)
		tx.edited(session)
	})
	if sqlState(err) == pgerrcode.UniqueViolation { // it was taken meanwhile
		return ErrNameTaken
	}
	return err
}

// lockTree returns the sessions that have id in a column, each followed by its
// subagents'. Nothing can be added to them meanwhile.
func (b *batch) lockTree(key, id string) (tree []string) {
	query := `SELECT id FROM sessions WHERE ` + key + ` = $1`
	if b.shared {
		query += ` FOR UPDATE`
	}
	found, err := all(b.ctx, b.tx, column[string], query, id)
	b.require(err == nil, err)
	for _, id := range found {
		tree = append(append(tree, id), b.lockTree("parent", id)...)
	}
	return tree
}

// Delete removes an idle session with its subagents' and all that belongs to
// them. It returns their ids.
func (s *Store) Delete(ctx context.Context, session string) (deleted []string, err error) {
	err = s.write(ctx, func(tx *batch) {
		deleted = tx.lockTree("id", session)
		tx.require(len(deleted) > 0, ErrNotFound)
		for _, id := range deleted {
			busy, err := one[bool](ctx, tx.tx, `SELECT EXISTS (SELECT 1 FROM queue WHERE session = $1)`, id)
			tx.require(err == nil, err)
			tx.require(!busy, ErrBusy)
			tx.bequeath(id)
			tx.exec(`DELETE FROM grants WHERE holder = $1`, id)
			tx.unindex(id)
		}
		tx.exec(`DELETE FROM sessions WHERE id = $1`, session)
		tx.edited(session)
	})
	return deleted, err
}
