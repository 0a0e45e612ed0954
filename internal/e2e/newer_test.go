//go:build linux

package e2e

import (
	"database/sql"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

const failingFlow = "steps: {one: {prompt: echo hi}, two: {needs: [one], command: ['false']}}\n"

// upgrade gives a SQLite file a version that is yet to come. After a crash, only
// its log has that.
func (u *user) upgrade(path string, crash bool) {
	db, err := sql.Open("sqlite", path)
	must(u.t, err)
	_, err = db.ExecContext(u.t.Context(), "PRAGMA user_version = 999")
	must(u.t, err)
	left := map[string]string{}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		left[path+suffix] = u.ReadFile(path + suffix)
	}
	must(u.t, db.Close())
	for path, content := range left {
		if crash {
			u.WriteFile(path, content)
		}
	}
}

// untouched fails the test if do changes, adds or removes a file that matches the pattern.
func untouched(t *testing.T, pattern string, do func()) {
	t.Helper()
	snapshot := func() map[string]string {
		paths, _ := filepath.Glob(pattern)
		return testbed.Snapshot(t, paths...)
	}
	before := snapshot()
	do()
	if after := snapshot(); len(before) == 0 || !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(path, content string) bool { return before[path] == content })
		t.Errorf("of %q, these are new or changed: %q", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
}

func (u *user) refusesNewerStore() {
	u.t.Helper()
	for _, args := range [][]string{
		{"run", "echo hi"}, {"run", "--detach", "echo hi"}, {"sessions"}, {"events", session}, {"flow", "run", "failing"},
		{"serve", "--listen", "127.0.0.1:0"}, {"store", "prune"}, {"store", "backup", u.Dir}, {"tokens", "create", "new"},
	} {
		mentions(u.t, u.start(args...).exits(1).stderr, "written by a newer Reins; upgrade")
	}
}

func TestNewerStoreAndJournalAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	for name, crash := range map[string]bool{"closed": false, "crashed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := withLoadagent(t)
			u.Setenv("REINS_DATABASE")
			u.WriteFile(filepath.Join(u.ReinsHome, "flows/failing.yaml"), failingFlow)
			u.complete("echo hi")
			u.start("flow", "run", "failing").exits(1)

			journals, _ := filepath.Glob(filepath.Join(u.ReinsHome, "sessions/*/flow.db"))
			u.upgrade(journals[0], crash)
			untouched(t, journals[0]+"*", func() {
				mentions(t, u.start("flow", "resume", filepath.Base(filepath.Dir(journals[0]))).exits(1).stderr, "flow.db", "newer Reins")
			})

			u.upgrade(filepath.Join(u.ReinsHome, "reins.db"), crash)
			untouched(t, u.ReinsHome, u.refusesNewerStore)
		})
	}
}
