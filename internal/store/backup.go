package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Backup writes the store, as it is at one moment, to a new file that only the user
// can read: a SQLite database, or an archive for pg_restore. Others may go on
// writing meanwhile. The file appears whole or not at all.
func (s *Store) Backup(ctx context.Context, path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return &fs.PathError{Op: "backup", Path: path, Err: fs.ErrExist}
	}
	dir, err := os.MkdirTemp(filepath.Dir(path), ".reins-backup-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	partial := filepath.Join(dir, "partial")
	if err := os.WriteFile(partial, nil, 0o600); err != nil {
		return err
	}
	if s.Shared() {
		err = s.dump(ctx, partial)
	} else {
		err = s.vacuumInto(ctx, partial)
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(partial, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func (s *Store) vacuumInto(ctx context.Context, path string) (err error) {
	if err := s.db.exec(ctx, `VACUUM INTO $1`, path); err != nil {
		return err
	}
	db, err := connect(path, "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if verdict, err := one[string](ctx, db, `PRAGMA quick_check`); err != nil || verdict != "ok" {
		return cmp.Or(err, fmt.Errorf("the copy is damaged, and so the store may be: %s", verdict))
	}
	return db.exec(ctx, `PRAGMA journal_mode = WAL`) // which only a new store is given when it is opened
}

// dump runs pg_dump, with the password in a file beside path.
func (s *Store) dump(ctx context.Context, path string) error {
	program, err := exec.LookPath("pg_dump")
	if err != nil {
		return errors.New("pg_dump is not on PATH; install PostgreSQL's client, no older than the server, as with `apt install postgresql-client`")
	}
	// The schemas are this one and that of the flows' journals.
	args := []string{"--format=custom", "--no-password", "--schema=reins", "--schema=reins_flows", "--file=" + path, "--dbname=" + libpqURL(s.URL())}
	if indexed, err := one[bool](ctx, s.db, `SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_trgm')`); err != nil {
		return err
	} else if indexed {
		args = append(args, "--extension=pg_trgm")
	}
	password := strings.NewReplacer(`\`, `\\`, `:`, `\:`).Replace(s.PoolConfig().ConnConfig.Password)
	if err := os.WriteFile(path+".pass", []byte("*:*:*:*:"+password+"\n"), 0o600); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "REINS_") || strings.HasPrefix(variable, "PGPASSWORD=")
	}), "PGPASSFILE="+path+".pass")
	if said, err := cmd.CombinedOutput(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("pg_dump failed (%w): %s", err, bytes.TrimSpace(said)))
	}
	return nil
}

// libpqURL returns a URL without its secrets, and without the settings that only pgx knows.
func libpqURL(text string) string {
	u, _ := url.Parse(text) // the store was opened by it
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	query := u.Query()
	maps.DeleteFunc(query, func(key string, _ []string) bool {
		return !slices.Contains(strings.Fields(`host port user dbname service options connect_timeout target_session_attrs
			channel_binding krbsrvname sslmode sslcert sslkey sslrootcert sslsni sslnegotiation`), key)
	})
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	if u.Host == "" && u.Path == "" { // or the slashes would be left out
		u.Path = "/"
	}
	return u.String()
}
