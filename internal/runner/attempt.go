package runner

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/store"
)

// persevere sends the prompt. A native session that turns out to be lost is
// replaced once, provided that nothing has been shown.
func (j *Job) persevere(ctx context.Context) (output json.RawMessage, err error) {
	binding, err := j.storedBinding(ctx)
	if err != nil {
		return nil, err
	}
	output, err = j.attempt(ctx, binding)
	if !errors.Is(err, driver.ErrSessionGone) || j.spoke.Load() || ctx.Err() != nil {
		return output, err
	}
	if binding.Seen > 0 || len(binding.AlsoSeen) > 0 { // or else it held nothing, as after a warm start
		j.notice("session_lost", "%s no longer has its own copy of this conversation. It starts anew from the log.", j.harness.Name)
	}
	j.sent = false
	return j.attempt(ctx, j.unbind(binding))
}

func (j *Job) attempt(ctx context.Context, binding store.Binding) (json.RawMessage, error) {
	if j.order.Compact {
		return nil, j.compact(ctx, binding)
	}
	if err := j.admitBudget(); err != nil {
		return nil, err
	}
	j.before.begin(j.gate.run, j) // while the harness starts, and beyond its leg if that fails
	l, err := j.connect(ctx, binding)
	if err != nil {
		return nil, err
	}
	j.before.wait()
	j.openDesk(l)
	b, err := j.brief(ctx, l)
	if err != nil {
		return nil, err
	}
	var structured json.RawMessage
	for more := true; more; b, more = j.sequel(ctx) {
		if structured, err = j.prompt(ctx, l, b); err != nil {
			return nil, err
		}
	}
	j.checkReached(l)
	if j.order.Schema == nil || j.gate.accepted.Load() != nil {
		return nil, nil
	}
	return j.shape(ctx, l, structured)
}

// unbind forgets the harness's native session, and returns the empty binding.
func (j *Job) unbind(old store.Binding) store.Binding {
	if l := j.links[j.harness.Name]; l != nil {
		j.drop(j.patience, l)
	}
	empty := j.emptyBinding(old)
	j.Log.Bind(empty)
	return empty
}

func (j *Job) emptyBinding(old store.Binding) store.Binding {
	return store.Binding{Harness: j.harness.Name, Driver: j.harness.About.Name, Window: old.Window}
}
