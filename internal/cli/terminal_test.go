//go:build unix

package cli

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/parse"
	"github.com/reins/reins/internal/testbed"
)

const ctrlC, ctrlD = "\x03", "\x04"

// A terminal has a command on it. All that it shows is the command's stdout.
type terminal struct {
	*command
	keys   *os.File
	closed chan struct{}
}

func (u *user) onTerminal(args ...string) *terminal {
	u.t.Helper()
	c := u.reins(args...)
	c.Stdout, c.Stderr = nil, nil
	keys, err := pty.StartWithSize(c.Cmd, &pty.Winsize{Rows: 40, Cols: 100})
	must(u.t, err)
	tty := &terminal{c, keys, make(chan struct{})}
	go func() {
		defer close(tty.closed)
		_, _ = io.Copy(&c.stdout, keys) // Linux ends it with EIO
	}()
	u.t.Cleanup(func() {
		_ = c.Wait() // for a test that ended early
		keys.Close()
	})
	return tty
}

func (tty *terminal) press(keys string) {
	tty.t.Helper()
	_, err := tty.keys.WriteString(keys)
	must(tty.t, err)
}

// answer waits for the nth question.
func (tty *terminal) answer(n int, keys string) {
	tty.t.Helper()
	testbed.Await(tty.t, "a question", func() bool { return strings.Count(tty.stdout.String(), "REASON › ") >= n })
	tty.press(keys)
}

// ends requires that code, and returns all that was shown.
func (tty *terminal) ends(code int) string {
	tty.t.Helper()
	tty.exits(code)
	<-tty.closed
	return tty.stdout.String()
}

func TestInlineApprovalsLastAsLongAsTheySay(t *testing.T) {
	u := newUser(t)
	ask := func(session, keys string, want ...string) {
		t.Helper()
		tty := u.onTerminal("run", "-s", session, "-H", "asker", "make test")
		tty.answer(1, keys)
		holds(t, tty.ends(0), want...)
	}
	ask("a", "n too slow\n", "Run make test", "denied: too slow", "it was refused")
	ask("a", ctrlD, "it was refused")
	ask("a", "y\n", "allowed once", "it was granted")
	ask("a", "s\n", "allowed for this session")
	u.do("run", "-s", "a", "make test")
	ask("b", "a\n", "always allowed")
	u.do("run", "-H", "asker", "make test")
	u.do("trust", "--revoke")
	lacks(t, u.onTerminal("run", "-H", "asker", "--on-request", "deny", "make test").ends(exitDenied), "Allow?")
}

func TestQuestionIsRepeatedUntilSettledElsewhere(t *testing.T) {
	u := newUser(t)
	tty := u.onTerminal("run", "-s", "a", "permit edit")
	tty.answer(1, "a different file, please\n")
	tty.answer(2, "")
	u.do("answer", "a", "deny")
	holds(t, tty.ends(0), "withdrawn", "permission: reject_once")
}

func TestCtrlCCancelsAndASecondKills(t *testing.T) {
	u := newUser(t)
	asking := u.onTerminal("run", "permit edit")
	asking.answer(1, ctrlC)
	holds(t, asking.ends(exitCancelled), "Cancelled after")

	hung := u.onTerminal("run", "hang")
	hung.shows("hanging")
	hung.press(ctrlC)
	hung.shows("Ctrl-C again")
	hung.press(ctrlC)
	holds(t, hung.ends(exitCancelled), "Cancelled after")
}

func TestSafetyControlSequencesNeverReachTheTerminal(t *testing.T) {
	u := newUser(t)
	const hostile = "a\x1b]52;c;eA==\a\x1b[2J\u009b1m\u202eb"
	clean := func(shown string) {
		t.Helper()
		lacks(t, shown, "\x1b", "\a", "\u009b", "\u202e")
		holds(t, shown, "52;c")
	}
	equal(t, u.do("run", "-s", "a", "echo "+hostile), hostile+"\n") // a pipe gets it as it is
	for _, args := range [][]string{
		{"run", "echo " + hostile}, {"run", "-f", "quiet", "echo " + hostile}, {"events", "a"},
		{"sessions", "show", "a"}, {"sessions", "export", "a"}, {"sessions", "export", "a", "-f", "json"}, {"sessions"},
	} {
		clean(u.onTerminal(args...).ends(0))
	}
	tty := u.onTerminal("run", "-H", "asker", "make "+hostile)
	tty.answer(1, "n\n")
	clean(tty.ends(0))
}

func TestParseReply(t *testing.T) {
	for _, c := range []struct {
		line    string
		lasting bool
		want    reins.Reply
	}{
		{" Y \r\n", false, reins.Reply{Decision: event.AllowOnce}},
		{"always\n", true, reins.Reply{Decision: event.AllowAlways}},
		{"No, use make\n", false, reins.Reply{Decision: event.Deny, Reason: "use make"}},
		{"\n", true, reins.Reply{}},
		{"yes but not that\n", true, reins.Reply{}},
		{"s\n", false, reins.Reply{}},
	} {
		got, ok := parse.Verdict(c.line, c.lasting)
		if ok != (c.want.Decision != "") || ok && (got.Decision != c.want.Decision || got.Reason != c.want.Reason) {
			t.Errorf("parse.Verdict(%q, %t) = %+v, %t; want %+v", c.line, c.lasting, got, ok, c.want)
		}
	}
}
