package store

import (
	"context"
	"database/sql"
	"os"
	"sync"

	"github.com/reins/reins/internal/fspath"
)

// peeking keeps a process from making its first connection to a file while it
// peeks at that: the two would share one read-only index of the log.
var peeking sync.RWMutex

// FileVersion returns the version of the SQLite file at path, which db is yet to
// connect to. One above latest is refused, and no byte of it changes.
func FileVersion(ctx context.Context, db *sql.DB, path string, latest int) (version int, err error) {
	// An ordinary connection would recover the log that a crash has left, and fold it in.
	if _, err := os.Stat(path + "-wal"); err == nil && peek(ctx, path) > latest {
		return 0, errNewer
	}
	peeking.RLock()
	defer peeking.RUnlock()
	if err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err == nil && version > latest {
		return 0, errNewer
	}
	return version, err
}

// peek returns the version of a file, or zero if that cannot be had without writing.
func peek(ctx context.Context, path string) (version int) {
	peeking.Lock()
	defer peeking.Unlock()
	source := fspath.URL(path)
	source.RawQuery = "mode=ro&readonly_shm=1"
	if db, err := sql.Open("sqlite", source.String()); err == nil {
		defer db.Close()
		_ = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version) // as above
	}
	return version
}
