package event

import "time"

// Usage counts tokens and cost. A nil field is unknown, which is not zero.
type Usage struct {
	// Input leaves out the tokens read from or written to the cache.
	Input      *int64 `json:"input_tokens,omitzero"`
	CacheRead  *int64 `json:"cache_read_tokens,omitzero"`
	CacheWrite *int64 `json:"cache_write_tokens,omitzero"`
	// Output includes Reasoning.
	Output    *int64   `json:"output_tokens,omitzero"`
	Reasoning *int64   `json:"reasoning_tokens,omitzero"`
	CostUSD   *float64 `json:"cost_usd,omitzero"`
	// Notional marks a cost that a subscription covers.
	Notional bool `json:"notional,omitzero"`
}

// Tokens adds up the tokens that are known, those of the cache included.
func (u Usage) Tokens() (sum int64) {
	for _, n := range []*int64{u.Input, u.CacheRead, u.CacheWrite, u.Output} {
		if n != nil {
			sum += *n
		}
	}
	return sum
}

// Add returns the sum of u and v. A field unknown in both stays unknown.
func (u Usage) Add(v Usage) Usage { return u.combine(v, 1) }

// Sub returns what u counts beyond v. A field unknown in u stays unknown.
func (u Usage) Sub(v Usage) Usage { return u.combine(v, -1) }

func (u Usage) combine(v Usage, sign int64) Usage {
	return Usage{
		Input:      combine(u.Input, v.Input, sign),
		CacheRead:  combine(u.CacheRead, v.CacheRead, sign),
		CacheWrite: combine(u.CacheWrite, v.CacheWrite, sign),
		Output:     combine(u.Output, v.Output, sign),
		Reasoning:  combine(u.Reasoning, v.Reasoning, sign),
		CostUSD:    combine(u.CostUSD, v.CostUSD, float64(sign)),
		Notional:   u.Notional || v.Notional,
	}
}

func combine[N int64 | float64](a, b *N, sign N) *N {
	switch {
	case a != nil && b != nil:
		return new(*a + sign**b)
	case a == nil && sign > 0:
		return b
	}
	return a
}

// UsageUpdated is the run's usage so far. It replaces the one before.
type UsageUpdated Usage

// QuotaUpdated says how much of a subscription's limits the harness has used.
type QuotaUpdated struct {
	Windows []QuotaWindow `json:"windows"`
}

// A QuotaWindow is one limit of a subscription, such as that of a week.
type QuotaWindow struct {
	Name string `json:"name"`
	// Used is a share from 0 to 1. It is nil if the harness does not tell.
	Used   *float64  `json:"used,omitzero"`
	Resets time.Time `json:"resets,omitzero"`
}

// ContextUpdated says how full the model's context is, in tokens.
type ContextUpdated struct {
	Used   int64 `json:"used,omitzero"`
	Window int64 `json:"window,omitzero"`
}

// ContextCompacted says that the model's history was shortened. The log never is.
type ContextCompacted struct {
	// Before and After are sizes in tokens, where known.
	Before int64 `json:"before,omitzero"`
	After  int64 `json:"after,omitzero"`
	// ByHandover is set when Reins did it, by starting a new native session.
	ByHandover bool `json:"by_handover,omitzero"`
}

func (UsageUpdated) Type() string     { return "usage.updated" }
func (QuotaUpdated) Type() string     { return "quota.updated" }
func (ContextUpdated) Type() string   { return "context.updated" }
func (ContextCompacted) Type() string { return "context.compacted" }
