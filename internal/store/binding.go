package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A Binding is a session's native session on one harness.
type Binding struct {
	Harness  string `json:"harness"`
	Driver   string `json:"driver"`
	NativeID string `json:"native_id,omitzero"`
	// Parent is set while NativeID is still that of the session forked from.
	Parent string `json:"parent,omitzero"`

	Knowledge
	// Doubt is set during a turn, and so stays if the harness dies in it.
	Doubt *Doubt `json:"doubt,omitzero"`

	// Total is the usage already charged to runs.
	Total event.Usage `json:"total,omitzero"`
	// Unmetered is set while the harness's running total holds turns that were not ours.
	Unmetered bool `json:"unmetered,omitzero"`
	// Window is the size of the model's context in tokens, if known.
	Window int64 `json:"window,omitzero"`

	// Standing is what the native session began with. Primer is the hub's part
	// of its standing instructions.
	Standing Briefing `json:"standing,omitzero"`
	Primer   string   `json:"primer,omitzero"`
	// Loaded are the instruction files that the harness read by itself then.
	Loaded []string `json:"loaded,omitzero"`
	// Adopted is set until an imported native session is first opened, and Loaded is known.
	Adopted bool `json:"adopted,omitzero"`
}

// Knowledge is what a native session has had from us.
type Knowledge struct {
	// It holds the turns that began at or before Seen, and those that began at AlsoSeen.
	Seen     int64   `json:"seen,omitzero"`
	AlsoSeen []int64 `json:"also_seen,omitzero"`
	// Until, if it is above Seen, is the Seq at which another harness took over the
	// turn that began there.
	Until int64 `json:"until,omitzero"`
	// Told is the briefing that it has heard last.
	Told Briefing `json:"told,omitzero"`
}

// A Doubt is about a turn that the native session may not have saved.
type Doubt struct {
	// Mark is the start of the turn's prompt.
	Mark string `json:"mark"`
	// Otherwise is what the session knows if it lacks the turn.
	Otherwise Knowledge `json:"otherwise"`
}

// A Briefing is what a native session knows apart from the conversation.
type Briefing struct {
	Instructions string `json:"instructions,omitzero"`
	// Offer has a digest for each skill and each group of tools. It is empty
	// until the session has heard of the hub.
	Offer map[string]string `json:"offer,omitzero"`
}

// Bindings returns a session's bindings in this home, by harness. Each home has its
// own, so a native id never reaches another, and each knows which turns it has missed.
func (s *Store) Bindings(ctx context.Context, session string) (map[string]Binding, error) {
	states, err := all(ctx, s.db, column[[]byte], `SELECT state FROM bindings WHERE session = $1 AND home = $2`, session, s.home)
	bindings := map[string]Binding{}
	for _, state := range states {
		var b Binding
		if err := wire.Unmarshal(state, &b); err != nil {
			return nil, err
		}
		bindings[b.Harness] = b
	}
	return bindings, err
}

// forkBindings gives a fork the native sessions, in any home, that hold nothing after end.
func (b *batch) forkBindings(parent, fork string, end int64) {
	type row struct {
		home  string
		state []byte
	}
	rows, err := all(b.ctx, b.tx, func(r *row) []any { return []any{&r.home, &r.state} },
		`SELECT home, state FROM bindings WHERE session = $1`, parent)
	b.require(err == nil, err)
	for _, r := range rows {
		var binding Binding
		err := wire.Unmarshal(r.state, &binding)
		b.require(err == nil, err)
		if slices.Max(append(slices.Clip(binding.AlsoSeen), binding.Seen)) <= end {
			binding.Parent = cmp.Or(binding.Parent, parent)
			b.bindIn(r.home, fork, binding)
		}
	}
}

// Bind stores a binding, in order with the events.
func (w *Writer) Bind(b Binding) { w.do(0, func(tx *batch) { tx.bind(w.session, b) }) }

// Unbind forgets all of the session's bindings in this home.
func (w *Writer) Unbind() {
	w.do(0, func(tx *batch) { tx.exec(`DELETE FROM bindings WHERE session = $1 AND home = $2`, w.session, tx.home) })
}

func (b *batch) bind(session string, binding Binding) {
	b.bindIn(b.home, session, binding)
	b.remember(session, binding)
}

func (b *batch) bindIn(home, session string, binding Binding) {
	state, err := wire.Marshal(binding)
	b.require(err == nil, err)
	b.exec(`INSERT INTO bindings VALUES ($1, $2, $3, $4)
		ON CONFLICT (session, home, harness) DO UPDATE SET state = excluded.state`, session, binding.Harness, string(state), home)
}
