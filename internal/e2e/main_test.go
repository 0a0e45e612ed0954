//go:build unix

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/reinstest"
)

const (
	// session is the one that every run of a test is in.
	session     = "chat"
	keyVariable = "SCRIPTED_KEY"
	// deadline is generous: it is there to name the command that hangs.
	deadline = 3 * time.Minute
)

func TestMain(m *testing.M) { testbed.Main(m, builtIn()...) }

// builtIn returns the drivers whose real harness runs here.
func builtIn() []driver.Driver { return testbed.Scriptable(harness.All()) }

// regulars returns the real harnesses on which to repeat a test: a few that start
// quickly, or in an exhaustive run all.
func regulars() []driver.Driver {
	return slices.DeleteFunc(builtIn(), func(d driver.Driver) bool {
		return !testbed.Exhaustive() && !slices.Contains([]string{"claude", "codex", "gemini", "pi", "grok"}, d.Describe().Name)
	})
}

// onEach runs a test on each of the regulars, side by side.
func onEach(t *testing.T, test func(*testing.T, driver.Description)) {
	t.Parallel()
	for _, d := range regulars() {
		t.Run(d.Describe().Name, func(t *testing.T) {
			testbed.Real(t, d)
			t.Parallel()
			test(t, d.Describe())
		})
	}
}

// A user has the reins command, and a bed to run it in.
type user struct {
	*testbed.Bed
	t testing.TB
}

func newUser(t testing.TB) *user { return &user{testbed.New(t), t} }

// withLoadagent returns a user whose default harness is loadagent.
func withLoadagent(t testing.TB) *user {
	u := newUser(t)
	u.configure(fmt.Sprintf("default_harness = 'load'\n[harness.load]\ndriver = 'acp'\ncommand = [%q]\n", testbed.Loadagent(t)[0]))
	return u
}

// withModel returns a user whose built-in harnesses all talk to one scripted model.
func withModel(t testing.TB) (*user, *reinstest.Server) {
	u, model := newUser(t), reinstest.NewServer()
	t.Cleanup(model.Close)
	u.useEndpoint(model.URL)
	return u, model
}

func (u *user) useEndpoint(url string) {
	var config strings.Builder
	for _, d := range builtIn() {
		about := d.Describe()
		fmt.Fprintf(&config, "[harness.%s]\nendpoint = { url = %q, api_key_env = %q }\n", about.Name, url, keyVariable)
		if about.ScriptedModel != "" {
			fmt.Fprintf(&config, "model = %q\n", about.ScriptedModel)
		}
	}
	u.configure(config.String())
	u.Setenv(keyVariable + "=scripted")
}

func (u *user) configure(toml string) { u.WriteFile(filepath.Join(u.ReinsHome, "config.toml"), toml) }

// mount adds an MCP server to the user's config.
func (u *user) mount(name string, command []string) {
	config := u.ReadFile(filepath.Join(u.ReinsHome, "config.toml"))
	u.configure(fmt.Sprintf("%s[mcp.%s]\ncommand = ['%s']\n", config, name, strings.Join(command, "', '")))
}

// A command is a reins process.
type command struct {
	*exec.Cmd
	t      testing.TB
	stdout *bufio.Reader
	// shown is what has been read of stdout.
	shown, stderr strings.Builder
}

func (u *user) start(args ...string) *command {
	u.t.Helper()
	return u.pipe(nil, args...)
}

// pipe is start for a command with input.
func (u *user) pipe(stdin io.Reader, args ...string) *command {
	u.t.Helper()
	return u.launch(u.Command(testbed.Binary(u.t), args...), stdin)
}

func (u *user) launch(cmd *exec.Cmd, stdin io.Reader) *command {
	u.t.Helper()
	c := &command{Cmd: cmd, t: u.t}
	c.Stdin = stdin
	stdout, err := c.StdoutPipe()
	must(u.t, err)
	must(u.t, stdout.(*os.File).SetReadDeadline(time.Now().Add(deadline)))
	c.stdout, c.Stderr = bufio.NewReader(io.TeeReader(stdout, &c.shown)), &c.stderr
	must(u.t, c.Start())
	u.t.Cleanup(func() { _ = c.Wait() }) // for a test that ended early
	return c
}

