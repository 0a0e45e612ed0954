package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/wire"
)

func TestMain(m *testing.M) { testbed.Main(m, New()) }

// A recorder is a Host and a Sink that keeps what it is told.
type recorder struct {
	driver.Host
	driver.Sink
	// decide answers Authorize. Without it, everything is allowed.
	decide func(context.Context, driver.Action) bool

	mu       sync.Mutex
	log      []string
	events   []event.Data
	actions  []driver.Action
	id       string
	commands []driver.SlashCommand
}

func (r *recorder) note(what string, v any) {
	encoded, err := wire.Marshal(v)
	if err != nil {
		panic(err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, fmt.Sprintf("%s %s\n", what, encoded))
	switch v := v.(type) {
	case event.Data:
		r.events = append(r.events, v)
	case driver.Action:
		r.actions = append(r.actions, v)
	}
}

func (r *recorder) Emit(data event.Data)         { r.note(data.Type(), data) }
func (r *recorder) Notify(n event.Notice)        { r.Emit(n) }
func (r *recorder) Native([]byte)                {}
func (r *recorder) Total(u event.Usage)          { r.note("total", u) }
func (r *recorder) Model(id string)              { r.note("model", id) }
func (r *recorder) Structured(v json.RawMessage) { r.note("structured", v) }

func (*recorder) Confine(...string) bool { return false }

func (r *recorder) Disclose(leak driver.Leak) error {
	r.note("leak", leak.Reason)
	return nil
}

func (r *recorder) Offer(commands []driver.SlashCommand) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commands = commands
}

// offered returns the slash command of that name, or the zero one.
func (r *recorder) offered(name string) driver.SlashCommand {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.commands {
		if c.Name == name {
			return c
		}
	}
	return driver.SlashCommand{}
}

func (r *recorder) Identify(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.id = id
}

func (r *recorder) Retrying(cause *driver.Error, wait time.Duration) {
	r.note("retrying", []string{string(cause.Code), cause.Error(), cause.Fix, wait.String()})
}

func (r *recorder) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	r.note("authorize", a)
	return driver.Verdict{Allow: r.decide == nil || r.decide(ctx, a)}
}

func (r *recorder) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.log, "")
}

func (r *recorder) nativeID() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.id
}

func (r *recorder) asked() []driver.Action {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.actions)
}

// answers returns the text of each completed message.
func (r *recorder) answers() []string {
	var texts []string
	for _, m := range emitted[event.MessageCompleted](r) {
		texts = append(texts, m.Text)
	}
	return texts
}

func (r *recorder) await(t *testing.T, text string) {
	t.Helper()
	testbed.Await(t, text, func() bool { return strings.Contains(r.String(), text) })
}

func emitted[T event.Data](r *recorder) []T {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []T
	for _, data := range r.events {
		if data, ok := data.(T); ok {
			all = append(all, data)
		}
	}
	return all
}

// A client holds a Conn as the core would.
type client struct {
	*conn
	t    *testing.T
	host *recorder
}

func newClient(t *testing.T, cfg driver.Config) *client {
	host := new(recorder)
	cfg.Host = host
	if cfg.Policy.Permission == "" {
		cfg.Policy.Permission = driver.Ask
	}
	return &client{New().New(cfg).(*conn), t, host}
}

func (c *client) must(err error) *client {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (c *client) opened(nativeID string) *client {
	c.t.Helper()
	return c.must(c.Open(c.t.Context(), nativeID))
}

func (c *client) release() {
	c.t.Helper()
	c.must(c.cfg.Scope.Close(c.t.Context()))
}

// start begins a turn, and returns its record and a function that waits for its end.
func (c *client) start(ctx context.Context, turn driver.Turn) (*recorder, func() error) {
	r, ok := turn.Sink.(*recorder)
	if !ok {
		r = new(recorder)
		turn.Sink = r
	}
	ended := make(chan error, 1)
	go func() { ended <- c.Prompt(ctx, &turn) }()
	return r, func() error {
		c.t.Helper()
		select {
		case err := <-ended:
			return err
		case <-time.After(2 * time.Minute):
			c.t.Fatalf("the turn has not ended:\n%s", r)
			return nil
		}
	}
}

// turn runs a turn that must succeed.
func (c *client) turn(turn driver.Turn) *recorder {
	c.t.Helper()
	r, wait := c.start(c.t.Context(), turn)
	c.must(wait())
	return r
}

func (c *client) say(text string) *recorder {
	c.t.Helper()
	return c.turn(driver.Turn{Text: text, Command: strings.HasPrefix(text, "/")})
}
