package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/reins/reins/internal/nospace"
)

// busyTime is how long SQLite waits for a lock before it hands back, so that a cancel is heard.
const busyTime = 500 * time.Millisecond

// lockPatience is how long another program may keep the database locked.
const lockPatience = 30 * time.Second

// A lockout is a stretch of time in which the database was locked at every try.
// All callers share it, or each that is queued would wait out the patience in turn.
type lockout struct {
	mu           sync.Mutex
	since, until time.Time
}

// extend returns how long it has lasted.
func (l *lockout) extend() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.until) > 10*busyTime { // nobody has looked meanwhile
		l.since = now
	}
	l.until = now
	return now.Sub(l.since)
}

func (l *lockout) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = time.Time{}
}

// patiently repeats try for as long as it is worth waiting for a lock.
func (db *sqlite) patiently(ctx context.Context, try func() error) error {
	for {
		err := try()
		if resultCode(err) != codes.SQLITE_BUSY || db.lockout.extend() >= lockPatience {
			return db.explain(err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond): // for some locks SQLite does not wait at all
		}
	}
}

// explain names the cause and the fix of an error that a person can mend.
func (db *sqlite) explain(err error) error {
	if err == nil {
		return nil
	}
	switch code, dir := resultCode(err), filepath.Dir(db.path); {
	case code == codes.SQLITE_BUSY:
		return fmt.Errorf("%s is locked by another program; close that, such as a database tool or a Reins that is suspended, and try again", db.path)
	case code == codes.SQLITE_FULL, (code == codes.SQLITE_IOERR || code == codes.SQLITE_CANTOPEN) && nospace.In(dir):
		return &nospace.Error{Dir: dir, Err: err}
	}
	return err
}

// resultCode returns SQLite's primary one, or zero.
func resultCode(err error) int {
	if e, ok := errors.AsType[*driver.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
