package reins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

const maxFirings = 20

// A Firing is what became of one of a schedule's times.
type Firing struct {
	ID  string    `json:"id"`
	Due time.Time `json:"due"`
	// Manual is set if it was asked for, and not due.
	Manual bool `json:"manual,omitzero"`
	// Count is set if it stands for several times, of which Due is the first.
	Count int         `json:"count,omitzero"`
	State FiringState `json:"state"`
	// Reason says why it was skipped, is queued, or failed.
	Reason string `json:"reason,omitzero"`
	// Claimed is when a process last undertook to start it.
	Claimed time.Time `json:"claimed,omitzero"`
	// Session is the one that it started, unless that has been deleted. Run is empty
	// for a flow, whose latest run counts.
	Session string `json:"session,omitzero"`
	Run     string `json:"run,omitzero"`
}

// A FiringState says how far a [Firing] has got.
type FiringState string

// The states of a firing. Once it has started, they follow its session's log.
const (
	FiringSkipped    FiringState = "skipped"
	FiringStarting   FiringState = "starting"
	FiringQueued     FiringState = "queued" // for a node of a cluster
	FiringNotStarted FiringState = "not_started"
	FiringRunning    FiringState = "running"
	FiringWaiting    FiringState = "waiting" // for a person
	FiringCompleted  FiringState = "completed"
	FiringFailed     FiringState = "failed"
	FiringCancelled  FiringState = "cancelled"
	FiringDeleted    FiringState = "deleted" // its session was, before it was seen to end
)

// Going reports whether the firing has yet to end.
func (f Firing) Going() bool {
	return f.State == FiringStarting || f.State == FiringQueued || f.State == FiringRunning || f.State == FiringWaiting
}

// trimFirings drops the oldest firings that have ended.
func trimFirings(firings []Firing) []Firing {
	for i := len(firings) - 1; i > 0 && len(firings) > maxFirings; i-- {
		if !firings[i].Going() {
			firings = slices.Delete(firings, i, i+1)
		}
	}
	return firings
}

// trace brings a firing up to date with its session.
func (rt *Runtime) trace(ctx context.Context, f *Firing) error {
	if f.Session == "" {
		return nil
	}
	var info SessionInfo
	s, err := rt.Session(ctx, f.Session)
	if err == nil {
		info, err = s.Info(ctx)
	}
	if errors.Is(err, ErrNotFound) {
		if f.Session, f.Run = "", ""; f.Going() {
			f.State = FiringDeleted
		}
		return nil
	} else if err != nil {
		return err
	}
	if rt.process != nil && f.Run == "" && info.State == SessionIdle {
		if _, err := rt.store.Placement(ctx, f.Session); !errors.Is(err, ErrNotFound) {
			f.State, f.Reason = FiringQueued, ""
			return err
		}
	}
	end, err := rt.store.Ending(ctx, f.Session, f.Run)
	if resuming := f.Run == "" && info.State != SessionIdle; err != nil || end == 0 || resuming {
		if f.State, f.Reason = FiringRunning, ""; info.State == SessionWaiting {
			f.State = FiringWaiting
		}
		return err
	}
	for e, err := range rt.store.Events(ctx, f.Session, store.Range{After: end - 1, Through: end}) {
		if err != nil {
			return err
		}
		switch d := e.Data.(type) {
		case event.RunFailed:
			f.State, f.Reason = FiringFailed, fmt.Sprintf("%.1000s", d.Message)
		case event.RunCancelled:
			f.State, f.Reason = FiringCancelled, d.Reason
		default:
			f.State, f.Reason = FiringCompleted, ""
		}
	}
	return nil
}
