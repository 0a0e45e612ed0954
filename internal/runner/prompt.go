package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/store"
)

// prompt sends one turn, and returns its structured value if the harness gave one.
func (j *Job) prompt(ctx context.Context, l *link, b brief) (json.RawMessage, error) {
	j.keepBudget()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	before, wasSent := l.bound(), j.sent
	learn := sync.OnceFunc(func() {
		l.update(func(bound *store.Binding) {
			b.learn(bound)
			bound.Doubt = doubt(before, b.turn)
		})
	})
	s := &sink{job: j, link: l, spoke: learn}
	b.turn.Model, b.turn.Effort, b.turn.Scope, b.turn.Sink = j.order.Model, j.order.Effort, &j.scope, s
	b.turn.Budgeted = j.budget() != nil

	j.sent = true
	err := j.converse(ctx, s, func(ctx context.Context) error { return l.conn.Prompt(ctx, &b.turn) })
	err = cmp.Or(err, j.followRemotePlan(ctx))
	silent := !j.spoke.Load()
	if err == nil && silent && l.unproven && !b.turn.Command {
		err = driver.ErrSessionGone // some succeed at nothing, sooner than say so
	}
	l.unproven = l.unproven && silent
	if err == nil {
		j.seat.steered = nil
	}

	refused := silent && launch.Code(err) == event.CodeUnsupported
	if refused {
		j.sent = wasSent
	}
	// Whether a dead harness saved a silent turn is unknown. Twice is better than never.
	crashed := launch.Code(err) == event.CodeCrashed
	lost := silent && (crashed || errors.Is(err, driver.ErrSessionGone))
	learn()
	l.update(func(b *store.Binding) {
		if refused || lost || errors.Is(err, driver.ErrNotKept) {
			b.Knowledge, b.Doubt = before.Knowledge, nil
		} else if !crashed {
			b.Doubt = nil
		}
	})
	return s.value(), err
}

// converse calls a method that runs a turn, with steering and the silence limit beside it.
func (j *Job) converse(ctx context.Context, s *sink, method func(context.Context) error) error {
	defer s.close()
	var beside sync.WaitGroup
	defer beside.Wait()
	turning, end := context.WithCancel(ctx)
	defer end()
	beside.Go(func() { j.watch(turning) })
	steerer, _ := s.link.conn.(driver.Steerer)
	beside.Go(func() {
		j.steer(turning, func(ctx context.Context, text string) bool {
			return steerer != nil && !j.order.Compact && steerer.Steer(ctx, text) == nil
		})
	})
	return j.call(ctx, s.link, method)
}
