// Package store keeps sessions, their logs and their queues in SQLite.
//
// Any process may read and may commit commands. Only a session's owner appends
// to its log, through a [Writer].
package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the database/sql driver
)

// ErrNotFound means that there is no such session, run, request or blob.
var ErrNotFound = errors.New("not found")

//go:embed migrations
var migrations embed.FS

// A Store is safe for concurrent use.
type Store struct {
	db *pool
	// writing queues this process's writers, whom SQLite would put to sleep.
	writing sync.Mutex
}

// Open opens the database at path, creating or migrating it as needed.
func Open(ctx context.Context, path string) (*Store, error) {
	// SQLite would create it readable by all. Its side files copy this mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	source := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(1)",
	}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	const connections = 4
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s := &Store{db: &pool{DB: db}}
	if err := s.migrate(ctx, path+".lock"); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate(ctx context.Context, lockFile string) error {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	applied, err := one[int](ctx, s.db, "PRAGMA user_version")
	if err != nil || applied == len(steps) {
		return err
	}
	if applied > len(steps) {
		return errors.New("written by a newer Reins; upgrade this one")
	}

	// SQLite does not wait its turn to change the journal mode.
	lock := flock.New(lockFile)
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return s.write(ctx, func(tx *batch) {
		applied, tx.err = one[int](ctx, tx.tx, "PRAGMA user_version")
		for ; applied < len(steps) && tx.err == nil; applied++ {
			var script []byte
			script, tx.err = migrations.ReadFile("migrations/" + steps[applied].Name())
			tx.exec(fmt.Sprintf("%s; PRAGMA user_version = %d", script, applied+1))
		}
	})
}

// NewID returns a random id that begins with prefix.
func NewID(prefix string) string { return prefix + "_" + strings.ToLower(rand.Text()[:14]) }
