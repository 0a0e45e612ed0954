package acp

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A mapper turns one turn's updates into events. It does no I/O of its own.
type mapper struct {
	profile *profile
	sink    driver.Sink
	// hub is nil unless the agent has it.
	hub *driver.Hub
	// workspace lists the session's folders.
	workspace []string
	// calls are this turn's open tool calls, and earlier those of the turn before.
	calls, earlier map[string]*call

	// approvals and terminals are for an agent that uses our files and terminals.
	approvals approvals
	terminals terminals

	// used is the turn's usage so far.
	used event.Usage
	// denial is the reason for the latest, until the model has answered it.
	denial atomic.Pointer[string]

	// messageID stands in where the agent gives none.
	messageID string
	// last is the latest chunk, which may end in half a character.
	last chunk
	// spoke is set once the model has said or done anything, acted once it has
	// called a tool, and cutShort if an interrupt came during a call.
	spoke, acted, cutShort bool
	// retried is set once the model has been asked for its answer again.
	retried     bool
	interrupted atomic.Bool
}

func newMapper(p *profile, cfg driver.Config, sink driver.Sink) *mapper {
	workspace := append([]string{cfg.Dir}, cfg.Policy.Dirs...)
	return &mapper{profile: p, sink: sink, workspace: workspace, calls: map[string]*call{}}
}

func (m *mapper) chunk(c chunk) {
	if m.profile.chunk != nil {
		var show bool
		if c, show = m.profile.chunk(m, c); !show {
			return
		}
	}
	if c.thought != m.last.thought || c.id != m.last.id {
		m.flush()
	}
	text := join(m.last, c)
	m.last = c
	if text == "" {
		return
	}
	m.spoke = true
	if c.thought {
		m.sink.Emit(event.ThoughtDelta{ID: c.id, Text: text})
	} else {
		m.denial.Store(nil)
		m.sink.Emit(event.MessageDelta{ID: cmp.Or(c.id, m.messageID), Text: text})
	}
}

// flush gives up waiting for the other half of a character.
func (m *mapper) flush() {
	if m.last.high != 0 {
		m.chunk(chunk{thought: m.last.thought, id: m.last.id})
	}
}

func (m *mapper) update(u *update) {
	if m.profile.update != nil {
		m.profile.update(m, u)
	}
	switch u.Kind {
	case "tool_call":
		m.tool(&u.toolCall)
	case "tool_call_update":
		if late := m.earlier[u.ID]; late != nil && !late.ended() && m.calls[u.ID] == nil {
			late.patch(&u.toolCall)
		} else {
			m.tool(&u.toolCall)
		}
	case "plan":
		steps := make([]event.PlanStep, len(u.Entries))
		for i, entry := range u.Entries {
			steps[i] = event.PlanStep{Text: entry.Content, Status: event.PlanStatus(entry.Status)}
		}
		m.sink.Emit(event.PlanUpdated{Steps: steps})
	case "usage_update":
		m.sink.Emit(event.ContextUpdated{Used: u.Used, Window: u.Size})
		if u.Cost != nil && u.Cost.Currency == "USD" {
			m.sink.Total(event.Usage{CostUSD: &u.Cost.Amount})
		}
	case "compaction_update":
		if u.Status == "completed" {
			m.sink.Emit(event.ContextCompacted{})
		}
	case "notice":
		text := u.Title
		if u.Description != "" {
			text += ": " + u.Description
		}
		m.sink.Emit(event.Notice{Topic: "harness", Text: text})
	}
}

// tool opens or patches a call, and returns all that is known of it.
func (m *mapper) tool(patch *toolCall) *call {
	m.flush()
	m.spoke, m.acted, m.cutShort = true, true, m.interrupted.Load()
	c := m.calls[patch.ID]
	if c == nil {
		c = &call{turn: m}
		m.calls[patch.ID] = c
	}
	c.patch(patch)
	if c.ended() {
		delete(m.calls, patch.ID)
		m.approvals.revoke(c.ID)
	}
	return c
}

// request is like tool, for the call in a request for permission.
func (m *mapper) request(patch *toolCall) *call {
	if m.profile.asksApart && m.calls[patch.ID] == nil {
		m.calls[patch.ID] = &call{turn: m, unlogged: true}
	}
	return m.tool(patch)
}

// finish reports what the reply to the prompt says of the turn.
func (m *mapper) finish(response *promptResponse) (err error) {
	if m.profile.finish != nil {
		err = m.profile.finish(m, response)
	}
	if response.Usage != nil {
		m.count(*response.Usage)
	}
	return err
}

// count adds to the turn's usage.
func (m *mapper) count(u usage) {
	m.used = m.used.Add(u.portable())
	m.sink.Emit(event.UsageUpdated(m.used))
}

// abandon fails the calls that an agent left open when it stopped at a denial.
func (m *mapper) abandon(reason string) {
	for _, id := range slices.Sorted(maps.Keys(m.calls)) {
		if c := m.calls[id]; c.announced != nil {
			c.status, c.Output = "failed", reason
			m.sink.Emit(event.ToolFailed(c.Tool))
		}
	}
}

// portable separates cache from input and adds thoughts to output. Agents
// differ in what each count includes, which the total gives away.
func (u usage) portable() event.Usage {
	cached, thought := count(u.CacheRead)+count(u.CacheWrite), count(u.Thought)
	switch apart := u.Total - u.Input - u.Output; {
	case apart >= cached+thought:
		u.Output += thought
	case apart == cached:
	case apart == thought:
		u.Input, u.Output = u.Input-cached, u.Output+thought
	default:
		u.Input -= cached
	}
	return event.Usage{
		Input: new(max(u.Input, 0)), CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		Output: &u.Output, Reasoning: u.Thought,
	}
}

func count(n *int64) int64 {
	if n == nil {
		return 0
	}
	return *n
}
