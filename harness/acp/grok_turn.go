package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/grok"
	"github.com/reins/reins/internal/wire"
)

type grokConn struct {
	*conn
	instructs
	compacts
	lists
	replays
}

func (g grokConn) Fork(ctx context.Context, nativeID string) error {
	return g.open(ctx, func() error {
		var made struct {
			ID string `json:"newSessionId"`
		}
		err := g.call(ctx, "_x.ai/session/fork", object{"sourceSessionId": nativeID, "sourceCwd": g.cfg.Dir, "newCwd": g.cfg.Dir}, &made)
		if _, refused := errors.AsType[*refusal](err); refused && !needsLogin(err) || err == nil && made.ID == "" {
			return fmt.Errorf("%w: %w", driver.ErrSessionGone, cmp.Or(err, errors.New("the agent made no copy of it")))
		}
		if err != nil {
			return err
		}
		return g.openSession(ctx, made.ID)
	})
}

func (g grokConn) Prompt(ctx context.Context, t *driver.Turn) error {
	g.promptMeta = object{"verbatim": !t.Command} // or it would cut a long prompt short
	defer func() { g.promptMeta = nil }()
	turn := *t
	if !t.Command {
		turn.Text, _ = grok.Defuse(t.Text, g.cfg.Dir)
		turn.Context, _ = grok.Defuse(t.Context, g.cfg.Dir)
	}
	turn.Sink = grokSink{t.Sink, g.conn}
	return g.conn.Prompt(ctx, &turn)
}

// A grokSink adds what only the conn knows: the model's window, and who pays.
type grokSink struct {
	driver.Sink
	c *conn
}

func (s grokSink) Emit(data event.Data) {
	if size, ok := data.(event.ContextUpdated); ok && size.Window == 0 {
		var greeting grokGreeting
		_ = wire.Unmarshal(s.c.agent.Meta, &greeting) // greetGrok has read it too
		current, _ := s.c.settings.find(modelSetting)
		for _, model := range greeting.Models.Available {
			if model.ID == current.Current {
				size.Window = model.Meta.Window
			}
		}
		data = size
	}
	if used, ok := data.(event.UsageUpdated); ok && used.CostUSD != nil {
		used.Notional = s.c.launch.auth == grok.Subscription
		data = used
	}
	s.Sink.Emit(data)
}

func grokFinish(m *mapper, r *promptResponse) error {
	var meta struct {
		Context int64 `json:"totalTokens"`
		Usage   *struct {
			usage
			CacheWrite *int64 `json:"cacheCreationTokens"`
			Reasoning  *int64 `json:"reasoningTokens"`
			CostTicks  int64  `json:"costUsdTicks"`
		} `json:"usage"`
	}
	if wire.Unmarshal(r.Meta, &meta) != nil || meta.Usage == nil {
		return nil
	}
	u := meta.Usage
	u.usage.CacheWrite, u.Thought = u.CacheWrite, u.Reasoning
	if u.CostTicks > 0 {
		m.used = m.used.Add(event.Usage{CostUSD: new(float64(u.CostTicks) / 1e10)})
	}
	r.Usage = &u.usage
	m.sink.Emit(event.ContextUpdated{Used: meta.Context})
	return nil
}

// grokTool reads the name and the result from the vendor's fields.
func grokTool(c *call, p *toolCall) {
	var meta struct {
		Tool struct {
			Name string `json:"name"`
		} `json:"x.ai/tool"`
	}
	var input struct {
		Tool string `json:"tool_name"`
	}
	if wire.Unmarshal(p.Meta, &meta) == nil && meta.Tool.Name != "" {
		if c.name = meta.Tool.Name; c.name == "use_tool" && wire.Unmarshal(c.Input, &input) == nil {
			c.name = cmp.Or(input.Tool, c.name)
		}
	}
	if c.name != "" {
		c.Name, c.Kind = c.name, grok.Kind(c.name)
		c.readInput()
	}
	if c.announced == nil && len(p.Input) > grok.LongInput {
		c.turn.approvals.inputs.Store(c.ID, p.Input)
	}

	var result struct {
		ExitCode *int `json:"exit_code"`
		Listing  struct {
			Text string `json:"content"`
		} `json:"Content"`
	}
	var mcp struct {
		Output struct {
			Text  string `json:"OkayOutput"`
			Error string `json:"Error"`
		} `json:"output"`
	}
	if c.ExitCode = nil; c.ended() {
		_, _ = wire.Unmarshal(p.Output, &result), wire.Unmarshal(p.Output, &mcp) // each tool has its own shape
		c.ExitCode, c.Output = result.ExitCode, cmp.Or(c.Output, result.Listing.Text, mcp.Output.Text, mcp.Output.Error)
	}
}

// grokNotification reads its reports of retries and of compaction.
func grokNotification(c *conn, m wire.Message) {
	var n notification[struct {
		Kind   string `json:"sessionUpdate"`
		State  string `json:"type"`
		Reason string `json:"reason"`
		Before int64  `json:"tokens_before"`
		After  int64  `json:"tokens_after"`
	}]
	switch t := c.turn.Load(); {
	case t == nil || wire.Unmarshal(m.Params, &n) != nil || n.SessionID != t.session:
	case n.Update.Kind == "retry_state" && n.Update.State == "retrying":
		text := n.Update.Reason
		cause := driver.Errorf(cmp.Or(grokClassify(text), classify(0, text)), "got no answer from the model: %s", text)
		if cause.Code == event.CodeError {
			cause.Fix = checkNetwork
		}
		t.events.messageID = rand.Text() // the answer starts again
		t.events.sink.Retrying(cause, 0)
	case n.Update.Kind == "auto_compact_completed":
		t.events.sink.Emit(event.ContextCompacted{Before: n.Update.Before, After: n.Update.After})
	}
}