// submit starts a run in the session, which prints its events.
func (u *user) submit(args ...string) *command {
	u.t.Helper()
	return u.start(append([]string{"run", "--session", session, "--format", "json"}, args...)...)
}

// complete runs a prompt in the session, which must succeed.
func (u *user) complete(args ...string) outcome {
	u.t.Helper()
	return u.submit(args...).exits(0)
}

// log returns what is stored of the session.
func (u *user) log() outcome {
	u.t.Helper()
	return u.start("events", session).exits(0)
}

// await reads up to the command's next event of type T.
func await[T event.Data](c *command) T {
	c.t.Helper()
	for {
		line, err := c.stdout.ReadBytes('\n')
		if err != nil {
			var none T
			c.t.Fatalf("waiting for %s: %v\n%s", none.Type(), err, c.wait())
		}
		var e event.Event
		must(c.t, e.UnmarshalJSON(line))
		if data, ok := e.Data.(T); ok {
			return data
		}
	}
}

func (c *command) wait() outcome {
	c.t.Helper()
	if _, err := io.Copy(io.Discard, c.stdout); err != nil {
		c.t.Errorf("reading stdout: %v", err)
		_ = c.Process.Kill() // it may just have ended
	}
	if err := c.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(c.t, err)
	}
	return outcome{c.t, c.ProcessState.ExitCode(), c.shown.String(), c.stderr.String()}
}

// exits waits for the command, which must end with that code.
func (c *command) exits(code int) outcome {
	c.t.Helper()
	o := c.wait()
	if o.code != code {
		c.t.Fatalf("%q: got exit code %d, want %d\n%s", c.Args[1:], o.code, code, o)
	}
	return o
}

// An outcome is a command that has ended.
type outcome struct {
	t              testing.TB
	code           int
	stdout, stderr string
}

func (o outcome) String() string {
	const width = 4000
	return fmt.Sprintf("stdout:\n%s\nstderr:\n%s", o.stdout[max(0, len(o.stdout)-width):], o.stderr)
}

// events returns those that were printed whole, which must have no gap.
func (o outcome) events() (events []event.Event) {
	o.t.Helper()
	for line := range strings.Lines(o.stdout) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var e event.Event
		must(o.t, e.UnmarshalJSON([]byte(line)))
		if events = append(events, e); e.Seq != events[0].Seq+int64(len(events)-1) {
			o.t.Fatalf("there is a gap before event %d\n%s", e.Seq, o)
		}
	}
	return events
}

// all returns the printed payloads of type T.
func all[T event.Data](o outcome) (found []T) {
	o.t.Helper()
	for _, e := range o.events() {
		if data, ok := e.Data.(T); ok {
			found = append(found, data)
		}
	}
	return found
}

// only returns the one printed payload of type T.
func only[T event.Data](o outcome) T {
	o.t.Helper()
	found := all[T](o)
	if len(found) != 1 {
		var none T
		o.t.Fatalf("got %d of %s, want one\n%s", len(found), none.Type(), o)
	}
	return found[0]
}

// streamed returns what the printed deltas add up to.
func (o outcome) streamed() string {
	o.t.Helper()
	var text strings.Builder
	for _, delta := range all[event.MessageDelta](o) {
		text.WriteString(delta.Text)
	}
	return text.String()
}

// failedWith requires that the run failed with that code, and that both its last
// event and stderr hold each text.
func (o outcome) failedWith(code event.Code, texts ...string) {
	o.t.Helper()
	failure := only[event.RunFailed](o)
	if failure.Code != code {
		o.t.Errorf("got the code %s, want %s: %s", failure.Code, code, failure.Message)
	}
	mentions(o.t, failure.Message, texts...)
	mentions(o.t, o.stderr, texts...)
}

var (
	must     = expect.NoError
	mentions = expect.Contains
)
