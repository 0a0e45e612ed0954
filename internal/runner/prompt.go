package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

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

// watch ends a run whose harness has gone silent. It counts in tenths of the
// limit, and not while a person decides or a subagent works.
func (j *Job) watch(ctx context.Context) {
	const tenths, toolFactor = 10, 6
	tenth := max(j.Limits.Silence/tenths, time.Millisecond)
	ticker := time.NewTicker(tenth)
	defer ticker.Stop()
	for quiet := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if quiet++; j.stirred.Swap(false) || j.gate.waiting() || j.delegating.Load() > 0 {
			quiet = 0
		}
		factor := 1
		if j.out.Working() {
			factor = toolFactor
		}
		switch silence := time.Duration(quiet) * tenth; {
		case quiet >= tenths*factor:
			j.interrupt(&driver.Error{
				Code: event.CodeTimeout,
				Err:  fmt.Errorf("sent nothing for %v", silence),
				Fix:  "Send another prompt to carry on, or raise limits.silence in config.toml.",
			})
			return
		case quiet == factor:
			j.notice("stall", "%s has sent nothing for %v. It will be stopped at %v.", j.harness.Name, silence, silence*tenths)
		}
	}
}

// steer delivers the messages meant for this run. Those that are not
// taken stay in the queue as runs of their own.
func (j *Job) steer(ctx context.Context, deliver func(context.Context, string) bool) {
	for {
		called := j.Bell.Called()
		queue, err := j.Store.Queue(ctx, j.Session)
		if err != nil {
			return // the owner queues what is left
		}
		for _, e := range queue {
			if e.Steers != j.ID {
				continue
			}
			o, err := j.Order(ctx, e.Run)
			delivered := err == nil && deliver(ctx, o.Text)
			if delivered {
				j.out.Record(event.MessageUser{Text: o.Text})
				if j.seat != nil {
					j.seat.steered = append(j.seat.steered, o.Text)
				}
			}
			if j.Log.Steered(e.Run, delivered); j.Log.Flush() != nil {
				return
			}
		}
		select {
		case <-called:
		case <-ctx.Done():
			return
		}
	}
}

// compact shortens the harness's history: natively, or else by forgetting the
// native session, so that the next prompt begins one from a handover.
func (j *Job) compact(ctx context.Context, binding store.Binding) error {
	if claim := j.harness.About.Claims[driver.Compaction]; claim.Reach == "" && claim.Limit != "" {
		return driver.Errorf(event.CodeUnsupported, "cannot be compacted: %s", claim.Limit)
	}
	if binding.Seen == 0 || !j.harness.Native(driver.Compaction) {
		j.unbind(binding)
		j.out.Emit(event.ContextCompacted{ByHandover: true})
		return nil
	}
	l, err := j.connect(ctx, binding)
	if err != nil {
		return err
	}
	compactor, ok := l.conn.(driver.Compactor)
	if !ok || l.bound().Seen == 0 {
		return j.compact(ctx, j.emptyBinding(binding))
	}
	s := &sink{job: j, link: l, spoke: func() {}}
	return j.converse(ctx, s, func(ctx context.Context) error { return compactor.Compact(ctx, s) })
}
