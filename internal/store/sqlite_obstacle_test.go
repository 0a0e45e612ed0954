package store

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/nospace"
)

func openFile(t *testing.T) (*Store, *sqlite) {
	s := must(Open(t.Context(), filepath.Join(t.TempDir(), "reins.db")))
	t.Cleanup(func() { _ = s.Close() })
	return s, s.db.(*sqlite)
}

func TestALockIsWaitedForUntilACancelOrTheLimit(t *testing.T) {
	s, db := openFile(t)
	other := must(sql.Open("sqlite", "file:"+db.path+"?_txlock=immediate"))
	defer other.Close()
	lock := must(other.Begin())
	create := func(ctx context.Context) error { return s.Create(ctx, Session{ID: NewID("ses")}) }

	brief, cancel := context.WithTimeout(t.Context(), busyTime/2)
	defer cancel()
	if err := create(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the wait to end with its context", err)
	}

	db.lockout.since, db.lockout.until = time.Now().Add(-lockPatience), time.Now()
	if err := create(t.Context()); err == nil || !strings.Contains(err.Error(), db.path+" is locked by another program; close") {
		t.Errorf("got %v, want the cause and the fix", err)
	}

	if err := errors.Join(lock.Rollback(), create(t.Context())); err != nil {
		t.Fatal(err)
	}
	if lasted := db.lockout.extend(); lasted != 0 {
		t.Errorf("the next lock begins with %v of the patience used", lasted)
	}
}

func TestAFullDatabaseNamesItsFolder(t *testing.T) {
	s, db := openFile(t)
	must(db.writer.conn.ExecContext(t.Context(), "PRAGMA max_page_count = 1"))
	err := s.Create(t.Context(), Session{ID: NewID("ses"), Memo: make([]byte, 1<<20)})
	if full, ok := errors.AsType[*nospace.Error](err); !ok || full.Dir != filepath.Dir(db.path) {
		t.Errorf("got %v, want a full disk at %s", err, filepath.Dir(db.path))
	}
}
