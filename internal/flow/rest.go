package flow

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// settling is how long a flow waits for a person before it counts as doing nothing
// else, since the log shows no work between one step and the next.
const settling = 300 * time.Millisecond

var errDraining = errors.New("its node is draining")

// onlyAsks reports whether every turn, command and approval under way waits for a person.
func (h *history) onlyAsks() bool {
	if len(h.asking) == 0 {
		return false
	}
	asking := slices.Collect(maps.Values(h.asking))
	for _, s := range h.steps {
		if s.Status == Running && s.Attempt > 0 && !slices.Contains(asking, s.Path) {
			return false
		}
	}
	return true
}

// rest leaves the flow's room on its node to others for as long as it only asks.
// It returns errDraining if the node is draining then.
func (r *runner) rest(ctx context.Context) error {
	var resting bool
	var settled <-chan time.Time
	for {
		draining, changed := r.ticket.Draining()
		if draining && resting && len(r.onlyAsks) == 0 {
			return errDraining
		}
		select {
		case asks := <-r.onlyAsks:
			if settled = nil; asks {
				settled = time.After(settling)
			} else if resting {
				resting = false
				r.ticket.Rest(false)
			}
		case <-settled:
			resting = true
			r.ticket.Rest(true)
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

// tell replaces any news that rest has yet to read.
func (r *runner) tell(onlyAsks bool) {
	select {
	case <-r.onlyAsks:
	default:
	}
	r.onlyAsks <- onlyAsks
}
