//go:build unix

package chat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m, claude.New(), codex.New()) }

// What the chat shows when it waits for a message, and for the answer to an approval.
const idle, asking = "❯ Message", "Type a letter"

// A user has the reins command, with loadagent as the default harness.
type user struct {
	*testbed.Bed
	t *testing.T
}

func newUser(t *testing.T) *user {
	if _, err := exec.LookPath("tmux"); err != nil {
		testbed.Skip(t, "tmux is not installed")
	}
	t.Parallel()
	u := &user{testbed.New(t), t}
	u.configure(`
default_harness = "load"
limits.grace = "2m" # so that only a kill ends a hung agent
harness.load = { driver = "acp", command = [%q] }
harness.other = { driver = "acp", command = [%[1]q] }
harness.hostile = { driver = "acp", command = [%q, %q] }
harness.absent = { driver = "acp", command = ["no-such-agent"] }
`, testbed.Loadagent(t)[0], hostile[0], hostile[1])
	return u
}

func (u *user) configure(format string, args ...any) {
	u.WriteFile(filepath.Join(u.ReinsHome, "config.toml"), fmt.Sprintf(format, args...))
}

// reins runs a command as in another terminal, and returns its stdout.
func (u *user) reins(args ...string) string {
	u.t.Helper()
	return u.output(u.Command(testbed.Binary(u.t), args...))
}

func (u *user) output(cmd *exec.Cmd) string {
	u.t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
	}
	return string(out)
}

func (u *user) sessions() (infos []reins.SessionInfo) {
	u.t.Helper()
	if err := json.Unmarshal([]byte(u.reins("sessions", "--format", "json")), &infos); err != nil {
		u.t.Fatal(err)
	}
	return infos
}

// withSession acts on a session from another process, as the server does.
func (u *user) withSession(name string, act func(*reins.Session) error) {
	u.t.Helper()
	rt, err := reins.Open(u.t.Context(), reins.Options{Drivers: harness.All(), Home: u.ReinsHome, Env: u.Env})
	if err != nil {
		u.t.Fatal(err)
	}
	s, err := rt.Session(u.t.Context(), name)
	if err == nil {
		err = act(s)
	}
	if err := errors.Join(err, rt.Close()); err != nil {
		u.t.Fatal(err)
	}
}

// A terminal is a tmux server with one window, in which reins runs.
type terminal struct {
	*user
	socket string
}

// onTerminal starts reins in a shell that outlives it, and says how it left the terminal.
func (u *user) onTerminal(args ...string) *terminal {
	u.t.Helper()
	words := []string{console.Quote(testbed.Binary(u.t))}
	for _, arg := range args {
		words = append(words, console.Quote(arg))
	}
	return u.shell(`trap : INT; before=$(stty -g); sh -c 'echo $$ >../pid; exec "$@"' sh ` + strings.Join(words, " ") +
		`; code=$?; [ "$before" = "$(stty -g)" ] && echo "exit $code, restored"; exec cat`)
}

func (u *user) shell(script string) *terminal {
	u.t.Helper()
	tty := &terminal{u, "../tmux" + strconv.Itoa(len(u.sockets()))}
	server := u.Command("tmux", "-D", "-u", "-S", tty.socket, "-f", "/dev/null")
	if err := server.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM) // it may have ended with the test
		_ = server.Wait()
	})
	testbed.Await(u.t, "tmux", func() bool { return u.Command("tmux", "-N", "-S", tty.socket, "start").Run() == nil })
	tty.tmux("set", "-g", "history-limit", "200000", ";", "set", "-g", "set-clipboard", "on", ";",
		"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)
	return tty
}

func (u *user) sockets() []string {
	sockets, _ := filepath.Glob(filepath.Join(u.Dir, "..", "tmux?"))
	return sockets
}

// chat starts reins chat, and waits until it has the terminal.
func (u *user) chat(args ...string) *terminal {
	u.t.Helper()
	tty := u.onTerminal(append([]string{"chat"}, args...)...)
	tty.shows("❯")
	return tty
}

func (tty *terminal) tmux(args ...string) string {
	tty.t.Helper()
	return tty.output(tty.Command("tmux", append([]string{"-N", "-u", "-S", tty.socket}, args...)...))
}

func (tty *terminal) press(keys ...string) {
	tty.t.Helper()
	tty.tmux(append([]string{"send-keys"}, keys...)...)
}

func (tty *terminal) write(text string) {
	tty.t.Helper()
	tty.press("-l", "--", text)
}

func (tty *terminal) enter(text string) {
	tty.t.Helper()
	tty.write(text + "\r")
}

func (tty *terminal) paste(text string) {
	tty.t.Helper()
	tty.tmux("load-buffer", tty.WriteFile("../pasted", text), ";", "paste-buffer", "-p", "-d")
}

func (tty *terminal) resize(columns, rows int) {
	tty.t.Helper()
	tty.tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows))
}

func (tty *terminal) window() string { return tty.tmux("capture-pane", "-p") }

// all returns the scrollback and the window, with the lines that the terminal has wrapped joined.
func (tty *terminal) all() string { return tty.tmux("capture-pane", "-p", "-J", "-S", "-") }

func (tty *terminal) await(what string, holds func() bool) {
	tty.t.Helper()
	held := false
	defer func() {
		if !held {
			tty.t.Logf("the window:\n%s", tty.window())
		}
	}()
	testbed.Await(tty.t, what, holds)
	held = true
}

// shows waits until the window holds all the texts, in that order.
func (tty *terminal) shows(texts ...string) {
	tty.t.Helper()
	tty.await(fmt.Sprintf("%q", texts), func() (found bool) {
		rest := tty.window()
		for _, text := range texts {
			if _, rest, found = strings.Cut(rest, text); !found {
				break
			}
		}
		return found
	})
}

// finishes waits until that many runs are done, and the chat is idle.
func (tty *terminal) finishes(runs int) {
	tty.t.Helper()
	tty.await(console.Count(runs, "run"), func() bool { return strings.Count(tty.all(), "✓ Done in") == runs })
	tty.shows(idle)
}

// exits requires that code, and that the terminal is as it was.
func (tty *terminal) exits(code int) {
	tty.t.Helper()
	tty.shows(fmt.Sprintf("exit %d, restored", code))
	equal(tty.t, tty.tmux("display", "-p", "cursor #{cursor_flag} wrap #{wrap_flag} alternate #{alternate_on}"), "cursor 1 wrap 1 alternate 0\n")
	tty.paste("pasted")
	tty.shows("restored\npasted") // with no brackets
	counts(tty.t, tty.all(), 0, "❯")
}

func (tty *terminal) quit() {
	tty.t.Helper()
	tty.press("C-d")
	tty.exits(0)
}

func (tty *terminal) signal(signal syscall.Signal) {
	tty.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(tty.ReadFile("../pid")))
	if err == nil {
		err = syscall.Kill(pid, signal)
	}
	if err != nil {
		tty.t.Fatal(err)
	}
}

// counts requires each text to be there n times.
func counts(t *testing.T, got string, n int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if found := strings.Count(got, text); found != n {
			t.Errorf("got %q %d times, want %d, in:\n%s", text, found, n, got[max(0, len(got)-4000):])
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
