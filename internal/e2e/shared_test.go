//go:build linux && postgres

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/pgtest"
	"github.com/reins/reins/reinstest"
)

// briefLease is that of a process that a test makes lapse.
const briefLease = 4 * time.Second

// onDatabase returns a user of loadagent, with a home of their own on a shared database.
func onDatabase(t testing.TB, url string, lease time.Duration) *user {
	u := withLoadagent(t)
	u.Setenv("REINS_DATABASE=" + url)
	u.configure(fmt.Sprintf("%s[limits]\nlease = %q\n", u.ReadFile(filepath.Join(u.ReinsHome, "config.toml")), lease))
	return u
}

func (u *user) hasLoadagent() bool {
	return slices.ContainsFunc(u.Processes(), func(p testbed.Process) bool { return p.Command == testbed.Loadagent(u.t)[0] })
}

// hadOneWriter requires a log that has no gap, and in which each run ends before the next begins.
func (o outcome) hadOneWriter() {
	o.t.Helper()
	var run string
	for i, e := range o.events() {
		if _, begins := e.Data.(event.RunStarted); begins && run == "" {
			run = e.Run
		}
		if e.Run != run || e.Seq != int64(i+1) {
			o.t.Fatalf("event %d, a %s of %s, is out of place\n%s", e.Seq, e.Type(), e.Run, o)
		}
		if e.Ends() {
			run = ""
		}
	}
}

func TestSharedRealSessionGoesToAnotherHomeAndBack(t *testing.T) {
	testbed.Real(t, codex.New())
	t.Parallel()
	a, model := withModel(t)
	b, url := newUser(t), pgtest.URL(t)
	b.useEndpoint(model.URL)
	for turn, u := range []*user{a, b, a} {
		u.Setenv("REINS_DATABASE=" + url)
		model.Script(reinstest.Say(fmt.Sprint("reply-", turn)))
		o := u.complete("--harness", "codex", fmt.Sprint("question-", turn))
		if strings.Contains(o.stdout, "session_lost") {
			t.Errorf("a home was given another's native session\n%s", o)
		}
	}
	requests := model.Requests()
	for _, word := range []string{"question-0", "reply-0", "question-1", "reply-1", "question-2"} {
		if n := requests[len(requests)-1].Count(word); n != 1 {
			t.Errorf("back in the first home, the model got %s %d times, want once", word, n)
		}
	}
}

func TestSharedKillIsNoticedByAnotherHome(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	a, b := onDatabase(t, url, briefLease), onDatabase(t, url, 2*briefLease)
	c := a.submit("pace 100000 5")
	await[event.MessageDelta](c)
	a.kill(c, b.answers).hadOneWriter()
}

func TestSharedKillIsNoticedAtOnceInTheSameHome(t *testing.T) {
	t.Parallel()
	u := onDatabase(t, pgtest.URL(t), time.Hour)
	c := u.submit("--on-request", "wait", "permit edit")
	await[event.RequestOpened](c)
	if got := only[event.RequestResolved](u.kill(c, u.answers)); got.Decision != event.Expired {
		t.Errorf("got %+v, want it expired", got)
	}
}

func TestSafetySharedThawedProcessKillsItsHarnessAndWritesNothing(t *testing.T) {
	t.Parallel()
	for name, prompt := range map[string]string{"another home": "pace 100000 5", "the same home": "hang"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.URL(t)
			frozen, next := onDatabase(t, url, briefLease), onDatabase(t, url, 2*briefLease)
			c := frozen.submit(prompt)
			await[event.MessageDelta](c)
			if name == "the same home" {
				frozen.configure(next.ReadFile(filepath.Join(next.ReinsHome, "config.toml")))
				next = frozen
			}
			must(t, c.Process.Signal(syscall.SIGSTOP))
			next.answers()
			before := next.log()
			if !frozen.hasLoadagent() {
				t.Error("the harness did not outlive the freeze")
			}

			must(t, c.Process.Signal(syscall.SIGCONT))
			shown := c.wait()
			shown.failedWith(event.CodeInterrupted, "lost its lease")
			frozen.AwaitNoProcesses()
			log := next.log()
			sameText(t, "the log after the thaw", log.stdout, before.stdout)
			if !strings.HasPrefix(log.stdout, shown.stdout) {
				t.Errorf("what was shown is not what is stored\nshown: %s\nstored: %s", shown, log)
			}
			log.hadOneWriter()
		})
	}
}

func TestSafetySharedCutKillsTheHarnessWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	cable := pgtest.NewCable(t, pgtest.URL(t))
	u := onDatabase(t, cable.URL, briefLease)
	c := u.submit("hang")
	await[event.MessageDelta](c)
	cable.Pull()
	testbed.Await(t, "the end of the harness", func() bool { return !u.hasLoadagent() })
	cable.Plug()
	c.wait().failedWith(event.CodeInterrupted, "lost its lease")
	u.answers()
	u.log().hadOneWriter()
}

func TestSharedCancelThatCannotBeStoredSaysSo(t *testing.T) {
	t.Parallel()
	cable := pgtest.NewCable(t, pgtest.URL(t))
	u := onDatabase(t, cable.URL, briefLease)
	c := u.submit("hang")
	await[event.MessageDelta](c)
	cable.Pull()
	defer cable.Plug()
	must(t, c.Process.Signal(os.Interrupt))
	mentions(t, c.exits(130).stderr, "The cancel could not be stored", "reins cancel "+session)
}

func TestSharedRestartOfTheDatabaseLosesNothing(t *testing.T) {
	t.Parallel()
	const chunks = 400
	server := pgtest.Start(t)
	u := onDatabase(t, server.URL(t), 5*time.Minute)
	c := u.submit(fmt.Sprint("pace ", chunks, " 5"))
	await[event.MessageDelta](c)
	server.Restart(t)
	shown := c.exits(0)
	lines := strings.Split(strings.TrimSpace(shown.streamed()), "\n")
	for i := range chunks {
		if len(lines) != chunks || !strings.HasPrefix(lines[i], fmt.Sprint(i+1, " ")) {
			t.Fatalf("chunk %d of %d is out of place\n%s", i+1, len(lines), shown)
		}
	}
	sameText(t, "the log", u.log().stdout, shown.stdout)
}
