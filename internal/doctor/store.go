package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/store"
)

const (
	// noDatabase stands for the home's own store.
	noDatabase = "none"
	// storePatience bounds the wait for a database, and the reading of a large file.
	storePatience = 15 * time.Second
	// lockPatience is far longer than any commit of ours holds the lock.
	lockPatience = 2 * time.Second
)

func (e *exam) checkStore(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	c, url := e.check("store"), cmp.Or(e.Database, proc.Getenv(e.env, "REINS_DATABASE"), e.config.Database)
	var s *store.Store
	if e.shared = url != "" && url != noDatabase; e.shared {
		s = e.inspectShared(ctx, c, url)
	} else {
		if url == "" && !e.unread && lease.HasHomeID(e.dirs.Data) {
			c.report(Warning, "this home has used a PostgreSQL database, and none is named now",
				"set `database` in config.toml or REINS_DATABASE: to its URL, or to none for this home's own store")
		}
		s = e.inspectOwn(ctx, c, filepath.Join(e.dirs.Data, "reins.db"))
	}
	if s == nil {
		return
	}
	defer s.Close()
	if w, err := s.WorktreeAt(ctx, e.project); err == nil {
		e.project = cmp.Or(w.Project, e.project)
	}
	trusted, err := s.Trusted(ctx, e.project)
	e.untrusted = err == nil && !trusted
}

// inspectShared returns nil unless the store can be read.
func (e *exam) inspectShared(ctx context.Context, c check, url string) *store.Store {
	if e.config.Limits.Lease < lease.Shortest {
		err := e.config.Errorf([]string{"limits", "lease"}, "a lease of %v is too short to be renewed in time", e.config.Limits.Lease)
		e.check(Config).report(Error, err.Error(), fmt.Sprint("make it at least ", lease.Shortest))
	}
	s, err := store.InspectPostgres(ctx, url)
	switch {
	case errors.Is(err, store.ErrUnmigrated):
		c.ok("%v", err)
	case errors.Is(err, store.ErrBadURL):
		e.check(Config).relay(Error, err.Error(), "correct it in --database, REINS_DATABASE or config.toml")
	case err != nil:
		c.relay(Error, err.Error(), "check that PostgreSQL runs there, or pass `--database none` for this home's own store")
	default:
		c.ok("PostgreSQL, %s", s.Whereabouts())
	}
	return s
}

// inspectOwn returns nil unless the store can be read.
func (e *exam) inspectOwn(ctx context.Context, c check, path string) *store.Store {
	switch info, err := os.Stat(path); {
	case missing(err):
		c.ok("%s will be made at first use", path)
		e.untrusted = true
		return nil
	case err != nil || writable(path) != nil:
		c.report(Note, path+" is not checked, as it is out of reach", "")
		return nil
	case !info.Mode().IsRegular():
		c.report(Error, path+" is not a file", "move it away")
		return nil
	}
	if pid, locked := store.Locker(ctx, path, lockPatience); locked {
		who := "another process"
		if pid > 0 {
			who = fmt.Sprint("process ", pid)
		}
		c.report(Error, path+" is kept locked by "+who, "end its transaction or the process, or resume it if it is suspended")
		return nil
	}
	s, err := store.Inspect(ctx, path)
	if err == nil {
		err = s.Verify(ctx)
	}
	switch {
	case err == nil:
		c.ok("%s", path)
	case errors.Is(err, store.ErrUnmigrated):
		c.ok("%s: %v", path, err)
	case ctx.Err() != nil:
		c.report(Note, fmt.Sprintf("%s is too large to check in %v", path, storePatience), "`reins store backup` checks all that it copies")
	case errors.Is(err, store.ErrDamaged):
		c.report(Error, fmt.Sprintf("%s: %v", path, err),
			"stop Reins, move it and its -wal and -shm files away, and put a backup in its place or start afresh")
	default:
		c.relay(Error, fmt.Sprintf("%s: %v", path, err), "close any other program that uses it, and try again")
	}
	return s
}
