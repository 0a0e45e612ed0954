package runner

import (
	"context"

	"github.com/reins/reins/event"
)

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
