//go:build linux && postgres

package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reins/reins/internal/testbed/pgtest"
)

// dump returns all that a database holds, as SQL.
func dump(t *testing.T, url string) string {
	bin, err := pgtest.Bin()
	must(t, err)
	text, err := exec.CommandContext(t.Context(), filepath.Join(bin, "pg_dump"), url).Output()
	must(t, err)
	return regexp.MustCompile(`(?m)^\\(un)?restrict .*`).ReplaceAllString(string(text), "") // which is random
}

func TestSafetySharedDatabaseHoldsNoSecretAndItsPasswordIsWrittenNowhere(t *testing.T) {
	t.Parallel()
	s, url := newSpy(t), pgtest.URL(t)
	bin, err := pgtest.Bin()
	must(t, err)
	s.Setenv("REINS_DATABASE="+url, "PATH="+bin+":/bin")
	s.marks = append(s.marks, pgtest.Password)
	s.useEverything()
	s.try(0, "store", "backup", s.Dir)
	s.clean("the database", dump(t, url))

	s.Setenv("REINS_DATABASE=" + strings.Replace(url, pgtest.Password, planted+"wrong", 1))
	mentions(t, s.try(1, "sessions").stderr, "password")
	s.Setenv("REINS_DATABASE=" + strings.Replace(url, "port=5432", "port=wrong", 1))
	s.try(2, "sessions")
	s.searchFiles()
}

func TestSharedNewerStoreIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	u := withLoadagent(t)
	u.Setenv("REINS_DATABASE=" + url)
	u.WriteFile(filepath.Join(u.ReinsHome, "flows/failing.yaml"), failingFlow)
	u.complete("echo hi")
	u.start("flow", "run", "failing").exits(1)
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `UPDATE reins.version SET number = 999`)
	must(t, err)

	before := dump(t, url)
	mentions(t, before, "reins_flows")
	untouched(t, u.ReinsHome, u.refusesNewerStore)
	sameText(t, "the database", dump(t, url), before)
}
