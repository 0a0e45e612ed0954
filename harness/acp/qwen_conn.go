package acp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/qwen"
	"github.com/reins/reins/internal/wire"
)

// A qwenConn adds the vendor's ways to fork and to steer, and a hook for the calls
// that Qwen Code does not ask about.
type qwenConn struct {
	*conn
	instructs
	compacts
	lists
	replays

	// allowed holds the ids of the calls that it has asked about, until the hook hears of them.
	allowed sync.Map

	mu      sync.Mutex
	running bool
	// steering is what it has not yet fetched.
	steering []string
}

func newQwenConn(c *conn) driver.Conn {
	q := &qwenConn{conn: c, instructs: instructs{c}, compacts: compacts{c, "/compress"}, lists: lists{c}, replays: replays{c}}
	own := *c.profile
	own.launch = func(_ context.Context, s setup) (launch, error) {
		url, err := serveHook(s.Scope, q.decide)
		if err != nil {
			return launch{}, err
		}
		return launchQwen(s, url)
	}
	own.methods = map[string]func(*conn, wire.Message){"craft/drainMidTurnQueue": q.handOver}
	c.profile = &own
	return q
}

// Fork can branch only a session that is open.
func (q *qwenConn) Fork(ctx context.Context, nativeID string) error {
	if err := qwen.MendTranscript(q.cfg.Harness, nativeID); err != nil {
		return errors.Join(driver.ErrSessionGone, err) // a handover will do
	}
	return q.open(ctx, func() error {
		var branch struct {
			ID string `json:"newSessionId"`
		}
		parent := object{"sessionId": nativeID}
		if err := q.openSession(ctx, nativeID); err != nil {
			return err
		}
		if err := q.call(ctx, "qwen/control/session/branch", parent, &branch); err != nil || branch.ID == "" {
			return errors.Join(driver.ErrSessionGone, err)
		}
		if err := q.call(ctx, "qwen/control/session/close", parent, nil); err != nil {
			return err
		}
		q.settings.forget()
		return q.openSession(ctx, branch.ID)
	})
}

func (q *qwenConn) Prompt(ctx context.Context, t *driver.Turn) error {
	sink, turn := &qwenSink{Sink: t.Sink, conn: q}, *t
	turn.Sink = sink
	if err := q.chooseModel(ctx, &turn); err != nil {
		return notKept(err)
	}
	q.mu.Lock()
	q.running = true
	q.mu.Unlock()
	defer q.allowed.Clear()
	defer q.watchRetries(ctx, t.Sink)()

	// It fetches messages only after a tool call, so the rest follow as a prompt.
	for err := q.conn.Prompt(ctx, &turn); ; {
		left := q.takeSteering(err != nil)
		if err != nil || left == nil {
			return qwenAdvise(err)
		}
		sink = &qwenSink{Sink: t.Sink, conn: q, earlier: sink.total()}
		err = q.converse(ctx, sink, q.profile.compose(&driver.Turn{Text: strings.Join(left, "\n\n")}, q.agent.Can))
	}
}

// chooseModel starts it again for a model that is not on its list.
func (q *qwenConn) chooseModel(ctx context.Context, t *driver.Turn) error {
	onEndpoint := q.cfg.Harness.Endpoint.URL != ""
	atLaunch := func(model string) string {
		if qwen.Listed(model) && !onEndpoint {
			return ""
		}
		return qwen.Name(model)
	}
	if onEndpoint && t.Model == "" {
		return errNoModel()
	}
	if atLaunch(t.Model) != atLaunch(q.cfg.Model) || !q.opened {
		if err := q.relaunch(ctx, t); err != nil {
			return err
		}
	}
	// A resumed session may be back on the model that it last had.
	if name := atLaunch(t.Model); name != "" {
		model, _ := q.settings.find(modelSetting)
		current, _ := model.Current.(string)
		for _, id := range append(model.values(), current) {
			if qwen.Name(id) == name {
				t.Model = id
			}
		}
	}
	return nil
}

func (q *qwenConn) Steer(_ context.Context, text string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.running {
		return errors.New("has no turn to steer")
	}
	q.steering = append(q.steering, text)
	return nil
}

// takeSteering ends the turn if it has failed or nothing is left.
func (q *qwenConn) takeSteering(failed bool) (left []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	left, q.steering = q.steering, nil
	q.running = !failed && left != nil
	return left
}

// handOver answers its request for the messages that came during the turn.
func (q *qwenConn) handOver(c *conn, m wire.Message) {
	if m.ID == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	rpc, reply := c.rpc, object{"messages": append([]string{}, q.steering...), "hasQueuedPrompt": false}
	q.steering = nil
	go func() { _ = rpc.Reply(m.ID, reply) }() // Prompt reports an agent that is gone
}

// qwenHookPatience is safely short of the minute after which it lets a call go
// ahead, whatever the hook's own timeout.
const qwenHookPatience = 45 * time.Second

// decide puts to the gate a call that has not been there. Qwen Code posts each
// just before it runs, once it has asked or not.
func (q *qwenConn) decide(ctx context.Context, query hookQuery) object {
	if _, asked := q.allowed.LoadAndDelete(query.ID); asked || q.hub != nil && qwenHubCall(q.hub, query.Tool).sure {
		return object{}
	}
	a := query.action()
	describeQwenCall(&a)
	verdict := q.turn.Load().screen(ctx, a, qwenHookPatience)
	if q.allowed.Delete(query.ID); verdict.Allow {
		return object{}
	}
	return object{"hookSpecificOutput": object{
		"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": verdict.Reason,
	}}
}

// A qwenSink notes what is allowed, and makes one turn of several prompts.
type qwenSink struct {
	driver.Sink
	conn *qwenConn
	// earlier is the usage of the prompts before this one.
	earlier event.Usage
	latest  atomic.Pointer[event.Usage]
}

func (s *qwenSink) total() event.Usage { return *cmp.Or(s.latest.Load(), &s.earlier) }

func (s *qwenSink) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	verdict := driver.Verdict{Allow: true}
	if !readsWithin(qwen.OutputDir(s.conn.cfg), a) {
		verdict = s.Sink.Authorize(ctx, a)
	}
	if verdict.Allow && a.ID != "" {
		s.conn.allowed.Store(a.ID, true)
	}
	return verdict
}

func (s *qwenSink) Emit(data event.Data) {
	if used, ok := data.(event.UsageUpdated); ok {
		total := s.earlier.Add(event.Usage(used))
		s.latest.Store(&total)
		data = event.UsageUpdated(total)
	}
	s.Sink.Emit(data)
}

func (s *qwenSink) Model(id string) { s.Sink.Model(qwen.Name(id)) }
