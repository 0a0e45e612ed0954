package codex

import (
	"cmp"
	"maps"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/quota"
	"github.com/reins/reins/internal/wire"
)

// A router takes each notification to the turn that it belongs to. Subagents
// share the stream, under threads and turns of their own.
type router struct {
	host driver.Host

	mu     sync.Mutex
	thread string
	// hubServer is the hub's name in Codex.
	hubServer string
	latest    *turn
	// turns holds ours by Codex's ids, under those of their subagents too.
	turns map[string]*turn
	// active is the running turn of each thread.
	active map[string]string
	meters map[string]*meter
	// running are the tool calls that Codex has started, and cleared those that
	// the gate has allowed.
	running, cleared map[string]event.Tool
	// passed are the calls to the hub that the gate has seen, until they start.
	passed map[string]item
	used   int64
	// quota is the reader's alone.
	quota quota.Tracker
}

func newRouter(host driver.Host) *router {
	return &router{
		host:    host,
		turns:   map[string]*turn{},
		active:  map[string]string{},
		meters:  map[string]*meter{},
		running: map[string]event.Tool{},
		cleared: map[string]event.Tool{},
		passed:  map[string]item{},
	}
}

func (r *router) bind(thread, hub string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.thread, r.hubServer = thread, hub
}

// expect makes t the owner of the main thread's next turn.
func (r *router) expect(t *turn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t.transcript.used = r.used
	r.latest = t
}

// adopt gives t the turn of that id, unless it has one.
func (r *router) adopt(t *turn, id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.adoptLocked(t, id)
}

func (r *router) adoptLocked(t *turn, id string) {
	if t.id == "" && id != "" {
		t.id, r.turns[id] = id, t
	}
}

// origin returns the turn of that id, or else the latest.
func (r *router) origin(id string) *turn {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.turns[id], r.latest)
}

func (r *router) activeTurns() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.active)
}

func (r *router) clear(tool event.Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleared[tool.ID] = event.Tool{ID: tool.ID, Kind: tool.Kind, Paths: tool.Paths}
}

func (r *router) pass(call item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.passed[call.ID] = call
}

func (r *router) call(id string) (running, cleared event.Tool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.running[id], r.cleared[id]
}

// runningCall returns the id of a call of that tool: one not yet cleared, if any.
func (r *router) runningCall(name string) (id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, tool := range r.running {
		if tool.Name == name && (id == "" || r.cleared[tool.ID].ID == "") {
			id = tool.ID
		}
	}
	return id
}

// route deals with a notification. It returns the id of a turn that Codex began
// on the main thread of its own accord.
func (r *router) route(m wire.Message) (stray string) {
	if text := warning(m); text != "" {
		r.host.Notify(event.Notice{Topic: "harness", Text: text})
		return ""
	}
	if m.Method == "account/rateLimits/updated" {
		r.reportLimits(m.Params)
		return ""
	}
	var n notification
	if wire.Unmarshal(m.Params, &n) != nil || n.Thread == "" {
		return ""
	}
	t, main := r.track(m.Method, &n)
	spent, counts := r.meter(m.Method, &n)
	switch {
	case t != nil:
		if counts {
			t.spend(spent)
		}
		t.receive(m.Method, &n, main)
	case main && m.Method == "turn/started":
		return n.Turn.ID
	}
	return "" // replayed history, or the rest of a stray turn
}

// track follows turns and tool calls, and returns the owner of n.
func (r *router) track(method string, n *notification) (_ *turn, main bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := cmp.Or(n.TurnID, n.Turn.ID)
	main = n.Thread == r.thread
	n.Item.ofHub = n.Item.Type == "mcpToolCall" && n.Item.Server == r.hubServer
	switch method {
	case "turn/started":
		r.active[n.Thread] = id
		switch live := r.latest != nil && r.latest.ctx.Err() == nil; {
		case !main:
			r.turns[id] = cmp.Or(r.turns[n.Turn.Root], r.latest)
		case live && r.latest.id == n.Turn.Root: // a reviewer's turn
			r.turns[id] = r.latest
		case live:
			r.adoptLocked(r.latest, id)
		}
	case "turn/completed":
		delete(r.active, n.Thread)
	case "hook/completed":
		if call, ok := r.passed[n.Hook.call()]; ok && n.Hook.Status == "blocked" { // and Codex will report no item
			n.Item = call
			n.Item.Error.Message = n.Hook.explain(errCallBlocked).Error()
			delete(r.passed, call.ID)
		}
	case "item/started":
		delete(r.passed, n.Item.ID)
		if tool, ok := n.Item.tool(); ok {
			r.running[tool.ID] = tool
		}
	case "item/completed":
		delete(r.running, n.Item.ID)
		delete(r.cleared, n.Item.ID)
	case "thread/tokenUsage/updated":
		if main || r.thread == "" { // a resumed thread reports before it is bound
			r.used = n.Usage.Last.Total
		}
	}
	return r.turns[id], main
}

// meter returns the new spending that n reports. It runs on the reader alone.
func (r *router) meter(method string, n *notification) (event.Usage, bool) {
	m := r.meters[n.Thread]
	if m == nil {
		m = new(meter)
		r.meters[n.Thread] = m
	}
	switch {
	case method == "thread/tokenUsage/updated":
		return m.read(n.Usage)
	case method == "item/started" && n.Item.Type == "contextCompaction":
		m.repeating = true
	}
	return event.Usage{}, false
}

// warning returns what a notification has to tell the person, if anything.
func warning(m wire.Message) string {
	var w struct {
		Message string `json:"message"`
		Summary string `json:"summary"`
		Error   string `json:"error"`
	}
	switch m.Method {
	case "warning", "configWarning", "mcpServer/startupStatus/updated":
		_ = wire.Unmarshal(m.Params, &w) // then there is nothing to tell
	}
	if text := w.Message + w.Summary + w.Error; !strings.Contains(text, "will use the bundled bubblewrap") {
		return text
	}
	return ""
}
