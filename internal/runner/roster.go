package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/store"
)

// maxLegs is how often a run goes to one harness without a wait in between.
const maxLegs = 3

// A Standby is a harness that may carry a run on, with its own model and effort.
type Standby struct {
	Harness  string `json:"harness"`
	Identity string `json:"identity"`
	Model    string `json:"model,omitzero"`
	Effort   string `json:"effort,omitzero"`
}

// A seat is a harness that a run may use, and what the run has learnt of it.
type seat struct {
	Standby
	harness *launch.Harness
	// cooldown is zero unless the harness was cooling when last looked at.
	cooldown store.Cooldown
	// failure is how it last failed in this run.
	failure error
	// out is set if time will not mend that, and spent until the run has got further or waited.
	out, spent bool
	// hasty is set if it was left while it was still retrying.
	hasty bool
	legs  int
	// steered are the messages that it has taken since it last ended a turn. It may
	// hold them only in memory, until its next request.
	steered []string
	// skipped is set once the person has heard that it is cooling.
	skipped bool
}

// A roster is the harness chosen for a run, and then its fallbacks.
type roster []*seat

// newRoster gives no fallback to a slash command or a compaction, which mean
// something else on another harness.
func (r *Runner) newRoster(o Order, chosen *launch.Harness) roster {
	seats := roster{{Standby: Standby{Harness: o.Harness, Model: o.Model, Effort: o.Effort}, harness: chosen}}
	if o.Compact || o.isCommand() {
		return seats
	}
	for _, standby := range o.Fallback {
		if seats.find(standby.Harness) == nil {
			h, err := r.Harnesses.Get(standby.Harness)
			seats = append(seats, &seat{Standby: standby, harness: h, failure: err, out: err != nil})
		}
	}
	return seats
}

func (r roster) find(harness string) *seat {
	return r.first(func(s *seat) bool { return s.Harness == harness })
}

func (r roster) first(match func(*seat) bool) *seat {
	if i := slices.IndexFunc(r, match); i >= 0 {
		return r[i]
	}
	return nil
}

// refresh reads the cool-downs, which any process may change. A harness with no
// fallback is tried whatever is known of it.
func (r roster) refresh(ctx context.Context, db *store.Store) (err error) {
	for _, s := range r {
		if !s.out && (len(r) > 1 || s.failure != nil) && err == nil {
			s.cooldown, err = db.Cooldown(ctx, s.Harness, s.harness.Identity())
		}
	}
	return err
}

func (s *seat) cooling() bool { return s.cooldown.Cause != "" }

func (s *seat) ready() bool { return !s.out && !s.spent && !s.cooling() && s.legs < maxLegs }

// next returns the seat to try, or nil. With none ready, a guess at a cool-down
// is no reason to give up, and the holder may finish the retries that it was
// denied for the sake of a fallback that never took over.
func (r roster) next(holder string) *seat {
	if s := r.first((*seat).ready); s != nil {
		return s
	}
	return r.first(func(s *seat) bool {
		return !s.out && (s.failure == nil && !s.cooldown.Told || s.hasty && s.Harness == holder)
	})
}

// relieves reports whether another harness stands ready to take over from s.
func (r roster) relieves(s *seat) bool {
	return slices.ContainsFunc(r, func(other *seat) bool { return other != s && other.ready() })
}

// earliest returns the seat whose cool-down ends first, or nil if waiting mends none.
func (r roster) earliest() (earliest *seat) {
	for _, s := range r {
		if !s.out && (earliest == nil || s.cooldown.Until.Before(earliest.cooldown.Until)) {
			earliest = s
		}
	}
	return earliest
}

// code says why the seat is not in use. It is empty if nothing is known against it.
func (s *seat) code() event.Code {
	if s.failure != nil {
		return launch.Code(s.failure)
	}
	return s.cooldown.Cause
}

// obstacle words that, with the harness's name.
func (s *seat) obstacle() string {
	switch {
	case s.harness == nil:
		return fmt.Sprintf("%s: %v.", s.Harness, s.failure)
	case s.out:
		return s.harness.Explain(s.failure)
	}
	text := s.Harness + " is " + strings.ReplaceAll(string(s.code()), "_", " ")
	switch until := s.cooldown.Until; {
	case s.cooldown.Told && until.After(time.Now()):
		text += " until " + moment(until, time.Now())
	case s.cooling() && !s.cooldown.Told:
		text += ", and rests until " + moment(until, time.Now())
	}
	if e, ok := errors.AsType[*driver.Error](s.failure); ok {
		said, _, _ := strings.Cut(e.Error(), driver.ErrNotKept.Error())
		text += ": " + strings.TrimRight(oneLine(said), ".:? ")
	}
	return text + "."
}

// moment words a time to come, with its date if that is not today's.
func moment(t, now time.Time) string {
	layout, wait := "15:04 MST", t.Sub(now).Round(time.Second)
	if t = t.In(now.Location()); t.Format(time.DateOnly) != now.Format(time.DateOnly) {
		layout = "Mon 2 Jan " + layout
	}
	span := max(wait, time.Second).String()
	if wait >= time.Minute {
		span = strings.TrimSuffix(wait.Round(time.Minute).String(), "0s")
	}
	return fmt.Sprintf("%s (in %s)", t.Format(layout), strings.Replace(span, "h0m", "h", 1))
}

// stranded is the failure of a run that has no harness left.
type stranded roster

func (r stranded) Error() string {
	lines := []string{"No harness is left to carry on."}
	for _, s := range r {
		lines = append(lines, "  "+s.obstacle())
	}
	if roster(r).earliest() != nil {
		lines = append(lines, "Try again later, pass --wait-for-reset to wait, or --no-fallback to try "+r[0].Harness+" anyway.")
	}
	return strings.Join(lines, "\n")
}
