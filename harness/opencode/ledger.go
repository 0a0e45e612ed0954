package opencode

import (
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/wire"
)

// A ledger turns a turn's messages into events. It hears of each from the stream
// and from the store, in either order, and reports it once.
type ledger struct {
	driver.Sink
	session, dir string
	catalog      catalog
	isHubs       func(tool string) bool
	// since is when the turn began. Older messages are another turn's.
	since int64
	// begun is called when the server is seen to have a message of the turn.
	begun func()

	mu       sync.Mutex
	messages map[string]info
	parts    map[string]*progress
	calls    map[string]*pendingCall
	// latest is the session's last answer.
	latest  info
	failure *failure
	usage   event.Usage
}

// progress is how much of a part has been reported.
type progress struct {
	kind string
	// sent is its text or output so far.
	sent strings.Builder
	// live is set while no delta of it can have been missed.
	live          bool
	started, done bool
}

func newLedger(sink driver.Sink, session, dir string, c catalog, isHubs func(string) bool) *ledger {
	return &ledger{
		Sink: sink, session: session, dir: dir, catalog: c, isHubs: isHubs, since: time.Now().UnixMilli(), begun: func() {},
		messages: map[string]info{}, parts: map[string]*progress{}, calls: map[string]*pendingCall{},
	}
}

func (l *ledger) enterNews(n news) {
	var about struct {
		Info   info     `json:"info"`
		Part   part     `json:"part"`
		PartID string   `json:"partID"`
		Delta  string   `json:"delta"`
		Error  *failure `json:"error"`
		Status struct {
			Type    string `json:"type"`
			Message string `json:"message"`
			Attempt int    `json:"attempt"`
			Next    int64  `json:"next"`
		} `json:"status"`
	}
	if wire.Unmarshal(n.Properties, &about) != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch n.Type {
	case "message.updated":
		l.enterInfo(about.Info)
	case "message.part.updated":
		l.enterPart(about.Part, true)
	case "message.part.delta":
		if at := l.parts[about.PartID]; at != nil && at.live && !at.done {
			l.say(about.PartID, at, about.Delta)
		}
	case "session.error":
		if l.failure == nil {
			l.failure = about.Error
		}
	case "session.status":
		if s := about.Status; s.Type == "retry" {
			cause, pause := classify(s.Message, event.CodeOverloaded), max(0, time.Until(time.UnixMilli(s.Next)))
			cause.Resets = resets.AfterPause(pause, firstBackOff, s.Attempt, time.Now())
			l.Retrying(cause, pause)
		}
	}
}

func (l *ledger) enterMessage(m message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.enterInfo(m.Info)
	for _, p := range m.Parts {
		l.enterPart(p, false)
	}
}

func (l *ledger) enterInfo(i info) {
	before, known := l.messages[i.ID]
	if i.Time.Created < l.since || before.Time.Completed != 0 {
		return
	}
	l.messages[i.ID] = i
	if i.Role != assistant || i.Session != l.session {
		return
	}
	l.begun()
	if i.Time.Created >= l.latest.Time.Created {
		l.latest = i
	}
	switch {
	case !i.isSummary() && !known:
		l.Model(modelRef{i.Provider, i.Model}.String())
	case i.isSummary() && i.Time.Completed != 0 && i.Error == nil:
		l.Emit(event.ContextCompacted{})
	}
}

func (l *ledger) enterPart(p part, streamed bool) {
	m := l.messages[p.Message]
	if m.Role != assistant {
		return
	}
	at := l.parts[p.ID]
	if at == nil {
		at = &progress{kind: p.Type}
	}
	switch {
	case at.done:
		return
	case p.Type == "step-finish":
		at.done = true
		l.count(m, p)
	case p.Type == "tool":
		l.enterCall(p, at)
	case p.Type != "text" && p.Type != "reasoning", m.Session != l.session, m.isSummary():
		return
	case p.Time.End == 0 && m.Time.Completed == 0:
		at.live = at.live || streamed && at.sent.Len() == 0
	default:
		if rest, follows := strings.CutPrefix(p.Text, at.sent.String()); follows {
			l.say(p.ID, at, rest)
		}
		if at.done = true; p.Type == "text" {
			l.Emit(event.MessageCompleted{ID: p.ID, Text: p.Text})
		}
	}
	l.parts[p.ID] = at
}

func (l *ledger) say(id string, at *progress, text string) {
	at.sent.WriteString(text)
	switch {
	case text == "":
	case at.kind == "text":
		l.Emit(event.MessageDelta{ID: id, Text: text})
	default:
		l.Emit(event.ThoughtDelta{ID: id, Text: text})
	}
}

// distrustDeltas has each open text wait for its end, which brings it whole.
func (l *ledger) distrustDeltas() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, at := range l.parts {
		at.live = false
	}
}

func (l *ledger) count(m info, step part) {
	n, model := step.Tokens, l.catalog.models[modelRef{m.Provider, m.Model}]
	used := event.Usage{
		Input: &n.Input, CacheRead: &n.Cache.Read, CacheWrite: &n.Cache.Write,
		Output: new(n.Output + n.Reasoning), Reasoning: &n.Reasoning,
	}
	if step.Cost > 0 || model.Cost.Input > 0 { // OpenCode has 0 for a price that it does not know
		used.CostUSD = &step.Cost
	}
	if n == (tokens{}) { // and for tokens that were not reported
		return
	}
	l.usage = l.usage.Add(used)
	l.Emit(event.UsageUpdated(l.usage))
	if m.Session == l.session && !m.isSummary() {
		l.Emit(event.ContextUpdated{Used: n.Input + n.Cache.Read + n.Cache.Write + *used.Output, Window: model.Limit.Context})
	}
}

func (l *ledger) last() info {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.latest
}

// reported returns the first error that the stream told of.
func (l *ledger) reported() *failure {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure
}

func (l *ledger) has(message string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.messages[message].ID != ""
}

// kept reports whether the server stored anything of the turn.
func (l *ledger) kept() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.messages) > 0
}
