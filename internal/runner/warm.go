package runner

import (
	"context"
	"time"

	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
)

// Warm starts h in the background as a run with that order would, and sends it
// nothing. Its notices wait for that run. It does not count as a running [Job].
func (r *Runner) Warm(o Order, h *launch.Harness) {
	o.Raw = false
	j, ctx := r.newJob("", o)
	j.seatOn(h)
	j.out, r.warming = normalize.Unlogged(), j
	go func() {
		defer close(j.done)
		defer j.kill()
		if err := j.warm(ctx); err != nil {
			j.Logger.Debug("warming a harness", "harness", j.harness.Name, "code", launch.Code(err))
		}
	}()
}

func (j *Job) warm(ctx context.Context) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	for _, l := range j.links {
		switch used := l.job.Load().ID != ""; {
		case l.harness == j.harness && used && !l.instance.Exited():
			l.idleSince = time.Now()
			return nil // it may have work going that a restart would end
		case l.harness != j.harness && !used:
			j.drop(j.patience, l) // or trying one after another would leave them all running
		}
	}
	binding, err := j.storedBinding(ctx)
	if err != nil {
		return err
	}
	l, err := j.connect(ctx, binding)
	if err == nil {
		l.idleSince = time.Now()
	}
	return err
}

// awaitWarmUp lets the one ahead finish if it is of use, and otherwise ends it.
func (j *Job) awaitWarmUp(ctx context.Context) {
	ahead := j.ahead
	if j.ahead = nil; ahead == nil {
		return
	}
	if ahead.harness == j.harness {
		select {
		case <-ahead.done:
		case <-ctx.Done():
		}
	}
	ahead.abort()
}

// abort ends a warm-up, unless it is done.
func (j *Job) abort() {
	j.Stop(store.Kill, "it is no longer needed")
	<-j.done
}

func (j *Job) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}
