package reins_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(withExampleHome{m}) }

// A puppet is a driver with no process, which does what a test tells it.
type puppet struct {
	name   string
	claims map[driver.Feature]driver.Claim
	status driver.Status
	// open and prompt replace the usual behaviour: to accept, and to say the prompt back.
	open   func(ctx context.Context, c *conn, nativeID string) error
	prompt func(ctx context.Context, c *conn, t *driver.Turn) error
	// extend gives a conn optional abilities.
	extend func(*conn) driver.Conn

	mu    sync.Mutex
	calls []string
	turns []driver.Turn
	begun int
}

func (p *puppet) Describe() driver.Description {
	return driver.Description{
		Name: cmp.Or(p.name, "a"), Command: []string{must(os.Executable())}, Login: "puppet login", Claims: p.claims,
	}
}

func (p *puppet) Probe(context.Context, driver.Harness) driver.Status {
	return cmp.Or(p.status, driver.Status{State: driver.Ready})
}

func (p *puppet) New(cfg driver.Config) driver.Conn {
	c := &conn{puppet: p, Config: cfg}
	if p.extend != nil {
		return p.extend(c)
	}
	return c
}

func (p *puppet) record(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, fmt.Sprintf(format, args...))
}

// history lists the opens, the releases and whatever else was recorded.
func (p *puppet) history() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

func (p *puppet) sent() []driver.Turn {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.turns)
}

func (p *puppet) lastTurn() driver.Turn {
	turns := p.sent()
	return turns[len(turns)-1]
}

type conn struct {
	*puppet
	driver.Config
}

func (c *conn) Open(ctx context.Context, nativeID string) error {
	c.record("open %s", cmp.Or(nativeID, "new"))
	c.Scope.Defer(func(context.Context) error {
		c.record("release")
		return nil
	})
	if c.open != nil {
		if err := c.open(ctx, c, nativeID); err != nil {
			return err
		}
	}
	if nativeID == "" {
		c.identify()
	}
	return nil
}

func (c *conn) identify() {
	c.mu.Lock()
	c.begun++
	id := fmt.Sprint(c.Describe().Name, c.begun)
	c.mu.Unlock()
	c.Host.Identify(id)
}

func (c *conn) Prompt(ctx context.Context, t *driver.Turn) error {
	c.mu.Lock()
	c.turns = append(c.turns, *t)
	c.mu.Unlock()
	if c.prompt != nil {
		return c.prompt(ctx, c, t)
	}
	return obey(ctx, c, t)
}

// obey waits to be interrupted if the prompt is "wait", and otherwise says it back.
func obey(ctx context.Context, _ *conn, t *driver.Turn) error {
	say(t, "re: "+t.Text)
	if t.Text == "wait" {
		<-ctx.Done()
		return ctx.Err()
	}
	return nil
}

func say(t *driver.Turn, text string) { t.Emit(event.MessageDelta{Text: text}) }

func native(features ...driver.Feature) map[driver.Feature]driver.Claim {
	claims := map[driver.Feature]driver.Claim{}
	for _, f := range features {
		claims[f] = driver.Claim{Reach: driver.Native}
	}
	return claims
}

// stage opens a runtime on the puppets, and a session on the first.
func stage(t *testing.T, opts reins.Options, puppets ...*puppet) (*rig.Rig, *reins.Session) {
	t.Helper()
	t.Parallel()
	for _, p := range puppets {
		opts.Drivers = append(opts.Drivers, p)
	}
	r := rig.Open(t, testbed.New(t), opts)
	return r, r.Begin(reins.Settings{})
}

func on(harness, text string) reins.Prompt {
	return reins.Prompt{Text: text, Settings: reins.Settings{Harness: harness}}
}

func types(o rig.Outcome) []string {
	var names []string
	for _, e := range o.Events {
		names = append(names, e.Type())
	}
	return names
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
