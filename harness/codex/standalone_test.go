package codex_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/reinstest"
)

// directModel calls tools itself. The default model calls them from a script.
const directModel = "gpt-5.5"

func TestMain(m *testing.M) { testbed.Main(m, codex.New()) }

// A bench runs the real CLI under the driver alone, in place of the core.
type bench struct {
	driver.Host
	driver.Sink
	*testbed.Bed
	t     *testing.T
	model *reinstest.Server
	// decide answers Authorize. Nil allows.
	decide func(context.Context, driver.Action) bool

	mu      sync.Mutex
	id      string
	events  []event.Data
	actions []driver.Action
	leaks   []driver.Leak
	lines   []line
}

// A line is a message between the driver and the CLI.
type line struct {
	testbed.Message
	sent bool
}

func newBench(t *testing.T) *bench {
	t.Helper()
	testbed.Real(t, codex.New())
	t.Parallel()
	b := &bench{Bed: testbed.New(t), t: t, model: reinstest.NewServer()}
	t.Cleanup(b.model.Close)
	return b
}

func (b *bench) config(p driver.Permission) driver.Config {
	cfg := b.Config("codex")
	cfg.Host, cfg.Policy.Permission = b, p
	cfg.Harness.Endpoint = driver.Endpoint{URL: b.model.URL, APIKey: "secret-key"}
	start := cfg.Harness.Start
	cfg.Harness.Start = func(ctx context.Context, c driver.Command) (driver.Process, error) {
		p, err := start(ctx, c)
		return tap{p, b}, err
	}
	return cfg
}

func (b *bench) open(cfg driver.Config, id string) driver.Conn {
	b.t.Helper()
	conn := codex.New().New(cfg)
	must(b.t, conn.Open(b.t.Context(), id))
	return conn
}

// prompt runs a turn that must succeed, and returns its events.
func (b *bench) prompt(conn driver.Conn, turn driver.Turn, steps ...reinstest.Step) []event.Data {
	b.t.Helper()
	b.model.Script(steps...)
	before := len(locked(b, &b.events))
	turn.Sink = b
	must(b.t, conn.Prompt(b.t.Context(), &turn))
	return locked(b, &b.events)[before:]
}

func last(model *reinstest.Server) reinstest.Request {
	requests := model.Requests()
	return requests[len(requests)-1]
}

func locked[T any](b *bench, list *[]T) []T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(*list)
}

func add[T any](b *bench, list *[]T, v T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, v)
}

func (*bench) Offer([]driver.SlashCommand)             {}
func (b *bench) Identify(id string)                    { b.id = id }
func (b *bench) Notify(n event.Notice)                 { b.Emit(n) }
func (b *bench) Native(m []byte)                       { add(b, &b.lines, line{bytes.Clone(m), false}) }
func (b *bench) Emit(d event.Data)                     { add(b, &b.events, d) }
func (b *bench) Total(event.Usage)                     { b.t.Error("Total was called beside UsageUpdated") }
func (b *bench) Model(string)                          {}
func (b *bench) Structured(json.RawMessage)            {}
func (b *bench) Retrying(*driver.Error, time.Duration) {}

func (*bench) Confine(...string) bool { return false }

func (b *bench) Disclose(l driver.Leak) error {
	add(b, &b.leaks, l)
	return nil
}

func (b *bench) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	if a.Inert {
		return driver.Verdict{Allow: true}
	}
	add(b, &b.actions, a)
	return driver.Verdict{Allow: b.decide == nil || b.decide(ctx, a), Reason: "not today"}
}

type tap struct {
	driver.Process
	b *bench
}

func (p tap) Write(m []byte) (int, error) {
	add(p.b, &p.b.lines, line{bytes.Clone(m), true})
	return p.Process.Write(m)
}

func only[T event.Data](events []event.Data) (found []T) {
	for _, e := range events {
		if d, ok := e.(T); ok {
			found = append(found, d)
		}
	}
	return found
}

func codeOf(err error) event.Code {
	if known, ok := errors.AsType[*driver.Error](err); ok {
		return known.Code
	}
	return ""
}

var must = expect.NoError
