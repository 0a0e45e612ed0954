package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // for OpenCode's database

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// database returns the path of OpenCode's, which need not exist.
func database(h driver.Harness) string {
	return absolute(dataDir(h), cmp.Or(h.Getenv("OPENCODE_DB"), "opencode.db"))
}

// query reads the database itself. A server would take seconds to start and hold a
// whole history in memory, and "opencode export" cuts its output short in a pipe.
func (c *conn) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	path := database(c.cfg.Harness)
	if !exists(path) {
		return nil
	}
	db, err := sql.Open("sqlite", fileURL(path)+"?mode=ro&_pragma=busy_timeout(5000)")
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.QueryContext(ctx, query, args...)
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			err = scan(rows)
		}
		err = errors.Join(err, rows.Err())
	}
	if err != nil {
		return &driver.Error{Err: fmt.Errorf("cannot read %s: %w", path, err), Fix: "Check that `opencode session list` works, and that Reins is up to date."}
	}
	return nil
}

func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	dir := realPath(c.cfg.Dir)
	err = c.query(ctx, func(rows *sql.Rows) error {
		var s driver.NativeSession
		var updated int64
		err := rows.Scan(&s.ID, &s.Title, &updated)
		s.Updated = time.UnixMilli(updated)
		sessions = append(sessions, s)
		return err
	}, `SELECT id, title, time_updated FROM session WHERE parent_id IS NULL AND directory IN (?, ?)`, dir, filepath.ToSlash(dir))
	return sessions, err
}

func (c *conn) History(ctx context.Context, id string, tell func(event.Event)) error {
	emit := func(data event.Data) { tell(event.Event{Data: data}) }
	found, skipped, dir := false, 0, realPath(c.cfg.Dir)
	err := c.query(ctx, func(*sql.Rows) error { found = true; return nil },
		`SELECT 1 FROM session WHERE id = ? AND directory IN (?, ?)`, id, dir, filepath.ToSlash(dir))
	if err != nil || !found {
		return cmp.Or(err, driver.ErrSessionGone)
	}
	err = c.query(ctx, func(rows *sql.Rows) error {
		var m info
		var p part
		var rawInfo, rawPart sql.RawBytes
		err := rows.Scan(&p.ID, &rawInfo, &rawPart)
		if wire.Unmarshal(rawInfo, &m) != nil || wire.Unmarshal(rawPart, &p) != nil {
			skipped++
		} else if data := replay(m, p, dir); data != nil {
			emit(data)
		}
		return err
	}, `SELECT p.id, m.data, p.data FROM message m JOIN part p ON p.message_id = m.id
		WHERE m.session_id = ? ORDER BY m.time_created, m.id, p.id`, id)
	if skipped > 0 {
		emit(event.Notice{Topic: "history", Text: fmt.Sprintf("Skipped %d of the parts of %s, which could not be read.", skipped, id)})
	}
	return err
}

// replay returns nil for a part that nobody said or did.
func replay(m info, p part, dir string) event.Data {
	switch {
	case p.Type == "tool":
		return p.outcome(dir, "")
	case p.Type != "text", p.Synthetic, m.isSummary(), strings.TrimSpace(p.Text) == "":
		return nil
	case m.Role == assistant:
		return event.MessageCompleted{ID: p.ID, Text: p.Text}
	}
	return event.MessageUser{ID: p.ID, Text: p.Text}
}
