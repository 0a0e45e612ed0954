package reins

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const borrowAgain = 20 * time.Millisecond

// borrow makes the caller the owner of an idle session, until it calls release.
// It waits for other borrowers, and has an owner with a warm harness let go:
// that harness would not know what the borrower adds.
func (s *Session) borrow(ctx context.Context) (o *owner, release func() error, err error) {
	unreserve, err := s.rt.peers.reserve(ctx, s)
	if err != nil {
		return nil, nil, err
	}
	if o, err = s.takeIdle(ctx); err != nil {
		return nil, nil, errors.Join(err, unreserve())
	}
	return o, func() error { return errors.Join(o.release(), unreserve()) }, nil
}

func (s *Session) takeIdle(ctx context.Context) (*owner, error) {
	for {
		switch info, err := s.Info(ctx); {
		case err != nil:
			return nil, err
		case info.State != SessionIdle:
			return nil, fmt.Errorf("%w; import again once it has", s.wrap(ErrBusy))
		}
		if o, err := s.take(ctx); err != nil {
			return nil, s.wrap(err)
		} else if o != nil {
			// An owner may have died since, and a run must end before others are appended.
			if _, err := o.review(ctx); err != nil {
				return nil, errors.Join(s.wrap(err), o.release())
			}
			return o, nil
		}
		s.bell.Call()
		select {
		case <-time.After(borrowAgain):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
