//go:build unix

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// flooded returns the text of "flood n".
func flooded(n int) string {
	const width = 32
	var text strings.Builder
	for seq := 1; seq <= n; seq++ {
		number := strconv.Itoa(seq)
		text.WriteString(number + " " + strings.Repeat("x", width-len(number)-2) + "\n")
	}
	return text.String()
}

func sameText(t testing.TB, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %d bytes, want %d:\n%.200q\n%.200q", what, len(got), len(want), got, want)
	}
}

// answers requires that loadagent takes another prompt in the session.
func (u *user) answers() {
	u.t.Helper()
	if got := only[event.RunCompleted](u.complete("echo again")).Text; got != "again" {
		u.t.Errorf("got %q, want again", got)
	}
}

func TestAnswerIsPrintedAndStoredWhole(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]string{
		"echo hi":      "hi",
		"flood 100000": flooded(100_000),
		"noise":        "start|crlf|a\u2028b\u2029c|€|end",
		"big 10000000": "big done",
	} {
		t.Run(prompt, func(t *testing.T) {
			t.Parallel()
			u := withLoadagent(t)
			shown := u.complete(prompt)
			sameText(t, "json", shown.streamed(), want)
			sameText(t, "the log", u.log().stdout, shown.stdout)
			for _, format := range []string{"text", "quiet"} {
				o := u.start("run", "--format", format, prompt).exits(0)
				sameText(t, format, o.stdout, strings.TrimSuffix(want, "\n")+"\n")
			}
		})
	}
}

// With no verb in it, loadagent says the prompt back.
func TestLongPromptArrivesIntact(t *testing.T) {
	t.Parallel()
	prompt := strings.Repeat("\"a\" 'b' $(c) %D% \\n \u2028 € &\n", 8000) + "end"
	o := withLoadagent(t).pipe(strings.NewReader(prompt), "run", "--format", "quiet", "-").exits(0)
	sameText(t, "the prompt", o.stdout, prompt+"\n")
}

func TestLargeResultIsPreviewedAndKept(t *testing.T) {
	t.Parallel()
	const size = 60_000_000
	u := withLoadagent(t)
	if shown := len(u.complete(fmt.Sprint("big ", size)).stdout); shown > 1<<20 {
		t.Errorf("the run printed %d bytes, want a preview", shown)
	}
	if got := len(only[event.ToolCompleted](u.start("events", session, "--full").exits(0)).Output); got != size {
		t.Errorf("got %d bytes of the result back, want %d", got, size)
	}
}

func TestStalledReaderNeitherBlocksTheRunNorLosesText(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	stalled := u.submit("flood 100000")
	await[event.RunStarted](stalled)
	await[event.RunCompleted](u.start("events", session, "--follow"))
	sameText(t, "the stalled reader", stalled.exits(0).streamed(), flooded(100_000))
}

func TestPacedChunksArriveInOrder(t *testing.T) {
	t.Parallel()
	n := 0
	for line := range strings.Lines(withLoadagent(t).complete("pace 50 2").streamed()) {
		if n++; !strings.HasPrefix(line, fmt.Sprint(n, " ")) {
			t.Fatalf("line %d is %q", n, line)
		}
	}
	if n != 50 {
		t.Errorf("got %d lines, want 50", n)
	}
}

func TestSafetyRequestIsDeniedAllowedOrAnsweredFromElsewhere(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	denied := u.submit("permit edit").exits(5)
	sameText(t, "with nobody to ask", denied.streamed(), "permission: reject_once")
	mentions(t, denied.stderr, "--allow", "--on-request wait")
	sameText(t, "with a rule", u.complete("--allow", "edit", "permit edit").streamed(), "permission: allow_once")

	waiting := u.submit("--on-request", "wait", "permit execute")
	u.start("answer", session, await[event.RequestOpened](waiting).ID, "once").exits(0)
	sameText(t, "with an answer", waiting.exits(0).streamed(), "permission: allow_once")
}

func TestBrokenAgentFailsOnlyItsRun(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	crashed := u.submit("crash 100").exits(1)
	crashed.failedWith(event.CodeCrashed, "exit status 1", "crashing as asked", "Send the prompt again")
	sameText(t, "before the crash", crashed.streamed(), flooded(100))
	u.submit(fmt.Sprint("big ", wire.MaxLine+1)).exits(1).failedWith(event.CodeTooLarge, "128 MiB")
	u.answers()
}

func TestSafetyEveryWayOfStoppingLeavesNothing(t *testing.T) {
	t.Parallel()
	signal := func(s syscall.Signal) func(*user, *command) {
		return func(u *user, c *command) { must(u.t, c.Process.Signal(s)) }
	}
	ways := []struct {
		name string
		stop func(*user, *command)
		code int
	}{
		{"SIGINT", signal(syscall.SIGINT), 130},
		{"SIGTERM", signal(syscall.SIGTERM), 143},
		{"cancel", func(u *user, _ *command) { u.start("cancel", session).exits(0) }, 130},
	}
	for _, prompt := range []string{"hang", "orphan pids"} {
		for _, way := range ways {
			t.Run(prompt+"/"+way.name, func(t *testing.T) {
				t.Parallel()
				u := withLoadagent(t)
				c := u.submit(prompt)
				await[event.MessageDelta](c)
				way.stop(u, c)
				only[event.RunCancelled](c.exits(way.code))
				u.AwaitNoProcesses()
				u.answers()
			})
		}
	}
}

func TestTimeoutEndsAHungAgent(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	u.submit("--timeout", "1s", "hang").exits(3).failedWith(event.CodeTimeout, "1s")
	u.AwaitNoProcesses()
	u.answers()
}

func TestManyCommandsStartOnAFreshHome(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	var commands []*command
	for i := range 8 {
		commands = append(commands, u.submit(fmt.Sprint("echo ", i)))
	}
	for i, c := range commands {
		sameText(t, "the answer", c.exits(0).streamed(), strconv.Itoa(i))
	}
	if got := len(all[event.RunCompleted](u.log())); got != len(commands) {
		t.Errorf("the session holds %d runs, want %d", got, len(commands))
	}
}
