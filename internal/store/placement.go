package store

import (
	"context"
	"errors"
	"time"
)

// A Placement is the record of work that waits for a node, or that a process has.
// Only a shared store has any.
type Placement struct {
	ID string
	// It is deleted with its Session or its Schedule.
	Session, Schedule string
	// Needs and Errand are the caller's, as JSON.
	Needs, Errand string
	// Process is empty while it waits. Ticket is new for each holder.
	Process, Ticket string
	// Light work takes no room on its node.
	Light bool
}

// ErrOvertaken means that another process has placed the work, or has filled the room.
var ErrOvertaken = errors.New("another process was quicker")

const selectPlacements = `SELECT id, COALESCE(session, ''), COALESCE(schedule, ''), needs, errand, COALESCE(process, ''), ticket, light
	FROM placements `

func (p *Placement) fields() []any {
	return []any{&p.ID, &p.Session, &p.Schedule, &p.Needs, &p.Errand, &p.Process, &p.Ticket, &p.Light}
}

// AddPlacement puts work last in line. One that has the id already is replaced, or else left as it is.
func (s *Store) AddPlacement(ctx context.Context, p Placement, replace bool) error {
	return s.write(ctx, func(tx *batch) {
		if replace {
			tx.exec(`DELETE FROM placements WHERE id = $1`, p.ID)
		}
		tx.exec(`INSERT INTO placements
			VALUES ($1, NULLIF($2, ''), NULLIF($3, ''), $4, $5, $6, (SELECT id FROM processes WHERE id = $7 FOR KEY SHARE), $8, $9)
			ON CONFLICT DO NOTHING`, p.ID, p.Session, p.Schedule, p.Needs, p.Errand, time.Now().UnixMicro(), p.Process, p.Ticket, p.Light)
	})
}

// Placement returns the one with that id.
func (s *Store) Placement(ctx context.Context, id string) (Placement, error) {
	return first(all(ctx, s.db, (*Placement).fields, selectPlacements+`WHERE id = $1`, id))
}

// WaitingPlacements returns the first few in line, but for those with any of these needs.
func (s *Store) WaitingPlacements(ctx context.Context, but []string, onlyLight bool, limit int) ([]Placement, error) {
	return all(ctx, s.db, (*Placement).fields, selectPlacements+`WHERE process IS NULL AND (light OR NOT $2) AND needs <> ALL($1)
		ORDER BY created, id LIMIT $3`, append([]string{}, but...), onlyLight, limit)
}

// Tickets returns those of the work that a process has been given, by its id.
func (s *Store) Tickets(ctx context.Context, process string) (map[string]string, error) {
	tickets := map[string]string{}
	var id, ticket string
	err := each(ctx, s.db, []any{&id, &ticket}, func() bool {
		tickets[id] = ticket
		return true
	}, `SELECT id, ticket FROM placements WHERE process = $1`, process)
	return tickets, err
}

// Occupancy counts by process the work that takes room.
func (s *Store) Occupancy(ctx context.Context) (map[string]int, error) {
	counts := map[string]int{}
	var process string
	var count int
	err := each(ctx, s.db, []any{&process, &count}, func() bool {
		counts[process] = count
		return true
	}, `SELECT process, COUNT(*) FROM placements WHERE process IS NOT NULL AND NOT light AND NOT resting GROUP BY process`)
	return counts, err
}

// Assign gives work that still waits under its ticket to a live process with
// room for it, under a new ticket. It fails with [ErrOvertaken] otherwise.
func (s *Store) Assign(ctx context.Context, p Placement, process, ticket string, capacity int) error {
	return s.write(ctx, func(tx *batch) {
		tx.lock("room " + process)
		tx.execOr(ErrOvertaken, `UPDATE placements SET process = $3, ticket = $4, resting = FALSE
			WHERE id = $1 AND ticket = $2 AND process IS NULL AND EXISTS (SELECT 1 FROM processes WHERE id = $3 FOR KEY SHARE)
			AND (light OR $5 > (SELECT COUNT(*) FROM placements WHERE process = $3 AND NOT light AND NOT resting))`,
			p.ID, p.Ticket, process, ticket, capacity)
	})
}

