package runner

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/resets"
)

// busyFactor lengthens the retry limit for a service that is only busy.
const busyFactor = 12

// A leg is the stretch of a run that one harness does without a break.
type leg struct {
	ctx context.Context
	end context.CancelCauseFunc
	// retry is the limit on the harness's retries. It has less if it is relieved,
	// that is, if another stands ready. hasty is set if that has ended the leg.
	retry    time.Duration
	relieved bool
	hasty    atomic.Bool
	// asking is read-locked for each thing that the harness has put to the gate.
	asking sync.RWMutex
}

// runLeg does what it can of the run on the present harness, and reports whether
// the prompt reached that.
func (j *Job) runLeg(ctx context.Context) (output json.RawMessage, reached bool, err error) {
	l := &leg{retry: j.Limits.Retry, relieved: j.roster.relieves(j.seat)}
	l.ctx, l.end = context.WithCancelCause(ctx)
	j.leg.Store(l)

	wasSent := j.sent
	j.sent = false
	output, err = j.persevere(l.ctx)
	reached, j.sent = j.sent, j.sent || wasSent
	if cause := context.Cause(l.ctx); cause != nil {
		err = cause
	}
	l.end(nil)
	l.asking.Lock() // its requests have expired once this is had
	defer l.asking.Unlock()
	return output, reached, err
}

// during returns a context for a call on the gate, which ends with ctx or the leg.
func (l *leg) during(ctx context.Context) (_ context.Context, done func()) {
	l.asking.RLock()
	both, cancel := context.WithCancel(l.ctx)
	stop := context.AfterFunc(ctx, cancel)
	return both, func() {
		stop()
		cancel()
		l.asking.RUnlock()
	}
}

// endures reports whether a harness may go on with retries that will have lasted
// that long by the next. If not, it ends the leg.
func (l *leg) endures(cause *driver.Error, failing time.Duration) bool {
	limit, ifRelieved := l.retry, time.Duration(0)
	if cause.Code == event.CodeOverloaded { // a single fault of a server is no reason to move
		limit, ifRelieved = busyFactor*l.retry, l.retry
	}
	switch {
	case cause.Code == event.CodeNeedsLogin, failing >= limit:
	case l.relieved && strands(cause.Code) && failing >= ifRelieved:
		l.hasty.Store(time.Until(resets.Of(cause, time.Now())) < limit)
	default:
		return true
	}
	l.end(cause)
	return false
}
