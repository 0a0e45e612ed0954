package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
)

// A Filter narrows a list of sessions by each field that is not zero.
type Filter struct {
	// Dir is the workspace, or the folder that it is a copy of in a worktree.
	Dir string
	// Group narrows even if it is empty, unless Waiting or Worktrees is set.
	Group string
	// Waiting keeps those that are Asking.
	Waiting bool
	// Worktrees keeps those that have one, those of subagents among them.
	Worktrees bool
	// Since keeps those that are Busy, or have been used or edited from then on.
	Since int64
	// Search is words, each of which must be in the name or in a message.
	Search string
	// AfterUpdated and AfterID are those of the last session of the page before.
	AfterUpdated int64
	AfterID      string
	Limit        int
}

// A selection is a condition on sessions.
type selection struct {
	where string
	args  []any
	// among, if set, is a query for the ids of few sessions, which are looked up one by one.
	among string
}

// bind returns sql with a new parameter in place of each ?.
func (sel *selection) bind(sql string, arg any) string {
	sel.args = append(slices.Clip(sel.args), arg)
	return strings.ReplaceAll(sql, "?", "$"+strconv.Itoa(len(sel.args)))
}

// and adds a condition, in which each ? stands for arg.
func (sel selection) and(condition string, arg any) selection {
	condition = sel.bind(condition, arg)
	sel.where += ` AND ` + condition
	return sel
}

// only keeps the sessions whose ids a query yields, which should be few.
func (sel selection) only(ids string) selection {
	if sel.among == "" {
		sel.among = ids
	} else {
		sel.where += ` AND id IN (` + ids + `)`
	}
	return sel
}

// clauses returns the SQL that follows FROM sessions.
func (sel selection) clauses() string {
	const order = ` ORDER BY updated DESC, id DESC`
	if sel.among == "" {
		return `WHERE ` + sel.where + order
	}
	// SQLite has no statistics, and would sooner walk an index of all sessions that saves it a sort.
	return `WHERE id IN (` + sel.among + `) AND (` + sel.where + `) IS TRUE` + order
}

// selections returns those that together hold what f keeps, apart from its Search. No
// one index would serve them all.
func (f Filter) selections() []selection {
	sel := selection{where: `agent = ''`}
	switch {
	case f.Worktrees:
		sel = selection{where: `TRUE`}.only(`SELECT session FROM worktrees WHERE NOT discarded`)
	case !f.Waiting:
		sel = sel.and(`group_name = ?`, f.Group)
	}
	if f.Waiting {
		sel = sel.only(`SELECT session FROM requests WHERE decision = ''`)
	}
	if f.AfterID != "" {
		updated := sel.bind(`?`, f.AfterUpdated)
		sel = sel.and(`(updated, id) < (`+updated+`, ?)`, f.AfterID)
	}
	parts := []selection{sel}
	if f.Dir != "" {
		copies := sel
		ids := copies.bind(`SELECT session FROM worktrees WHERE folder = ?`, f.Dir)
		parts = []selection{sel.and(`dir = ?`, f.Dir), copies.only(ids)}
	}
	if f.Since != 0 {
		for i, part := range parts {
			parts[i] = part.and(`updated >= ?`, f.Since)
			ids := part.bind(`SELECT session FROM queue UNION ALL SELECT session FROM edits WHERE time >= ?`, f.Since)
			parts = append(parts, part.only(ids))
		}
	}
	return parts
}

// Sessions lists sessions but those of subagents, the latest first.
func (s *Store) Sessions(ctx context.Context, f Filter) (found []Session, err error) {
	words, err := s.words(ctx, f.Search)
	if err != nil {
		return nil, err
	}
	for _, sel := range f.selections() {
		part, err := s.search(ctx, sel, words, f.Limit)
		if err != nil {
			return nil, err
		}
		found = append(found, part...)
	}
	slices.SortFunc(found, func(a, b Session) int { return cmp.Or(cmp.Compare(b.Updated, a.Updated), cmp.Compare(b.ID, a.ID)) })
	seen := map[string]bool{} // one may have been used between two of the queries
	found = slices.DeleteFunc(found, func(session Session) bool {
		again := seen[session.ID]
		seen[session.ID] = true
		return again
	})
	if f.Limit > 0 {
		found = found[:min(len(found), f.Limit)]
	}
	return found, nil
}

func (s *Store) list(ctx context.Context, sel selection, limit int) ([]Session, error) {
	query := s.selectSessions() + sel.clauses()
	if limit > 0 {
		query += sel.bind(` LIMIT ?`, limit)
	}
	return all(ctx, s.db, (*Session).fields, query, sel.args...)
}

// Count returns how many sessions a [Filter] with only that Group keeps.
func (s *Store) Count(ctx context.Context, group string) (int, error) {
	return one[int](ctx, s.db, `SELECT COUNT(*) FROM sessions WHERE agent = '' AND group_name = $1`, group)
}

// Unfinished returns the ids of a group's sessions, but for those whose only run has completed.
func (s *Store) Unfinished(ctx context.Context, group string) ([]string, error) {
	return all(ctx, s.db, column[string], `SELECT id FROM sessions s WHERE agent = '' AND group_name = $1 AND (
		NOT EXISTS (SELECT 1 FROM runs r JOIN events e ON e.session = r.session AND e.seq = r.last_seq
			WHERE r.session = s.id AND r.last_seq = s.last_seq AND r.first_seq = 1 AND e.type = 'run.completed')
		OR EXISTS (SELECT 1 FROM queue WHERE session = s.id)) ORDER BY updated DESC, id DESC`, group)
}
