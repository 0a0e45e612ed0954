//go:build unix && postgres

package cli

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/pgtest"
)

func TestAHomeCarriesOnInTheDatabaseThatItWasCopiedTo(t *testing.T) {
	u, database := withGate(t), pgtest.URL(t)
	u.reins("store", "copy").exits(exitUsage, "--database")
	u.WriteFile("a", "one\n")
	u.do("run", "-s", "chat", "echo marmalade")
	u.do("run", "--worktree", "-s", "fix", "hello")
	u.WriteFile(filepath.Join(u.info("fix").Dir, "a"), "two\n")
	s := u.serve()
	s.play("edit", "orphan "+u.Path("made"), "waiting")
	u.reins("store", "copy", "--database", database).exits(exitFailed, "a server is running")
	must(t, s.Process.Signal(syscall.SIGTERM))
	s.exits(0)

	gate := u.reins("flow", "run", "gate", "-i", "who=ann").start()
	flow := gate.awaitGate()
	u.reins("store", "copy", "--database", database).exits(exitFailed, "a run that has not ended")
	must(t, gate.Process.Kill())
	_ = gate.Wait() // it was killed
	log := u.do("events", "chat")

	u.Setenv("REINS_DATABASE=" + database)
	holds(t, u.do("store", "copy"), "Copied and checked 4 sessions")
	holds(t, u.do("store", "copy"), "nothing new")
	equal(t, u.do("events", "chat"), log)
	holds(t, u.do("sessions", "search", "MARMAL"), "chat")
	// Loadagent says a prompt back whole, and so would show a handover.
	lacks(t, u.do("run", "-s", "chat", "-f", "quiet", "again"), "marmalade")
	u.do("worktree", "merge", "fix")
	equal(t, u.ReadFile("a"), "two\n")
	u.do("sessions", "delete", "edit", "--database", "none") // its copy still needs the checkpoints
	u.do("undo", "edit")
	equal(t, u.Exists("made"), false)

	u.serve()
	u.awaitFlow(flow, "waiting")
	u.do("answer", flow, "accept")
	u.awaitFlow(flow, "completed")
	equal(t, u.ReadFile("ann"), "before\nafter\n")
}

func TestSafetyABackupOfADatabaseInUseIsPrivateAndCanBeRestored(t *testing.T) {
	u := withGate(t)
	u.configure(`limits.lease = "10s"`) // the processes in a backup count as alive until theirs ends
	bin, err := pgtest.Bin()
	must(t, err)
	u.Setenv("REINS_DATABASE="+pgtest.URL(t)+"&pool_max_conns=6", "PATH="+u.Mkdir("empty"))
	u.reins("store", "backup", ".").exits(exitFailed, "postgresql-client")
	u.Setenv("PATH=" + bin + ":" + os.Getenv("PATH"))
	u.do("trust")
	gate := u.reins("flow", "run", "gate", "-i", "who=ann").start()
	flow := gate.awaitGate()
	backup, restored := u.backUpInUse(), pgtest.URL(t)
	must(t, gate.Process.Kill())
	_ = gate.Wait() // it was killed

	u.restore("pg_restore", "BACKUP="+backup, "URL="+restored)
	u.Setenv("REINS_DATABASE=" + restored)
	u.checkRestored()
	u.serve()
	testbed.Await(t, "the flow to ask again", func() bool { return strings.Count(u.do("events", flow), `"type":"request.opened"`) == 2 })
	u.do("answer", flow, "accept")
	u.awaitFlow(flow, "completed")
	equal(t, u.ReadFile("ann"), "before\nafter\n")
}

func TestSafetyPruneKeepsWhatIsNeededInADatabase(t *testing.T) {
	u := newUser(t)
	u.Setenv("REINS_DATABASE=" + pgtest.URL(t))
	u.WriteFile(".reins/flows/gate.yaml", gateFlow)
	u.do("trust")
	checkPrune(u, 2) // the folder and the checkpoints may be another database's
}

func TestSafetyTokensAndLoginsHoldOnEveryNode(t *testing.T) {
	u := newUser(t)
	u.Setenv("REINS_DATABASE=" + pgtest.URL(t))
	token, a := strings.TrimSpace(u.do("tokens", "create", "ci")), u.serve("--node", "a")
	u.Setenv("REINS_HOME=" + u.Mkdir("another"))
	b := u.serve("--node", "b")
	a.Token, b.Token = token, token
	link := testbed.Message(a.call("POST /v1/links", "")).Text("url")
	status, _ := fetch(t, http.MethodGet, strings.Replace(link, a.URL, b.URL, 1), "", "")
	equal(t, status, http.StatusSeeOther)
	status, _ = fetch(t, http.MethodGet, link, "", "")
	equal(t, status, http.StatusUnauthorized)

	req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, a.URL+"/v1/activity", nil)
	must(t, err)
	req.Header.Set("Authorization", "Bearer "+token)
	stream, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	must(t, err)
	defer stream.Body.Close()
	equal(t, stream.StatusCode, http.StatusOK)
	u.do("tokens", "revoke", "ci")
	_, err = io.Copy(io.Discard, stream.Body)
	must(t, err)
	u.reins("tokens", "logout").exits(0, "Ended 0 logins")
}
