package reins_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestAnotherProcessFollowsAndCancels(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{})
	elsewhere := r.Another().Find(s.ID())
	run := r.Submit(s, reins.Prompt{Text: "wait"})
	var seq int64
	for e, err := range elsewhere.Follow(r.Ctx, 0) {
		seq++
		if equal(t, "seq", must(e, err).Seq, seq); e.Type() == "message.delta" {
			is(t, elsewhere.Run(e.Run).Cancel(r.Ctx), nil)
		}
		if e.Ends() {
			break
		}
	}
	is(t, r.Finish(run).Err, reins.ErrCancelled)
}

func TestProcessesTakeTurnsAtOneSession(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	const processes, prompts = 4, 3
	var working sync.WaitGroup
	for i := range processes {
		other := r.Another()
		working.Go(func() {
			for j := range prompts {
				text := fmt.Sprint(i, j)
				result, err := other.Find(s.ID()).Do(r.Ctx, reins.Prompt{Text: text})
				equal(t, "outcome", []any{result.Text, err}, []any{"re: " + text, nil})
			}
		})
	}
	working.Wait()
	equal(t, "turns", len(p.sent()), processes*prompts)
	for i, call := range p.history()[1:] {
		equal(t, "one harness at a time", call, []string{"release", "open a1"}[i%2])
	}
}

// keeper leaves s kept warm by r, and returns a channel that closes when it is not.
func keeper(t *testing.T, r *rig.Rig, s *reins.Session) <-chan struct{} {
	t.Helper()
	r.Ask(s, "warm up")
	return s.StartKeeping(t, time.Hour)
}

func TestKeeperServesOthersUnderTheirOwnTerms(t *testing.T) {
	p := &puppet{prompt: runs}
	r, s := stage(t, reins.Options{}, p)
	keeper(t, r, s)
	other := r.Another()
	o := other.Do(other.Find(s.ID()), reins.Prompt{Text: "make", Settings: reins.Settings{Allow: []string{"shell"}}})
	equal(t, "verdict", o.Text, "true")
	equal(t, "history", p.history(), []string{"open new"})
}

func TestKeeperYieldsToAnotherEnvironment(t *testing.T) {
	p := &puppet{prompt: func(_ context.Context, c *conn, t *driver.Turn) error {
		say(t, "key "+c.Harness.Getenv("SOME_API_KEY"))
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	yielded := keeper(t, r, s)
	r.Bed.Setenv("SOME_API_KEY=second")
	other := r.Another()
	equal(t, "answer", other.Ask(other.Find(s.ID()), "go").Text, "key second")
	<-yielded
	equal(t, "history", p.history(), []string{"open new", "release", "open a1"})
}

func TestRunIsStoppedWhenItsSubmitterGoes(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{})
	keeper(t, r, s)
	other := r.Another()
	run := other.Submit(other.Find(s.ID()), reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](other, run)
	is(t, other.Close(), nil)
	if backstage.Of(r.Runtime).Store.Shared() {
		equal(t, "code", r.Finish(s.Run(run.ID())).Code(), event.CodeInterrupted)
	} else {
		holds(t, rig.Await[event.RunCancelled](r, s.Run(run.ID())).Reason, "has gone")
	}
}

func TestCloseEndsEveryRun(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	first, second := r.Submit(s, reins.Prompt{Text: "wait"}), r.Submit(s, reins.Prompt{Text: "queued"})
	rig.Await[event.MessageDelta](r, first)
	reopened := r.Restart(s)
	equal(t, "history", p.history(), []string{"open new", "release"})
	for _, run := range []*reins.Run{first, second} {
		holds(t, rig.Await[event.RunCancelled](r, reopened.Run(run.ID())).Reason, "closed")
	}
	_, err := first.Result(r.Ctx)
	is(t, err, reins.ErrClosed)
	_, err = s.Submit(r.Ctx, reins.Prompt{Text: "more"})
	is(t, err, reins.ErrClosed)
}

func TestDeleteWaitsForRunsAndFreesTheHarness(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	run := r.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](r, run)
	elsewhere := r.Another().Find(s.ID())
	is(t, elsewhere.Delete(r.Ctx), reins.ErrBusy)
	is(t, run.Cancel(r.Ctx), nil)
	r.Finish(run)

	is(t, elsewhere.Delete(r.Ctx), nil)
	testbed.Await(t, "the release", func() bool { return len(p.history()) == 2 })
	_, err := s.Submit(r.Ctx, reins.Prompt{Text: "more"})
	is(t, err, reins.ErrNotFound)
	for _, err := range s.Follow(r.Ctx, 0) {
		is(t, err, reins.ErrNotFound)
	}
}

func TestARunThatCouldNotStartIsNotDoneLater(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{Database: reins.NoDatabase, Limits: reins.Limits{Start: time.Second}}, p)
	home := filepath.Join(r.Bed.ReinsHome, "sessions", s.ID())
	must(0, os.MkdirAll(home, 0o700))
	guard := flock.New(filepath.Join(home, "guard.lock"))
	must(0, guard.RLock())
	_, err := s.Do(r.Ctx, reins.Prompt{Text: "one"})
	holds(t, fmt.Sprint(err), "still running")

	must(0, guard.Close())
	r.Ask(s, "two")
	equal(t, "prompts sent", len(p.sent()), 1)
}
