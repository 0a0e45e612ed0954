package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/reins/reins/internal/lease"
)

// keepGone is how long a node that is not alive stays on the list.
const keepGone = 24 * time.Hour

// tidyUp sees to what dead processes have left, so that nobody has to look.
func (m *Member) tidyUp() {
	process := m.stage.Process
	for m.joined.Err() == nil {
		departed := process.Heard(lease.Departures)
		sessions, err := m.stage.Sweep(m.joined)
		if len(sessions) > 0 {
			m.logger.Info("closing the runs that a process has left", "sessions", len(sessions))
		}
		if err = errors.Join(err, m.forgetGone(m.joined)); err != nil && m.joined.Err() == nil {
			m.logger.Warn("tidying up after other nodes", "error", err)
		}
		select {
		case <-departed:
		case <-time.After(process.Lease()):
		case <-m.joined.Done():
		}
	}
}

func (m *Member) forgetGone(ctx context.Context) error {
	records, err := m.stage.Store.Nodes(ctx)
	for _, r := range records {
		if r.Expires == 0 && time.Since(time.UnixMicro(r.Seen)) > keepGone {
			err = errors.Join(err, m.stage.Store.ForgetNode(ctx, r.Name, r.Process))
		}
	}
	return err
}
