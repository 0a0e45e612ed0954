package codex

import "github.com/reins/reins/event"

type tokenUsage struct {
	// Total runs over the thread's whole life, and that of the thread it was
	// forked from. Last is one model request.
	Total  tokens `json:"total"`
	Last   tokens `json:"last"`
	Window int64  `json:"modelContextWindow"`
}

type tokens struct {
	Total      int64 `json:"totalTokens"`
	Input      int64 `json:"inputTokens"` // with the cache's
	CacheRead  int64 `json:"cachedInputTokens"`
	CacheWrite int64 `json:"cacheWriteInputTokens"`
	Output     int64 `json:"outputTokens"`
	Reasoning  int64 `json:"reasoningOutputTokens"`
}

func (t tokens) usage() event.Usage {
	return event.Usage{
		Input:      new(t.Input - t.CacheRead - t.CacheWrite),
		CacheRead:  new(t.CacheRead),
		CacheWrite: new(t.CacheWrite),
		Output:     new(t.Output),
		Reasoning:  new(t.Reasoning),
	}
}

// A meter finds the new spending in one thread's reports, which Codex repeats.
// Each subagent has a total of its own, so the core cannot do this from one.
type meter struct {
	total tokens
	known bool
	// repeating is set when the next report is sure to be an old one.
	repeating bool
}

func (m *meter) read(u tokenUsage) (spent event.Usage, ok bool) {
	before := *m
	*m = meter{total: u.Total, known: true}
	if !before.known {
		return u.Last.usage(), !before.repeating && u.Last.Input > 0
	}
	// After a context overflow the total starts again from nothing.
	return u.Total.usage().Sub(before.total.usage()), u.Total.Input > before.total.Input
}
