//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/upkeep"
)

// restore runs the block of docs/database.md that has the text, with variables.
func (u *user) restore(text string, variables ...string) {
	u.t.Helper()
	page, err := os.ReadFile("../../docs/database.md")
	must(u.t, err)
	for block := range strings.SplitSeq(string(page), "```") {
		if script, ok := strings.CutPrefix(block, "sh\n"); ok && strings.Contains(script, text) {
			shell := &command{Cmd: u.Command("sh", "-ec", script), t: u.t}
			shell.Env, shell.Stderr = slices.Concat(shell.Env, variables), &shell.stderr
			shell.exits(0)
			return
		}
	}
	u.t.Fatalf("the page has no block with %q", text)
}

// backUpInUse makes a backup while a server writes, and kills that.
func (u *user) backUpInUse() (path string) {
	u.t.Helper()
	s := u.serve()
	s.play("done", "echo marmalade", "run.completed")
	s.play("busy", "pace 100000 5", "message.delta")
	path = strings.TrimSpace(u.do("store", "backup", u.Mkdir("backups")))
	s.play("late", "echo late", "run.completed")
	must(u.t, s.Process.Kill())
	_ = s.Wait() // it was killed

	info, err := os.Stat(path)
	must(u.t, err)
	equal(u.t, info.Mode().Perm(), 0o600)
	u.reins("store", "backup", path).exits(exitUsage, "replaces nothing")
	files, err := os.ReadDir(filepath.Dir(path))
	must(u.t, err)
	equal(u.t, len(files), 1)
	return path
}

// checkRestored requires the store as backUpInUse had it at the backup.
func (u *user) checkRestored() {
	u.t.Helper()
	holds(u.t, u.do("sessions", "search", "marmalade"), "done")
	lacks(u.t, u.do("sessions"), "late")
	u.awaitState("busy", "idle")
	log := u.do("events", "busy")
	holds(u.t, log, `"code":"interrupted"`)
	equal(u.t, int64(strings.Count(log, "\n")), u.info("busy").LastSeq)
	equal(u.t, u.do("run", "-s", "busy", "-f", "quiet", "echo back"), "back\n")
}

func TestSafetyABackupOfAStoreInUseIsPrivateAndCanBeRestored(t *testing.T) {
	u := newUser(t)
	u.reins("store", "backup", "no/such/file").exits(exitUsage, "there is no folder")
	u.restore("reins.db-wal", "BACKUP="+u.backUpInUse(), "DATA="+u.ReinsHome)
	u.checkRestored()
	const walVersion = 2 // in byte 18 of a SQLite file
	equal(t, u.ReadFile(filepath.Join(u.ReinsHome, "reins.db"))[18], walVersion)
}

func TestSafetyPruneKeepsWhatIsNeeded(t *testing.T) { checkPrune(withGate(t), 4) }

func TestSafetyADatabaseThatIsNotNamedIsNotTakenForTheHomesOwnStore(t *testing.T) {
	u := newUser(t)
	u.do("run", "-s", "old", "hello")
	lacks(t, u.reins("tokens", "create", "ci").exits(0).stderr.String(), "PostgreSQL")
	u.WriteFile(filepath.Join(u.ReinsHome, "home-id"), "home_a\n")
	u.reins("tokens", "revoke", "ci").exits(0, "has used a PostgreSQL database")
	u.reins("store", "backup", u.Mkdir("backups")).exits(0, "has used a PostgreSQL database")
	u.reins("store", "prune", "--older-than", "1ms").exits(exitUsage, "--database none")
	holds(t, u.do("store", "prune", "--older-than", "1ms", "--database", "none"), "Deleted 1 session")
}

// checkPrune requires that the first so many of its leftovers go, and that the others stay.
func checkPrune(u *user, removed int) {
	t := u.t
	u.do("run", "-s", "old", "big 3000000")
	u.do("run", "--worktree", "-s", "clean", "hello")
	u.do("run", "--worktree", "-s", "unmerged", "hello")
	u.WriteFile(filepath.Join(u.info("unmerged").Dir, "work"), "x")
	u.WriteFile(".reins/flows/quick.yaml", `steps: {only: {prompt: echo hi}}`)
	u.do("flow", "run", "quick")
	s := u.serve()
	s.play("live", "hang", "hanging")
	s.play("warm", "echo warm", "run.completed")
	gate := u.reins("flow", "run", "gate", "-i", "who=ann").start()
	unfinished := gate.awaitGate()
	limit := time.Now().Format(time.RFC3339Nano)
	u.do("run", "-s", "new", "hello")

	var leftovers []string
	for _, name := range []string{"run/client_dead.lock", "run/ses_dead.sock", "sessions/ses_dead/files/a", "checkpoints/0123456789abcdef/HEAD"} {
		u.WriteFile(filepath.Join(u.ReinsHome, name), "")
		leftovers = append(leftovers, filepath.Join(append([]string{u.ReinsHome}, strings.Split(name, "/")[:2]...)...))
	}
	aged, err := filepath.Glob(filepath.Join(u.ReinsHome, "*", "*"))
	must(t, err)
	for _, path := range aged {
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)) // a socket may have gone
	}
	fresh := u.WriteFile(filepath.Join(u.ReinsHome, "sessions/ses_fresh/a"), "")
	ids := []string{u.info("old").ID, u.info("clean").ID}

	for _, dryRun := range []bool{true, false} {
		done := get[upkeep.Pruned](u, "store", "prune", "--older-than", limit, fmt.Sprint("--dry-run=", dryRun))
		equal(t, len(done.Deleted), 3) // with the flow that has ended
		holds(t, fmt.Sprint(done.Deleted), ids...)
		equal(t, len(done.Kept), 4)
		holds(t, fmt.Sprint(done.Kept), "a run has not ended", "kept warm", "unmerged work", unfinished, "its flow is waiting")
		equal(t, fmt.Sprint(done.Leftovers), fmt.Sprint(leftovers[:removed]))
		equal(t, slices.ContainsFunc(leftovers[:removed], u.Exists), dryRun)
		equal(t, strings.Contains(u.do("sessions"), "clean"), dryRun)
		equal(t, done.Shrunk, false)
	}
	for _, path := range append(leftovers[removed:], fresh) {
		equal(t, u.Exists(path), true)
	}

	u.do("answer", unfinished, "accept")
	gate.exits(0)
	must(t, s.Process.Kill())
	_ = s.Wait() // it was killed
	u.AwaitNoProcesses()
	var done upkeep.Pruned
	testbed.Await(t, "the store to be alone", func() bool { done = get[upkeep.Pruned](u, "store", "prune"); return done.Shrunk })
	if len(done.Deleted) > 0 || done.BytesAfter >= done.BytesBefore {
		t.Errorf("got %+v, want the space back, and no session deleted", done)
	}
	holds(t, u.do("events", "live"), `"code":"interrupted"`)
	holds(t, u.do("worktree", "diff", "unmerged"), "work")
}

func TestAnAgeIsNeverShorterThanItSays(t *testing.T) {
	now := time.Date(2026, 3, 10, 9, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"1d": "03-09 00", "2W": "02-24 00", "36h": "03-08 21", "2026-01-31": "01-31 00", "today": "03-10 00",
		"": "", "all": "", "0d": "", "-1h": "", "90": "", "6m": "", "6M": "", "2027-01-01": "",
	} {
		if got, err := ageLimit(text, now); (err != nil) != (want == "") || err == nil && got.Format("01-02 15") != want {
			t.Errorf("ageLimit(%q) = %v, %v; want %q", text, got, err, want)
		}
	}
}
