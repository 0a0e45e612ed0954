//go:build postgres

package store

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed/pgtest"
)

const listTables = `SELECT tablename::text FROM pg_tables WHERE schemaname = 'reins' AND tablename NOT IN ('version', 'commits')`

func fresh(t testing.TB) func(context.Context) (*Store, error) {
	url := pgtest.URL(t)
	return func(ctx context.Context) (*Store, error) { return OpenPostgres(ctx, url) }
}

func durable(b *testing.B) *Store {
	return openAt(b, pgtest.Start(b, "fsync = on", "shared_buffers = 128MB").URL(b))
}

func openAt(t testing.TB, url string) *Store {
	t.Helper()
	s := must(OpenPostgres(t.Context(), url))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// edit returns the URL with a change.
func edit(text string, change func(*url.URL)) string {
	u := must(url.Parse(text))
	change(u)
	return u.String()
}

func TestUnusableDatabaseIsExplainedWithoutThePassword(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	good, newer, foreign, readOnly, denied := server.URL(t), server.URL(t), server.URL(t), server.URL(t), server.URL(t)
	name := func(text string) string { return must(url.Parse(text)).Path[1:] }
	later := openAt(t, newer)
	must(0, later.db.exec(t.Context(), `UPDATE version SET number = 999`))
	server.Exec(t, name(foreign), `CREATE SCHEMA reins AUTHORIZATION reins; CREATE TABLE reins.events (id INT)`)
	server.Exec(t, "postgres", `ALTER DATABASE `+name(readOnly)+` SET default_transaction_read_only = on`)
	server.Exec(t, "postgres", `ALTER DATABASE `+name(denied)+` OWNER TO postgres`)

	const secret = pgtest.Password
	for address, want := range map[string]string{
		newer: "newer Reins", foreign: "another program's tables", readOnly: "read-only", denied: "make reins the owner",
		server.URL(t, "ENCODING LATIN1 TEMPLATE template0"):                             "encoding is LATIN1",
		edit(good, func(u *url.URL) { u.User = url.UserPassword("reins", secret+"!") }): "check the user and the password",
		edit(good, func(u *url.URL) { u.Path = "/absent" }):                             "createdb --owner reins absent",
		"postgres://reins:" + secret + "@/db?host=" + url.QueryEscape(t.TempDir()):      "check that PostgreSQL runs",
		"postgres://localhost:1/db?sslmode=maybe&password=" + secret:                    "sslmode",
		good + "&pool_max_conns=0":                                                      "pool_max_conns",
		good + "&colour=blue":                                                           "settings after the ?",
		"mysql://reins:" + secret + "@localhost/db":                                     "malformed",
		"host=localhost password=" + secret:                                             "malformed",
		"postgres:reins:" + secret + "@localhost/db":                                    "malformed",
		"postgres://reins:" + secret + "%@localhost/db":                                 "malformed",
		"postgres://localhost:12/" + secret + "@localhost/db":                           "malformed",
		"postgres://localhost:12?" + secret + "@localhost/db":                           "malformed",
		"postgres://localhost:12#" + secret + "@localhost/db":                           "malformed",
	} {
		_, err := OpenPostgres(t.Context(), address)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, secret) {
			t.Errorf("%s: %s\nwant %q and no password", address, got, want)
		}
	}
	same(t, must(one[int](t.Context(), later.db, `SELECT number FROM version`)), 999)
}

func TestURLsAsPeopleWriteThem(t *testing.T) {
	for _, address := range []string{
		"postgres://u:p%40%2F@localhost/db", "postgresql://u:p%40%2F@[::1]:5433/db?sslmode=require",
		"postgres://u:p%40%2F@localhost:5432,localhost:5433/db?target_session_attrs=read-write",
		"postgres://localhost/db?user=u&password=p@/", " postgres://u:p%40%2F@localhost/db\r\n", "Postgres://u:p%40%2F@localhost/db",
	} {
		if config, err := parseURL(address); err != nil || config.ConnConfig.Password != "p@/" || config.ConnConfig.Database != "db" {
			t.Errorf("%q is not understood: %v", address, err)
		}
	}
}

func TestGuestInAnotherProgramsDatabase(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	for _, c := range []struct {
		setup   string
		indexed bool
	}{
		{``, true},
		{`CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO reins; CREATE EXTENSION pg_trgm SCHEMA extensions`, true},
		{`ALTER DATABASE %s OWNER TO postgres; CREATE SCHEMA reins AUTHORIZATION reins`, false},
	} {
		address := server.URL(t)
		name := must(url.Parse(address)).Path[1:]
		server.Exec(t, name, `CREATE TABLE sessions (theirs INT); CREATE TABLE version (theirs INT);`+strings.ReplaceAll(c.setup, "%s", name))
		s := openAt(t, address)
		logTurn(another(t, s, Session{ID: "s"}), "r", "A needle", "")
		same(t, ids(s.Sessions(t.Context(), Filter{Search: "NEEDLE"})), []string{"s"})
		same(t, must(one[bool](t.Context(), s.db, `SELECT to_regclass('texts_by_trigram') IS NOT NULL`)), c.indexed)
	}
}
