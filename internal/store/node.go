package store

import (
	"context"
	"time"
)

// A Node is the record of a server on a shared database.
type Node struct {
	Name, Home, Process string
	// Token is a hash, and About is the node's own, as JSON.
	Token, About string
	// Drain is what it has been asked, and Drained its word that it has no work left.
	Drain, Drained bool
	// Stopped is set if it left of its own accord.
	Stopped       bool
	Started, Seen int64
	// Expires is when its process's lease does, or zero once that has ended.
	Expires int64
}

// nodeOfSession is the SQL for the Node of a session s. Of several with its home, it is
// the one that has its lease, or else the last to start.
const nodeOfSession = `CASE s.home WHEN '' THEN '' ELSE COALESCE(
	(SELECT MIN(n.name) FROM nodes n WHERE n.home = s.home AND n.process = s.owner),
	(SELECT n.name FROM nodes n WHERE n.home = s.home ORDER BY n.started DESC LIMIT 1), '') END`

// Nodes lists the nodes, alive or not.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return all(ctx, s.db, func(n *Node) []any {
		return []any{&n.Name, &n.Home, &n.Process, &n.About, &n.Drain, &n.Drained, &n.Stopped, &n.Started, &n.Seen, &n.Expires}
	}, `SELECT name, n.home, process, about, drain, drained, stopped, started, seen, COALESCE(p.expires, 0)
		FROM nodes n LEFT JOIN processes p ON p.id = n.process`)
}

// ClaimNode gives a name to a node, or returns [ErrNameTaken] if a live one has it.
// A node that comes back under the same token keeps what it has been asked.
func (s *Store) ClaimNode(ctx context.Context, n Node) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNameTaken, `INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, $6, FALSE, FALSE, $7, $8)
			ON CONFLICT (name) DO UPDATE SET home = $2, process = $3, token = $4, about = $5,
				drain = CASE WHEN nodes.token = $4 THEN nodes.drain ELSE $6 END,
				drained = FALSE, stopped = FALSE, started = $7, seen = $8
			WHERE nodes.token = $4 OR nodes.stopped OR NOT `+Alive("nodes.process"),
			n.Name, n.Home, n.Process, n.Token, n.About, n.Drain, n.Started, time.Now().UnixMicro())
	})
}

// ReportNode writes a node's About, Drained and Stopped, and returns its Drain. It
// returns [ErrNotFound] unless the record is still that process's.
func (s *Store) ReportNode(ctx context.Context, n Node) (drain bool, err error) {
	err = s.write(ctx, func(tx *batch) {
		drain, tx.err = one[bool](ctx, tx.tx, `UPDATE nodes SET about = $3, drained = drain AND $4, stopped = $5, seen = $6
			WHERE name = $1 AND process = $2 RETURNING drain`, n.Name, n.Process, n.About, n.Drained, n.Stopped, time.Now().UnixMicro())
	})
	return drain, err
}

// DrainNode asks a node to take no new work, or to take it again.
func (s *Store) DrainNode(ctx context.Context, name string, drain bool) error {
	return s.write(ctx, func(tx *batch) {
		tx.execOr(ErrNotFound, `UPDATE nodes SET drain = $2, drained = drained AND $2 WHERE name = $1`, name, drain)
	})
}

// ForgetNode removes the record of a node, unless it has another process by now.
func (s *Store) ForgetNode(ctx context.Context, name, process string) error {
	return s.write(ctx, func(tx *batch) { tx.exec(`DELETE FROM nodes WHERE name = $1 AND process = $2`, name, process) })
}

// IsNodeToken reports whether a hash is that of a live node's token.
func (s *Store) IsNodeToken(ctx context.Context, hash string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM nodes WHERE token = $1 AND `+Alive("nodes.process")+`)`, hash)
}

// Loads counts by process the sessions, but those of subagents, in which it has a run that has not ended.
func (s *Store) Loads(ctx context.Context) (map[string]int, error) {
	loads := map[string]int{}
	var process string
	var load int
	err := each(ctx, s.db, []any{&process, &load}, func() bool {
		loads[process] = load
		return true
	}, `SELECT client, COUNT(DISTINCT session) FROM queue q JOIN sessions s ON s.id = q.session WHERE s.parent IS NULL GROUP BY client`)
	return loads, err
}

// Working reports whether a process has submitted a run that has not ended.
func (s *Store) Working(ctx context.Context, process string) (bool, error) {
	return one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM queue WHERE client = $1)`, process)
}
