//go:build unix

package flow

import (
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

func TestAFlowThatNeverGetsFurtherIsNotTakenUpForEver(t *testing.T) {
	r := newRig(t)
	f := r.start("steps: {ask: {approval: go on}, work: {needs: [ask], prompt: hang}}")
	for range maxSetbacks + 1 { // which do not count
		r.until(f, Waiting)
		r.reopen()
		must(t, r.TakeUp(t.Context(), f.ID()))
	}
	f, err := r.Await(t.Context(), f.ID())
	must(t, err)
	r.answer(f, reins.Reply{Decision: event.Accept})

	hangs := func(n int) { r.await(f.ID(), func(State) bool { return effects(r.root)["hang"] == n }) }
	for n := 1; n <= maxSetbacks; n++ {
		hangs(n)
		r.reopen()
		if err := r.TakeUp(t.Context(), f.ID()); (err != nil) != (n == maxSetbacks) {
			t.Fatalf("taking it up after %d interruptions: %v", n, err)
		}
	}
	contains(t, r.until(f, Failed).Error, "interrupted 5 times in a row")

	r.resume(f, ResumeOptions{})
	hangs(maxSetbacks + 1)
	r.reopen()
	must(t, r.TakeUp(t.Context(), f.ID()))
}
