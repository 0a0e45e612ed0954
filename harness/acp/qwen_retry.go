package acp

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/qwen"
)

// watchRetries reports them until stop is called. Qwen Code goes on for minutes,
// or over half an hour at a rate limit, without a word over ACP.
func (q *qwenConn) watchRetries(ctx context.Context, sink driver.Sink) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	tail := qwen.Follow(q.cfg.Harness, q.sessionID)
	var watching sync.WaitGroup
	watching.Go(func() {
		for tick := time.Tick(time.Second / 2); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				if cause := qwenRetryCause(tail.Failure()); cause != nil {
					sink.Retrying(cause, 0)
				}
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// qwenRetryCause returns nil for a failure that it will not repeat.
func qwenRetryCause(f *qwen.Failure) *driver.Error {
	if f == nil {
		return nil
	}
	cause := driver.Errorf(driver.CodeForStatus(f.Status), "got no answer from the model: %s", f.Message)
	switch {
	case f.Status == 0:
		cause.Fix = checkNetwork
	case cause.Code != event.CodeRateLimited && cause.Code != event.CodeOverloaded:
		return nil
	}
	return cause
}

// qwenAdvise gives the fix for a model's service that could not be reached.
func qwenAdvise(err error) error {
	if cause, ok := errors.AsType[*driver.Error](err); ok && strings.Contains(cause.Error(), "Connection error") {
		cause.Fix = checkNetwork
	}
	return err
}
