//go:build unix

package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

func TestDetachedRunWaitsForItsAnswer(t *testing.T) {
	u := newUser(t)
	started := get[struct{ Session, Run string }](u, "run", "--detach", "-s", "a", "-H", "asker", "make test")
	equal(t, started.Session, u.info("a").ID)
	u.awaitState("a", "waiting")
	request := get[[]event.RequestOpened](u, "answer", "a")[0]
	holds(t, u.do("answer", "a"), "Run make test", "reins answer a "+request.ID)

	u.reins("sessions", "delete", "a").exits(exitFailed, "reins cancel a")
	u.reins("answer", "a", "maybe").exits(exitUsage, "once, session, always, accept or deny")
	u.reins("answer", "a", "once", "--reason", "x").exits(exitUsage, "--reason goes with deny")
	u.reins("answer", "a", "req_none", "once").exits(exitUsage, "there is no request")

	follower := u.reins("sessions", "show", "--follow", "a").start()
	follower.shows("Waiting: reins answer")
	u.do("answer", "a", "deny", "--reason", "not now")
	holds(t, follower.exits(0).stdout.String(), "denied: not now", "it was refused", "Done in")
	holds(t, u.do("events", "a"), started.Run)
	u.reins("answer", "a", "once").exits(exitFailed, "no request is waiting")
}

func TestSteerIsQueuedAndOutlivesItsCommand(t *testing.T) {
	u := newUser(t)
	u.do("run", "-d", "-s", "a", "permit edit")
	u.awaitState("a", "waiting")
	queued := get[struct {
		Run    string
		Queued bool
	}](u, "steer", "a", "echo", "afterwards")
	equal(t, queued.Queued, true)
	u.do("answer", "a", "once")
	holds(t, u.do("sessions", "show", "--follow", "a"), "permission: allow_once", "› echo afterwards", "\nafterwards\n")
	holds(t, u.do("events", "a"), queued.Run)
	u.reins("steer", "a", "more").exits(exitFailed, "nothing is running")
}

func TestCancelEndsTheQueueToo(t *testing.T) {
	u := newUser(t)
	u.do("run", "-d", "-s", "a", "hang")
	follower := u.reins("events", "a", "--follow").start()
	follower.shows("hanging")
	u.do("run", "-d", "-s", "a", "echo never")
	u.reins("cancel", "--kill", "a").exits(0, "Cancelled 2 runs.")
	u.reins("cancel", "a").exits(0, "Nothing is running")
	follower.shows("run.cancelled")
	must(t, follower.Process.Signal(os.Interrupt))
	lacks(t, follower.exits(exitCancelled).stdout.String(), "run.completed")
}

func TestKeepReusesTheHarness(t *testing.T) {
	u := newUser(t)
	run := []string{"run", "-s", "a", "-H", "asker", "--allow", "shell", "make"}
	equal(t, u.do(append(run, "--keep", "1h")...), "it was granted\n")
	equal(t, u.do(run...), "it was granted\n")
	equal(t, u.do(append(run, "--keep", "1h")...), "it was granted\n")
	equal(t, len(u.Transcripts()), 1)
	u.do("sessions", "delete", "a") // which ends the keeper, as the bed requires
}

func TestKeptRunDiesWithItsCommand(t *testing.T) {
	u := newUser(t)
	run := u.reins("run", "-s", "a", "--keep", "10ms", "pace 100000 10").start()
	run.shows("1 ")
	must(t, run.Process.Kill())
	testbed.Await(t, "the cancel", func() bool { return strings.Contains(u.do("events", "a"), "run.cancelled") })
}
