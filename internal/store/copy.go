package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Peek opens a home's own store to be read, and changes nothing in it.
func Peek(ctx context.Context, path string) (*Store, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	db, err := connect(path, "mode=ro&_pragma=busy_timeout(30000)")
	if err != nil {
		return nil, err
	}
	var script string
	applied, err := one[int](ctx, db, "PRAGMA user_version")
	if err == nil {
		script, _, err = migration("sqlite", applied)
	}
	if script != "" {
		err = errors.New("written by an older Reins; bring it up to date with `reins sessions --database none`")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return &Store{db: db}, nil
}

// connect opens a SQLite file as it is.
func connect(path, options string) (*sqlite, error) {
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	pool, err := sql.Open("sqlite", source.String())
	return &sqlite{DB: pool}, err
}

// A Copy takes a home's own store into a shared one.
type Copy struct {
	// Alive reports whether the process that has queued a run still is.
	Alive func(client string) bool
	// Prepare is called for each new session of a group, before anybody can see it.
	Prepare func(ctx context.Context, session, group string) error
}

// Copied says what a [Copy] has added.
type Copied struct {
	// Sessions does not count those of subagents, nor does Before, which an earlier copy took.
	Sessions int `json:"sessions"`
	Before   int `json:"copied_before"`
	// Rows has the number for each table.
	Rows map[string]int64 `json:"rows"`
}

// A ClashError lists what stands in the way of a [Copy].
type ClashError []string

func (e ClashError) Error() string {
	const most = 10
	text := "nothing was copied:\n  " + strings.Join(e[:min(len(e), most)], "\n  ")
	if len(e) > most {
		text += fmt.Sprintf("\n  and %d more", len(e)-most)
	}
	return text
}

// Run copies what has not been copied before, as one transaction on either side:
// all of it arrives, and has been read back and compared, or none does. The rows
// become those of the home that has settled in to.
func (c Copy) Run(ctx context.Context, from, to *Store) (Copied, error) {
	source, err := from.db.(*sqlite).Conn(ctx)
	if err != nil {
		return Copied{}, err
	}
	defer source.Close()
	target, err := to.Dial(ctx)
	if err != nil {
		return Copied{}, err
	}
	defer target.Close(context.WithoutCancel(ctx)) // which rolls back
	run := &copying{Copy: c, home: to.home, Copied: Copied{Rows: map[string]int64{}}}
	if run.to, err = target.Begin(ctx); err != nil {
		return Copied{}, err
	}
	// It reads SQLite between its statements, and one of them may take long.
	if _, err := run.to.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
		SELECT pg_advisory_xact_lock(hashtextextended('reins copy', 0))`); err != nil {
		return Copied{}, err
	}
	if err := unchanged(ctx, source, func(tx *sql.Tx) error { run.from = snapshot{tx}; return run.all(ctx) }); err != nil {
		return Copied{}, err
	}
	return run.Copied, run.to.Commit(ctx)
}

// unchanged calls read with a snapshot, and fails if that is no longer the latest.
func unchanged(ctx context.Context, conn *sql.Conn, read func(*sql.Tx) error) error {
	var before, after int64
	if err := conn.QueryRowContext(ctx, `PRAGMA data_version`).Scan(&before); err != nil {
		return err
	}
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	err = read(tx)
	if _ = tx.Rollback(); err != nil { // it has written nothing
		return err
	}
	if err := conn.QueryRowContext(ctx, `PRAGMA data_version`).Scan(&after); err != nil || after == before {
		return err
	}
	return ClashError{"another process wrote to this home's own store meanwhile; stop it, and copy again"}
}

// copying is one run of a [Copy].
type copying struct {
	Copy
	Copied
	from snapshot
	to   pgx.Tx
	home string
	// earlier and marks have the rows of the table copies: those that it has, and those to add.
	earlier, marks map[string]string
	// wanted has the sessions to copy, with their groups.
	wanted  map[string]string
	clashes ClashError
}

func (c *copying) all(ctx context.Context) (err error) {
	c.marks, c.wanted = map[string]string{}, map[string]string{}
	if c.earlier, err = c.pairs(ctx, `SELECT item, mark FROM copies WHERE home = $1`, c.home); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{c.checkTables, c.checkQueue, c.chooseSessions, c.checkNames} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if len(c.clashes) > 0 {
		return c.clashes
	}
	for _, t := range copiedTables() {
		if err := c.table(ctx, t); err != nil {
			return fmt.Errorf("nothing was copied: the table %s: %w", t.name, err)
		}
	}
	for session, group := range c.wanted {
		if group == "" {
			continue
		}
		if err := c.Prepare(ctx, session, group); err != nil {
			return fmt.Errorf("nothing was copied: session %s: %w", session, err)
		}
	}
	items := slices.Collect(maps.Keys(c.marks))
	marks := make([]string, len(items))
	for i, item := range items {
		marks[i] = c.marks[item]
	}
	_, err = c.to.Exec(ctx, `INSERT INTO copies SELECT $1, * FROM unnest($2::TEXT[], $3::TEXT[])
		ON CONFLICT (home, item) DO UPDATE SET mark = excluded.mark`, c.home, items, marks)
	return err
}

// pairs returns the second column of the target's rows by their first.
func (c *copying) pairs(ctx context.Context, query string, args ...any) (map[string]string, error) {
	var key, value []byte
	found := map[string]string{}
	rows, _ := c.to.Query(ctx, query, args...) // rows has the error
	_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		found[string(unescape(key))] = string(value)
		return nil
	})
	return found, err
}

func (c *copying) clash(format string, args ...any) {
	c.clashes = append(c.clashes, fmt.Sprintf(format, args...))
}

func (c *copying) checkTables(ctx context.Context) error {
	unknown, err := unknownTables(ctx, c.from)
	for _, name := range unknown {
		c.clash("the table %s is not one of Reins's; drop it, or upgrade Reins", name)
	}
	return err
}

// checkQueue lets the runs of dead processes pass, for the shared store to close.
func (c *copying) checkQueue(ctx context.Context) error {
	var session, client string
	return each(ctx, c.from, []any{&session, &client}, func() bool {
		if c.Alive(client) {
			c.clash("session %s has a run that has not ended; wait for it, or run `reins cancel %[1]s --database none`", session)
		}
		return true
	}, `SELECT DISTINCT COALESCE(name, id), client FROM queue JOIN sessions ON id = session ORDER BY 1`)
}

// chooseSessions takes each together with those of its subagents.
func (c *copying) chooseSessions(ctx context.Context) error {
	type member struct{ id, group, top, label, mark string }
	members, err := all(ctx, c.from, func(m *member) []any { return []any{&m.id, &m.group, &m.top, &m.label, &m.mark} },
		`WITH RECURSIVE tree (id, top) AS (
			SELECT id, id FROM sessions WHERE parent IS NULL UNION ALL SELECT s.id, top FROM sessions s JOIN tree ON s.parent = tree.id
		) SELECT id, group_name, top, COALESCE(name, id), SUM(last_seq) OVER (PARTITION BY top) FROM tree JOIN sessions USING (id) ORDER BY created`)
	if err != nil {
		return err
	}
	there, err := c.pairs(ctx, `SELECT id, '' FROM sessions WHERE parent IS NULL`)
	if err != nil {
		return err
	}
	for _, m := range members {
		if m.id != m.top {
			continue
		}
		mark, copied := c.earlier[m.id]
		_, inTheWay := there[m.id]
		// A flow's journal is not this transaction's to replace.
		if copied && inTheWay && mark != m.mark && m.group == "" {
			if inTheWay, err = c.withdraw(ctx, m.id, mark); err != nil {
				return err
			}
		}
		switch {
		case mark == m.mark:
			c.Before++
		case !inTheWay:
			c.Sessions++
			c.marks[m.id] = m.mark
		case copied:
			c.clash("session %s has gone on here since it was copied, and the database's cannot give way to it; "+
				"with --database none, run `reins sessions fork %s` to keep what is new, and then `reins sessions delete %[2]s`", m.label, m.id)
		default:
			c.clash("session %s is in the database already, from another home; run `reins sessions delete %s` on one side", m.label, m.id)
		}
	}
	for _, m := range members {
		if _, wanted := c.marks[m.top]; wanted {
			c.wanted[m.id] = m.group
		}
	}
	return nil
}

// withdraw removes the rows of a session from the database, unless it has been used there since it was copied.
func (c *copying) withdraw(ctx context.Context, session, mark string) (kept bool, _ error) {
	if _, err := c.to.Exec(ctx, `SELECT FROM sessions WHERE id = $1 FOR UPDATE`, session); err != nil {
		return true, err
	}
	tag, err := c.to.Exec(ctx, `WITH RECURSIVE tree AS (
			SELECT * FROM sessions WHERE id = $1 UNION ALL SELECT s.* FROM sessions s JOIN tree ON s.parent = tree.id
		) DELETE FROM sessions WHERE id = $1 AND (SELECT SUM(last_seq)::TEXT FROM tree) = $2
		AND NOT EXISTS (SELECT FROM tree WHERE id IN (SELECT session FROM queue) OR `+Alive("tree.owner")+`)`, session, mark)
	return tag.RowsAffected() == 0, err
}

// checkNames finds the names that the database has for other things.
func (c *copying) checkNames(ctx context.Context) error {
	for _, t := range copiedTables() {
		if t.named == "" {
			continue
		}
		taken, err := c.pairs(ctx, `SELECT name, '' FROM `+t.name+` WHERE name IS NOT NULL`)
		if err != nil {
			return err
		}
		var key, name string
		if err := each(ctx, c.from, []any{&key, &name}, func() bool {
			if _, clashes := taken[name]; clashes && c.wants(t, key) {
				c.clash("the database has another %s called %s; %s", strings.TrimSuffix(t.name, "s"), name, t.named)
			}
			return true
		}, `SELECT `+t.key+`, name FROM `+t.name+` WHERE name IS NOT NULL ORDER BY name`); err != nil {
			return err
		}
	}
	return nil
}
