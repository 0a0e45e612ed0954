package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/hub"
	"github.com/reins/reins/internal/launch"
)

// A Score does a run in place of a harness.
type Score func(context.Context, Podium) (event.RunCompleted, error)

// A Podium is the run as its [Score] needs it. It is safe for concurrent use.
type Podium struct{ job *Job }

// Conduct begins a run that score does. No other may be running.
func (r *Runner) Conduct(run string, o Order, score Score) *Job {
	j, ctx := r.newJob(run, o)
	j.out, j.firstSeq = r.begin(run, o)
	go j.run(ctx, func(ctx context.Context) (json.RawMessage, error) { return j.conduct(ctx, score) })
	return j
}

func (j *Job) conduct(ctx context.Context, score Score) (json.RawMessage, error) {
	if err := j.prepare(ctx); err != nil {
		return nil, err
	}
	j.before.begin(ctx, j)
	j.before.wait()
	j.sent = true
	result, err := score(ctx, Podium{j})
	if err == nil && result.Text != "" {
		j.out.Emit(event.MessageCompleted{Text: result.Text})
	}
	return result.Output, err
}

// A Verdict is a failure that a [Score] has put into words itself.
type Verdict event.RunFailed

func (v Verdict) Error() string { return v.Message }

// explains reports whether err is a Verdict on the limit that stopped the run.
func explains(err, cause error) bool {
	v, ok := errors.AsType[Verdict](err)
	limit, limited := errors.AsType[*driver.Error](cause)
	return ok && limited && v.Code == limit.Code
}

// conductedFailure words a failure that is no harness's.
func conductedFailure(err error) event.RunFailed {
	if v, ok := errors.AsType[Verdict](err); ok {
		return event.RunFailed(v)
	}
	failure := event.RunFailed{Code: launch.Code(err), Message: err.Error()}
	if limit, ok := errors.AsType[*driver.Error](err); ok && (limit.Code == event.CodeTimeout || limit.Code == event.CodeOverBudget) {
		failure.Message = fmt.Sprintf("The run %v.", limit.Err)
	}
	return failure
}

// Record commits an event.
func (p Podium) Record(data event.Data) error {
	if !p.job.out.Record(data) {
		return errors.New("the run has ended")
	}
	return p.job.Log.Flush()
}

// Ask puts a request to the person, beside any others.
func (p Podium) Ask(ctx context.Context, request event.RequestOpened) event.RequestResolved {
	ctx, done := p.job.gate.during(ctx)
	defer done()
	return p.job.gate.put(ctx, request)
}

// Term is [Runner.Term].
func (p Podium) Term() context.Context { return p.job.Term }

// Order returns that of a subagent's turn, with the run's own rights.
func (p Podium) Order(agent string, task hub.Task) Order { return p.job.forChild(task, agent) }

// Follow sees a subagent's run through to its end, which its log tells of.
func (p Podium) Follow(ctx context.Context, agent string, child Child) {
	j := p.job
	ctx, done := j.gate.during(ctx)
	defer done()
	started := child.Started()
	started.Name = agent
	j.out.Record(started)
	j.attend(ctx, child, started, p.Order(agent, hub.Task{}).Parent.Path)
}
