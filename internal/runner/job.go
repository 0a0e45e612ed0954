package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
)

// A Job is a run in progress.
type Job struct {
	ID string

	*Runner
	order    Order
	harness  *launch.Harness // nil in a conducted run
	out      *normalize.Run
	firstSeq int64
	gate     *gate
	// desk is nil unless the harness is connected, and reaches the hub.
	desk  *hub.Desk
	scope driver.Scope
	done  chan struct{}
	// ahead is the warm-up that has the Runner until it is done, if there is one.
	ahead *Job

	// interrupt ends the run with a cause, and gives the harness its grace.
	interrupt context.CancelCauseFunc
	// patience ends when the harness is to be killed without one.
	patience context.Context
	kill     context.CancelFunc

	// sent is set once a harness has the prompt, and spoke once it has shown output.
	sent  bool
	spoke atomic.Bool
	// stirred is set by any sign of life, and delegating counts the subagents at work.
	stirred    atomic.Bool
	delegating atomic.Int32

	// seat is that of harness in the roster. It is nil between two of them.
	roster roster
	seat   *seat
	leg    atomic.Pointer[leg]
	// holder is the harness that the log last gave the run to, if any.
	holder string
	// split is set once the run may hold something that its next harness has not seen.
	split bool
	// backoff is the least that the next wait for a reset lasts.
	backoff time.Duration

	// planned is the prompt that an accepted plan has taken the place of.
	planned string
	// before is the files as the run found them.
	before snapshot
}

// stopped is the cause of a run that was cancelled.
type stopped string

func (s stopped) Error() string { return string(s) }

// Closed is the reason for stopping the runs of a runtime that closes.
const Closed = "Reins was closed"

// Stranded is the reason for stopping a run that nobody has cancelled, which ends as interrupted.
const Stranded = "The Reins process that submitted this run has gone, or lost its lease on the database. Send the prompt again."

func (s stopped) ending(unsent bool) event.Data {
	if s == Stranded {
		return event.RunFailed{Code: event.CodeInterrupted, Message: Stranded, Unsent: unsent}
	}
	return event.RunCancelled{Reason: string(s), Unsent: unsent}
}

// Start begins a run on h. No other may be running.
func (r *Runner) Start(run string, o Order, h *launch.Harness) *Job {
	j, ctx := r.newJob(run, o)
	j.seatOn(h)
	// Not in the goroutine: a run that is dismissed must lie wholly before this event or after it.
	j.out, j.firstSeq = r.begin(run, j.order)
	go j.run(ctx, j.work)
	return j
}

func (r *Runner) newJob(run string, o Order) (j *Job, ctx context.Context) {
	j = &Job{ID: run, Runner: r, order: o, done: make(chan struct{}), ahead: r.warming}
	r.warming = nil
	j.patience, j.kill = context.WithCancel(r.Term)
	ctx, j.interrupt = context.WithCancelCause(j.patience)
	return j, ctx
}

// seatOn begins the run on the harness that is likely to do it: the chosen one, unless it is cooling.
func (j *Job) seatOn(chosen *launch.Harness) {
	j.harness, j.roster = chosen, j.newRoster(j.order, chosen)
	_ = j.roster.refresh(j.Term, j.Store) // if the store fails, it will again
	if s := j.roster.next(""); s != nil {
		j.harness, j.order.Harness, j.order.Model, j.order.Effort = s.harness, s.Harness, s.Model, s.Effort
	}
}

// Stop tells the run to end.
func (j *Job) Stop(how store.Stop, reason string) {
	j.interrupt(stopped(reason))
	if how >= store.Kill {
		j.kill()
	}
}

// Done is closed when the run's last event has been given to the log.
func (j *Job) Done() <-chan struct{} { return j.done }

func (j *Job) run(ctx context.Context, work func(context.Context) (json.RawMessage, error)) {
	defer close(j.done)
	defer j.kill()
	if limit := time.Duration(j.order.TimeoutNS); limit > 0 {
		defer time.AfterFunc(limit, func() {
			j.interrupt(&driver.Error{
				Code: event.CodeTimeout,
				Err:  fmt.Errorf("did not finish within %v", limit),
				Fix:  "Allow more time, or send another prompt to carry on.",
			})
		}).Stop()
	}
	output, err := work(ctx)
	if err == nil && j.harness != nil && j.Open.Err() != nil {
		// Closing may have reached a subagent first, whose early end is no reason to complete.
		j.Stop(store.Interrupt, Closed)
	}
	if cause := context.Cause(ctx); cause != nil && !explains(err, cause) {
		err = cause
	}
	j.interrupt(nil) // from here on the gate denies
	if err == nil {
		j.noteOvershoot()
	}

	cleanup, cancel := context.WithTimeout(j.patience, j.Limits.Grace)
	defer cancel()
	if err := j.scope.Close(cleanup); err != nil {
		j.Logger.Warn("releasing a run's resources", "run", j.ID, "error", err)
	}
	if l := j.links[j.order.Harness]; l != nil {
		l.idleSince = time.Now()
	}
	j.before.end(j)
	ending := j.ending(output, err)
	j.out.End(ending)
	j.Logger.Info("run ended", "run", j.ID, "harness", j.order.Harness, "outcome", ending.Type())
}

func (j *Job) ending(output json.RawMessage, err error) event.Data {
	if reason, ok := errors.AsType[stopped](err); ok {
		return reason.ending(!j.sent)
	}
	if none, ok := errors.AsType[stranded](err); ok {
		return event.RunFailed{Code: none[0].code(), Message: none.Error(), Unsent: !j.sent}
	}
	if err != nil && j.harness == nil {
		return conductedFailure(err)
	}
	if err != nil {
		return event.RunFailed{Code: launch.Code(err), Message: j.harness.Explain(err) + resetNote(err), Resets: toldReset(err), Unsent: !j.sent}
	}
	return event.RunCompleted{Output: output}
}

// prepare does what comes before any harness is touched.
func (j *Job) prepare(ctx context.Context) (err error) {
	j.awaitWarmUp(ctx)
	if err := j.moveIn(ctx); err != nil {
		return err
	}
	if err := j.mendWorktree(ctx); err != nil {
		return err
	}
	if j.gate, err = j.newGate(ctx); err == nil {
		j.join(j.patience, j.order)
	}
	return err
}

// moveIn makes the session this home's, if it can be run here.
func (j *Job) moveIn(ctx context.Context) error {
	if !j.Store.Shared() {
		return nil
	}
	err := j.Kin.MoveIn(ctx)
	if err == nil && j.ID != "" {
		j.Log.Inhabit()
	}
	return err
}

// work does the run, and then carries out a plan that was accepted in it.
func (j *Job) work(ctx context.Context) (output json.RawMessage, err error) {
	if j.order.Fleeting {
		return nil, stopped("the run that it was to join had ended")
	}
	if err := j.prepare(ctx); err != nil {
		return nil, err
	}
	for {
		output, err = j.carry(ctx)
		j.closeDesk()
		plan := j.gate.accepted.Swap(nil)
		if plan == nil {
			return output, err
		}
		// The acceptance stands, whatever became of the turn.
		if err := cmp.Or(j.Kin.LeavePlan(context.WithoutCancel(ctx)), err, ctx.Err()); err != nil {
			return nil, err
		}
		if err := j.takeUp(*plan); err != nil {
			return nil, err
		}
	}
}

func (j *Job) notice(topic, format string, args ...any) {
	j.out.Emit(event.Notice{Topic: topic, Text: fmt.Sprintf(format, args...)})
}
