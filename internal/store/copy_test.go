package store

import (
	"path/filepath"
	"testing"
)

func TestACopyKnowsEveryTable(t *testing.T) {
	s := must(Open(t.Context(), filepath.Join(t.TempDir(), "reins.db")))
	defer s.Close()
	if unknown := must(unknownTables(t.Context(), s.db)); len(unknown) > 0 {
		t.Errorf("a copy would leave %q behind; add them to copiedTables", unknown)
	}
	must(0, s.db.exec(t.Context(), `CREATE TABLE later (a TEXT)`))
	if unknown := must(unknownTables(t.Context(), s.db)); len(unknown) != 1 {
		t.Errorf("got %q, want the new table", unknown)
	}
}

func TestPgDumpGetsNoSecretInItsArguments(t *testing.T) {
	for given, want := range map[string]string{
		"postgres://me:secret@db:5433/reins?sslmode=verify-full&pool_max_conns=3": "postgres://me@db:5433/reins?sslmode=verify-full",
		"postgres:///reins?host=/run/my%20pg&password=secret&sslpassword=secret":  "postgres:///reins?host=%2Frun%2Fmy%20pg",
		"postgresql://": "postgresql:///",
	} {
		if got := libpqURL(given); got != want {
			t.Errorf("libpqURL(%q) = %q, want %q", given, got, want)
		}
	}
}
