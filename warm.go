package reins

import (
	"context"
	"time"
)

// Warm starts the session's harness in the background, so that the next prompt
// need not wait for it, and returns at once. The settings count as that prompt's
// would. It sends nothing to a model and writes nothing to the log. It is only a
// hint: whatever stops the harness from starting, the next run reports.
func (s *Session) Warm(ctx context.Context, settings Settings) error {
	order, err := s.order(ctx, settings)
	if err != nil {
		return err
	}
	s.warming.Store(&order)
	s.tend()
	return nil
}

// warmUp does what [Session.Warm] has asked for, if anything.
func (o *owner) warmUp() {
	if order := o.warming.Swap(nil); order != nil {
		if h, err := o.rt.harnesses.Get(order.Harness); err == nil {
			o.runner.Warm(*order, h)
		}
	}
}

// Keep holds the session's harness warm, and does the runs that other processes
// submit, so that they skip its start. Call it once a run of this runtime's has
// ended. It returns when the harness has been idle for that long, when another
// process needs it started differently, or at once if none is warm here.
func (s *Session) Keep(ctx context.Context, idle time.Duration) error {
	s.mu.Lock()
	o := s.owner
	s.mu.Unlock()
	if o == nil || idle <= 0 {
		return nil
	}
	o.keep.Store(int64(idle))
	defer o.keep.Store(0)
	s.bell.Call()
	select {
	case <-o.released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
