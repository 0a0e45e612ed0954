//go:build unix

package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

func TestMain(m *testing.M) { testbed.Main(m, claude.New(), codex.New()) }

// asker is an ACP agent that asks to run each prompt as a command, and says the answer.
var asker = testbed.Fake("asker", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
	p.Reply(p.Expect("session/new"), `{"sessionId":"s"}`)
	for {
		prompt := p.Expect("session/prompt")
		var m struct {
			Params struct{ Prompt []struct{ Text string } }
		}
		if prompt.Decode(&m) != nil {
			p.Exit(1)
		}
		text := m.Params.Prompt[len(m.Params.Prompt)-1].Text
		command, _ := json.Marshal(text[strings.LastIndex(text, "\n")+1:])
		var answer struct {
			Result struct{ Outcome struct{ OptionID string } }
		}
		if p.Call("session/request_permission", fmt.Sprintf(`{"sessionId":"s",`+
			`"toolCall":{"toolCallId":"t","kind":"execute","title":"shell","rawInput":{"command":%s}},`+
			`"options":[{"optionId":"granted","name":"y","kind":"allow_once"},{"optionId":"refused","name":"n","kind":"reject_once"}]}`,
			command)).Decode(&answer) != nil {
			p.Exit(1)
		}
		p.Notify("session/update", fmt.Sprintf(
			`{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"it was %s"}}}`,
			answer.Result.Outcome.OptionID))
		p.Reply(prompt, `{"stopReason":"end_turn"}`)
	}
})

// A user has the reins command in a bed, with loadagent as the default harness.
type user struct {
	*testbed.Bed
	t *testing.T
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{testbed.New(t), t}
	u.WriteFile(filepath.Join(u.ReinsHome, "config.toml"), fmt.Sprintf(`
default_harness = "load"
limits.grace = "2m" # so that only a kill ends a hung agent
harness.load = { driver = "acp", command = [%q] }
harness.asker = { driver = "acp", command = [%q, %q] }
harness.caller = { driver = "acp", command = [%q, %q] }
`, testbed.Loadagent(t)[0], asker[0], asker[1], caller[0], caller[1]))
	return u
}

// configure adds a line to config.toml.
func (u *user) configure(line string) {
	path := filepath.Join(u.ReinsHome, "config.toml")
	u.WriteFile(path, u.ReadFile(path)+line+"\n")
}

// A screen collects output that a test reads meanwhile.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// A command is a reins process.
type command struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr screen
}

func (u *user) reins(args ...string) *command {
	c := &command{Cmd: u.Command(testbed.Binary(u.t), args...), t: u.t}
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	return c
}

// do runs a command that must succeed, and returns its stdout.
func (u *user) do(args ...string) string {
	u.t.Helper()
	return u.reins(args...).exits(0).stdout.String()
}

// get runs a command for its JSON.
func get[T any](u *user, args ...string) (value T) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.do(append(args, "--format", "json")...)), &value))
	return value
}

func (u *user) info(session string) reins.SessionInfo {
	u.t.Helper()
	return get[reins.SessionInfo](u, "sessions", "show", session)
}

func (u *user) awaitState(session, state string) {
	u.t.Helper()
	testbed.Await(u.t, "the state "+state, func() bool { return string(u.info(session).State) == state })
}

func (c *command) start() *command {
	c.t.Helper()
	must(c.t, c.Start())
	c.t.Cleanup(func() { _ = c.Wait() }) // for a test that ended early
	return c
}

// exits starts the command if need be, and requires that code and each text on stderr.
func (c *command) exits(code int, texts ...string) *command {
	c.t.Helper()
	if c.Process == nil {
		c.start()
	}
	if err := c.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(c.t, err)
	}
	if got := c.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("%q: got exit code %d, want %d\nstdout: %s\nstderr: %s", c.Args[1:], got, code, &c.stdout, &c.stderr)
	}
	holds(c.t, c.stderr.String(), texts...)
	return c
}

// shows waits for text on stdout.
func (c *command) shows(text string) {
	c.t.Helper()
	shown := false
	defer func() {
		if !shown {
			c.t.Logf("stdout: %s\nstderr: %s", &c.stdout, &c.stderr)
		}
	}()
	testbed.Await(c.t, text, func() bool { return strings.Contains(c.stdout.String(), text) })
	shown = true
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

var (
	must  = expect.NoError
	holds = expect.Contains
	lacks = expect.Lacks
)
