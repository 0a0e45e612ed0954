package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgres sees its reads and writes through a restart of the server.
type postgres struct {
	pool *pgxpool.Pool
	url  string
	// writers are fewer than the connections, so that reads never wait for them.
	writers chan *committer
	// groups holds the Writers that are committing, who are fewer again.
	groups chan struct{}
	// id begins the id of each writer, and wrote is set once one has been used.
	id     string
	wrote  atomic.Bool
	outage outage

	open context.Context
	shut context.CancelFunc
	// cut closes every connection.
	cut context.CancelFunc
}

// OpenPostgres opens the database at a postgres:// URL, creating or migrating the
// schema "reins" as needed. No error holds the password.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	return openPostgres(ctx, url, migratePostgres)
}

func openPostgres(ctx context.Context, url string, prepare func(context.Context, *pgx.Conn) error) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	wired, cut := context.WithCancel(context.Background())
	config.ConnConfig.DialFunc = dialWhile(wired, config.ConnConfig.DialFunc)
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		cut()
		return nil, err
	}
	db := &postgres{pool: pool, url: url, id: NewID("store"), outage: outage{patience: patience}, cut: cut}
	db.writers = make(chan *committer, max(1, config.MaxConns*2/3))
	db.groups = make(chan struct{}, max(1, config.MaxConns/2))
	for i := range cap(db.writers) {
		db.writers <- &committer{id: fmt.Sprint(db.id, ".", i)}
	}
	if err := pool.AcquireFunc(ctx, func(c *pgxpool.Conn) error { return prepare(ctx, c.Conn()) }); err != nil {
		pool.Close()
		return nil, explain(config.ConnConfig, err)
	}
	db.open, db.shut = context.WithCancel(context.Background())
	return &Store{db: db, pg: db}, nil
}

// Dial returns a connection of the caller's own to a shared store, on which nothing is retried.
func (s *Store) Dial(ctx context.Context) (*pgx.Conn, error) {
	return pgx.ConnectConfig(ctx, s.PoolConfig().ConnConfig)
}

// PoolConfig returns a copy of a shared store's, for another pool.
func (s *Store) PoolConfig() *pgxpool.Config {
	config := s.pg.pool.Config()
	delete(config.ConnConfig.RuntimeParams, "lock_timeout") // only the store tries again after one
	return config
}

// URL returns that of a shared store. It may hold a password.
func (s *Store) URL() string { return s.pg.url }

// checkServer says why a database cannot hold a store, if it cannot.
func checkServer(conn *pgx.Conn) error {
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s; make one with: createdb --encoding UTF8 --template template0 NAME", encoding)
	}
	if status := conn.PgConn().ParameterStatus; status("in_hot_standby") == "on" || status("default_transaction_read_only") == "on" {
		return errors.New("it is read-only; give the URL of the primary")
	}
	return nil
}

func schemaVersion(ctx context.Context, conn *pgx.Conn) (applied int, hasSchema bool, err error) {
	var versioned bool
	err = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'reins'),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = 'reins' AND tablename = 'version')`).Scan(&hasSchema, &versioned)
	if versioned {
		err = conn.QueryRow(ctx, `SELECT number FROM reins.version`).Scan(&applied)
	}
	return applied, hasSchema, err
}

func migratePostgres(ctx context.Context, conn *pgx.Conn) error {
	if err := checkServer(conn); err != nil {
		return err
	}
	var hasSchema bool
	pending := func() (_ string, _ int, err error) {
		var applied int
		applied, hasSchema, err = schemaVersion(ctx, conn)
		if err != nil {
			return "", 0, err
		}
		return migration("postgres", applied)
	}
	if script, _, err := pending(); script == "" {
		return err
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(hashtextextended('reins schema', 0))`); err != nil {
			return err
		}
		script, latest, err := pending()
		if script == "" {
			return err
		}
		// Text sorts by its bytes, as in SQLite, whatever the database's locale.
		script = strings.ReplaceAll(script, " TEXT", ` TEXT COLLATE "C"`)
		if !hasSchema { // IF NOT EXISTS would need the right to create one
			script = "CREATE SCHEMA reins;\n" + script
		}
		_, err = tx.Exec(ctx, fmt.Sprintf(`%sCREATE TABLE IF NOT EXISTS version (number INTEGER PRIMARY KEY);
			DELETE FROM version; INSERT INTO version VALUES (%d)`, script, latest))
		return err
	})
}

func (db *postgres) Close() error {
	db.shut()
	defer time.AfterFunc(2*time.Second, db.cut).Stop() // the pool waits for the connections in use
	if db.wrote.Swap(false) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		// What stays is removed by a later process.
		_, _ = db.pool.Exec(ctx, `DELETE FROM commits WHERE starts_with(writer, $1) OR used < now() - interval '30 days'`, db.id)
	}
	db.pool.Close()
	return nil
}

func (db *postgres) exec(ctx context.Context, query string, args ...any) error {
	return db.retry(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, query, escapeAll(args)...)
		return err
	})
}

func (db *postgres) query(ctx context.Context, s statement, fields []any, more func() bool) error {
	return db.retry(ctx, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, s.sql, escapeAll(s.args)...) // rows has the error
		found, err := receive(rows)
		if err != nil {
			return err
		}
		return found.scan(conn.TypeMap(), fields, more)
	})
}

// A table is the whole result of a query. None of it is handed on until all has
// come, so that a query which is cut short can be repeated.
type table struct {
	columns []pgconn.FieldDescription
	rows    [][][]byte
}

func receive(rows pgx.Rows) (t table, _ error) {
	defer rows.Close()
	for rows.Next() {
		if t.columns == nil {
			t.columns = slices.Clone(rows.FieldDescriptions())
		}
		row := slices.Clone(rows.RawValues())
		for i := range row {
			if row[i] = slices.Clone(row[i]); t.columns[i].DataTypeOID == pgtype.TextOID {
				row[i] = unescape(row[i])
			}
		}
		t.rows = append(t.rows, row)
	}
	return t, rows.Err()
}

func (t table) scan(types *pgtype.Map, fields []any, more func() bool) error {
	for _, row := range t.rows {
		if err := pgx.ScanRow(types, t.columns, row, fields...); err != nil || !more() {
			return err
		}
	}
	return nil
}
