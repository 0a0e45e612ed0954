package drivertest

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/reins/reins/driver"
)

// A trial is the check of one feature. As with a test, the first thing that is
// wrong ends it.
type trial struct {
	*suite
	ctx     context.Context
	feature driver.Feature
	claim   driver.Claim

	stage        driver.Stage
	observations []string
	violation    error
	// deferred runs when the check has ended, however it did.
	deferred []func()
}

// conduct runs a check, on a goroutine that the check may end.
func (t *trial) conduct(check func(*trial)) {
	t.stage = driver.Materialized
	var running sync.WaitGroup
	running.Go(func() {
		check(t)
		t.stage = driver.Executed
	})
	running.Wait()
	for _, undo := range t.deferred {
		undo()
	}
	t.model.Reset()
}

func (t *trial) result() Result {
	return Result{
		Feature: t.feature, Stage: t.stage, Observations: t.observations,
		Answer: t.claim.Answer(t.stage), Violation: t.violation,
	}
}

// require ends the trial with a violation unless the condition holds.
func (t *trial) require(holds bool, format string, args ...any) {
	if !holds {
		t.must(fmt.Errorf(format, args...))
	}
}

func (t *trial) must(err error) {
	if err != nil {
		t.violation = err
		runtime.Goexit()
	}
}

// inconclusive ends the trial with neither evidence nor a violation.
func (t *trial) inconclusive() { runtime.Goexit() }

func (t *trial) native() bool { return t.claim.Reach == driver.Native }

// needHub ends the trial unless the hub is what provides the feature. A harness's
// own tools for it have no form in common for the scripted model to call.
func (t *trial) needHub() {
	if !t.onHub(t.feature) {
		t.inconclusive()
	}
}

// onHub reports whether a hub provides the feature. Another server's counts, but
// has neither the suite's tools nor its skill.
func (s *suite) onHub(f driver.Feature) bool {
	return s.claims[f].Reach == driver.Runtime || s.remote && s.has(f) && f != driver.Skills && f != driver.ToolSearch
}

// unlimited reports whether the feature is claimed in full.
func (t *trial) unlimited() bool { return t.claim.Reach != "" && t.claim.Limit == "" }

// eventually reports whether the condition comes to hold in time.
func (t *trial) eventually(limit time.Duration, holds func() bool) bool {
	const pause = 20 * time.Millisecond
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(pause) {
		if t.ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// restart replaces the runtime, as a new process would.
func (t *trial) restart() {
	closed := t.rt.Close()
	t.must(t.open(t.ctx))
	t.must(closed)
}
