package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/store"
)

const (
	// longestCooldown bounds what a harness may tell: no subscription's window is longer.
	longestCooldown = 32 * 24 * time.Hour
	// freshReset is how long ago a reset may have passed while the harness was being
	// stopped. An older one says nothing of the present limit.
	freshReset = 30 * time.Second
	// waitStep is how often a waiting run looks at the clock and the store. A timer
	// would not count the time that the machine sleeps.
	waitStep = 2 * time.Second
)

// usualCooldown is how long a harness rests if it does not tell. A lost login has
// none, as nothing would show that the person has logged in again.
var usualCooldown = map[event.Code]time.Duration{
	event.CodeRateLimited: 5 * time.Minute,
	event.CodeOverloaded:  time.Minute,
}

// strands reports whether a failure is one after which another harness takes over.
func strands(code event.Code) bool { return usualCooldown[code] > 0 || code == event.CodeNeedsLogin }

// cooldownAfter returns the one that a failure calls for, which may be zero.
func cooldownAfter(err error, now time.Time) store.Cooldown {
	e, ok := errors.AsType[*driver.Error](err)
	if !ok || usualCooldown[e.Code] == 0 {
		return store.Cooldown{}
	}
	if told := resets.Of(e, now); told.After(now.Add(-freshReset)) {
		return store.Cooldown{Cause: e.Code, Until: now.Add(min(told.Sub(now), longestCooldown)), Told: true}
	}
	return store.Cooldown{Cause: e.Code, Until: now.Add(usualCooldown[e.Code])}
}

// toldReset returns when a failure is over, if it tells.
func toldReset(err error) time.Time {
	now := time.Now()
	if c := cooldownAfter(err, now); c.Told && c.Until.After(now) {
		return c.Until.UTC()
	}
	return time.Time{}
}

// resetNote returns a sentence to end the message of such a failure.
func resetNote(err error) string {
	if until := toldReset(err); !until.IsZero() {
		return " The reset is at " + moment(until.Local(), time.Now()) + "."
	}
	return ""
}

// carry sees the prompt through, on as many harnesses as it takes.
func (j *Job) carry(ctx context.Context) (json.RawMessage, error) {
	for {
		if j.seat == nil {
			if err := j.choose(ctx); err != nil {
				return nil, err
			}
		}
		output, reached, err := j.runLeg(ctx)
		if ctx.Err() != nil {
			return output, err
		}
		j.recordCooldown(err)
		if !j.givesWay(err, reached) || j.keepBudget() {
			return output, err
		}
		if err := j.stepDown(ctx, err); err != nil {
			return nil, err
		}
		if j.gate.accepted.Load() != nil {
			return nil, nil // the planning is done, and the next harness carries it out
		}
	}
}

// recordCooldown tells all later runs how the harness has fared.
func (j *Job) recordCooldown(err error) {
	answered := err == nil && !j.order.Compact && !j.order.isCommand() // or no model may have been asked
	if c := cooldownAfter(err, time.Now()); answered || c.Cause != "" {
		j.Log.Cool(j.harness.Name, j.harness.Identity(), c)
	}
}

// givesWay reports whether the run goes on after a leg has ended with err. A
// fallback also gives way if it cannot begin. One that turns the prompt down for
// another reason does not, as that may be the word of the user's own hook.
func (j *Job) givesWay(err error, reached bool) bool {
	switch code := launch.Code(err); {
	case err == nil:
		return false
	case len(j.roster) == 1:
		return j.order.WaitForReset && usualCooldown[code] > 0 && !j.order.Compact && !j.order.isCommand()
	case strands(code):
		return true
	default:
		return j.standingIn() && (!reached || code == event.CodeCrashed && !j.spoke.Load())
	}
}

// standingIn reports whether the run is on a harness that the person did not choose.
func (j *Job) standingIn() bool { return j.harness != j.roster[0].harness }

