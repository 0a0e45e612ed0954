package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// OpenPostgres opens the shared database at url.
func OpenPostgres(context.Context, string) (*Store, error) { return nil, errors.ErrUnsupported }

// Dial opens a connection to a shared database, outside the pool.
func (s *Store) Dial(context.Context) (*pgx.Conn, error) { return nil, errors.ErrUnsupported }
