package reins

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
)

// NativeSessions returns the sessions that a harness itself keeps for the
// workspace dir, the latest first. Those begun in its own CLI are among them.
func (rt *Runtime) NativeSessions(ctx context.Context, harness, dir string) ([]driver.NativeSession, error) {
	h, dir, err := rt.archive(harness, dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, h.StartLimit(rt.limits.Start))
	defer cancel()
	sessions, err := h.Sessions(ctx, dir)
	if err != nil {
		return nil, &Error{launch.Code(err), h.Explain(err)}
	}
	slices.SortStableFunc(sessions, func(a, b driver.NativeSession) int { return b.Updated.Compare(a.Updated) })
	return sessions, nil
}

// NativeHistory yields the prompts, messages and finished tool calls of one of
// the [Runtime.NativeSessions], and a notice for what it could not read.
func (rt *Runtime) NativeHistory(ctx context.Context, harness, dir, id string) iter.Seq2[event.Data, error] {
	return func(yield func(event.Data, error) bool) {
		h, dir, err := rt.archive(harness, dir)
		if err != nil {
			yield(nil, err)
			return
		}
		// A driver may emit from any goroutine, and yield must stay on this one.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		said := make(chan event.Data)
		go func() {
			defer close(said)
			err = h.History(ctx, dir, id, func(data event.Data) { said <- data })
		}()
		wanted := true
		for data := range said {
			if wanted = wanted && yield(data, nil); !wanted {
				cancel()
			}
		}
		switch {
		case !wanted || err == nil:
		case errors.Is(err, driver.ErrSessionGone):
			yield(nil, invalid("%s has no session %q in %s", harness, id, dir))
		default:
			yield(nil, &Error{launch.Code(err), h.Explain(err)})
		}
	}
}

// archive returns a harness, and a workspace as harnesses record it.
func (rt *Runtime) archive(harness, dir string) (*launch.Harness, string, error) {
	h, err := rt.harness(harness)
	if err != nil {
		return nil, "", err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, "", invalidError{err}
	}
	return h, dir, nil
}