// stepDown takes the run from its harness, and notes how much of it that has seen.
func (j *Job) stepDown(ctx context.Context, cause error) error {
	s, code := j.seat, launch.Code(cause)
	if j.spoke.Swap(false) {
		for _, other := range j.roster {
			other.spent = false
		}
	}
	s.failure, s.spent, s.out, s.hasty = cause, true, usualCooldown[code] == 0, j.leg.Load().hasty.Load()
	s.legs++
	if j.seat, j.split = nil, true; strands(code) && j.holder == "" {
		j.holder = s.Harness
	}

	// Whatever it has running must not work beside its successor.
	if l := j.links[s.Harness]; l != nil {
		j.dropSoon(l)
	}
	j.settleDesk()
	j.out.EndTurn()

	s.cooldown = cooldownAfter(cause, time.Now())
	if s.out && !strands(code) {
		j.notice("failover", "A fallback is skipped. %s", s.obstacle())
	} else {
		j.notice("failover", "%s", s.obstacle())
	}
	s.skipped = true

	through, err := j.loggedThrough(ctx)
	if err != nil {
		return err
	}
	bindings, err := j.Store.Bindings(ctx, j.Session)
	if b := bindings[s.Harness]; b.Seen == j.firstSeq && b.Until <= b.Seen {
		b.Until = through
		j.Log.Bind(b)
	}
	return err
}

// loggedThrough commits the events so far, and returns the Seq of the last.
func (j *Job) loggedThrough(ctx context.Context) (int64, error) {
	if err := j.Log.Flush(); err != nil {
		return 0, err
	}
	return j.Store.LastSeq(ctx, j.Session)
}

// choose puts the run on the next harness, waiting for one if it may.
func (j *Job) choose(ctx context.Context) error {
	for {
		if err := j.roster.refresh(ctx, j.Store); err != nil {
			return err
		}
		if s := j.roster.next(j.holder); s != nil {
			j.sitDown(s)
			for _, passed := range j.roster[:slices.Index(j.roster, s)] {
				if !passed.skipped {
					passed.skipped = true
					j.notice("failover", "%s Going on with %s.", passed.obstacle(), s.Harness)
				}
			}
			return nil
		}

		holder := cmp.Or(j.roster.find(j.holder), j.roster[0])
		j.sitDown(holder) // so that the log does not end on one that did nothing
		j.seat = nil
		if !j.order.WaitForReset || j.roster.earliest() == nil {
			return stranded(j.roster)
		}
		if err := j.awaitReset(ctx); err != nil {
			return err
		}
	}
}

// sitDown makes s the harness of the run, and the source of its events.
func (j *Job) sitDown(s *seat) {
	if j.harness != s.harness {
		j.out.Move(event.Source{Harness: s.Harness, Model: s.Model})
	}
	j.seat, j.harness = s, s.harness
	j.order.Harness, j.order.Model, j.order.Effort = s.Harness, s.Model, s.Effort
}

// awaitReset waits until a cool-down is over. The person can steer the run meanwhile.
func (j *Job) awaitReset(ctx context.Context) error {
	// A harness that keeps naming resets that do not hold is asked less and less often.
	notBefore := time.Now().Add(min(j.backoff, usualCooldown[event.CodeRateLimited]))
	j.backoff = min(max(2*j.backoff, time.Second), time.Hour)
	s := j.roster.earliest()
	until := slices.MaxFunc([]time.Time{s.cooldown.Until, notBefore}, time.Time.Compare)
	text := "Waiting for " + s.Harness + " until " + moment(until, time.Now()) + "."
	j.notice("failover", "No harness is free. %s", text)
	j.out.Emit(event.Progress{Text: text})

	j.split = true
	waiting, stop := context.WithCancel(ctx)
	steered := make(chan struct{})
	defer func() {
		stop()
		<-steered
	}()
	go func() {
		defer close(steered)
		j.steer(waiting, func(context.Context, string) bool { return true }) // the handover has it
	}()

	for s.cooling() || time.Now().Before(notBefore) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(time.Until(s.cooldown.Until), time.Until(notBefore)), waitStep)):
		}
		if err := j.roster.refresh(ctx, j.Store); err != nil {
			return err
		}
		s = j.roster.earliest()
	}
	for _, s := range j.roster {
		s.spent, s.legs = false, 0
	}
	return nil
}
