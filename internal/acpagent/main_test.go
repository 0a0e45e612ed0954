//go:build unix

package acpagent

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

func TestMain(m *testing.M) { testbed.Main(m, claude.New(), codex.New()) }

// A world is a home with three harnesses: "load" and "twin" are loadagent, and
// "puppet" plays whatever a test gives it.
type world struct {
	*testbed.Bed
	t      *testing.T
	puppet *puppet
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{testbed.New(t), t, &puppet{}}
	w.configure(fmt.Sprintf(`
default_harness = "load"
harness.load = { driver = "acp", command = [%q] }
harness.twin = { driver = "acp", command = [%[1]q] }
# Or each agent would start the real ones, to see whether they are ready.
harness.claude = { driver = "acp", command = ["absent"] }
harness.codex = { driver = "acp", command = ["absent"] }
`, testbed.Loadagent(t)[0]))
	return w
}

func (w *world) configure(toml string) { w.WriteFile(filepath.Join(w.ReinsHome, "config.toml"), toml) }

// runtime opens the home as another process would.
func (w *world) runtime() *reins.Runtime {
	rt, err := reins.Open(w.t.Context(), reins.Options{
		Drivers: []driver.Driver{acp.New(), w.puppet}, Home: w.ReinsHome, Env: w.Env,
	})
	must(w.t, err)
	w.t.Cleanup(func() { must(w.t, rt.Close()) })
	return rt
}

func (w *world) stored(id string) *reins.Session {
	w.t.Helper()
	s, err := w.runtime().Session(w.t.Context(), id)
	must(w.t, err)
	return s
}

func (w *world) sessions() []reins.SessionInfo {
	infos, err := w.runtime().Sessions(w.t.Context(), reins.SessionQuery{})
	must(w.t, err)
	return infos
}

// serve starts an agent in this process, and returns an editor that has said nothing.
func (w *world) serve(changes ...func(*Options)) *editor {
	opts := Options{
		Harnesses: []string{"load", "twin", "puppet"}, Wait: true, Ask: true, Dir: filepath.Join(w.ReinsHome, "acp"), Version: "1",
		Cast:   func(_ context.Context, name string) (string, error) { return name, nil },
		Logger: slog.New(slog.NewTextHandler(complaints{w.t}, nil)),
	}
	for _, change := range changes {
		change(&opts)
	}
	rt, served := w.runtime(), make(chan error, 1)
	stdin, toAgent, err := os.Pipe()
	must(w.t, err)
	fromAgent, stdout, err := os.Pipe()
	must(w.t, err)
	go func() {
		defer stdin.Close()
		defer stdout.Close()
		served <- Serve(context.Background(), rt, stdin, stdout, opts)
	}()
	return newEditor(w, toAgent, fromAgent, func() error { return <-served })
}

// start is serve for the reins command.
func (w *world) start(args ...string) (*editor, *os.Process) {
	cmd := w.Command(testbed.Binary(w.t), append([]string{"acp"}, args...)...)
	cmd.Cancel = nil // the editor hangs up on it
	stdin, err := cmd.StdinPipe()
	must(w.t, err)
	stdout, err := cmd.StdoutPipe()
	must(w.t, err)
	cmd.Stderr = complaints{w.t}
	must(w.t, cmd.Start())
	return newEditor(w, stdin, stdout.(*os.File), cmd.Wait), cmd.Process
}

// onPuppet returns an editor with those capabilities, in a session whose every turn is play.
func (w *world) onPuppet(capabilities string, play func(context.Context, *driver.Turn) error) *editor {
	w.puppet.play = play
	return w.serve(func(o *Options) { o.Session.Harness = "puppet" }).initialize(capabilities).open()
}

type complaints struct{ t *testing.T }

func (c complaints) Write(line []byte) (int, error) {
	c.t.Errorf("the agent logged: %s", line)
	return len(line), nil
}

type puppet struct {
	play func(context.Context, *driver.Turn) error
	// listing, unless nil, holds back the list of models.
	listing chan struct{}
	status  func() driver.Status
}

func (*puppet) Describe() driver.Description {
	claims := map[driver.Feature]driver.Claim{}
	for _, feature := range []driver.Feature{"model_list", "model_select", "reasoning_effort", "image_input", "file_input", "slash_commands"} {
		claims[feature] = driver.Claim{Reach: driver.Native}
	}
	return driver.Description{Name: "puppet", Title: "Puppet", Command: []string{"true"}, Claims: claims}
}

func (p *puppet) Probe(context.Context, driver.Harness) driver.Status {
	if p.status != nil {
		return p.status()
	}
	return driver.Status{State: driver.Ready}
}

func (p *puppet) New(config driver.Config) driver.Conn { return puppetConn{p, config.Host} }

type puppetConn struct {
	*puppet
	host driver.Host
}

func (c puppetConn) Open(context.Context, string) error {
	c.host.Identify("native")
	c.host.Offer([]driver.SlashCommand{{Name: "review", Description: "Review", Hint: "[branch]"}, {Name: "model"}})
	return nil
}

func (c puppetConn) Prompt(ctx context.Context, t *driver.Turn) error { return c.play(ctx, t) }

func (c puppetConn) Models(ctx context.Context) ([]driver.Model, error) {
	if c.listing != nil {
		select {
		case <-c.listing:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return []driver.Model{{ID: "large", Default: true, Efforts: []string{"low", "high"}}, {ID: "small"}}, nil
}

func say(t *driver.Turn, format string, args ...any) error {
	t.Emit(event.MessageCompleted{ID: "answer", Text: fmt.Sprintf(format, args...)})
	return nil
}

var (
	must     = expect.NoError
	mentions = expect.Contains
)

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
