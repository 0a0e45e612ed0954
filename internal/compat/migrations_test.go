package compat

import (
	"bytes"
	"crypto/sha256"
	"io/fs"
	"testing"

	"github.com/reins/reins/internal/testbed/promise"
)

func TestPromisesOfMigrations(t *testing.T) {
	migrations(must(fs.Sub(repository, "internal/store/migrations"))).Keep(t, "testdata/migrations.txt")
}

func TestBreaksOfMigrationsAreCaught(t *testing.T) {
	released := migrations(files("001.sql", "one\n"))
	promise.WantBreak(t, released, migrations(files("001.sql", "one, edited\n")), "gone: 001.sql")
	promise.WantBreak(t, released, migrations(files("002.sql", "one\n")), "gone: 001.sql")
	promise.WantBreak(t, released, migrations(files("001.sql", "one\n", "001.sqlite.sql", "")), "newly demanded: 001.sqlite.sql")
	promise.WantBreak(t, released, migrations(files("001.sql", "one\r\n", "002.sql", "two")), "")
}

// migrations fixes each version's files, as a store that has the version runs none of them again.
func migrations(dir fs.FS) promise.Set {
	set := promise.Set{}
	for _, name := range must(fs.Glob(dir, "*")) {
		text := bytes.ReplaceAll(must(fs.ReadFile(dir, name)), []byte("\r\n"), []byte("\n"))
		set.Demand(set.Add("%.3s", name), "%s %x", name, sha256.Sum256(text))
	}
	return set
}
