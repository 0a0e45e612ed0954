package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

var (
	// ErrUnmigrated means that a store which is only inspected is new, or an older version's.
	ErrUnmigrated = errors.New("its tables will be made or upgraded at first use")
	// ErrDamaged means that a file is not, or no longer, a sound SQLite database.
	ErrDamaged = errors.New("it is damaged")
)

// Inspect opens the SQLite database at path to be read, and changes no file.
func Inspect(ctx context.Context, path string) (*Store, error) {
	options := "mode=ro&_pragma=busy_timeout(2000)"
	if _, err := os.Stat(path + "-wal"); err != nil {
		options = "immutable=1" // nobody has it open, and a mere reader would leave side files behind
	} else if _, err := os.Stat(path + "-shm"); err == nil {
		options += "&readonly_shm=1"
	}
	db, err := connect(path, options)
	if err != nil {
		return nil, err
	}
	applied, err := one[int](ctx, db, "PRAGMA user_version")
	if err == nil {
		err = current(migration("sqlite", applied))
	}
	if err != nil {
		_ = db.Close() // it wrote nothing
		return nil, asDamage(err)
	}
	return &Store{db: db}, nil
}

// InspectPostgres is [OpenPostgres] for a reader, who makes and migrates nothing.
func InspectPostgres(ctx context.Context, url string) (*Store, error) {
	return openPostgres(ctx, url, func(ctx context.Context, conn *pgx.Conn) error {
		if err := checkServer(conn); err != nil {
			return err
		}
		applied, hasSchema, err := schemaVersion(ctx, conn)
		if err != nil {
			return err
		}
		if !hasSchema {
			var may bool
			if err := conn.QueryRow(ctx, `SELECT has_database_privilege(current_database(), 'CREATE')`).Scan(&may); err != nil {
				return err
			} else if !may {
				return fmt.Errorf("no tables can be made in it; make %s its owner", conn.Config().User)
			}
		}
		return current(migration("postgres", applied))
	})
}

// current takes the results of [migration].
func current(script string, _ int, err error) error {
	if script != "" {
		return ErrUnmigrated
	}
	return err
}

// Whereabouts names a shared store, without its password.
func (s *Store) Whereabouts() string { return whereabouts(s.PoolConfig().ConnConfig) }

// Verify reads every page of a SQLite store, until ctx ends.
func (s *Store) Verify(ctx context.Context) error {
	var verdict string
	err := s.db.(*sqlite).QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict)
	if err == nil && verdict != "ok" {
		return fmt.Errorf("%w (%s)", ErrDamaged, verdict[strings.LastIndexByte(verdict, '\n')+1:])
	}
	return asDamage(err)
}

func asDamage(err error) error {
	if e, ok := errors.AsType[*driver.Error](err); ok && (e.Code()&0xff == codes.SQLITE_CORRUPT || e.Code() == codes.SQLITE_NOTADB) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}
