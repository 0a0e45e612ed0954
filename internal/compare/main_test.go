//go:build unix

package compare

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// A puppet is a driver with no process. Its model's name says what it does; with
// any other, it writes that name into the file that the prompt's first word names.
type puppet struct {
	// open counts the connections, and most is the highest that it has been.
	open, most atomic.Int32
}

func (*puppet) Describe() driver.Description {
	return driver.Description{Name: "p", Command: []string{"/bin/sh"}}
}

func (*puppet) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (p *puppet) New(cfg driver.Config) driver.Conn { return &conn{p, cfg} }

type conn struct {
	*puppet
	driver.Config
}

func (c *conn) Open(context.Context, string) error {
	if n := c.open.Add(1); n > c.most.Load() {
		c.most.Store(n)
	}
	c.Scope.Defer(func(context.Context) error {
		c.open.Add(-1)
		return nil
	})
	c.Host.Identify("native")
	return nil
}

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	path := filepath.Join(c.Dir, strings.Fields(t.Text)[0])
	tool := event.Tool{ID: "t", Kind: event.Edit, Paths: []string{path}}
	switch c.Model {
	case "idle":
		t.Emit(event.MessageDelta{Text: "There is nothing to do."})
		return nil
	case "hung":
		<-ctx.Done()
		return ctx.Err()
	case "limited":
		return &driver.Error{Code: event.CodeRateLimited, Err: errors.New("no quota is left")}
	case "shell":
		tool = event.Tool{ID: "t", Kind: event.Shell, Command: "make test"}
	}
	t.Emit(event.MessageDelta{Text: "Done."})
	if !t.Authorize(ctx, driver.Action{Tool: tool}).Allow {
		return nil
	}
	return os.WriteFile(path, []byte(c.Model+"\n"), 0o644)
}

// A ground is an arena whose repository has a commit, and changes of every kind on top.
type ground struct {
	*rig.Rig
	*Arena
	puppet *puppet
	t      *testing.T
}

func newGround(t *testing.T, config ...string) *ground {
	t.Parallel()
	bed, p := testbed.New(t), &puppet{}
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), strings.Join(config, "\n"))
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{p}, Harnesses: map[string]reins.Harness{
		"absent": {Driver: "p", Command: []string{"no-such-program"}}, "spare": {Driver: "p", Model: "good"},
	}})
	g := &ground{r, NewArena(r.Runtime, bed.ReinsHome, bed.Env), p, t}
	t.Cleanup(g.Wait)
	bed.WriteFile("kept", "one\n")
	bed.WriteFile(".gitignore", "*.log\n")
	g.git("add", ".")
	g.git("commit", "--message=Begin")
	bed.WriteFile("kept", "one\ntwo\n")
	bed.WriteFile("loose", "untracked\n")
	return g
}

func (g *ground) git(args ...string) string {
	g.t.Helper()
	out, err := g.Bed.Command("git", args...).CombinedOutput()
	if err != nil {
		g.t.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return string(out)
}

// plan has one task, to write the file "out", which passes with a model named "good…".
func (g *ground) plan(entrants ...string) Plan {
	return Plan{Dir: g.Bed.Dir, Entrants: entrants, Tasks: []Task{{Prompt: "out"}}, Check: "grep good out"}
}

func (g *ground) compare(p Plan) Comparison {
	g.t.Helper()
	c, err := g.Run(g.Ctx, p)
	must(g.t, err)
	return c
}

func (g *ground) get(id string) Comparison {
	g.t.Helper()
	c, err := g.Get(id)
	must(g.t, err)
	return c
}

// worktreeOf returns the folder of an attempt.
func (g *ground) worktreeOf(a Attempt) string {
	g.t.Helper()
	info, err := g.Find(a.Session).Info(g.Ctx)
	must(g.t, err)
	return info.Dir
}

func states(c Comparison) (all []State) {
	for _, a := range c.Attempts {
		all = append(all, a.State)
	}
	return all
}

func ranked(c Comparison) (entrants []string) {
	for _, s := range c.Ranking {
		entrants = append(entrants, s.Entrant)
	}
	return entrants
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func refused(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q with %q", err, kind, text)
	}
}

var must = expect.NoError
