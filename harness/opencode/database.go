package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"

	_ "modernc.org/sqlite" // for OpenCode's database

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
)

// database returns the path of OpenCode's, which need not exist.
func database(h driver.Harness) string {
	return fspath.From(dataDir(h), cmp.Or(h.Getenv("OPENCODE_DB"), "opencode.db"))
}

// query reads the database itself. A server would take seconds to start and hold a
// whole history in memory, and "opencode export" cuts its output short in a pipe.
func (c *conn) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	path := fspath.Real(database(c.cfg.Harness))
	before, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // OpenCode has yet to run
	} else if err != nil {
		return err
	}
	// Even a reader would make a log and its index beside the file, or write to that index.
	options, atRest := "mode=ro&_pragma=busy_timeout(5000)", !fspath.Exists(path+"-wal")
	if atRest {
		options += "&immutable=1"
	} else if fspath.Exists(path + "-shm") {
		options += "&readonly_shm=1"
	}
	db, err := sql.Open("sqlite", fspath.URL(path).String()+"?"+options)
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
		err = cmp.Or(err, rows.Err())
	}
	// A file at rest is read without locks.
	if after, errStat := os.Stat(path); atRest && errStat == nil && !after.ModTime().Equal(before.ModTime()) {
		return &driver.Error{Err: fmt.Errorf("changed %s while it was being read", path), Fix: "Try again."}
	}
	if err != nil && !errors.Is(err, errEnough) {
		return &driver.Error{Err: fmt.Errorf("cannot read %s: %w", path, err), Fix: "Check that `opencode session list` works, and that Reins is up to date."}
	}
	return nil
}

// errEnough ends a query early.
var errEnough = errors.New("enough rows")
