//go:build postgres

// Package pgtest gives tests a throw-away PostgreSQL, which listens only on a
// socket in its own folder and is gone with the process, however that ends.
//
// Its programs are looked for in the folder REINS_TEST_POSTGRES, then where Debian
// has them, and then on the PATH.
package pgtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Password is that of every user.
const Password = "pgtest-secret"

// A Server is a cluster of databases.
type Server struct {
	bin, dir  string
	databases atomic.Int64
	// The janitor removes the server when its input closes.
	janitor *exec.Cmd
	input   io.Closer
}

var shared = sync.OnceValues(func() (*Server, error) { return create(nil) })

// URL returns that of a new, empty database, on a server that tests share.
func URL(t testing.TB) string {
	t.Helper()
	s, err := shared()
	check(t, err)
	return s.URL(t)
}

// Start returns a server of the test's own, with settings such as "fsync = on".
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s, err := create(settings)
	check(t, err)
	t.Cleanup(func() { check(t, cmp.Or(s.input.Close(), s.janitor.Wait())) })
	return s
}

// URL returns that of a new, empty database, whose owner is no superuser. The
// options are those of CREATE DATABASE.
func (s *Server) URL(t testing.TB, options ...string) string {
	t.Helper()
	name := fmt.Sprint("test", s.databases.Add(1))
	s.Exec(t, "postgres", "CREATE DATABASE "+name+" OWNER reins "+strings.Join(options, " "))
	return s.url("reins", name)
}

// Exec runs SQL in a database as the superuser.
func (s *Server) Exec(t testing.TB, database, sql string) {
	t.Helper()
	check(t, s.exec(database, sql))
}

// Start returns once a server that was stopped takes connections again.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	check(t, s.start())
}

// Stop ends every connection and shuts the server down in good order.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	check(t, s.run("pg_ctl", "stop", "--mode=fast"))
}

// Crash stops the server at once, so that its next start is a recovery.
func (s *Server) Crash(t testing.TB) {
	t.Helper()
	check(t, s.run("pg_ctl", "stop", "--mode=immediate"))
}

// Restart is Stop and Start.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop(t)
	s.Start(t)
}

// Bin returns the folder of PostgreSQL's programs.
func Bin() (string, error) {
	if dir := os.Getenv("REINS_TEST_POSTGRES"); dir != "" {
		return dir, nil
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); found != nil {
		return filepath.Dir(found[len(found)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", fmt.Errorf("%w; install PostgreSQL, or set REINS_TEST_POSTGRES to the folder of its programs", err)
	}
	return filepath.Dir(initdb), nil
}

func create(settings []string) (s *Server, err error) {
	s = &Server{}
	if s.bin, err = Bin(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "pg"); err != nil {
		return nil, err
	}
	if err := handOver(s.dir); err != nil {
		return nil, err
	}
	s.janitor = s.command("/bin/sh", "-c", `read -r _; "$0/pg_ctl" stop --mode=immediate; /bin/rm -rf "$1"`, s.bin, s.dir)
	if s.input, err = s.janitor.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.janitor.Start(); err != nil {
		return nil, err
	}
	if err := s.run("initdb", "--no-sync", "--username=postgres", "--encoding=UTF8", "--locale=C"); err != nil {
		return nil, err
	}
	settings = append([]string{
		"listen_addresses = ''", "unix_socket_directories = '" + s.dir + "'", "fsync = off", "max_connections = 300",
		"shared_buffers = 32MB", "dynamic_shared_memory_type = mmap",
		"password_encryption = md5", // SCRAM is slow on purpose
	}, settings...)
	if err := cmp.Or(
		os.WriteFile(filepath.Join(s.dir, "data", "postgresql.conf"), []byte(strings.Join(settings, "\n")), 0o600),
		os.WriteFile(filepath.Join(s.dir, "data", "pg_hba.conf"), []byte("local all postgres trust\nlocal all all md5"), 0o600),
		s.start(),
	); err != nil {
		return nil, err
	}
	return s, s.exec("postgres", "CREATE USER reins PASSWORD '"+Password+"'")
}

func (s *Server) start() error {
	log := filepath.Join(s.dir, "log")
	if err := s.run("pg_ctl", "start", "--log", log); err != nil {
		text, _ := os.ReadFile(log)
		return fmt.Errorf("%w%s", err, text)
	}
	return nil
}

func (s *Server) url(user, database string) string {
	return fmt.Sprintf("postgres://%s:%s@/%s?host=%s&port=5432", user, Password, database, url.QueryEscape(s.dir))
}

func (s *Server) exec(database, sql string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres", database))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

func (s *Server) run(program string, args ...string) error {
	if output, err := s.command(filepath.Join(s.bin, program), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.SysProcAttr = "/", attributes()
	cmd.Env = []string{"PATH=/usr/bin:/bin", "PGDATA=" + filepath.Join(s.dir, "data"), "PGCTLTIMEOUT=300"}
	return cmd
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal("pgtest: ", err)
	}
}
