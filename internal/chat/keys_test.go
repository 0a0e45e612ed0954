//go:build unix

package chat_test

import (
	"syscall"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

func TestBareReinsChatsOnlyOnATerminal(t *testing.T) {
	u := newUser(t)
	counts(t, u.reins(), 1, "Usage:")
	out, _ := u.Command(testbed.Binary(t), "chat").CombinedOutput()
	counts(t, string(out), 1, "needs a terminal")

	tty := u.onTerminal()
	tty.shows(idle, "load · ask · agent")
	tty.press("C-c")
	tty.shows("Press Ctrl+C again to leave")
	counts(t, tty.tmux("capture-pane", "-p", "-e"), 1, "\x1b[39mPress") // yellow words are lost on a light background
	tty.press("C-c")
	tty.exits(0)
	counts(t, tty.all(), 0, "Resume")
	equal(t, len(u.sessions()), 0)
}

func TestSignalsLeaveNothingBehind(t *testing.T) {
	u := newUser(t)
	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGINT: 130, syscall.SIGHUP: 130} {
		tty := u.chat()
		tty.signal(signal)
		tty.exits(code)
	}
	closed := u.chat()
	closed.tmux("kill-server")
	testbed.Await(t, "no session", func() bool { return len(u.sessions()) == 0 })
}

func TestFirstRunSaysWhatToDo(t *testing.T) {
	u := newUser(t)
	u.chat("-H", "absent").shows("absent is not ready", "no-such-agent", "/harness shows the others")

	u.configure("")
	u.Setenv("PATH=/usr/bin:/bin", "SHELL=/bin/false")
	tty := u.onTerminal()
	tty.exits(4)
	counts(t, tty.all(), 1, "No harness is ready", "reins install claude", "reins chat --scripted")
}

func TestMultiLineInputAndHistory(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-s", "a")
	tty.write("one\x1b\rtwo\nthree\x1b[13;2u") // Alt+Enter, Ctrl+J and Shift+Enter
	tty.paste("four\n/quit")
	tty.shows("❯ one\n  two\n  three\n  four\n  /quit")
	tty.press("Enter")
	tty.finishes(1)
	tty.enter(" echo secret")
	tty.finishes(2)
	tty.write("dropped")
	tty.press("C-c", "Up")
	tty.shows("❯ dropped")
	tty.press("C-u")
	tty.quit()
	tty.shows("Resume: reins chat -s a")

	again := u.chat()
	again.press("Up")
	again.shows("❯ one\n  two\n  three\n  four\n  /quit")
	again.press("C-c", "C-r")
	again.write("thr")
	again.shows("History ❯ thr", "› one two three")
}

func TestOwnEditorAndSuspend(t *testing.T) {
	u := newUser(t)
	u.Setenv(`EDITOR=printf " and$REINS_TOKEN$REINS_DATABASE more\n" >>`, "PS1=$ ", "ENV=", "REINS_TOKEN=secret", "REINS_DATABASE=none")
	tty := u.shell("exec sh -i")
	tty.enter(testbed.Binary(t))
	tty.shows(idle)
	tty.write("echo this")
	tty.press("C-g")
	tty.shows("❯ echo this and more")
	tty.press("C-z")
	tty.shows("Stopped")
	counts(t, tty.window(), 0, "❯")
	tty.enter("fg")
	tty.shows("❯ echo this and more")
	tty.press("Enter")
	tty.shows("\nthis and more", "✓ Done in")
}

func TestMessagesWaitForTheRunAndEscStopsAll(t *testing.T) {
	tty := newUser(t).chat("pace 100000 50")
	tty.shows("Enter queues")
	tty.enter("echo first") // which loadagent cannot take in mid-turn
	tty.write("echo second\t")
	tty.shows("Queued: echo first", "Queued: echo second")
	tty.press("Escape")
	tty.shows("■ Cancelled", idle)
	tty.enter("echo third")
	tty.finishes(1)
	counts(t, tty.all(), 0, "\nfirst", "\nsecond", "Queued")
}

func TestCtrlCStopsAndThenKills(t *testing.T) {
	tty := newUser(t).chat("hang")
	tty.shows("hanging")
	tty.press("C-d")
	tty.shows("Press Ctrl+D again to leave")
	tty.press("C-c")
	tty.shows("Stopping", "Ctrl+C kills")
	tty.press("C-c")
	tty.shows("■ Cancelled", idle)
	tty.quit()
}

func TestARefusedPromptStaysInTheDraft(t *testing.T) {
	u := newUser(t)
	u.reins("run", "-s", "a", "-H", "other", "echo once")
	u.configure(`harness.load = { driver = "acp", command = [%q] }`, testbed.Loadagent(t)[0]) // and no other
	tty := u.chat("-H", "load")
	tty.enter("/resume a\recho twice")
	tty.shows("✗", `"other"`, "❯ echo twice")
}

func TestLeavingInMidRunCancelsIt(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-s", "a", "pace 100000 50")
	tty.shows("Enter queues")
	tty.press("C-d", "C-d")
	tty.exits(0)
	counts(t, tty.all(), 1, "Stopping any run")
	counts(t, u.reins("events", "a"), 1, `"run.cancelled"`)
}
