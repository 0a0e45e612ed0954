package runner

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// doubt describes a turn that is about to be sent to a native session.
func doubt(before store.Binding, t driver.Turn) *store.Doubt {
	const markLength = 80
	line, _, _ := strings.Cut(strings.TrimSpace(t.Text), "\n")
	if t.Command || line == "" {
		return nil
	}
	return &store.Doubt{Mark: strings.TrimSpace(fmt.Sprintf("%.*s", markLength, line)), Otherwise: before.Knowledge}
}

// storedBinding returns that of the job's harness, with any doubt settled.
func (j *Job) storedBinding(ctx context.Context) (store.Binding, error) {
	if err := j.Log.Flush(); err != nil {
		return store.Binding{}, err
	}
	bindings, err := j.Store.Bindings(ctx, j.Session)
	return j.settleDoubt(ctx, bindings[j.harness.Name]), err
}

// settleDoubt looks whether a harness that died during a turn had saved it, as most
// write their transcripts a moment late. If not, the turn is handed over.
func (j *Job) settleDoubt(ctx context.Context, b store.Binding) store.Binding {
	if b.Doubt == nil || !j.harness.Native(driver.HistoryRead) {
		return b
	}
	ctx, cancel := context.WithTimeout(ctx, j.harness.StartLimit(j.Limits.Start))
	defer cancel()
	var saved atomic.Bool
	err := j.harness.History(ctx, j.Dir, b.NativeID, func(e event.Event) {
		if m, ok := e.Data.(event.MessageUser); ok && strings.Contains(m.Text, b.Doubt.Mark) {
			saved.Store(true)
		}
	})
	if err != nil { // opening the session will show what is wrong with it
		return b
	}
	if !saved.Load() {
		b.Knowledge = b.Doubt.Otherwise
	}
	b.Doubt = nil
	j.Log.Bind(b)
	return b
}