// Holds reports whether a live process has work under that ticket.
func (s *Store) Holds(ctx context.Context, id, ticket string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM placements WHERE id = $1 AND ticket = $2 AND process IS NOT NULL)`, id, ticket)
}

// RestPlacement says whether the work under a ticket takes no room for now.
func (s *Store) RestPlacement(ctx context.Context, id, ticket string, resting bool) error {
	return s.write(ctx, func(tx *batch) {
		tx.exec(`UPDATE placements SET resting = $3 WHERE id = $1 AND ticket = $2`, id, ticket, resting)
	})
}

// ReturnPlacement puts the work under a ticket back at its place in line, with these needs.
func (s *Store) ReturnPlacement(ctx context.Context, id, ticket, needs string) error {
	return s.write(ctx, func(tx *batch) {
		tx.exec(`UPDATE placements SET process = NULL, needs = $3 WHERE id = $1 AND ticket = $2`, id, ticket, needs)
	})
}

// RemovePlacement deletes the work under a ticket, or under any if that is empty.
func (s *Store) RemovePlacement(ctx context.Context, id, ticket string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`DELETE FROM placements WHERE id = $1 AND $2 IN ('', ticket)`, id, ticket) })
}

// SetAbsent records whether a process lacks a folder.
func (s *Store) SetAbsent(ctx context.Context, process, dir string, absent bool) error {
	query := `DELETE FROM absences WHERE process = $1 AND dir = $2`
	if absent {
		query = `INSERT INTO absences SELECT id, $2 FROM processes WHERE id = $1 FOR KEY SHARE ON CONFLICT DO NOTHING`
	}
	return s.write(ctx, func(tx *batch) { tx.exec(query, process, dir) })
}

// Absences returns by process the folders that it is known to lack.
func (s *Store) Absences(ctx context.Context) (map[string][]string, error) {
	absent := map[string][]string{}
	var process, dir string
	err := each(ctx, s.db, []any{&process, &dir}, func() bool {
		absent[process] = append(absent[process], dir)
		return true
	}, `SELECT process, dir FROM absences`)
	return absent, err
}

// ScheduleRules returns those that a schedule was added under, if it has any.
func (s *Store) ScheduleRules(ctx context.Context, schedule string) (string, error) {
	return optional(one[string](ctx, s.db, `SELECT rules FROM schedule_rules WHERE schedule = $1`, schedule))
}

// KeepsTime reports whether a node that fires schedules is alive. One on the scripted model does not.
func (s *Store) KeepsTime(ctx context.Context) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM nodes
		WHERE NOT stopped AND NOT about::jsonb @> '{"scripted": true}' AND `+Alive("nodes.process")+`)`)
}

// Relocate moves a session that has no worktree into the one that its record has been given.
func (s *Store) Relocate(ctx context.Context, record Session) error {
	return s.write(ctx, func(tx *batch) {
		tx.lockSession(record.ID)
		tx.execOr(ErrOvertaken, `UPDATE sessions SET dir = $2 WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM worktrees WHERE session = $1)`,
			record.ID, record.Dir)
		tx.setWorktree(record.ID, record.Worktree)
		tx.edited(record.ID)
	})
}

// WorktreeHome returns the home that has the worktree of a session or of one of its subagents, if any has.
func (s *Store) WorktreeHome(ctx context.Context, session string) (string, error) {
	return optional(one[string](ctx, s.db, `SELECT w.home FROM worktrees w JOIN sessions s ON s.id = w.session
		WHERE s.id = $1 OR s.parent = $1 AND NOT w.discarded ORDER BY s.created LIMIT 1`, session))
}
